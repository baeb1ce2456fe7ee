//! Cuts segments into cells.

use std::ops::Range;
use std::sync::Arc;

use super::section::EdiNotes;
use super::syntax::Syntax;
use super::values::{Split, Value};
use super::{Edi, EdiSection, Read, SegmentType, Test, too_long};
use crate::blocks::{
    Block, BlockProblem, Cell, Copier, Cutter, Explainer, Extract, Grid, Record, Selection, Unwritable, WhenTester,
};
use crate::job::Action;
use crate::layout::ElementAddress;
use crate::problem::{Cause, Kind};

pub(super) struct Segments(pub Arc<Edi>);

/// Finds the syntax of records that come in order. Ancestors from an earlier block have that of the first section.
struct Syntaxes<'a>(&'a [EdiSection]);

impl<'a> Syntaxes<'a> {
    #[inline]
    fn of(&mut self, record: &Record) -> Option<&'a Syntax> {
        while self.0.get(1).is_some_and(|next| next.bytes.start <= record.start as usize) {
            self.0 = &self.0[1..];
        }
        self.0.first().map(|section| &*section.syntax)
    }
}

impl Segments {
    /// How a record type's fields see its segment.
    fn split<'a>(&self, layout: &'a SegmentType) -> Split<'a> {
        match Split::of(self.0.tags[usize::from(layout.tag)]) {
            Split::Never => Split::Never,
            Split::Except(_) => Split::Except(&layout.whole),
        }
    }

    /// A typed record's syntax and layout.
    fn of<'a>(&'a self, block: &'a Block, record: &Record) -> Option<(&'a Syntax, &'a SegmentType)> {
        let before = EdiNotes::sections(block).partition_point(|section| section.bytes.end <= record.start as usize);
        Some((&EdiNotes::sections(block).get(before)?.syntax, self.0.layouts.get(usize::from(record.record_type))?))
    }

    /// A segment's content with other texts in some fields, or why they cannot be written there.
    pub(super) fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        let (syntax, layout) = self.of(block, record).expect("a repaired record is in a section");
        let (split, mut content) = (self.split(layout), block.bytes[record.content()].to_vec());
        for (place, text) in values.iter().filter_map(|&(field, text)| Some((layout.place(field)?, text))) {
            // The elements of ISA have fixed widths.
            let old =
                syntax.values(&content, split).find(|value| matches!(split, Split::Never) && value.place == place);
            let width = old.map_or(0, |old| syntax.text(&content[old.bytes]).0.chars().count());
            content = syntax.write(&content, split, place, &format!("{text:width$}"))?;
        }
        Ok(content)
    }
}

impl SegmentType {
    fn place(&self, field: usize) -> Option<ElementAddress> {
        self.reads.iter().find(|read| read.field == field).map(|read| read.place)
    }
}

impl Test {
    fn holds(&self, syntax: &Syntax, content: &[u8], split: Split<'_>, buffer: &mut String) -> bool {
        let mut takes = |split: Split<'_>| self.wanted.passes(syntax.read(content, split, self.place, buffer));
        takes(split) || (self.or_whole && takes(Split::Except(&[self.place.element])))
    }
}

