//! Copies lines out of a block byte for byte.

use std::borrow::Cow;
use std::io::{self, Write};

use super::notes::LineNotes;
use crate::blocks::{Block, CopiedRecord, Copier, CopyKind, CopyPlace, Extract, Record, Role, Selection, Unwritable};
use crate::encoding::Encoding;
use crate::file::SharedFile;

/// All that a format whose records are lines must say in order to be a [`Copier`].
pub trait LineCopier {
    /// A line's text in a form that stays the same when an editor saves it with the same values.
    /// See [`Copier::essence`].
    fn line_essence(&self, block: &Block, record: &Record) -> String;

    /// A line's content with other texts in some fields, or why they cannot be written there.
    fn respell(&self, _block: &Block, _record: &Record, _repairs: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        Err("the format has no place for it".into())
    }

    /// Why a corrected line would not be framed as just that line, if it would not. It may have been typed whole.
    fn check_corrected(&self, _block: &Block, _content: &[u8], _is_typed_whole: bool) -> Result<(), String> {
        Ok(())
    }

    /// A line's content as it stood.
    fn content<'a>(&self, block: &'a Block, record: &Record) -> Cow<'a, [u8]> {
        Cow::Borrowed(&block.bytes[record.content()])
    }

    /// The separator that follows a line.
    fn separator<'a>(&self, block: &'a Block, record: &Record) -> &'a [u8] {
        &block.bytes[record.end as usize..record.next as usize]
    }

    /// The descriptor to write before a line of this length, if the input has descriptors.
    fn descriptor(&self, _length: usize) -> Option<[u8; 4]> {
        None
    }
}

impl<T: LineCopier> Copier for T {
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
        let lines = CopiedLines::of(self, block, selection)?;
        let has_output = !lines.bytes.is_empty();
        Ok(Extract::new(lines, has_output))
    }

    fn essence(&self, block: &Block, record: u32) -> String {
        self.line_essence(block, block.record(record))
    }

    fn has_lines(&self) -> bool {
        true
    }

    fn rewrite_line(
        &self,
        block: &Block,
        record: &Record,
        field: Option<usize>,
        text: &str,
    ) -> Result<Vec<u8>, String> {
        let content = match field {
            Some(field) => self.respell(block, record, &[(field, text)])?,
            None => block.origin.encoding.encode_or_explain(text)?,
        };
        self.check_corrected(block, &content, field.is_none()).map(|()| content)
    }
}

/// The content of an [`Extract`] of lines.
#[derive(Default)]
pub(super) struct CopiedLines {
    bytes: Vec<u8>,
    /// What is to be reported of its records, in order, each with how many of its lines stand before that record.
    listed: Vec<(u64, CopiedRecord)>,
    /// How many lines it has. Those inside a record count only where a place may depend on them.
    line_count: u64,
    overflows: Vec<CopiedOverflow>,
    /// The leading ancestors that an earlier block may have copied already.
    ancestors: Vec<CopiedAncestor>,
    /// The line of its last record, or 0.
    pub last_line: u64,
    /// How many bytes at its end are a separator that the input lacked.
    added_separator: usize,
}

/// The rest of a long line, which is in a temporary file.
struct CopiedOverflow {
    /// Where in the copied bytes it belongs.
    at: usize,
    file: SharedFile,
}

#[derive(Clone, Copy, Default)]
struct CopiedAncestor {
    line: u64,
    /// How many of the copied bytes, lines and listed records there are up to its end.
    bytes: usize,
    line_count: u64,
    listed: usize,
}

