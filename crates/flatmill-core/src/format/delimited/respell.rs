//! Writes repaired values back into their row.

use super::Columns;
use crate::blocks::{Block, Record};
use crate::format::lines::Ends;
use crate::problem::show::Quoted;

/// A cell in the input's encoding.
#[derive(Default)]
struct Written<'a> {
    /// The spaces before its opening quote.
    indent: &'a [u8],
    bytes: Vec<u8>,
    is_quoted: bool,
}

pub(super) fn respell(
    input: &Columns,
    block: &Block,
    record: &Record,
    values: &[(usize, &str)],
) -> Result<Vec<u8>, String> {
    let (layout, marks, encoding) =
        (&input.layouts[usize::from(record.record_type)], &input.marks, input.measure.encoding);
    let encode = |text: &str| encoding.encode(text).map_err(|c| format!("{} does not have {c:?}", encoding.name()));
    let (text, mut raw) = (block.text(record), &block.bytes[record.content()]);
    let mut take = |chars: usize| raw.split_off(..encoding.advance(raw, chars, true).1).unwrap_or_default();
    let (mut cells, mut start) = (Vec::new(), 0);
    for span in marks.spans(text.as_bytes()) {
        let indent = take(text[start..span.start].chars().count());
        let cell = &text[span.start..span.end];
        let bytes = take(cell.chars().count()).to_vec();
        cells.push(Written { indent, bytes, is_quoted: marks.is_quoted(cell.as_bytes()) });
        take(1);
        start = span.end + marks.delimiter.len();
    }
    for &(field, value) in values {
        let Some(column) = layout.columns[field] else { continue };
        cells.resize_with(cells.len().max(column + 1), Written::default);
        cells[column].bytes = encode(&spell(input, value, cells[column].is_quoted)?)?;
    }
    let cells: Vec<_> = cells.iter().map(|cell| [cell.indent, &cell.bytes].concat()).collect();
    Ok(cells.join(&encode(&marks.delimiter)?[..]))
}

fn spell(input: &Columns, value: &str, was_quoted: bool) -> Result<String, String> {
    let (marks, ends) = (&input.marks, &input.job.lines.ends);
    let is_special = |at: usize| marks.is_special(&value.as_bytes()[at..]);
    let has_separator = matches!(ends, Ends::Exactly(separator) if value.contains(separator));
    if !was_quoted && !has_separator && !(0..value.len()).any(is_special) {
        return Ok(value.into());
    }
    let (quote, escape) = (marks.quote.map(char::from), marks.escape.map(char::from));
    let Some(prefix) = escape.or(quote).filter(|_| quote.is_some() || !(has_separator || value.contains("\r\n")))
    else {
        return Err(format!("{} needs quotes, and `quote` is empty", Quoted(value)));
    };
    let escaped = value.char_indices().flat_map(|(at, c)| {
        let needs = if quote.is_some() { [quote, escape].contains(&Some(c)) } else { is_special(at) };
        needs.then_some(prefix).into_iter().chain([c])
    });
    Ok(quote.into_iter().chain(escaped).chain(quote).collect())
}
