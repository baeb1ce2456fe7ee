//! Follows the job's paths through the tags, and notes each record and where its cells lie.

use std::ops::Range;
use std::sync::Arc;

use super::cell_kind::{ATTRIBUTE, FOUND, MARKUP, OWN_TEXT_ONLY, TWICE};
use super::content::trimmed;
use super::doctype::unapplied_default;
use super::line_count::LineCount;
use super::names::{NameKind, NameMatcher};
use super::new_names::NameWatch;
use super::root::{EMPTY_ROOT, ROOT_END, ROOT_START};
use super::settings::Xml;
use super::token::{Attribute, Name, ScanResult, refuse};
use crate::blocks::{BlockProblem, BlockSize, HELD_LIMIT, Record};
use crate::encoding::Encoding;
use crate::format::nested::{Enclosure, Landmark, Lookalikes, NestedNotes, RawCell, TopRecord};
use crate::problem::show::{Escaped, Quoted};
use crate::problem::{Cause, Kind};

/// An open element that lies on a path, or the input itself.
#[derive(Clone, Copy)]
struct OpenElement {
    branch: u32,
    /// A number that no other element of the input has. The first is 1.
    serial: u64,
    /// The innermost record that is open here, which may be this element, or `Record::NO_PARENT`.
    record: u32,
    content_start: u32,
}

/// What an element holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ElementContent {
    PlainText,
    Markup,
}

pub(super) struct RecordCollector {
    settings: Arc<Xml>,
    encoding: Encoding,
    size: BlockSize,
    pub names: NameMatcher,
    pub lookalikes: Lookalikes,
    pub records: Vec<Record>,
    pub notes: NestedNotes,
    pub problems: Vec<BlockProblem>,
    pub lines: LineCount,
    /// The root's name and namespace declarations, once it is met. Inputs can share a file only if they agree in this.
    pub root_signature: Option<Vec<u8>>,
    /// It is set under `extra_columns = "stop"`.
    watch: Option<NameWatch>,
    /// The input itself and then its open elements, so that an element's index is its depth.
    open: Vec<OpenElement>,
    /// How many elements that lie on no path are open inside the last of `open`.
    skipped_depth: usize,
    last_serial: u64,
    /// The innermost thing that encloses the open top record, or would enclose the next.
    enclosure: Option<Arc<Enclosure>>,
}

impl RecordCollector {
    pub(super) fn new(settings: Arc<Xml>, encoding: Encoding, size: BlockSize, declaration: &[u8]) -> RecordCollector {
        let input = OpenElement { branch: 0, serial: 1, record: Record::NO_PARENT, content_start: 0 };
        let declaration = Enclosure { outer: None, opening: declaration.into(), closing: Vec::new(), kind: 0 };
        RecordCollector {
            names: NameMatcher::new(&settings.paths, settings.known_names.as_deref(), encoding),
            watch: settings.known_names.clone().map(|known| NameWatch::new(known, encoding)),
            settings,
            encoding,
            size,
            lookalikes: Lookalikes::default(),
            records: Vec::new(),
            notes: NestedNotes::default(),
            problems: Vec::new(),
            lines: LineCount::default(),
            root_signature: None,
            open: vec![input],
            skipped_depth: 0,
            last_serial: input.serial,
            enclosure: Some(Arc::new(declaration)),
        }
    }

    pub(super) fn open_top_record(&self) -> Option<u32> {
        self.open.iter().map(|open| open.record).find(|&record| record != Record::NO_PARENT)
    }

    /// The depth of the innermost open element that lies on a path. The root has 1.
    #[inline(always)]
    fn depth(&self) -> usize {
        self.open.len() - 1
    }