impl Cutter for Segments {
    fn when_tester<'a>(&'a self, block: &'a Block) -> WhenTester<'a> {
        let (mut syntaxes, mut buffer, layouts) = (Syntaxes(EdiNotes::sections(block)), String::new(), &self.0.layouts);
        Box::new(move |record: &Record, record_type: usize| {
            let layout = &layouts[record_type];
            if layout.tag != record.record_type {
                return false;
            }
            let Some(syntax) = syntaxes.of(record) else { return false };
            let (content, split) = (&block.bytes[record.content()], Split::of(self.0.tags[usize::from(layout.tag)]));
            let mut holds =
                |layout: &SegmentType| layout.when.iter().all(|test| test.holds(syntax, content, split, &mut buffer));
            holds(layout) && !layout.rivals.iter().any(|&rival| holds(&layouts[rival]))
        })
    }

    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        let (layout, limit) = (&self.0.layouts[record_type], self.0.max_length);
        let (mut cells, split) = (vec![Cell::default(); rows.len() * layout.width], self.split(layout));
        let furthest = layout.reads.last().map_or(0, |read| read.place.element);
        let (block_bytes, records, notes) = block.open_for_cutting::<EdiNotes>();
        let (mut syntaxes, mut added, base) =
            (Syntaxes(notes.map_or(&[], |notes| &notes.0)), Vec::new(), block_bytes.len());
        for (row, &index) in rows.iter().enumerate() {
            let record = &mut records[index as usize];
            let Some(syntax) = syntaxes.of(record) else { continue };
            let (mut content, start) = (&block_bytes[record.content()], record.start as usize);
            if let Some(allowed) = syntax.excess(content, limit) {
                let cause = Cause::Said(Kind::LongLine, too_long(limit).into());
                problems.push(BlockProblem { record: index, field: None, value: None, cause });
                if self.0.on_long != Action::ReadPossible {
                    layout.reads.iter().for_each(|read| cells[read.field * rows.len() + row] = Cell::VOID);
                    continue;
                }
                content = &content[..allowed];
            }
            let (is_ascii, mut reads) = (syntax.ascii && content.is_ascii(), &layout.reads[..]);
            for Value { place, bytes, bare } in syntax.values(content, split) {
                let raw = &content[bytes.clone()];
                if place.element > furthest {
                    break;
                } else if place.repetition > 1 {
                    problems.extend(surplus(layout, place, || syntax.text(raw).0, index, problems.last()));
                }
                if layout.repeated.contains(&place.element) && !raw.trim_ascii().is_empty() {
                    record.note_repetition(place.repetition);
                }
                while let Some((read, later)) = reads.split_first().filter(|(read, _)| read.place <= place) {
                    reads = later;
                    if read.place < place {
                        continue;
                    }
                    let stands = bare && (is_ascii || (syntax.encoding.is_utf8() && str::from_utf8(raw).is_ok()));
                    cells[read.field * rows.len() + row] =
                        if stands && !(read.either_mark.is_some() && raw.contains(&b',')) {
                            Cell::new(start + bytes.start..start + bytes.end)
                        } else {
                            let ((text, damaged), from) = (syntax.text(raw), base + added.len());
                            added.extend_from_slice(with_point(read, text).as_bytes());
                            Cell::new(from..base + added.len()).damaged_if(damaged)
                        };
                }
            }
        }
        block_bytes.extend(added);
        Grid::of_columns(cells, rows.len(), rows.len())
    }
}

impl Explainer for Segments {
    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let record = &block.records[problem.record as usize];
        let content = &block.bytes[record.content()];
        let offset = |at: usize| block.origin.encoding.decode_lossy(&content[..at]).len();
        let value = || {
            let (syntax, layout) = self.of(block, record)?;
            let place = layout.place(problem.field? as usize)?;
            let value = syntax.values(content, self.split(layout)).find(|value| value.place == place);
            Some(value.map_or(content.len()..content.len(), |value| value.bytes))
        };
        let (bytes, text) = (value().unwrap_or(0..content.len()), block.text(record));
        text.floor_char_boundary(offset(bytes.start))..text.floor_char_boundary(offset(bytes.end))
    }
}

impl Copier for Segments {
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
        super::copy::extract(self, block, selection)
    }

    fn needs_every_block(&self) -> bool {
        true
    }

    /// A line may be broken anywhere.
    fn essence(&self, block: &Block, record: u32) -> String {
        block.text(block.record(record)).trim().replace(['\r', '\n'], "")
    }
}

/// The problem of a repetition that lies past those that a field takes, unless `last` has told of that field already.
#[cold]
fn surplus(
    layout: &SegmentType,
    place: ElementAddress,
    text: impl Fn() -> String,
    record: u32,
    last: Option<&BlockProblem>,
) -> Option<BlockProblem> {
    let is_passed =
        |read: &&Read| read.is_last && read.place.element == place.element && read.place.repetition < place.repetition;
    let field = Some(layout.reads.iter().find(is_passed)?.field as u32);
    let is_told = last.is_some_and(|last| (last.record, last.field) == (record, field));
    let value = (!is_told).then(text).filter(|text| !text.trim().is_empty())?;
    let words = format!("is in repetition {} of the element; to read them all, give `repeat`", place.repetition);
    Some(BlockProblem { record, field, value: Some(value.into()), cause: Cause::Value(Kind::ExtraData, words.into()) })
}

/// A number with a point for its decimal comma. Any other text stays as it is.
fn with_point(read: &Read, text: String) -> String {
    let is_number = || text.matches([',', '.']).count() == 1 && text.chars().all(|c| "0123456789+-,Ee ".contains(c));
    match &read.either_mark {
        Some(nulls) if is_number() && !nulls.iter().any(|null| null == text.trim()) => text.replace(',', "."),
        _ => text,
    }
}
