//! Turns the places that the scanner noted into cells: decoded, unescaped and trimmed.

use super::text::{is_parted, resolve, trimmed};
use super::token::find;
use super::{ATTRIBUTE, MARKUP, Xml, XmlField};
use crate::blocks::{Block, BlockProblem, Cell, Grid};
use crate::encoding::Encoding;
use crate::format::nested::{NestedNotes, misfit_problem};
use crate::problem::{Cause, Kind};

/// A value while it is put together.
struct Value {
    encoding: Encoding,
    text: Vec<u8>,
    bad: Vec<usize>,
}

pub(super) fn cut(
    job: &Xml,
    block: &mut Block,
    record_type: usize,
    rows: &[u32],
    problems: &mut Vec<BlockProblem>,
) -> Grid {
    let (places, stride) = (&job.places[record_type], Grid::stride(rows.len()));
    let mut cells = vec![Cell::default(); stride * places.len()];
    let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return Grid::of_columns(cells, stride, 0) };
    let encoding = block.origin.encoding;
    let (bytes, records, nest) = NestedNotes::for_cutting(block);
    let is_text =
        |raw: &[u8]| if encoding.is_utf8() { simdutf8::basic::from_utf8(raw).is_ok() } else { raw.is_ascii() };
    let spanned = &bytes[records[first as usize].start as usize..records[last as usize].end as usize];
    let (all_text, has_cr) = (is_text(spanned), memchr::memchr(b'\r', spanned).is_some());
    let mut value = Value { encoding, text: Vec::new(), bad: Vec::new() };
    for (row, &index) in rows.iter().enumerate() {
        let record = &records[index as usize];
        problems.extend(record.misfit.map(|misfit| misfit_problem(misfit, index)));
        for (field, (spot, XmlField { trims, is_typed, .. })) in nest.cells_of(index).iter().zip(places).enumerate() {
            let trim = |bytes: &[u8], range| if *trims { trimmed(bytes, range) } else { range };
            let raw = trim(bytes, spot.bytes(record));
            let is_plain = match spot.kind {
                kind if kind & MARKUP != 0 => false,
                // The closing quote ends the search at the latest.
                kind if kind & ATTRIBUTE != 0 => find(bytes, raw.start, *b"&\r\n\t\"'") >= raw.end,
                _ => !has_cr || !bytes[raw.clone()].contains(&b'\r'),
            };
            cells[field * stride + row] = if is_plain && (all_text || is_text(&bytes[raw.clone()])) {
                Cell::new(if raw.is_empty() { 0..0 } else { raw })
            } else if *is_typed && spot.kind & MARKUP != 0 && is_parted(bytes, raw.clone(), spot.kind) {
                let words = "it has text in several elements; give the field a `path` to one of them";
                let cause = Cause::Said(Kind::UnparsableField, words.into());
                problems.push(BlockProblem { record: index, field: Some(field as u32), value: None, cause });
                Cell::VOID
            } else {
                value.text.clear();
                value.bad.clear();
                resolve(
                    bytes,
                    raw,
                    spot.kind,
                    &mut value,
                    |value, plain| value.encoding.decode(plain, &mut value.text, &mut value.bad),
                    |value, c| value.text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                );
                let start = bytes.len();
                bytes.extend_from_slice(&value.text[trim(&value.text, 0..value.text.len())]);
                Cell::new(start..bytes.len()).damaged_if(!value.bad.is_empty())
            };
        }
    }
    Grid::of_columns(cells, stride, rows.len())
}