    /// Takes a start tag, which ends at `tag_end`.
    #[inline(always)]
    pub(super) fn open_element(
        &mut self,
        bytes: &[u8],
        name: Name,
        attributes: &[Attribute],
        tag_end: usize,
    ) -> ScanResult<()> {
        let parent = self.open[self.depth()];
        let branch =
            if self.skipped_depth == 0 { self.element_branch(parent.branch, bytes, name.unprefixed()) } else { None };
        let Some(branch) = branch else {
            if let Some(watch) = &mut self.watch {
                watch.check_element(bytes, parent.branch, self.skipped_depth, name, attributes)?;
            }
            self.skipped_depth += 1;
            return if self.depth() == 0 { self.refuse_root(bytes, name) } else { Ok(()) };
        };
        self.names.count(parent.branch, parent.serial, branch);
        self.last_serial += 1;
        let record = match self.settings.paths.branches[branch as usize].record_type {
            Some(record_type) => self.start_record(bytes, name.start - 1, record_type, parent.record)?,
            None => parent.record,
        };
        self.open.push(OpenElement { branch, serial: self.last_serial, record, content_start: tag_end as u32 });
        for &record_depth in &self.settings.paths.branches[branch as usize].row_group_depths {
            let number = self.names.repetition(branch).saturating_add(1);
            self.records[self.open[record_depth].record as usize].note_next_repetition(number);
        }
        if self.depth() == 1 {
            self.note_root(bytes, name, attributes, tag_end);
        }
        if record == Record::NO_PARENT {
            self.enter_enclosure(bytes, name, tag_end);
        }
        self.take_attributes(bytes, branch, name, attributes)
    }

    /// The branch that an element's name matches, or nearly matches. The root's must match exactly.
    #[inline(always)]
    fn element_branch(&mut self, parent: u32, bytes: &[u8], name: Name) -> Option<u32> {
        match self.names.find(parent, NameKind::Element, bytes, name) {
            None if self.depth() > 0 => self.enter_lookalike(parent, NameKind::Element, bytes, name),
            child => child,
        }
    }

    /// Takes the attributes of the element that has just been opened at `branch`.
    #[inline(always)]
    fn take_attributes(
        &mut self,
        bytes: &[u8],
        branch: u32,
        element: Name,
        attributes: &[Attribute],
    ) -> ScanResult<()> {
        for attribute in attributes {
            if attribute.name.declares_namespace(bytes) {
                self.watch.iter_mut().for_each(|watch| watch.note_declaration(bytes, attribute));
                continue;
            }
            let child = match self.names.find(branch, NameKind::Attribute, bytes, attribute.name) {
                None => self.inexact_attribute_branch(branch, bytes, element, attribute.name, attributes)?,
                exact => exact,
            };
            if let Some(child) = child {
                self.names.count(branch, self.last_serial, child);
                self.fill_fields(bytes, child, attribute.value.clone(), FOUND | ATTRIBUTE);
                self.lookalikes.leave(self.open.len());
            }
        }
        Ok(())
    }

    /// The branch of an attribute that no path names as it is written.
    #[inline(never)]
    fn inexact_attribute_branch(
        &mut self,
        parent: u32,
        bytes: &[u8],
        element: Name,
        name: Name,
        attributes: &[Attribute],
    ) -> ScanResult<Option<u32>> {
        let find = |name: Name| self.names.find(parent, NameKind::Attribute, bytes, name);
        if let Some(child) = name.find_unprefixed(bytes, element, attributes, find) {
            return Ok(Some(child));
        }
        if let Some(watch) = &mut self.watch {
            watch.check_attribute(bytes, parent, element, name, attributes)?;
        }
        Ok(self.enter_lookalike(parent, NameKind::Attribute, bytes, name))
    }

    /// The branch that a name nearly matches. If there is one, the name is opened as its lookalike.
    #[inline(never)]
    fn enter_lookalike(&mut self, parent: u32, kind: NameKind, bytes: &[u8], name: Name) -> Option<u32> {
        let child = self.names.find_lookalike(parent, kind, bytes, name)?;
        let sign = if kind == NameKind::Attribute { "@" } else { "" };
        let found = format!("{sign}{}", self.encoding.decode_lossy(name.whole(bytes)));
        self.lookalikes.enter(self.open.len(), &found, &self.settings.paths.branches[child as usize].name);
        Some(child)
    }

