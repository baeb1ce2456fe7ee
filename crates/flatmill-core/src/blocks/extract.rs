//! Records on their way to a file of their own format: a reject file, or a `source` output.
//!
//! A worker has its format's copier make an [`Extract`] of each block. In input order, the format's [`Joiner`] then
//! writes the extracts, and whatever must enclose them.

use std::any::Any;
use std::io::{self, Write};

use super::listing::ListedRecord;
use super::notes::Section;

/// Which kind of file records are copied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyKind {
    /// The rejected records. With `context`, their ancestors and the header and footer lines come along.
    Rejects { context: bool },
    /// The clean records, repaired.
    Source,
}

/// What to copy out of a block.
pub struct Selection<'a> {
    pub kind: CopyKind,
    /// A flag for each record. A chosen record is written behind, or inside, its ancestors.
    pub chosen: &'a [bool],
    /// The ancestors that must be written once more, in order.
    pub repetitions: &'a [Repetition],
    /// Gives a record's repaired fields, each with its new text.
    pub repairs: &'a dyn Fn(u32) -> Vec<(usize, &'a str)>,
    /// Says whether a section that has no records is chosen.
    pub takes_empty_section: &'a dyn Fn(&Section) -> bool,
    /// Gives what is to be reported of a record once it is copied, if anything is.
    pub listing: &'a dyn Fn(u32) -> Option<CopiedRecord>,
}

impl<'a> Selection<'a> {
    /// The chosen records as they stand, and nothing else.
    pub fn only(chosen: &'a [bool]) -> Selection<'a> {
        Selection {
            kind: CopyKind::Rejects { context: false },
            chosen,
            repetitions: &[],
            repairs: &|_| Vec::new(),
            takes_empty_section: &|_| false,
            listing: &|_| None,
        }
    }

    /// What is to be reported of the records whose flags are set.
    pub fn listed(&self, flags: &[bool]) -> Vec<CopiedRecord> {
        (0..).zip(flags).filter(|(_, flag)| **flag).filter_map(|(record, _)| (self.listing)(record)).collect()
    }
}

/// A record that has gone to a reject file, and of which its reasons or a sheet must know.
#[derive(Clone, Copy, Debug)]
pub struct CopiedRecord {
    /// Its `_index` in the input.
    pub index: u64,
    pub record_type: u16,
    /// What the reasons file says of it, if that says anything.
    pub listed: Option<ListedRecord>,
    /// Its joiner sets this, in a format where each record has a line or a row of its own.
    pub place: Option<CopyPlace>,
}

/// Where a record starts in a copy. Both count from 1.
#[derive(Clone, Copy, Debug)]
pub enum CopyPlace {
    Line(u64),
    Row(u64),
}

/// An ancestor that is written once more in front of a record, which would otherwise join another parent in the copy.
#[derive(Clone, Copy)]
pub struct Repetition {
    pub ancestor: u32,
    pub before: u32,
}

/// A record whose repairs cannot be written in its format.
#[derive(Debug)]
pub struct Unwritable {
    pub line: u64,
    pub why: String,
}

/// One block's share of a file. Only the format's own joiner understands its content.
#[derive(Default)]
pub struct Extract {
    content: Option<Box<dyn Any + Send + Sync>>,
    has_output: bool,
}

impl Extract {
    /// `has_output` says whether any of it is written for its own sake, so that the file must exist.
    pub fn new(content: impl Any + Send + Sync, has_output: bool) -> Extract {
        Extract { content: Some(Box::new(content)), has_output }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_output
    }

    /// The content, in the type that the format's copier gave it. `None` where no copier was asked.
    pub fn content<T: Any>(&self) -> Option<&T> {
        let content = self.content.as_ref()?;
        Some(content.downcast_ref().expect("a joiner is given the extracts of its own format"))
    }
}

/// Makes one file, which the same job can read, of the extracts of many blocks and inputs.
///
/// It writes in the encoding of the blocks, and whole characters at a time. Its caller writes the BOM, and turns the
/// text back into the input's own encoding.
pub trait Joiner: Send {
    /// Another input begins. Its dialect is that of the ones before, unless `close` comes before the next `write`.
    fn next_input(&mut self) {}

    /// Takes the lines above an input's records.
    fn header_lines(&mut self, _lines: &Extract) -> io::Result<()> {
        Ok(())
    }

    /// Takes the lines below an input's records.
    fn footer_lines(&mut self, _lines: &Extract) -> io::Result<()> {
        Ok(())
    }

    /// Takes each extract that is not empty, and lists the records that it has written. The first one starts the file.
    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<CopiedRecord>>;

    /// Takes each empty extract in the same way, since an envelope that is open in the file may end in it.
    fn pass(&mut self, _extract: &Extract, _out: &mut dyn Write) -> io::Result<Vec<CopiedRecord>> {
        Ok(Vec::new())
    }

    /// Completes the file, also after a stop in the middle of an input. What is written next starts a new one.
    fn close(&mut self, out: &mut dyn Write) -> io::Result<()>;
}
