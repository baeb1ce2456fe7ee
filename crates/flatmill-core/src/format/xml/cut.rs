//! Makes cells of the values that framing noted: decoded, unescaped and trimmed.

use std::ops::Range;

use super::cell_kind::{ATTRIBUTE, MARKUP};
use super::content::{has_tag_inside_text, trimmed, unescape};
use super::settings::{Xml, XmlField};
use super::token::find;
use crate::blocks::{Block, BlockProblem, Cell, Grid};
use crate::encoding::Encoding;
use crate::format::nested::{NestedNotes, misfit_problem};
use crate::problem::{Cause, Kind};

/// Cuts the records whose indexes are in `rows`.
pub(super) fn cut(
    settings: &Xml,
    block: &mut Block,
    record_type: usize,
    rows: &[u32],
    problems: &mut Vec<BlockProblem>,
) -> Grid {
    let fields = &settings.fields[record_type];
    let stride = Grid::stride(rows.len());
    let mut cells = vec![Cell::default(); stride * fields.len()];
    let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return Grid::of_columns(cells, stride, 0) };
    let encoding = block.origin.encoding;
    let (bytes, records, notes) = NestedNotes::for_cutting(block);
    let spanned = &bytes[records[first as usize].start as usize..records[last as usize].end as usize];
    let all_utf8 = is_utf8_already(spanned, encoding);
    let has_cr = memchr::memchr(b'\r', spanned).is_some();
    let mut buffer = ValueBuffer { encoding, text: Vec::new(), forbidden: Vec::new() };
    for (row, &index) in rows.iter().enumerate() {
        let record = &records[index as usize];
        problems.extend(record.misfit.map(|misfit| misfit_problem(misfit, index)));
        for (column, (cell, field)) in notes.cells_of(index).iter().zip(fields).enumerate() {
            let raw = trimmed_for(field, bytes, cell.bytes(record));
            // A plain value needs no unescaping, and no change to its line ends.
            let is_plain = match cell.kind {
                kind if kind & MARKUP != 0 => false,
                // The closing quote ends the search at the latest.
                kind if kind & ATTRIBUTE != 0 => find(bytes, raw.start, *b"&\r\n\t\"'") >= raw.end,
                _ => !has_cr || !bytes[raw.clone()].contains(&b'\r'),
            };
            cells[column * stride + row] = if is_plain && (all_utf8 || is_utf8_already(&bytes[raw.clone()], encoding)) {
                Cell::new(if raw.is_empty() { 0..0 } else { raw })
            } else if field.is_typed && cell.kind & MARKUP != 0 && has_tag_inside_text(bytes, raw.clone(), cell.kind) {
                problems.push(divided_text_problem(index, column));
                Cell::VOID
            } else {
                buffer.append_cell(bytes, raw, cell.kind, field)
            };
        }
    }
    Grid::of_columns(cells, stride, rows.len())
}

/// Whether some bytes in this encoding are valid UTF-8 without being decoded.
#[inline]
fn is_utf8_already(raw: &[u8], encoding: Encoding) -> bool {
    if encoding.is_utf8() { simdutf8::basic::from_utf8(raw).is_ok() } else { raw.is_ascii() }
}

#[inline(always)]
fn trimmed_for(field: &XmlField, bytes: &[u8], range: Range<usize>) -> Range<usize> {
    if field.trims { trimmed(bytes, range) } else { range }
}

fn divided_text_problem(record: u32, field: usize) -> BlockProblem {
    let advice = "give the field a `path` to one of them";
    let cause = Cause::Advised(Kind::UnparsableField, "it has text in several elements".into(), advice.into());
    BlockProblem { record, field: Some(field as u32), value: None, cause }
}

/// Holds a value while it is decoded and unescaped.
struct ValueBuffer {
    encoding: Encoding,
    text: Vec<u8>,
    /// The offsets in `text` at which U+FFFD stands for a forbidden byte.
    forbidden: Vec<usize>,
}

impl ValueBuffer {
    /// Makes a cell of the value at `raw`, by adding its unescaped text to the block's bytes.
    #[inline(always)]
    fn append_cell(&mut self, bytes: &mut Vec<u8>, raw: Range<usize>, kind: u8, field: &XmlField) -> Cell {
        self.text.clear();
        self.forbidden.clear();
        unescape(bytes, raw, kind, self, ValueBuffer::push_plain, ValueBuffer::push_char);
        let start = bytes.len();
        bytes.extend_from_slice(&self.text[trimmed_for(field, &self.text, 0..self.text.len())]);
        Cell::new(start..bytes.len()).damaged_if(!self.forbidden.is_empty())
    }

    fn push_plain(&mut self, plain: &[u8]) {
        self.encoding.decode(plain, &mut self.text, &mut self.forbidden);
    }

    fn push_char(&mut self, c: char) {
        self.text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
    }
}
