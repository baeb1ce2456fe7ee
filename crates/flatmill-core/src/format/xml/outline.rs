//! Turns the elements that the scanner meets into a block's records and cells.

use std::ops::Range;
use std::sync::Arc;

use super::doctype::defaulted;
use super::text::{LineCount, trimmed};
use super::token::{Attribute, Lexed, Name, bad};
use super::trie::Trie;
use super::{ATTRIBUTE, EMPTY_ROOT, FOUND, MARKUP, OWN_TEXT, ROOT_END, ROOT_START, TWICE, Xml, too_large};
use crate::blocks::{BlockProblem, BlockSize, HELD_LIMIT, Record};
use crate::encoding::Encoding;
use crate::format::nested::{Enclosure, Landmark, Lookalikes, NestedNotes, RawCell, TopRecord};
use crate::problem::show::{Escaped, Quoted};
use crate::problem::{Cause, Kind};

/// An open element that a path names, or the input itself.
#[derive(Clone, Copy)]
struct Open {
    branch: u32,
    /// Its place among all such, from 1.
    number: u64,
    /// The innermost record that is open here.
    record: u32,
    content: u32,
}

pub(super) struct Outline {
    job: Arc<Xml>,
    encoding: Encoding,
    size: BlockSize,
    pub trie: Trie,
    pub lookalikes: Lookalikes,
    pub records: Vec<Record>,
    pub nest: NestedNotes,
    pub problems: Vec<BlockProblem>,
    pub lines: LineCount,
    /// The root's name and namespace declarations, once it is met.
    pub root: Option<Vec<u8>>,
    open: Vec<Open>,
    /// How many elements that no path names are open inside the last of `open`.
    unnamed: usize,
    count: u64,
    within: Option<Arc<Enclosure>>,
}

impl Outline {
    pub(super) fn new(job: Arc<Xml>, encoding: Encoding, size: BlockSize, declaration: &[u8]) -> Outline {
        let within = Enclosure { outer: None, opening: declaration.into(), closing: Vec::new(), kind: 0 };
        let (records, nest, problems, lines, root, unnamed, lookalikes) = Default::default();
        let (trie, within) = (Trie::new(&job.paths, encoding), Some(Arc::new(within)));
        let open = vec![Open { branch: 0, number: 1, record: Record::NO_PARENT, content: 0 }];
        Outline {
            job,
            encoding,
            size,
            trie,
            lookalikes,
            records,
            nest,
            problems,
            lines,
            root,
            open,
            unnamed,
            count: 1,
            within,
        }
    }

    /// The top record that is open.
    pub(super) fn open_top(&self) -> Option<u32> {
        self.open.iter().map(|open| open.record).find(|&record| record != Record::NO_PARENT)
    }

    /// Takes a start tag, which ends at `end`.
    #[inline(always)]
    pub(super) fn open(&mut self, bytes: &[u8], name: Name, attributes: &[Attribute], end: usize) -> Lexed<()> {
        let parent = self.open[self.open.len() - 1];
        let branch = (self.unnamed == 0).then(|| self.element(parent.branch, bytes, name.unprefixed()));
        let Some(Some(branch)) = branch else {
            self.unnamed += 1;
            return if self.open.len() == 1 { self.wrong_root(bytes, name) } else { Ok(()) };
        };
        self.trie.meet((parent.branch, parent.number), branch);
        self.count += 1;
        let record = match self.job.paths.branches[branch as usize].record {
            Some(record_type) => self.record(bytes, name.start - 1, record_type, parent.record)?,
            None => parent.record,
        };
        self.open.push(Open { branch, number: self.count, record, content: end as u32 });
        for &depth in &self.job.paths.branches[branch as usize].rows_of {
            let before = self.trie.steps[branch as usize].before;
            self.records[self.open[depth].record as usize].note_next_repetition(before.saturating_add(1));
        }
        if record == Record::NO_PARENT || self.open.len() == 2 {
            self.enclose(bytes, name, attributes, end);
        }
        for attribute in attributes.iter().filter(|attribute| !attribute.name.declares_namespace(bytes)) {
            let child = self.trie.child(branch, true, bytes, attribute.name);
            if let Some(child) = child.or_else(|| self.other_attribute(branch, bytes, name, attribute.name, attributes))
            {
                self.trie.meet((branch, self.count), child);
                self.cell(bytes, child, attribute.value.clone(), FOUND | ATTRIBUTE);
                self.lookalikes.leave(self.open.len());
            }
        }
        Ok(())
    }

