//! A block, which is one worker's task, and the three things that its format can do with it.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use super::extract::{CopyKind, Extract, Selection, Unwritable};
use super::grid::Grid;
use super::listing::fingerprint;
use super::notes::{Notes, Section};
use super::problem::BlockProblem;
use super::record::Record;
use crate::encoding::Encoding;
use crate::layout::Slot;
use crate::problem::Excerpt;

/// Some records of one input, with all that a worker needs to settle them alone.
pub struct Block {
    pub origin: Arc<Origin>,
    pub role: Role,
    /// The input's bytes as they stood. Cutting appends whatever text it has to decode or unescape.
    pub bytes: Vec<u8>,
    pub records: Vec<Record>,
    /// Blank and ignored lines. They are kept only for a `source` output, which copies them.
    pub skipped: Vec<Record>,
    /// What framing found wrong.
    pub problems: Vec<BlockProblem>,
    /// What the summary should say of the input, where that is known only by now.
    pub warnings: Vec<String>,
    pub sequence: Sequence,
    pub notes: Option<Box<dyn Notes>>,
}

/// Which part of an input a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Header,
    Records,
    Footer,
}

/// How a block follows the one before it and leads to the next.
pub struct Sequence {
    /// A block starts with copies of the ancestors that an earlier block left open. This has the `_index` of each.
    pub ancestor_indexes: Vec<u64>,
    /// The `_index` of the first record after those copies.
    pub first_index: u64,
    /// How many ancestors stay open past the block's end.
    pub still_open: usize,
    /// Whether the input's records end with this block. It is set only where the job has totals or trailers.
    pub is_last: bool,
}

impl Sequence {
    /// As `still_open`, it says that no record ends with the block.
    pub const ALL_OPEN: usize = usize::MAX;
}

/// When a block is full. Neither number depends on the number of threads, so no output does.
#[derive(Clone, Copy, Debug)]
pub struct BlockSize {
    pub bytes: usize,
    pub records: usize,
}

/// What all blocks of one input share.
#[derive(Clone)]
pub struct Origin {
    pub name: Arc<str>,
    /// The encoding of the blocks' bytes, which a BOM may have decided.
    pub encoding: Encoding,
    /// The input's own encoding, if framing has turned its text into UTF-8.
    pub recoded_from: Option<Encoding>,
    pub bom: Vec<u8>,
    /// Records of two inputs can stand in one reject file only if these bytes are equal for both.
    pub dialect: Vec<u8>,
    pub handler: Arc<dyn Handler>,
}

impl Origin {
    /// The origin of an input that has no BOM, and whose encoding is all that it must share with another.
    pub fn new(name: Arc<str>, encoding: Encoding, handler: Arc<dyn Handler>) -> Origin {
        Origin { name, encoding, recoded_from: None, bom: Vec::new(), dialect: encoding.name().into(), handler }
    }
}

/// All that a format does with a block after framing. Any type that has the three traits is one.
pub trait Handler: Cutter + Explainer + Copier + Send + Sync {}

impl<T: Cutter + Explainer + Copier + Send + Sync> Handler for T {}

/// Says whether a record passes the `when` of the record type with this index.
pub type WhenTester<'a> = Box<dyn FnMut(&Record, usize) -> bool + 'a>;

/// Finds the cells of records.
pub trait Cutter {
    /// Finds the cells of the records whose indexes are `rows`, which are all of `record_type`.
    ///
    /// - The grid has a cell for each field of the type's layout, computed ones too. The plainest way to make one is
    ///   [`Grid::of_columns`]. A field that is computed, or that the record lacks, keeps the default cell, which is empty.
    /// - A cell is a range of `block.bytes` that holds UTF-8. To get such text, call [`Encoding::decode`] on
    ///   `block.origin.encoding`, and append the result to `block.bytes`. Mark each cell that has a forbidden byte with
    ///   [`Cell::damaged_if`](super::Cell::damaged_if), or a wrong value would pass for clean. [`Block::text`] hides such
    ///   bytes, so it serves only for messages and tests.
    /// - What is wrong with a whole record, or with the shape of a cell, is added to `problems`. The job's action may
    ///   keep such a record, so a cell that cannot be trusted must be [`Cell::VOID`](super::Cell::VOID).
    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid;

    /// Makes what tests the block's records against the `when` of each record type's layout.
    ///
    /// A job can have a `when` only if its format has the feature `Ordered`. Any other format lets every record pass.
    fn when_tester<'a>(&'a self, block: &'a Block) -> WhenTester<'a>;