    /// Takes the start of a CDATA section, or `&lt;`.
    ///
    /// Where records are expected, they may have been escaped as text. So it is noted like an element that no path has.
    pub(super) fn note_escaped_markup(&mut self, opening: &[u8]) {
        let OpenElement { branch, record, .. } = self.open[self.depth()];
        if self.skipped_depth == 0 && record == Record::NO_PARENT {
            self.names.note_unknown(branch, NameKind::Element, opening);
        }
    }

    /// Takes an end tag, and says whether the block is full. For an element such as `<a/>`, `end_tag` is empty.
    #[inline(always)]
    pub(super) fn close_element(&mut self, bytes: &[u8], end_tag: Range<usize>, content: ElementContent) -> bool {
        if self.skipped_depth > 0 {
            self.skipped_depth -= 1;
            return false;
        }
        let depth = self.depth();
        let OpenElement { branch, record, content_start, .. } = self.open[depth];
        let outer_record = self.open[depth - 1].record;
        let kind = match content {
            ElementContent::PlainText => FOUND,
            ElementContent::Markup if self.names.has_child_elements(branch) => FOUND | MARKUP | OWN_TEXT_ONLY,
            ElementContent::Markup => FOUND | MARKUP,
        };
        self.fill_fields(bytes, branch, content_start as usize..end_tag.start, kind);
        self.open.pop();
        self.lookalikes.leave(depth);
        if record == Record::NO_PARENT {
            self.leave_enclosure(end_tag);
            return false;
        }
        let is_record = record != outer_record;
        if !is_record {
            return false;
        }
        let ended = &mut self.records[record as usize];
        ended.end = end_tag.end as u32;
        ended.next = ended.end;
        if outer_record != Record::NO_PARENT {
            return false;
        }
        let enclosure = self.enclosure.clone();
        self.notes.top_records.push(TopRecord { start: ended.start, end: ended.end, record, enclosure });
        // If the root is the record, its block goes on to the end of the input.
        depth > 1 && (end_tag.end >= self.size.bytes || self.records.len() >= self.size.records)
    }

    /// Adds a record whose start tag begins at `start`, and gives its index.
    fn start_record(&mut self, bytes: &[u8], start: usize, record_type: u16, parent: u32) -> ScanResult<u32> {
        let first_cell = self.notes.cells.len();
        let line = self.lines.line_at(bytes, start);
        if first_cell * size_of::<RawCell>() > HELD_LIMIT {
            return refuse(start, too_large("the record that is open here"));
        }
        let index = self.records.len() as u32;
        let parent_depth = || self.open.iter().position(|open| open.record == parent).unwrap_or(0);
        self.lookalikes.note_record(index, parent_depth);
        self.notes.first_cells.push(first_cell as u32);
        let field_count = self.settings.paths.field_counts[usize::from(record_type)];
        self.notes.cells.resize(first_cell + field_count, RawCell::default());
        self.records.push(Record { start: start as u32, record_type, parent, line, ..Record::default() });
        Ok(index)
    }

    /// Gives a value to the fields at its branch.
    #[inline(always)]
    fn fill_fields(&mut self, bytes: &[u8], branch: u32, value: Range<usize>, kind: u8) {
        for target in &self.settings.paths.branches[branch as usize].targets {
            let record = self.open[target.record_depth].record;
            let found = target.field(|depth| self.names.repetition(self.open[depth].branch));
            let is_within_repeat = found.is_ok();
            let (Ok(field) | Err(field)) = found;
            if self.lookalikes.is_open_below(target.record_depth) && is_within_repeat {
                if !trimmed(bytes, value.clone()).is_empty() {
                    self.lookalikes.note_field(record, field);
                }
                continue;
            }
            let cell = &mut self.notes.cells[(self.notes.first_cells[record as usize] + field) as usize];
            if cell.kind & FOUND == 0 && is_within_repeat {
                let start = value.start as u32 - self.records[record as usize].start;
                *cell = RawCell { start, len: value.len() as u32, kind: cell.kind | kind };
            } else if cell.kind & TWICE == 0 {
                cell.kind |= TWICE;
                let line = self.lines.line_at(bytes, value.end);
                self.problems.push(extra_value_problem(record, field, is_within_repeat, line));
            }
        }
    }

