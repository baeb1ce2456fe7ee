//! Makes cells of the values that framing noted, and reports each that is not a single scalar.

use std::ops::Range;

use super::cell_kind;
use super::scan::Token;
use super::settings::JsonField;
use super::strings::unescape;
use super::values::{ValueSpan, value_at};
use crate::blocks::{BlockProblem, Cell, Grid, KEPT_VALUE_CHARS, Record, shown_value};
use crate::encoding::Encoding;
use crate::format::nested::{RawCell, misfit_problem};
use crate::problem::{Cause, Kind};

const TEXT: u8 = Token::Text as u8;
const NUMBER: u8 = Token::Number as u8;
const BOOLEAN: u8 = Token::Boolean as u8;
const NULL: u8 = Token::Null as u8;
const OBJECT: u8 = Token::Object as u8;
const ARRAY: u8 = Token::Array as u8;

/// The kind of a problem, its plain words, and the advice for the job's author.
type ShapeProblem = (Kind, &'static str, &'static str);

const NOT_AN_OBJECT: ShapeProblem =
    (Kind::ExtraData, "the record is not an object", "a field with `path = \".\"` would read it");

/// Cuts the records whose indexes are in `rows`. `raw_cells(n)` gives the cells that were noted for `rows[n]`.
pub fn cut_values<'a>(
    fields: &[JsonField],
    bytes: &mut Vec<u8>,
    encoding: Encoding,
    records: &[Record],
    rows: &[u32],
    raw_cells: impl Fn(usize) -> &'a [RawCell],
    problems: &mut Vec<BlockProblem>,
) -> Grid {
    let stride = Grid::stride(rows.len());
    let mut cells = vec![Cell::default(); stride * fields.len()];
    let spanned = match (rows.first(), rows.last()) {
        (Some(&first), Some(&last)) => records[first as usize].start as usize..records[last as usize].end as usize,
        _ => 0..0,
    };
    let mut cutter = ValueCutter::new(bytes, spanned, encoding);
    let needs_object = needs_object(fields);
    for (row, &index) in rows.iter().enumerate() {
        problems.extend(records[index as usize].misfit.map(|misfit| misfit_problem(misfit, index)));
        let record = records[index as usize].content();
        let mut report = |cutter: &ValueCutter<'_>, field: Option<usize>, start: u32, problem: ShapeProblem| {
            let (kind, words, advice) = problem;
            let value = Some(cutter.shown(record.clone(), start as usize));
            let field = field.map(|field| field as u32);
            let cause = Cause::Advised(kind, words.into(), advice.into());
            problems.push(BlockProblem { record: index, field, value, cause });
        };
        // A record that starts with `n` is `null`, which stands for an object without members.
        if needs_object && !matches!(cutter.bytes[record.start], b'{' | b'n') {
            report(&cutter, None, 0, NOT_AN_OBJECT);
        }
        for (column, (&raw, field)) in raw_cells(row).iter().zip(fields).enumerate() {
            cells[column * stride + row] = cutter.cell(record.start, raw, field);
            if let Some(problem) = shape_problem(raw.kind) {
                report(&cutter, Some(column), raw.start, problem);
            }
        }
    }
    Grid::of_columns(cells, stride, rows.len())
}

/// Whether the fields read members of the record, and none reads the record itself.
fn needs_object(fields: &[JsonField]) -> bool {
    let mut paths = fields.iter().filter_map(|field| field.path.as_ref()).peekable();
    paths.peek().is_some() && paths.all(|path| !path.is_empty())
}

/// A cell's problem, if it is not a single scalar.
#[inline(always)]
fn shape_problem(kind: u8) -> Option<ShapeProblem> {
    Some(match kind & cell_kind::TOKEN {
        OBJECT => (
            Kind::UnparsableField,
            "it is an object, not a single value",
            "give the field a `path` to one of its members",
        ),
        ARRAY => (
            Kind::ExtraData,
            "it is an array, not a single value",
            "give the field `repeat`, or read its items as records",
        ),
        _ if kind & (cell_kind::TWICE | cell_kind::PAST_REPEAT) == 0 => return None,
        _ if kind & cell_kind::TWICE != 0 => {
            (Kind::ExtraData, "it has more than one value", "use `repeat`, or read them as records")
        }
        _ => (Kind::ExtraData, "it has more values than are allowed", "raise `repeat`"),
    })
}

pub(super) struct ValueCutter<'a> {
    bytes: &'a mut Vec<u8>,
    encoding: Encoding,
    /// Whether all the records are valid UTF-8 without being decoded.
    all_utf8: bool,
    scratch: Vec<u8>,
}

impl<'a> ValueCutter<'a> {
    pub(super) fn new(bytes: &'a mut Vec<u8>, records: Range<usize>, encoding: Encoding) -> ValueCutter<'a> {
        let raw = &bytes[records];
        let all_utf8 = if encoding.is_utf8() { simdutf8::basic::from_utf8(raw).is_ok() } else { raw.is_ascii() };
        ValueCutter { bytes, encoding, all_utf8, scratch: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn cell(&mut self, record_start: usize, raw: RawCell, field: &JsonField) -> Cell {
        let start = record_start + raw.start as usize;
        let end = start + raw.len as usize;
        match raw.kind & cell_kind::TOKEN {
            TEXT if self.all_utf8 && raw.kind & cell_kind::ESCAPED == 0 => Cell::new(start + 1..end - 1),
            TEXT => self.unescape(start + 1..end - 1),
            NUMBER | BOOLEAN => {
                let bare = &self.bytes[start..end];
                match field.spelling.respell(bare) {
                    Some(text) => append_cell(self.bytes, text.as_bytes()),
                    None => Cell::new(start..end),
                }
            }
            cell_kind::MISSING | NULL => Cell::default(),
            _ => Cell::VOID,
        }
    }

    #[inline(never)]
    fn unescape(&mut self, raw: Range<usize>) -> Cell {
        self.scratch.clear();
        let is_intact = unescape(&self.bytes[raw], self.encoding, &mut self.scratch);
        append_cell(self.bytes, &self.scratch).damaged_if(!is_intact)
    }

    /// The value at `start` in a record, for a message.
    #[cold]
    fn shown(&self, record: Range<usize>, start: usize) -> Box<str> {
        let record = &self.bytes[record];
        let ValueSpan { token, bytes: value, .. } = value_at(record, start);
        let quote_len = usize::from(token == Token::Text);
        let raw = &record[value.start + quote_len..value.end - quote_len];
        shown_value(&self.encoding.decode_lossy(&raw[..raw.len().min(KEPT_VALUE_CHARS * char::MAX.len_utf8())]))
    }
}

/// Makes a cell of text that the input does not have as such, by adding it to the block's bytes.
fn append_cell(bytes: &mut Vec<u8>, text: &[u8]) -> Cell {
    bytes.extend_from_slice(text);
    Cell::new(bytes.len() - text.len()..bytes.len())
}