    /// The branch that an element's name matches, or nearly matches. The root's must match.
    #[inline(always)]
    fn element(&mut self, parent: u32, bytes: &[u8], name: Name) -> Option<u32> {
        match self.trie.child(parent, false, bytes, name) {
            None if self.open.len() > 1 => self.lookalike(parent, false, bytes, name),
            child => child,
        }
    }

    /// The branch of an attribute that no path names as it is written. Its element's own prefix need not be named.
    #[inline(never)]
    fn other_attribute(
        &mut self,
        parent: u32,
        bytes: &[u8],
        element: Name,
        name: Name,
        all: &[Attribute],
    ) -> Option<u32> {
        let is_bare_twin = |other: &Attribute| other.name.whole(bytes) == name.bare(bytes);
        if name.local > name.start
            && name.prefix(bytes) == element.prefix(bytes)
            && let Some(child) = self.trie.child(parent, true, bytes, name.unprefixed())
            && !all.iter().any(is_bare_twin)
        {
            return Some(child);
        }
        self.lookalike(parent, true, bytes, name)
    }

    #[inline(never)]
    fn lookalike(&mut self, parent: u32, is_attribute: bool, bytes: &[u8], name: Name) -> Option<u32> {
        let child = self.trie.lookalike(parent, is_attribute, bytes, name)?;
        let found = format!("{}{}", if is_attribute { "@" } else { "" }, self.encoding.decode_lossy(name.whole(bytes)));
        self.lookalikes.enter(self.open.len(), &found, &self.job.paths.branches[child as usize].name);
        Some(child)
    }

    /// Takes the start of a CDATA section, or an escaped `<`. Where records belong, it may hide a document that has them.
    pub(super) fn escaped_markup(&mut self, start: &[u8]) {
        let Open { branch, record, .. } = self.open[self.open.len() - 1];
        if self.unnamed == 0 && record == Record::NO_PARENT {
            self.trie.note_stranger(branch, false, start);
        }
    }

    /// Takes an end tag, and says whether the block is full. `plain` says that the element holds nothing but text.
    #[inline(always)]
    pub(super) fn close(&mut self, bytes: &[u8], tag: Range<usize>, plain: bool) -> bool {
        if self.unnamed > 0 {
            self.unnamed -= 1;
            return false;
        }
        let depth = self.open.len() - 1;
        let (Open { branch, record, content, .. }, above) = (self.open[depth], self.open[depth - 1].record);
        let kind = match plain {
            true => FOUND,
            false if self.trie.has_elements(branch) => FOUND | MARKUP | OWN_TEXT,
            false => FOUND | MARKUP,
        };
        self.cell(bytes, branch, content as usize..tag.start, kind);
        self.open.pop();
        self.lookalikes.leave(depth);
        if record == Record::NO_PARENT {
            self.leave(tag);
            return false;
        }
        if record == above {
            return false;
        }
        let own = &mut self.records[record as usize];
        (own.end, own.next) = (tag.end as u32, tag.end as u32);
        if above != Record::NO_PARENT {
            return false;
        }
        self.nest.top_records.push(TopRecord { start: own.start, end: own.end, record, within: self.within.clone() });
        depth > 1 && (tag.end >= self.size.bytes || self.records.len() >= self.size.records)
    }

    fn record(&mut self, bytes: &[u8], start: usize, record_type: u16, parent: u32) -> Lexed<u32> {
        let (spots, line) = (self.nest.cells.len(), self.lines.reach(bytes, start));
        if spots * size_of::<RawCell>() > HELD_LIMIT {
            return bad(start, too_large("the record that is open here"));
        }
        let parent_depth = || self.open.iter().position(|open| open.record == parent).unwrap_or(0);
        self.lookalikes.note_record(self.records.len() as u32, parent_depth);
        self.nest.first_cells.push(spots as u32);
        self.nest.cells.resize(spots + self.job.paths.widths[usize::from(record_type)], RawCell::default());
        self.records.push(Record { start: start as u32, record_type, parent, line, ..Record::default() });
        Ok(self.records.len() as u32 - 1)
    }