    /// Notes the root's signature and, unless it is a record, where its start tag lies.
    #[cold]
    fn note_root(&mut self, bytes: &[u8], name: Name, attributes: &[Attribute], tag_end: usize) {
        let namespaces = attributes.iter().filter(|attribute| attribute.name.declares_namespace(bytes));
        let namespaces = namespaces.map(|Attribute { name, value }| [name.whole(bytes), &bytes[value.clone()]]);
        let mut namespaces: Vec<_> = namespaces.collect();
        namespaces.sort_unstable();
        self.root_signature = Some([&[name.whole(bytes)], namespaces.as_flattened()].concat().join(&0));
        if self.open_top_record().is_none() {
            let kind = if bytes[tag_end - 2] == b'/' { EMPTY_ROOT } else { ROOT_START };
            self.notes.landmarks.push(Landmark { start: (name.start - 1) as u32, end: tag_end as u32, kind });
        }
    }

    #[cold]
    fn enter_enclosure(&mut self, bytes: &[u8], name: Name, tag_end: usize) {
        let opening = bytes[name.start - 1..tag_end].into();
        let closing = [b"</", name.whole(bytes), b">"].concat();
        self.enclosure = Some(Arc::new(Enclosure { outer: self.enclosure.take(), opening, closing, kind: 0 }));
    }

    #[cold]
    fn leave_enclosure(&mut self, end_tag: Range<usize>) {
        self.enclosure = self.enclosure.take().and_then(|inner| inner.outer.clone());
        if self.depth() == 0 && !end_tag.is_empty() {
            self.notes.landmarks.push(Landmark {
                start: end_tag.start as u32,
                end: end_tag.end as u32,
                kind: ROOT_END,
            });
        }
    }

    /// Refuses a DOCTYPE that gives a default to an attribute which a field reads, unless the field has its own.
    #[cold]
    pub(super) fn check_doctype(&self, bytes: &[u8], doctype: Range<usize>) -> ScanResult<()> {
        let text = self.encoding.decode_lossy(&bytes[doctype.clone()]);
        let Some(path) = unapplied_default(&text, &self.settings) else { return Ok(()) };
        let why = format!(
            "the DOCTYPE gives {} a default, which is not applied; give its field that default with `if_empty`",
            Quoted(&path)
        );
        refuse(doctype.start, why)
    }

    /// Refuses a root element with which no path starts.
    #[cold]
    fn refuse_root(&self, bytes: &[u8], name: Name) -> ScanResult<()> {
        let branches = &self.settings.paths.branches;
        let root = self.encoding.decode_lossy(name.local(bytes));
        let names = branches[0].children.iter().map(|&child| branches[child as usize].name.as_str());
        let wanted: Vec<_> = names.map(|name| format!("/{}", Escaped(name))).collect();
        let why = format!("the root element is {}, but each `path` starts with {}", Quoted(&root), wanted.join(" or "));
        refuse(name.start, why)
    }
}

/// The message for a record that is too large to hold.
pub(super) fn too_large(what: &str) -> String {
    format!("{what} passes the limit of 256 MiB; make the element that repeats in it the top record")
}

#[cold]
fn extra_value_problem(record: u32, field: u32, is_within_repeat: bool, line: u64) -> BlockProblem {
    let (words, advice) = match is_within_repeat {
        true => (format!("it occurs again on line {line}"), "give it `repeat`, or make what repeats a record type"),
        false => (format!("it occurs more often than is allowed, on line {line}"), "raise its `repeat`"),
    };
    BlockProblem::of_field(record, field, Cause::Advised(Kind::ExtraData, words.into(), advice.into()))
}
