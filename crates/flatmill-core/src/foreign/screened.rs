//! Checks the first bytes of an input before any of it is read.

use std::io::{self, Read};

use super::kind::Foreign;
use super::signatures::{self, HEAD_BYTES};
use crate::encoding::Encoding;

/// An input that fails, before it gives a byte, if it is [`Foreign`].
pub struct Screened<R> {
    input: R,
    /// The kind that the caller is about to unpack.
    expected: Option<Foreign>,
    /// The encoding that the input will be read in, if a BOM must agree with it.
    encoding: Option<Encoding>,
    /// `None` until the first read.
    head: Option<FirstBytes>,
}

/// The first bytes of the input, which were read ahead to tell its kind.
struct FirstBytes {
    bytes: io::Cursor<Vec<u8>>,
    foreign: Option<Foreign>,
    /// A failure waits until the bytes before it have been read.
    failure: Option<io::Error>,
    /// Whether the input ended within these bytes. It is then not read again, since a terminal would wait for more.
    is_all: bool,
}

impl<R> Screened<R> {
    /// With an `encoding`, it also fails for a text whose BOM contradicts that.
    pub fn new(input: R, encoding: Option<Encoding>) -> Screened<R> {
        Screened { input, expected: None, encoding, head: None }
    }

    /// Screens a file that is about to be unpacked. It may be of this `kind`, but of no other.
    pub fn expecting(input: R, kind: Foreign) -> Screened<R> {
        Screened { input, expected: Some(kind), encoding: None, head: None }
    }

    /// Gives the input back. More may have been read from it than was passed on.
    pub fn into_inner(self) -> R {
        self.input
    }
}

impl FirstBytes {
    fn read(input: &mut impl Read, encoding: Option<Encoding>) -> FirstBytes {
        let mut bytes = Vec::with_capacity(HEAD_BYTES);
        let failure = input.take(HEAD_BYTES as u64).read_to_end(&mut bytes).err();
        let is_all = failure.is_none() && bytes.len() < HEAD_BYTES;
        let foreign = Foreign::of(&bytes).or_else(|| signatures::other_encoding(&bytes, encoding?));
        FirstBytes { foreign, bytes: io::Cursor::new(bytes), failure, is_all }
    }
}

impl<R: Read> Read for Screened<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let head = self.head.get_or_insert_with(|| FirstBytes::read(&mut self.input, self.encoding));
        if let Some(foreign) = head.foreign.filter(|&foreign| Some(foreign) != self.expected) {
            return Err(foreign.into());
        }
        let count = head.bytes.read(into)?;
        if count > 0 || into.is_empty() || head.is_all {
            return Ok(count);
        }
        match head.failure.take() {
            Some(failure) => Err(failure),
            None => self.input.read(into),
        }
    }
}
