//! Tests segments against `when`, and cuts them into cells.

use super::handler::SegmentHandler;
use super::section::{EdiNotes, EdiSection};
use super::settings::{SegmentField, SegmentType, TOO_LONG_ADVICE, WhenTest, too_long};
use super::syntax::Syntax;
use super::values::{DecodedValue, RawValue, Split};
use crate::blocks::{Block, BlockProblem, Cell, Cutter, Grid, Record, WhenTester};
use crate::job::Action;
use crate::layout::ElementAddress;
use crate::problem::{Cause, Kind};

impl Cutter for SegmentHandler {
    fn when_tester<'a>(&'a self, block: &'a Block) -> WhenTester<'a> {
        let segment_types = &self.edi.segment_types;
        let mut syntaxes = SyntaxFinder { sections: EdiNotes::sections_of(block) };
        let mut buffer = String::new();
        Box::new(move |record: &Record, record_type: usize| {
            let segment_type = &segment_types[record_type];
            // Until a segment has a type, its `record_type` is the index of its tag.
            if segment_type.tag_index != record.record_type {
                return false;
            }
            let Some(syntax) = syntaxes.syntax_of(record) else { return false };
            let content = &block.bytes[record.content()];
            let split = Split::of(self.edi.tag_of(segment_type));
            let mut fits = |candidate: &SegmentType| {
                candidate.when.iter().all(|test| test.passes(syntax, content, split, &mut buffer))
            };
            fits(segment_type) && !segment_type.preferred_types.iter().any(|&other| fits(&segment_types[other]))
        })
    }

    fn decides_type(&self, record_type: usize, field: usize) -> bool {
        let own = &self.edi.segment_types[record_type];
        let element = own.address_of(field).map(|address| address.element);
        let rivals = self.edi.segment_types.iter().filter(|other| other.tag_index == own.tag_index);
        rivals.flat_map(|rival| &rival.when).any(|test| Some(test.address.element) == element)
    }

    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        let segment_type = &self.edi.segment_types[record_type];
        let max_length = self.edi.max_length;
        let split = self.edi.split_of(segment_type);
        let last_element = segment_type.fields.last().map_or(0, |field| field.address.element);
        let (block_bytes, records, notes) = block.open_for_cutting::<EdiNotes>();
        let mut syntaxes = SyntaxFinder { sections: notes.map_or(&[], |notes| &notes.sections) };
        let mut decoded = DecodedCells { start: block_bytes.len(), bytes: Vec::new() };
        let mut cells = vec![Cell::default(); rows.len() * segment_type.field_count];

        for (row, &index) in rows.iter().enumerate() {
            let record = &mut records[index as usize];
            let Some(syntax) = syntaxes.syntax_of(record) else { continue };
            let cell_index = |field: &SegmentField| field.index * rows.len() + row;
            let start = record.start as usize;
            let mut content = &block_bytes[record.content()];
            if let Some(excess_start) = syntax.excess_start(content, max_length) {
                problems.push(long_segment(index, max_length));
                if self.edi.on_long != Action::ReadPossible {
                    segment_type.fields.iter().for_each(|field| cells[cell_index(field)] = Cell::VOID);
                    continue;
                }
                content = &content[..excess_start];
            }

            // The values and the fields are both in the order of their addresses, so one pass pairs them.
            let is_ascii = syntax.is_ascii_compatible && content.is_ascii();
            let mut fields_left = &segment_type.fields[..];
            for RawValue { address, bytes, is_literal } in syntax.values(content, split) {
                let raw = &content[bytes.clone()];
                if address.element > last_element {
                    break;
                } else if address.repetition > 1 {
                    let text = || syntax.decode(raw).text;
                    problems.extend(unread_repetition(segment_type, address, text, index, problems.last()));
                }
                if segment_type.row_elements.contains(&address.element) && !raw.trim_ascii().is_empty() {
                    record.note_repetition(address.repetition);
                }
                while let Some((field, later)) = fields_left.split_first().filter(|(field, _)| field.address <= address)
                {
                    fields_left = later;
                    if field.address < address {
                        // The segment has no value for this field, so its cell stays empty.
                        continue;
                    }
                    let is_own_text = is_literal && (is_ascii || is_utf8(syntax, raw));
                    cells[cell_index(field)] = if is_own_text && !may_have_decimal_comma(field, raw) {
                        Cell::new(start + bytes.start..start + bytes.end)
                    } else {
                        decoded.add(field, syntax.decode(raw))
                    };
                }
            }
        }
        block_bytes.extend(decoded.bytes);
        Grid::of_columns(cells, rows.len(), rows.len())
    }
}

