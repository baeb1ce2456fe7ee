//! Names in XML and JSON that nearly match a path's, as `Sale` does `sale`, and the problems that they cause.
//!
//! A framer follows such a name as it would the right one. A record at or below it is an `unknown_record`. A field takes
//! no value from it, and has `extra_data` unless the right name is there too.

use std::collections::BTreeMap;

use super::notes::NestedNotes;
use crate::blocks::BlockProblem;
use crate::problem::show::Quoted;
use crate::problem::{Cause, Kind};

/// The children of one branch, by their names in lower case.
#[derive(Default)]
pub struct CaselessNames {
    sorted: Vec<(String, u32)>,
    /// A bit for the length of each name, which rules out most others at once.
    lengths: u64,
}

fn length_bit(name: &[u8]) -> u64 {
    1 << (name.len() % 64)
}

impl CaselessNames {
    pub fn new<'a>(children: impl Iterator<Item = (&'a str, u32)>) -> CaselessNames {
        let mut caseless = CaselessNames::default();
        for (name, child) in children {
            caseless.sorted.push((name.to_lowercase(), child));
            caseless.lengths |= length_bit(name.as_bytes());
        }
        caseless.sorted.sort();
        caseless
    }

    /// The child whose name is this UTF-8 in some letter case.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        if self.lengths & length_bit(name) == 0 {
            return None;
        }
        let index = if name.is_ascii() {
            self.sorted.binary_search_by(|(known, _)| known.bytes().cmp(name.iter().map(u8::to_ascii_lowercase)))
        } else {
            let name = str::from_utf8(name).ok()?.to_lowercase();
            self.sorted.binary_search_by(|(known, _)| known.cmp(&name))
        };
        Some(self.sorted[index.ok()?].1)
    }
}

/// A name that stands in the place of a path's.
struct Lookalike {
    /// The depth of the branch that it nearly matches.
    depth: usize,
    message: String,
}

/// The lookalikes that are open, and what they have done to the records of a block.
#[derive(Default)]
pub struct Lookalikes {
    /// Outermost first.
    open: Vec<Lookalike>,
    /// The message for each record, or field of a record, that has a problem.
    problems: BTreeMap<(u32, Option<u32>), String>,
    /// Whether the input has had a record under its right name.
    has_record: bool,
    /// The message for the first record under a wrong name.
    first_unknown: Option<String>,
}

impl Lookalikes {
    /// Opens a lookalike: the input has the name `found` where the branch at `depth` has `wanted`.
    #[cold]
    pub fn enter(&mut self, depth: usize, found: &str, wanted: &str) {
        let message = format!("{} stands in the place of {}", Quoted(found), Quoted(wanted));
        self.open.push(Lookalike { depth, message });
    }

    /// Closes the lookalikes at this depth and deeper.
    #[inline(always)]
    pub fn leave(&mut self, depth: usize) {
        while self.open.pop_if(|last| last.depth >= depth).is_some() {}
    }

    /// Whether a lookalike is open below the record that starts at this depth.
    #[inline(always)]
    pub fn is_open_below(&self, depth: usize) -> bool {
        self.open.last().is_some_and(|last| last.depth > depth)
    }

    /// Notes a record that starts here. `parent_depth` is that of its parent, or 0.
    #[inline(always)]
    pub fn note_record(&mut self, record: u32, parent_depth: impl FnOnce() -> usize) {
        if self.open.is_empty() {
            self.has_record = true;
        } else if self.is_open_below(parent_depth()) {
            let message = self.note(record, None);
            self.first_unknown.get_or_insert(message);
        }
    }

    /// Notes a field whose value would be here, if the innermost lookalike were the right name.
    #[cold]
    pub fn note_field(&mut self, record: u32, field: u32) {
        self.note(record, Some(field));
    }

    #[cold]
    fn note(&mut self, record: u32, field: Option<u32>) -> String {
        let Lookalike { message, .. } = self.open.last().expect("a lookalike is open");
        self.problems.entry((record, field)).or_insert_with(|| message.clone()).clone()
    }

    /// Takes out the problems of a block, and drops those of any record that has not ended.
    pub fn take_problems(&mut self, notes: &NestedNotes, finished_records: usize) -> Vec<BlockProblem> {
        let mut problems = Vec::new();
        for ((record, field), message) in std::mem::take(&mut self.problems) {
            let kind = match field {
                _ if record as usize >= finished_records => break,
                // The right name is there too, and has given the field its value.
                Some(field) if notes.cells_of(record)[field as usize].kind != 0 => continue,
                Some(_) => Kind::ExtraData,
                None => Kind::UnknownRecord,
            };
            let words = format!("{message}, and names must match exactly");
            let cause = Cause::Advised(kind, words.into(), "if that name is right, change the `path`".into());
            problems.push(BlockProblem { record, field, value: None, cause });
        }
        problems
    }

    /// The message for an input whose records are all under wrong names.
    pub fn only_unknown(&self) -> Option<&str> {
        self.first_unknown.as_deref().filter(|_| !self.has_record)
    }
}