    /// Whether other text in this field could have given a record another type. Lines need not say, since they are
    /// corrected before they have one.
    fn decides_type(&self, _record_type: usize, _field: usize) -> bool {
        false
    }
}

/// Tells a person where a problem is. The defaults suit a format whose records are lines of text.
pub trait Explainer {
    /// A record as text.
    fn text(&self, block: &Block, record: &Record) -> String {
        block.text(record)
    }

    /// The bytes of a record's [`text`](Explainer::text) to which a problem points.
    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        0..self.text(block, block.record(problem.record)).len()
    }

    /// The text that is shown under a problem's message.
    fn excerpt(&self, block: &Block, problem: &BlockProblem) -> Excerpt {
        Excerpt { text: self.text(block, block.record(problem.record)), mark: self.mark(block, problem) }
    }

    /// The physical line of a record, or of one of its fields.
    fn line(&self, block: &Block, record: u32, _field: Option<u32>) -> u64 {
        block.record(record).line
    }

    /// Whether a field's value came as a datetime with a zone, and not as text.
    fn has_zone(&self, _block: &Block, _record: u32, _field: usize) -> bool {
        false
    }

    /// Where a record starts in its file, if a line number is not enough to find it.
    fn byte_offset(&self, _block: &Block, _record: &Record) -> Option<u64> {
        None
    }

    /// Where a field is in this record, if that is not where its layout has it.
    fn moved_slot(&self, _block: &Block, _record: &Record, _field: usize) -> Option<Slot> {
        None
    }

    /// The heading of a field's column as the sender has spelled it, in an input that has headings.
    fn heading(&self, _block: &Block, _record_type: usize, _field: usize) -> Option<String> {
        None
    }

    /// The length to which a line's neighbours are padded, if they are.
    fn padded_length(&self, _block: &Block, _record: &Record) -> Option<u32> {
        None
    }
}

/// Copies records in their own format, for a reject file or a `source` output.
pub trait Copier {
    /// The block's share of such a file. The format's [`Joiner`](super::Joiner) makes a file of the shares.
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable>;

    /// Whether a reject file needs a share even of a block that has no rejects, to learn of the envelopes in it.
    fn needs_every_block(&self) -> bool {
        false
    }

    /// A record's own text, less what an editor may change without changing a value.
    ///
    /// It must be the same in a reject file, where the record may have lost children. Reasons files store a hash of it,
    /// so it must never change.
    fn essence(&self, block: &Block, record: u32) -> String;

    /// Whether each record is a line whose bytes can be changed until it is outlined.
    fn has_lines(&self) -> bool {
        false
    }

    /// Such a line's content with `text` in one field or, with none, in place of all of it.
    fn rewrite_line(&self, _: &Block, _: &Record, _field: Option<usize>, _text: &str) -> Result<Vec<u8>, String> {
        Err("the record is no line".into())
    }

    /// The text by which reasons of format 1 know a parent.
    fn identity(&self, block: &Block, record: u32) -> String {
        block.text(block.record(record))
    }
}

impl Block {
    pub fn new(origin: Arc<Origin>, role: Role) -> Block {
        Block {
            origin,
            role,
            bytes: Vec::new(),
            records: Vec::new(),
            skipped: Vec::new(),
            problems: Vec::new(),
            warnings: Vec::new(),
            sequence: Sequence { ancestor_indexes: Vec::new(), first_index: 1, still_open: 0, is_last: false },
            notes: None,
        }
    }

    pub fn explainer(&self) -> &dyn Explainer {
        &*self.origin.handler
    }

    pub fn copier(&self) -> &dyn Copier {
        &*self.origin.handler
    }

    /// Has the block's own [`Cutter`] cut some of its records.
    pub fn cut(&mut self, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        let cutter: Arc<dyn Cutter> = self.origin.handler.clone();
        cutter.cut(self, record_type, rows, problems)
    }