impl CopiedLines {
    /// The chosen lines, each after its ancestors. A `source` output also has the skipped lines among them.
    fn of(copier: &impl LineCopier, block: &Block, selection: &Selection<'_>) -> Result<CopiedLines, Unwritable> {
        let skipped = if selection.kind == CopyKind::Source { &block.skipped[..] } else { &[] };
        let mut skipped = skipped.iter().peekable();
        let mut repetitions = selection.repetitions.iter().peekable();
        let mut copied = CopiedLines::default();
        for index in block.records_to_copy(selection) {
            let record = block.record(index);
            while let Some(line) = skipped.next_if(|line| line.line < record.line) {
                copied.push_unchanged(copier, block, line);
            }
            while let Some(repetition) = repetitions.next_if(|repetition| repetition.before == index) {
                let ancestor = block.record(repetition.ancestor);
                let listed = (selection.listing)(repetition.ancestor);
                copied.push(copier, block, ancestor, &copier.content(block, ancestor), listed);
            }
            let content = match &(selection.repairs)(index)[..] {
                [] => copier.content(block, record),
                repairs => {
                    let respelled = copier.respell(block, record, repairs);
                    Cow::Owned(respelled.map_err(|why| Unwritable { line: record.line, why })?)
                }
            };
            copied.push(copier, block, record, &content, (selection.listing)(index));
            copied.last_line = record.line;
            if (index as usize) < block.own_records().start {
                let ancestor = CopiedAncestor {
                    line: record.line,
                    bytes: copied.bytes.len(),
                    line_count: copied.line_count,
                    listed: copied.listed.len(),
                };
                copied.ancestors.push(ancestor);
            }
        }
        for line in skipped {
            copied.push_unchanged(copier, block, line);
        }
        Ok(copied)
    }

    fn push_unchanged(&mut self, copier: &impl LineCopier, block: &Block, record: &Record) {
        self.push(copier, block, record, &copier.content(block, record), None);
    }

    fn push(
        &mut self,
        copier: &impl LineCopier,
        block: &Block,
        record: &Record,
        content: &[u8],
        listed: Option<CopiedRecord>,
    ) {
        self.bytes.extend(copier.descriptor(content.len()).iter().flatten());
        self.bytes.extend_from_slice(content);
        if let Some(file) = LineNotes::overflow(block, record) {
            self.overflows.push(CopiedOverflow { at: self.bytes.len(), file: file.clone() });
        }
        let separator = copier.separator(block, record);
        self.bytes.extend_from_slice(separator);
        self.added_separator = if record.unended { separator.len() } else { 0 };
        self.listed.extend(listed.map(|listed| (self.line_count, listed)));
        self.line_count += 1;
        if listed.is_some() || block.role != Role::Records {
            self.line_count += line_ends_in(content, separator, block.origin.encoding);
        }
    }

    /// The separator that the input lacked, which [`CopiedLines::write_to`] leaves out.
    pub(super) fn added_separator(&self) -> &[u8] {
        &self.bytes[self.bytes.len() - self.added_separator..]
    }

    /// The last leading ancestor that the file has already, given the line of the last record written from this input.
    fn written_already(&self, last_written: u64) -> CopiedAncestor {
        self.ancestors.iter().take_while(|ancestor| ancestor.line <= last_written).last().copied().unwrap_or_default()
    }

    /// What is to be reported of the records that [`CopiedLines::write_to`] writes to a file of `lines_before` lines.
    pub(super) fn listed_after(&self, last_written: u64, lines_before: u64) -> Vec<CopiedRecord> {
        let skipped = self.written_already(last_written);
        let placed = |&(above, record): &(u64, CopiedRecord)| {
            let line = lines_before + above - skipped.line_count + 1;
            CopiedRecord { place: Some(CopyPlace::Line(line)), ..record }
        };
        self.listed[skipped.listed..].iter().map(placed).collect()
    }

    /// How many lines [`CopiedLines::write_to`] writes.
    pub(super) fn line_count_after(&self, last_written: u64) -> u64 {
        self.line_count - self.written_already(last_written).line_count
    }

    /// Writes the lines, except the leading ancestors up to the line `last_written`, which the file has already.
    pub(super) fn write_to(&self, out: &mut dyn Write, last_written: u64) -> io::Result<()> {
        let start = self.written_already(last_written).bytes;
        let mut done = start;
        for CopiedOverflow { at, file } in self.overflows.iter().filter(|overflow| overflow.at >= start) {
            out.write_all(&self.bytes[done..*at])?;
            io::copy(&mut file.at(0), out)?;
            done = *at;
        }
        out.write_all(&self.bytes[done..self.bytes.len() - self.added_separator])
    }
}

/// How many line ends a record has inside it, as a quoted cell may. `separator` is the one that follows the record.
fn line_ends_in(content: &[u8], separator: &[u8], encoding: Encoding) -> u64 {
    let unit = encoding.unit();
    let Some(last) = separator.rchunks_exact(unit).next() else { return 0 };
    let count = content.chunks_exact(unit).filter(|&found| found == last).count() as u64;
    if count > 0 && matches!(&*encoding.decode_lossy(last), "\n" | "\r" | "\u{85}") { count } else { 0 }
}