/// Finds the syntax of records that come in order. Ancestors from an earlier block have that of the first section.
struct SyntaxFinder<'a> {
    /// The section of the last record, and those behind it.
    sections: &'a [EdiSection],
}

impl<'a> SyntaxFinder<'a> {
    #[inline]
    fn syntax_of(&mut self, record: &Record) -> Option<&'a Syntax> {
        while self.sections.get(1).is_some_and(|next| next.bytes.start <= record.start as usize) {
            self.sections = &self.sections[1..];
        }
        self.sections.first().map(|section| &*section.syntax)
    }
}

impl WhenTest {
    fn passes(&self, syntax: &Syntax, content: &[u8], split: Split<'_>, buffer: &mut String) -> bool {
        let mut passes_with = |split: Split<'_>| self.wanted.passes(syntax.read(content, split, self.address, buffer));
        passes_with(split) || (self.tries_whole_element && passes_with(Split::Except(&[self.address.element])))
    }
}

/// The texts of the cells that cannot point into the input as it stands. They are appended to the block's bytes.
struct DecodedCells {
    /// Where they will start in the block's bytes.
    start: usize,
    bytes: Vec<u8>,
}

impl DecodedCells {
    #[inline(always)]
    fn add(&mut self, field: &SegmentField, value: DecodedValue) -> Cell {
        let cell_start = self.start + self.bytes.len();
        self.bytes.extend_from_slice(with_decimal_point(field, value.text).as_bytes());
        Cell::new(cell_start..self.start + self.bytes.len()).damaged_if(value.is_damaged)
    }
}

#[inline(always)]
fn is_utf8(syntax: &Syntax, raw: &[u8]) -> bool {
    syntax.encoding.is_utf8() && str::from_utf8(raw).is_ok()
}

#[inline(always)]
fn may_have_decimal_comma(field: &SegmentField, raw: &[u8]) -> bool {
    field.decimal_comma.is_some() && raw.contains(&b',')
}

/// A number with a point in place of its decimal comma. Any other text stays as it is.
fn with_decimal_point(field: &SegmentField, text: String) -> String {
    let Some(decimal_comma) = &field.decimal_comma else { return text };
    let is_number = text.matches([',', '.']).count() == 1 && text.chars().all(|c| "0123456789+-,Ee ".contains(c));
    let is_null = || decimal_comma.nulls.iter().any(|null| null == text.trim());
    if is_number && !is_null() { text.replace(',', ".") } else { text }
}

fn long_segment(record: u32, max_length: usize) -> BlockProblem {
    BlockProblem::of_record(record, Cause::Advised(Kind::LongLine, too_long(max_length).into(), TOO_LONG_ADVICE.into()))
}

/// The problem of a value in a later repetition of its element than any field reads.
/// There is none if the value is blank, or if `last_problem` is about the same field of the same record.
#[cold]
fn unread_repetition(
    segment_type: &SegmentType,
    address: ElementAddress,
    text: impl Fn() -> String,
    record: u32,
    last_problem: Option<&BlockProblem>,
) -> Option<BlockProblem> {
    let ends_too_early = |field: &&SegmentField| {
        field.is_last_repetition
            && field.address.element == address.element
            && field.address.repetition < address.repetition
    };
    let field = Some(segment_type.fields.iter().find(ends_too_early)?.index as u32);
    if last_problem.is_some_and(|last| last.record == record && last.field == field) {
        return None;
    }
    let value = text();
    if value.trim().is_empty() {
        return None;
    }
    let words = format!("repetition {} of the element has a value, and is not expected", address.repetition);
    let cause = Cause::Advised(Kind::ExtraData, words.into(), "to read them all, give `repeat`".into());
    Some(BlockProblem { record, field, value: Some(value.into()), cause })
}