    /// Gives a value to the fields that want it.
    #[inline(always)]
    fn cell(&mut self, bytes: &[u8], branch: u32, value: Range<usize>, kind: u8) {
        for target in &self.job.paths.branches[branch as usize].targets {
            let record = self.open[target.depth].record;
            let before = |depth: usize| self.trie.steps[self.open[depth].branch as usize].before;
            let found = target.field(before);
            let (Ok(field) | Err(field)) = found;
            if self.lookalikes.is_open_below(target.depth) && found.is_ok() {
                if !trimmed(bytes, value.clone()).is_empty() {
                    self.lookalikes.note_field(record, field);
                }
                continue;
            }
            let spot = &mut self.nest.cells[(self.nest.first_cells[record as usize] + field) as usize];
            if spot.kind & FOUND == 0 && found.is_ok() {
                let start = value.start as u32 - self.records[record as usize].start;
                *spot = RawCell { start, len: value.len() as u32, kind: spot.kind | kind };
            } else if spot.kind & TWICE == 0 {
                spot.kind |= TWICE;
                let line = self.lines.reach(bytes, value.end);
                self.problems.push(surplus(record, field, found.is_ok(), line));
            }
        }
    }

    #[cold]
    fn enclose(&mut self, bytes: &[u8], name: Name, attributes: &[Attribute], end: usize) {
        let (start, is_record) = (name.start - 1, self.open_top().is_some());
        if self.open.len() == 2 {
            let declared = attributes.iter().filter(|attribute| attribute.name.declares_namespace(bytes));
            let declared = declared.map(|Attribute { name, value }| [name.whole(bytes), &bytes[value.clone()]]);
            let mut declared: Vec<_> = declared.collect();
            declared.sort_unstable();
            self.root = Some([&[name.whole(bytes)], declared.as_flattened()].concat().join(&0));
            let kind = if bytes[end - 2] == b'/' { EMPTY_ROOT } else { ROOT_START };
            self.nest.landmarks.extend((!is_record).then_some(Landmark { start: start as u32, end: end as u32, kind }));
        }
        if !is_record {
            let (opening, closing) = (bytes[start..end].into(), [b"</", name.whole(bytes), b">"].concat());
            self.within = Some(Arc::new(Enclosure { outer: self.within.take(), opening, closing, kind: 0 }));
        }
    }

    #[cold]
    fn leave(&mut self, tag: Range<usize>) {
        self.within = self.within.take().and_then(|within| within.outer.clone());
        if self.open.len() == 1 && !tag.is_empty() {
            self.nest.landmarks.push(Landmark { start: tag.start as u32, end: tag.end as u32, kind: ROOT_END });
        }
    }

    /// Refuses a DOCTYPE whose default would have to fill a field.
    #[cold]
    pub(super) fn check_doctype(&self, bytes: &[u8], doctype: Range<usize>) -> Lexed<()> {
        match defaulted(&self.encoding.decode_lossy(&bytes[doctype.clone()]), &self.job) {
            None => Ok(()),
            Some(path) => bad(
                doctype.start,
                format!(
                    "the DOCTYPE gives {} a default, which is not applied; give its field that default with `if_empty`",
                    Quoted(&path)
                ),
            ),
        }
    }

    #[cold]
    fn wrong_root(&self, bytes: &[u8], name: Name) -> Lexed<()> {
        let (branches, root) = (&self.job.paths.branches, self.encoding.decode_lossy(name.bare(bytes)));
        let names = branches[0].children.iter().map(|&child| branches[child as usize].name.as_str());
        let wanted: Vec<_> = names.map(|name| format!("/{}", Escaped(name))).collect();
        bad(
            name.start,
            format!("the root element is {}, but each `path` starts with {}", Quoted(&root), wanted.join(" or ")),
        )
    }
}

#[cold]
fn surplus(record: u32, field: u32, is_second: bool, line: u64) -> BlockProblem {
    let words = match is_second {
        true => format!("it matches again on line {line}; give it `repeat`, or make what repeats a record type"),
        false => format!("it matches more often than its `repeat` on line {line}; raise that"),
    };
    BlockProblem { record, field: Some(field), value: None, cause: Cause::Said(Kind::ExtraData, words.into()) }
}
