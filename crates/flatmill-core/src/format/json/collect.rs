//! Follows the job's paths through the tokens, and notes each record and where its cells lie.

use std::ops::Range;
use std::sync::Arc;

use super::cell_kind::{self, cell_of_token, is};
use super::enclosure::EnclosureKind;
use super::names::NameMatcher;
use super::new_keys::KeyWatch;
use super::scan::{Scanner, SyntaxError, Token};
use super::settings::Json;
use crate::blocks::{BlockSize, HELD_LIMIT, Misfit, Notes, Record};
use crate::encoding::Encoding;
use crate::format::nested::{Branch, DEPTH_LIMIT, Enclosure, NestedNotes, PathTarget, RawCell, TopRecord};

/// An open object or array that lies on a path.
#[derive(Clone, Copy)]
struct OpenContainer {
    branch: u32,
    /// The branch's depth. Arrays do not add to it.
    depth: usize,
    is_array: bool,
    is_record: bool,
    /// A number that no other object of the input has. An array has that of the object around it.
    serial: u64,
}

/// Where a value stands among the job's paths.
#[derive(Clone, Copy)]
struct ValuePosition {
    branch: u32,
    depth: usize,
    /// The serial of the object around it.
    parent_serial: u64,
    /// Whether it is an item of an array or a top value, and not the value of a key.
    is_item: bool,
}

/// How many values a branch has had in the last object that had it.
#[derive(Clone, Copy, Default)]
struct ValueCount {
    parent_serial: u64,
    count: u32,
}

#[derive(Clone, Copy, Default)]
struct OpenRecord {
    /// Its index in the block.
    index: u32,
    start: u32,
    /// The index of its first cell in the block's notes.
    first_cell: usize,
}

pub(super) struct RecordCollector {
    pub scanner: Scanner,
    pub names: NameMatcher,
    pub watch: KeyWatch,
    pub records: Vec<Record>,
    pub notes: NestedNotes,
    /// The line on which the last top value starts.
    pub top_value_line: u64,
    /// The index of the innermost open record, or `Record::NO_PARENT`.
    innermost_record: u32,
    /// Outermost first.
    containers: Vec<OpenContainer>,
    /// The branch of the last key, if a path has that key.
    key_branch: Option<u32>,
    /// The scanner's depth inside an open value that lies on no path, or 0 if there is none.
    skipped_depth: usize,
    last_serial: u64,
    /// One for each branch.
    value_counts: Vec<ValueCount>,
    /// For each depth, how many values its key had before the open one.
    repetitions: [u32; DEPTH_LIMIT + 1],
    /// For each depth, the last record that started there.
    open_records: [OpenRecord; DEPTH_LIMIT + 1],
    /// The innermost thing that encloses the open top record, or would enclose the next.
    enclosure: Option<Arc<Enclosure>>,
}

impl RecordCollector {
    pub(super) fn new(settings: &Json, encoding: Encoding) -> RecordCollector {
        RecordCollector {
            scanner: Scanner::default(),
            names: NameMatcher::new(&settings.paths, settings.known_names.as_deref(), encoding),
            watch: KeyWatch::new(encoding),
            records: Vec::new(),
            notes: NestedNotes::default(),
            top_value_line: 1,
            innermost_record: Record::NO_PARENT,
            containers: Vec::new(),
            key_branch: None,
            skipped_depth: 0,
            last_serial: 0,
            value_counts: vec![ValueCount::default(); settings.paths.branches.len()],
            repetitions: [0; DEPTH_LIMIT + 1],
            open_records: [OpenRecord::default(); DEPTH_LIMIT + 1],
            enclosure: None,
        }
    }

    /// Takes tokens until the block is full or `text` has no more, and says whether the block is full. A new key
    /// ends the block too, and leaves its message in `watch`.
    pub(super) fn run(
        &mut self,
        settings: &Json,
        text: &[u8],
        ended: bool,
        size: BlockSize,
    ) -> Result<bool, SyntaxError> {
        // The loop works on a copy of the scanner, which can stay in registers.
        let mut scanner = self.scanner;
        let is_full = loop {
            let token = match scanner.next(text, ended) {
                Ok(Some(token)) => token,
                end => break end.map(|_| false),
            };
            if self.skipped_depth > 0 {
                if self.watch.trail.is_followed()
                    && token == Token::Key
                    && self.is_new_key(settings, text, scanner.start..scanner.at, scanner.depth)
                {
                    break Ok(true);
                }
                self.skipped_depth = if scanner.depth < self.skipped_depth { 0 } else { self.skipped_depth };
                continue;
            }
            let bytes = scanner.start..scanner.at;
            let ends_record = match token {
                Token::Key => {
                    self.take_key(settings, text, bytes.clone(), scanner.has_escape);
                    if self.key_branch.is_none() && self.is_new_key(settings, text, bytes, scanner.depth) {
                        break Ok(true);
                    }
                    continue;
                }
                Token::Close => self.close_container(),
                _ => {
                    let value = cell_of_token(token, bytes, scanner.has_escape);
                    self.take_value(settings, value, scanner.depth, scanner.line_ends + 1)
                }
            };
            if ends_record && self.end_record(scanner.at as u32, size) {
                break Ok(true);
            }
        };
        self.scanner = scanner;
        is_full
    }