    pub fn when_tester(&self) -> WhenTester<'_> {
        self.origin.handler.when_tester(self)
    }

    #[inline]
    pub fn record(&self, index: u32) -> &Record {
        &self.records[index as usize]
    }

    /// The indexes of the block's own records. The ones before them are copies of ancestors from earlier blocks.
    pub fn own_records(&self) -> Range<usize> {
        self.sequence.ancestor_indexes.len()..self.records.len()
    }

    /// A record's `_index`: its number among all records of its input, from 1.
    pub fn index_in_input(&self, record: u32) -> u64 {
        let Sequence { ancestor_indexes, first_index, .. } = &self.sequence;
        match ancestor_indexes.get(record as usize) {
            Some(&index) => index,
            None => first_index + (record as usize - ancestor_indexes.len()) as u64,
        }
    }

    /// The hash of a record's essence, by which reasons and corrections know it again.
    pub fn fingerprint(&self, record: u32) -> u64 {
        fingerprint(&self.copier().essence(self, record))
    }

    /// The record, or the copy of an ancestor, that has this `_index`.
    pub fn record_with_index(&self, index: u64) -> Option<u32> {
        let Sequence { ancestor_indexes, first_index, .. } = &self.sequence;
        let own = || self.own_records().nth(index.checked_sub(*first_index)?.try_into().ok()?);
        ancestor_indexes.iter().position(|&ancestor| ancestor == index).or_else(own).map(|record| record as u32)
    }

    /// Gives a line other bytes, and moves the later lines to suit.
    pub fn replace_content(&mut self, index: usize, content: &[u8]) {
        let old = self.records[index];
        self.bytes.splice(old.content(), content.iter().copied());
        let growth = (content.len() as u32).wrapping_sub(old.end - old.start);
        for later in self.records.iter_mut().chain(&mut self.skipped).filter(|other| other.line > old.line) {
            *later = later.shifted(growth);
        }
        self.records[index] = Record { start: old.start, ..old.shifted(growth) };
    }

    /// The indexes of a record's ancestors, innermost first.
    pub fn ancestors(&self, record: u32) -> impl Iterator<Item = u32> {
        let parent = |&record: &u32| Some(self.record(record).parent).filter(|&parent| parent != Record::NO_PARENT);
        std::iter::successors(parent(&record), parent)
    }

    /// The indexes of the chosen records, with their ancestors if the copy has context.
    pub fn records_to_copy(&self, selection: &Selection<'_>) -> Vec<u32> {
        let has_context = selection.kind != CopyKind::Rejects { context: false };
        let mut indexes: Vec<u32> = Vec::new();
        for chosen in (0..selection.chosen.len() as u32).filter(|&record| selection.chosen[record as usize]) {
            let last = indexes.last().copied();
            let start = indexes.len();
            indexes.push(chosen);
            indexes.extend(self.ancestors(chosen).take_while(|&ancestor| has_context && Some(ancestor) > last));
            indexes[start..].reverse();
        }
        indexes
    }

    /// Takes a flag for each record, and sets it too for the ancestors of those that have it.
    pub fn with_ancestors(&self, mut flags: Vec<bool>) -> Vec<bool> {
        for (index, record) in self.records.iter().enumerate().rev() {
            if flags[index] && record.parent != Record::NO_PARENT {
                flags[record.parent as usize] = true;
            }
        }
        flags
    }

    /// A record's bytes as text.
    pub fn text(&self, record: &Record) -> String {
        self.origin.encoding.decode_lossy(&self.bytes[record.content()])
    }

    /// The block's notes, if it has any of this type.
    pub fn notes<N: Notes>(&self) -> Option<&N> {
        let notes: &dyn Any = self.notes.as_deref()?;
        notes.downcast_ref()
    }

    pub fn notes_mut<N: Notes>(&mut self) -> Option<&mut N> {
        let notes: &mut dyn Any = self.notes.as_deref_mut()?;
        notes.downcast_mut()
    }

    /// Lends the notes, if there are any of this type, together with the bytes and records for a cutter to change.
    pub fn open_for_cutting<N: Notes>(&mut self) -> (&mut Vec<u8>, &mut [Record], Option<&N>) {
        let notes = self.notes.as_deref().and_then(|notes| (notes as &dyn Any).downcast_ref());
        (&mut self.bytes, &mut self.records, notes)
    }

    /// The section that holds a record, in a format that has sections.
    pub fn section_of(&self, record: usize) -> Option<Section> {
        self.notes.as_ref()?.section_of(&self.records, record)
    }

    pub fn sections_with_problems(&self) -> Vec<Section> {
        self.notes.as_ref().map_or_else(Vec::new, |notes| notes.sections_with_problems(&self.records))
    }

    /// The memory that the block takes.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.records[..]) + self.notes.as_ref().map_or(0, |notes| notes.size())
    }
}
