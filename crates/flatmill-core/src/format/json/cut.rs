//! Makes cells of the values that framing noted, and judges those that are no single scalar.

use std::ops::Range;

use super::scan::Token;
use super::text::unescape;
use super::{JsonField, parts, raw_cell};
use crate::blocks::{BlockProblem, Cell, Grid, Record};
use crate::encoding::Encoding;
use crate::format::nested::{RawCell, misfit_problem};
use crate::problem::show::first_chars;
use crate::problem::{Cause, Kind};

const TEXT: u8 = Token::Text as u8;
const NUMBER: u8 = Token::Number as u8;
const BOOLEAN: u8 = Token::Boolean as u8;
const NULL: u8 = Token::Null as u8;
const OBJECT: u8 = Token::Object as u8;
const ARRAY: u8 = Token::Array as u8;

/// `spots` gives the values of the record at a place in `rows`.
pub fn cut_values<'a>(
    fields: &[JsonField],
    bytes: &mut Vec<u8>,
    encoding: Encoding,
    records: &[Record],
    rows: &[u32],
    spots: impl Fn(usize) -> &'a [RawCell],
    problems: &mut Vec<BlockProblem>,
) -> Grid {
    let stride = Grid::stride(rows.len());
    let mut cells = vec![Cell::default(); stride * fields.len()];
    let spanned = rows.first().zip(rows.last());
    let spanned = spanned
        .map_or(0..0, |(&first, &last)| records[first as usize].start as usize..records[last as usize].end as usize);
    let mut cutter = ValueCutter::new(bytes, spanned, encoding);
    let mut ways = fields.iter().filter_map(|field| field.way.as_ref()).peekable();
    let needs_object = ways.peek().is_some() && ways.all(|way| !way.is_empty());
    for (row, &index) in rows.iter().enumerate() {
        problems.extend(records[index as usize].misfit.map(|misfit| misfit_problem(misfit, index)));
        let record = records[index as usize].content();
        let mut report = |cutter: &ValueCutter<'_>, field: Option<usize>, start: u32, (kind, words): (Kind, &str)| {
            let value = Some(cutter.shown(record.clone(), start as usize));
            let (field, cause) = (field.map(|field| field as u32), Cause::Value(kind, words.into()));
            problems.push(BlockProblem { record: index, field, value, cause });
        };
        if needs_object && !matches!(cutter.bytes[record.start], b'{' | b'n') {
            report(&cutter, None, 0, (Kind::ExtraData, "is not an object; a field with `path = \".\"` would read it"));
        }
        for (place, (&spot, field)) in spots(row).iter().zip(fields).enumerate() {
            cells[place * stride + row] = cutter.cell(record.start, spot, field);
            if let Some(wrong) = wrong(spot.kind) {
                report(&cutter, Some(place), spot.start, wrong);
            }
        }
    }
    Grid::of_columns(cells, stride, rows.len())
}

#[inline(always)]
fn wrong(kind: u8) -> Option<(Kind, &'static str)> {
    Some(match kind & raw_cell::TOKEN {
        OBJECT => (Kind::UnparsableField, "is an object; give the field a `path` to one of its members"),
        ARRAY => (Kind::ExtraData, "is an array; give the field `repeat`, or read its items as records"),
        _ if kind & (raw_cell::TWICE | raw_cell::PAST_REPEAT) == 0 => return None,
        _ if kind & raw_cell::TWICE != 0 => {
            (Kind::ExtraData, "is not the only value at the field's `path`; use `repeat`, or read them as records")
        }
        _ => (Kind::ExtraData, "is followed by more values than `repeat` allows"),
    })
}

pub(super) struct ValueCutter<'a> {
    bytes: &'a mut Vec<u8>,
    encoding: Encoding,
    /// Whether all the records are UTF-8 as they stand.
    all_text: bool,
    scratch: Vec<u8>,
}

impl<'a> ValueCutter<'a> {
    pub(super) fn new(bytes: &'a mut Vec<u8>, records: Range<usize>, encoding: Encoding) -> ValueCutter<'a> {
        let raw = &bytes[records];
        let all_text = if encoding.is_utf8() { simdutf8::basic::from_utf8(raw).is_ok() } else { raw.is_ascii() };
        ValueCutter { bytes, encoding, all_text, scratch: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn cell(&mut self, record: usize, spot: RawCell, field: &JsonField) -> Cell {
        let start = record + spot.start as usize;
        let end = start + spot.len as usize;
        match spot.kind & raw_cell::TOKEN {
            TEXT if self.all_text && spot.kind & raw_cell::ESCAPED == 0 => Cell::new(start + 1..end - 1),
            TEXT => self.unescape(start + 1..end - 1),
            NUMBER | BOOLEAN => {
                let bare = &self.bytes[start..end];
                match field.spelling.respell(bare) {
                    Some(text) => keep(self.bytes, text.as_bytes()),
                    None => Cell::new(start..end),
                }
            }
            0 | NULL => Cell::default(),
            _ => Cell::VOID,
        }
    }

    #[inline(never)]
    fn unescape(&mut self, raw: Range<usize>) -> Cell {
        self.scratch.clear();
        let is_whole = unescape(&self.bytes[raw], self.encoding, &mut self.scratch);
        keep(self.bytes, &self.scratch).damaged_if(!is_whole)
    }

    /// The value at `start` in a record, for a message.
    #[cold]
    fn shown(&self, record: Range<usize>, start: usize) -> Box<str> {
        let record = &self.bytes[record];
        let parts::Part { token, value, .. } = parts::value(record, start);
        let quote = usize::from(token == Token::Text);
        let raw = &record[value.start + quote..value.end - quote];
        first_chars(&self.encoding.decode_lossy(&raw[..raw.len().min(4000)]), 1000).into()
    }
}

fn keep(bytes: &mut Vec<u8>, text: &[u8]) -> Cell {
    bytes.extend_from_slice(text);
    Cell::new(bytes.len() - text.len()..bytes.len())
}
