//! Drops the bytes at an input's start and end, before any rule sees it.

use std::collections::VecDeque;
use std::io::{self, Read};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Margins {
    pub header: u64,
    pub footer: usize,
}

/// Reads an input without its margins.
pub(super) struct WithoutMargins<R> {
    pub input: R,
    /// `header` becomes 0 once the header has been skipped.
    margins: Margins,
    /// What has been read, and may yet be the footer.
    held: VecDeque<u8>,
}

impl<R> WithoutMargins<R> {
    pub(super) fn new(input: R, margins: Margins) -> WithoutMargins<R> {
        WithoutMargins { input, margins, held: VecDeque::new() }
    }
}

impl<R: Read> Read for WithoutMargins<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Margins { header, footer } = &mut self.margins;
        if *header > 0 {
            io::copy(&mut self.input.by_ref().take(std::mem::take(header)), &mut io::sink())?;
        }
        if *footer == 0 {
            return self.input.read(into);
        }
        while self.held.len() <= *footer {
            match self.input.read(into)? {
                0 => return Ok(0),
                count => self.held.extend(&into[..count]),
            }
        }
        let count = into.len().min(self.held.len() - *footer);
        self.held.read(&mut into[..count])
    }
}
