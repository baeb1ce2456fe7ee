//! Records copied out of a block byte for byte.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Arc;

use super::{Block, Copies, Enclosure, Entry, Record, edi};

/// What to copy out of a block.
pub struct Choice<'a> {
    pub copies: Copies,
    /// One for each record. A chosen record is written behind, or inside, its ancestors.
    pub chosen: &'a [bool],
    /// Lines to write once more, each with the one in front of which it goes.
    pub again: &'a [(u32, u32)],
    /// A record's repaired fields, and their new texts.
    pub values: &'a dyn Fn(u32) -> Vec<(usize, &'a str)>,
    /// Whether a piece of EDI input that has no records is chosen.
    pub bare: &'a dyn Fn(&edi::Piece) -> bool,
    /// What the reasons say of a record that is copied, if anything.
    pub entry: &'a dyn Fn(u32) -> Option<Entry>,
}

impl Choice<'_> {
    /// Whether each record is chosen, or above one that is.
    pub fn kept(&self, block: &Block) -> Vec<bool> {
        block.with_ancestors(self.chosen.to_vec())
    }

    /// The entries of the records that are `kept`.
    pub fn entries(&self, kept: &[bool]) -> Vec<Entry> {
        (0..).zip(kept).filter(|(_, kept)| **kept).filter_map(|(record, _)| (self.entry)(record)).collect()
    }
}

impl Block {
    /// Adds the ancestors of the records that are marked.
    pub fn with_ancestors(&self, mut marked: Vec<bool>) -> Vec<bool> {
        for (index, record) in self.records.iter().enumerate().rev() {
            if marked[index] && record.parent != Record::TOP {
                marked[record.parent as usize] = true;
            }
        }
        marked
    }
}

/// The line of a record whose repairs cannot be written, and why.
pub type Unwritable = (u64, String);

/// A stretch of an extract, which its format's joiner tells from the others.
pub struct Piece {
    end: usize,
    /// The format's own.
    pub kind: u8,
    pub within: Option<Arc<Enclosure>>,
}

/// An ancestor's line, and how many of an extract's bytes and entries end with it.
#[derive(Clone, Copy, Default)]
struct Lent {
    line: u64,
    bytes: usize,
    entries: usize,
}

#[derive(Default)]
pub struct Extract {
    pub bytes: Vec<u8>,
    pieces: Vec<Piece>,
    /// Those of its records, in order. In EDI input each parcel has its own.
    pub entries: Vec<Entry>,
    /// From EDI input: the chosen messages, among all envelopes.
    pub parcels: Vec<edi::Parcel>,
    /// The ends of long lines, and where in `bytes` each belongs.
    overflows: Vec<(usize, Arc<File>)>,
    /// The leading ancestors that an earlier block's extract may have held already.
    lent: Vec<Lent>,
    /// The line of its last record, or 0.
    pub last_line: u64,
    /// How many bytes at its end are a separator that the input lacked.
    pub added: usize,
}

impl Extract {
    /// The chosen lines, each behind its ancestors, and in a `source` the skipped ones among them.
    pub fn of_lines(block: &Block, choice: &Choice<'_>) -> Result<Extract, Unwritable> {
        let chosen = (0..choice.chosen.len() as u32).filter(|&record| choice.chosen[record as usize]);
        let context = choice.copies != Copies::Rejects { context: false };
        let skipped = if choice.copies == Copies::Source { &block.skipped[..] } else { &[] };
        let (mut extract, mut skipped) = (Extract::default(), skipped.iter().peekable());
        let (mut chain, mut next, mut again) = (Vec::new(), 0, choice.again.iter().peekable());
        for index in chosen {
            chain.push(index);
            chain.extend(block.ancestors(index).take_while(|&above| context && above >= next));
            while let Some(index) = chain.pop() {
                let record = &block.records[index as usize];
                while let Some(line) = skipped.next_if(|line| line.line < record.line) {
                    extract.push(block, line);
                }
                while let Some(&(above, _)) = again.next_if(|&&(_, before)| before == index) {
                    extract.push(block, &block.records[above as usize]);
                    extract.entries.extend((choice.entry)(above));
                }
                let values = (choice.values)(index);
                let content = (!values.is_empty()).then(|| block.origin.cutter.respell(block, record, &values));
                extract.push_as(block, record, content.transpose().map_err(|why| (record.line, why))?.as_deref());
                extract.last_line = record.line;
                extract.entries.extend((choice.entry)(index));
                if (index as usize) < block.context.len() {
                    let (bytes, entries) = (extract.bytes.len(), extract.entries.len());
                    extract.lent.push(Lent { line: record.line, bytes, entries });
                }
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
        let content = content.unwrap_or(&block.bytes[record.content()]);
        self.bytes.extend(block.origin.cutter.descriptor(content.len()).iter().flatten());
        self.bytes.extend_from_slice(content);
        if let Some((_, file)) = block.overflows.iter().find(|(line, _)| *line == record.line) {
            self.overflows.push((self.bytes.len(), file.clone()));
        }
        let separator = &block.bytes[record.end as usize..record.next as usize];
        self.bytes.extend_from_slice(separator);
        self.added = if record.unended { separator.len() } else { 0 };
    }

    /// Makes a piece of the bytes that were added since the last one.
    pub fn end_piece(&mut self, kind: u8, within: Option<Arc<Enclosure>>) {
        self.pieces.push(Piece { end: self.bytes.len(), kind, within });
    }

    pub fn pieces(&self) -> impl Iterator<Item = (&Piece, &[u8])> {
        let starts = std::iter::once(0).chain(self.pieces.iter().map(|piece| piece.end));
        self.pieces.iter().zip(starts).map(|(piece, start)| (piece, &self.bytes[start..piece.end]))
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty() && self.pieces.is_empty() && !self.parcels.iter().any(|parcel| parcel.wanted)
    }

    /// The separator that the input lacked, which [`Extract::write_to`] leaves out.
    pub fn added(&self) -> &[u8] {
        &self.bytes[self.bytes.len() - self.added..]
    }

    /// What a file holds already that has the records of the same input up to the line `after`.
    fn held(&self, after: u64) -> Lent {
        self.lent.iter().take_while(|lent| lent.line <= after).last().copied().unwrap_or_default()
    }

    /// The entries of the records that [`Extract::write_to`] writes.
    pub fn entries_after(&self, after: u64) -> &[Entry] {
        &self.entries[self.held(after).entries..]
    }

    /// Writes it behind the records of the same input up to the line `after`.
    pub fn write_to(&self, out: &mut impl Write, after: u64) -> io::Result<()> {
        let start = self.held(after).bytes;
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
