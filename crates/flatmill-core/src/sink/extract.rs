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
    /// The line and the end of each leading ancestor that an earlier block's extract may have held already.
    lent: Vec<(u64, usize)>,
    /// The line of its last record, or 0.
    pub last_line: u64,
    /// How many bytes at its end are a separator that the input lacked.
    pub added: usize,
}

impl Extract {
    /// The `chosen` records, each behind its ancestors if `context` says so, and the `skipped` lines among them.
    /// `content` may give other bytes for a record.
    pub fn of<E>(
        block: &Block,
        chosen: impl Iterator<Item = u32>,
        context: bool,
        skipped: &[Record],
        mut content: impl FnMut(u32) -> Result<Option<Vec<u8>>, E>,
    ) -> Result<Extract, E> {
        let (mut extract, mut skipped) = (Extract::default(), skipped.iter().peekable());
        let (mut chain, mut next) = (Vec::new(), 0);
        for index in chosen {
            chain.push(index);
            chain.extend(block.ancestors(index).take_while(|&above| context && above >= next));
            while let Some(index) = chain.pop() {
                let record = &block.records[index as usize];
                while let Some(line) = skipped.next_if(|line| line.line < record.line) {
                    extract.push(block, line);
                }
                extract.push_as(block, record, content(index)?.as_deref());
                extract.last_line = record.line;
                extract
                    .lent
                    .extend(((index as usize) < block.context.len()).then_some((record.line, extract.bytes.len())));
            }
            next = index + 1;
        }
        skipped.for_each(|line| extract.push(block, line));
        Ok(extract)
    }

    pub fn push(&mut self, block: &Block, record: &Record) {
        self.push_as(block, record, None);
    }

    fn push_as(&mut self, block: &Block, record: &Record, content: Option<&[u8]>) {
        self.bytes.extend_from_slice(content.unwrap_or(&block.bytes[record.content()]));
        if let Some((_, file)) = block.overflows.iter().find(|(line, _)| *line == record.line) {
            self.overflows.push((self.bytes.len(), file.clone()));
        }
        let separator = &block.bytes[record.end as usize..record.next as usize];
        self.bytes.extend_from_slice(separator);
        self.added = if record.unended { separator.len() } else { 0 };
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The separator that the input lacked, which [`Extract::write_to`] leaves out.
    pub fn added(&self) -> &[u8] {
        &self.bytes[self.bytes.len() - self.added..]
    }

    /// Writes it behind the records of the same input up to the line `after`.
    pub fn write_to(&self, out: &mut impl Write, after: u64) -> io::Result<()> {
        let start = self.lent.iter().take_while(|(line, _)| *line <= after).last().map_or(0, |(_, end)| *end);
        let mut done = start;
        for (at, file) in self.overflows.iter().filter(|(at, _)| *at >= start) {
            out.write_all(&self.bytes[done..*at])?;
            let mut file = file.as_ref();
            file.rewind()?;
            io::copy(&mut file, out)?;
            done = *at;
        }
        out.write_all(&self.bytes[done..self.bytes.len() - self.added])
    }
}
