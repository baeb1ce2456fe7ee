//! Records copied out of a block byte for byte.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Arc;

use crate::format::{Block, Record};

#[derive(Default)]
pub struct Extract {
    bytes: Vec<u8>,
    /// The ends of long lines, and where in `bytes` each belongs.
    overflows: Vec<(usize, Arc<File>)>,
}

impl Extract {
    pub fn push(&mut self, block: &Block, record: &Record) {
        if let Some((_, file)) = block.overflows.iter().find(|(line, _)| *line == record.line) {
            self.overflows.push((self.bytes.len() + record.content().len(), file.clone()));
        }
        self.bytes.extend_from_slice(&block.bytes[record.with_separator()]);
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        let mut done = 0;
        for (at, file) in &self.overflows {
            out.write_all(&self.bytes[done..*at])?;
            let mut file = file.as_ref();
            file.rewind()?;
            io::copy(&mut file, out)?;
            done = *at;
        }
        out.write_all(&self.bytes[done..])
    }
}