    #[inline(always)]
    pub(super) fn is_in_record(&self) -> bool {
        self.innermost_record != Record::NO_PARENT
    }

    /// Outside any record, whether the scanner has paused inside a token whose bytes must be kept. That is a key that
    /// may be on a path, or a scalar that is a record.
    pub(super) fn needs_unfinished_token(&self, settings: &Json) -> bool {
        let is_record =
            |position: ValuePosition| settings.paths.branches[position.branch as usize].record_type.is_some();
        match self.scanner.unfinished().filter(|_| self.skipped_depth == 0) {
            Some(Token::Key) => self.scanner.at.wrapping_sub(self.scanner.start) <= self.names.longest_key,
            Some(_) => self.next_position().is_some_and(is_record),
            None => false,
        }
    }

    /// Where the next value stands, if it is on a path.
    #[inline(always)]
    fn next_position(&self) -> Option<ValuePosition> {
        Some(match self.containers.last() {
            None => ValuePosition { branch: 0, depth: 0, parent_serial: 0, is_item: true },
            Some(&OpenContainer { branch, depth, serial, is_array: true, .. }) => {
                ValuePosition { branch, depth, parent_serial: serial, is_item: true }
            }
            Some(&OpenContainer { depth, serial, .. }) => {
                ValuePosition { branch: self.key_branch?, depth: depth + 1, parent_serial: serial, is_item: false }
            }
        })
    }

    #[inline(always)]
    fn take_key(&mut self, settings: &Json, text: &[u8], key: Range<usize>, has_escape: bool) {
        let &OpenContainer { branch, depth, .. } = self.containers.last().expect("a key is in an object");
        self.names.lookalikes.leave(depth + 1);
        // A key that is too long for any path is not looked at, since its start may have left with an earlier block.
        let quoted = (key.end.wrapping_sub(key.start) <= self.names.longest_key).then_some(key);
        self.key_branch = quoted.as_ref().and_then(|quoted| {
            self.names.find(&settings.paths, branch, depth + 1, text, quoted.start + 1..quoted.end - 1, has_escape)
        });
        if !self.is_in_record() {
            self.leave_member();
            if let (Some(_), Some(quoted)) = (self.key_branch, quoted) {
                self.enter_enclosure(EnclosureKind::Member, &[&text[quoted], b":"].concat(), b"");
            }
        }
    }

    /// Takes a key that is not read, and says whether it stops the run.
    #[inline(always)]
    fn is_new_key(&mut self, settings: &Json, text: &[u8], key: Range<usize>, scanner_depth: usize) -> bool {
        let Some(known) = &settings.known_names else { return false };
        if !self.is_in_record() {
            self.watch.trail.start(known, scanner_depth, None);
            return false;
        }
        let parent = self.containers.last().filter(|_| self.skipped_depth == 0).map(|object| object.branch);
        self.watch.is_new(known, parent, scanner_depth, &text[key])
    }

    /// Takes a closing bracket, and says whether that ends a record.
    #[inline(always)]
    fn close_container(&mut self) -> bool {
        let container = self.containers.pop().expect("only what is open closes");
        self.names.lookalikes.leave(container.depth + 1);
        if !self.is_in_record() {
            self.leave_member();
            self.enclosure = self.enclosure.take().and_then(|inner| inner.outer.clone());
        }
        container.is_record
    }

    /// Takes a value's first token, and says whether that token is a whole record.
    #[inline(always)]
    fn take_value(&mut self, settings: &Json, value: RawCell, scanner_depth: usize, line: u64) -> bool {
        let is_array = is(value, Token::Array);
        let is_container = is(value, Token::Object) || is_array;
        let Some(position) = self.next_position() else {
            self.skipped_depth = if is_container { scanner_depth } else { 0 };
            return false;
        };
        if self.containers.is_empty() {
            self.top_value_line = line;
        }
        let branch = &settings.paths.branches[position.branch as usize];
        let count = self.count_value(position, value);

        // An array is no row or record, since its items stand in its place. Nor is the `null` of a key.
        let is_occurrence = || !is_array && (position.is_item || !is(value, Token::Null));
        for &record_depth in branch.row_group_depths.iter().filter(|_| is_occurrence()) {
            self.records[self.open_records[record_depth].index as usize].note_next_repetition(count);
        }
        let record_type = branch.record_type.filter(|_| is_occurrence());
        if let Some(record_type) = record_type {
            self.start_record(settings, record_type, value.start, line, position.depth);
        }
        let is_record = record_type.is_some();

        for target in &branch.targets {
            // A field with `path = "."` takes only a value that is a record. One with `repeat` takes an array's items.
            let lacks_record = target.record_depth == position.depth && !is_record;
            let takes_items = || target.repeats.last().is_some_and(|repeated| repeated.depth == position.depth);
            if lacks_record || (is_array && takes_items()) {
                continue;
            }
            self.fill_field(target, value);
        }

        if !is_container {
            self.check_scalar(position, branch, value, is_record);
            return is_record;
        }
        self.open_container(position, is_array, is_record);
        false
    }

