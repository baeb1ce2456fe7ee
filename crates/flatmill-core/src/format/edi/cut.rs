//! Cuts segments into cells.

use std::ops::Range;
use std::sync::Arc;

use super::join::EnvelopeJoiner;
use super::syntax::Syntax;
use super::values::{Split, Value};
use super::{Edi, Layout, Piece, Place, Read, Test, too_long};
use crate::format::{Block, Cell, Choice, Copies, Cutter, Extract, Fault, Grid, Joiner, Record, Tester, Unwritable};
use crate::job::Action;
use crate::problem::{Cause, Kind};

pub struct Segments(pub Arc<Edi>);

/// Finds the syntax of records that come in order. Ancestors from an earlier block have that of the first piece.
struct Syntaxes<'a>(&'a [Piece]);

impl<'a> Syntaxes<'a> {
    #[inline]
    fn of(&mut self, record: &Record) -> Option<&'a Syntax> {
        while self.0.get(1).is_some_and(|next| next.bytes.start <= record.start as usize) {
            self.0 = &self.0[1..];
        }
        self.0.first().map(|piece| &*piece.syntax)
    }
}

impl Segments {
    /// How a record type's fields see its segment.
    fn split<'a>(&self, layout: &'a Layout) -> Split<'a> {
        match Split::of(self.0.tags[usize::from(layout.tag)]) {
            Split::Never => Split::Never,
            Split::Except(_) => Split::Except(&layout.whole),
        }
    }

    /// A typed record's syntax and layout.
    fn of<'a>(&'a self, block: &'a Block, record: &Record) -> Option<(&'a Syntax, &'a Layout)> {
        let before = block.pieces.partition_point(|piece| piece.bytes.end <= record.start as usize);
        Some((&block.pieces.get(before)?.syntax, self.0.layouts.get(usize::from(record.table))?))
    }
}

impl Layout {
    fn place(&self, field: usize) -> Option<Place> {
        self.reads.iter().find(|read| read.field == field).map(|read| read.place)
    }
}

impl Test {
    fn holds(&self, syntax: &Syntax, content: &[u8], split: Split<'_>, buffer: &mut String) -> bool {
        let mut takes = |split: Split<'_>| self.wanted.takes(syntax.read(content, split, self.place, buffer));
        takes(split) || (self.or_whole && takes(Split::Except(&[self.place.element])))
    }
}

impl Cutter for Segments {
    fn tester<'a>(&'a self, block: &'a Block) -> Tester<'a> {
        let (mut syntaxes, mut buffer, layouts) = (Syntaxes(&block.pieces), String::new(), &self.0.layouts);
        Box::new(move |record: &Record, table: usize| {
            let layout = &layouts[table];
            if layout.tag != record.table {
                return false;
            }
            let Some(syntax) = syntaxes.of(record) else { return false };
            let (content, split) = (&block.bytes[record.content()], Split::of(self.0.tags[usize::from(layout.tag)]));
            let mut holds =
                |layout: &Layout| layout.when.iter().all(|test| test.holds(syntax, content, split, &mut buffer));
            holds(layout) && !layout.rivals.iter().any(|&rival| holds(&layouts[rival]))
        })
    }

    /// A line may be broken anywhere.
    fn essence(&self, text: &str) -> String {
        text.trim().replace(['\r', '\n'], "")
    }

    fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        let (syntax, layout) = self.of(block, record).expect("a repaired record is in a piece");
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

    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid {
        let (layout, limit) = (&self.0.layouts[table], self.0.max_length);
        let (mut cells, split) = (vec![Cell::default(); rows.len() * layout.width], self.split(layout));
        let furthest = layout.reads.last().map_or(0, |read| read.place.element);
        let (mut syntaxes, mut added, base) = (Syntaxes(&block.pieces), Vec::new(), block.bytes.len());
        for (row, &index) in rows.iter().enumerate() {
            let record = &mut block.records[index as usize];
            let Some(syntax) = syntaxes.of(record) else { continue };
            let (mut content, start) = (&block.bytes[record.content()], record.start as usize);
            if let Some(allowed) = syntax.excess(content, limit) {
                let cause = Cause::Said(Kind::LongLine, too_long(limit).into());
                faults.push(Fault { record: index, field: None, value: None, cause });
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
                    faults.extend(surplus(layout, place, || syntax.text(raw).0, index, faults.last()));
                }
                if layout.repeated.contains(&place.element) && !raw.trim_ascii().is_empty() {
                    record.repeats(place.repetition);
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
        block.bytes.extend(added);
        Grid::of_columns(cells, rows.len(), rows.len())
    }

    fn mark(&self, block: &Block, fault: &Fault) -> Range<usize> {
        let record = &block.records[fault.record as usize];
        let content = &block.bytes[record.content()];
        let offset = |at: usize| block.origin.encoding.decode_lossy(&content[..at]).len();
        let value = || {
            let (syntax, layout) = self.of(block, record)?;
            let place = layout.place(fault.field? as usize)?;
            let value = syntax.values(content, self.split(layout)).find(|value| value.place == place);
            Some(value.map_or(content.len()..content.len(), |value| value.bytes))
        };
        let (bytes, text) = (value().unwrap_or(0..content.len()), block.text(record));
        text.floor_char_boundary(offset(bytes.start))..text.floor_char_boundary(offset(bytes.end))
    }

    fn copy(&self, block: &Block, choice: &Choice<'_>) -> Result<Extract, Unwritable> {
        super::copy::extract(self.0.standard, block, choice)
    }

    fn joiner(&self, _: Copies) -> Box<dyn Joiner> {
        Box::new(EnvelopeJoiner::new(self.0.standard))
    }
}

/// The fault of a repetition that lies past those that a field takes, unless `last` has told of that field already.
#[cold]
fn surplus(
    layout: &Layout,
    place: Place,
    text: impl Fn() -> String,
    record: u32,
    last: Option<&Fault>,
) -> Option<Fault> {
    let is_passed =
        |read: &&Read| read.is_last && read.place.element == place.element && read.place.repetition < place.repetition;
    let field = Some(layout.reads.iter().find(is_passed)?.field as u32);
    let is_told = last.is_some_and(|last| (last.record, last.field) == (record, field));
    let value = (!is_told).then(text).filter(|text| !text.trim().is_empty())?;
    let words = format!("is in repetition {} of the element; to read them all, give `repeat`", place.repetition);
    Some(Fault { record, field, value: Some(value.into()), cause: Cause::Value(Kind::ExtraData, words.into()) })
}

/// A number with a point for its decimal comma. Any other text stays as it is.
fn with_point(read: &Read, text: String) -> String {
    let is_number = || text.matches([',', '.']).count() == 1 && text.chars().all(|c| "0123456789+-,Ee ".contains(c));
    match &read.either_mark {
        Some(nulls) if is_number() && !nulls.iter().any(|null| null == text.trim()) => text.replace(',', "."),
        _ => text,
    }
}