    /// Counts a value at its branch, and gives how many the object around it has had there. An array does not count.
    #[inline(always)]
    fn count_value(&mut self, position: ValuePosition, value: RawCell) -> u32 {
        let ValuePosition { branch, depth, parent_serial, .. } = position;
        let counted = &mut self.value_counts[branch as usize];
        let before = if counted.parent_serial == parent_serial { counted.count } else { 0 };
        self.repetitions[depth] = before;
        let count = before.saturating_add((!is(value, Token::Array)).into());
        *counted = ValueCount { parent_serial, count };
        count
    }

    #[inline(always)]
    fn fill_field(&mut self, target: &PathTarget, value: RawCell) {
        let record = self.open_records[target.record_depth];
        match target.field(|depth| self.repetitions[depth]) {
            Ok(field) if self.names.lookalikes.is_open_below(target.record_depth) => {
                if !is(value, Token::Null) {
                    self.names.lookalikes.note_field(record.index, field);
                }
            }
            Ok(field) => {
                let cell = &mut self.notes.cells[record.first_cell + field as usize];
                cell_kind::fill(cell, RawCell { start: value.start - record.start, ..value });
            }
            Err(last) => self.notes.cells[record.first_cell + last as usize].kind |= cell_kind::PAST_REPEAT,
        }
    }

    /// Notes a scalar that no field takes, where the paths expect an object.
    #[inline(always)]
    fn check_scalar(&mut self, position: ValuePosition, branch: &Branch, value: RawCell, is_record: bool) {
        // A scalar under a lookalike is taken for unrelated data, unless it has already been counted as a row.
        let is_unrelated = || self.names.lookalikes.is_open_below(0) && branch.row_group_depths.is_empty();
        if !branch.targets.is_empty() || is(value, Token::Null) || is_unrelated() {
            return;
        }
        self.names.note_scalar(position.branch);
        let is_empty_string = is(value, Token::Text) && value.len == 2;
        if !is_record
            && !is_empty_string
            && let Some(record) = self.records.get_mut(self.innermost_record as usize)
        {
            record.misfit = Some(Misfit::Scalar);
        }
    }

    #[inline(always)]
    fn open_container(&mut self, position: ValuePosition, is_array: bool, is_record: bool) {
        let ValuePosition { branch, depth, parent_serial, .. } = position;
        self.last_serial += 1;
        let serial = if is_array { parent_serial } else { self.last_serial };
        self.containers.push(OpenContainer { branch, depth, is_array, is_record, serial });
        if self.is_in_record() {
            return;
        }
        if is_array {
            self.enter_enclosure(EnclosureKind::Array, b"[", b"]");
        } else {
            self.enter_enclosure(EnclosureKind::Object, b"{", b"}");
        }
    }

    #[inline(always)]
    fn start_record(&mut self, settings: &Json, record_type: u16, start: u32, line: u64, depth: usize) {
        let index = self.records.len() as u32;
        let first_cell = self.notes.cells.len();
        if !self.is_in_record() {
            let enclosure = self.enclosure.clone();
            self.notes.top_records.push(TopRecord { start, end: start, record: index, enclosure });
        }
        let parent_depth = || self.containers.iter().rfind(|open| open.is_record).map_or(0, |open| open.depth);
        self.names.lookalikes.note_record(index, parent_depth);
        self.records.push(Record { start, record_type, parent: self.innermost_record, line, ..Record::default() });
        self.notes.first_cells.push(first_cell as u32);
        self.notes.cells.resize(first_cell + settings.paths.field_counts[usize::from(record_type)], RawCell::default());
        self.innermost_record = index;
        self.open_records[depth] = OpenRecord { index, start, first_cell };
    }

    /// Ends the innermost record. It says whether to pause: the block is full, or the open top record is too large.
    #[inline(always)]
    fn end_record(&mut self, end: u32, size: BlockSize) -> bool {
        let record = &mut self.records[self.innermost_record as usize];
        record.end = end;
        record.next = end;
        self.innermost_record = record.parent;
        if self.is_in_record() {
            return self.notes.size() > HELD_LIMIT;
        }
        self.notes.top_records.last_mut().expect("a record is in a top record").end = end;
        end as usize >= size.bytes || self.records.len() >= size.records
    }

    #[inline(never)]
    fn enter_enclosure(&mut self, kind: EnclosureKind, opening: &[u8], closing: &[u8]) {
        let outer = self.enclosure.take();
        let enclosure = Enclosure { outer, opening: opening.into(), closing: closing.into(), kind: kind as u8 };
        self.enclosure = Some(Arc::new(enclosure));
    }

    /// Leaves the innermost enclosure if it is a key, which has no bracket to end it.
    fn leave_member(&mut self) {
        if let Some(member) = self.enclosure.take_if(|inner| EnclosureKind::Member.is_kind_of(inner)) {
            self.enclosure = member.outer.clone();
        }
    }
}
