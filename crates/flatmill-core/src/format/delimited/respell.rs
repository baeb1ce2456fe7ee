//! Writes repaired values back into their row.

use super::input::DelimitedInput;
use crate::blocks::{Block, Record};
use crate::format::lines::LineEnds;
use crate::problem::show::Quoted;

/// A cell in the input's encoding.
#[derive(Default)]
struct WrittenCell<'a> {
    /// The spaces before its opening quote.
    indent: &'a [u8],
    bytes: Vec<u8>,
    is_quoted: bool,
}

pub(super) fn respell(
    input: &DelimitedInput,
    block: &Block,
    record: &Record,
    values: &[(usize, &str)],
) -> Result<Vec<u8>, String> {
    let row_type = &input.row_types[usize::from(record.record_type)];
    let encoding = input.measure.encoding;
    let encode = |text: &str| encoding.encode_or_explain(text);
    let mut cells = written_cells(input, block, record);
    for &(field, value) in values {
        let Some(column) = row_type.columns[field] else { continue };
        cells.resize_with(cells.len().max(column + 1), WrittenCell::default);
        cells[column].bytes = encode(&spell(input, value, cells[column].is_quoted)?)?;
    }
    let cells: Vec<_> = cells.iter().map(|cell| [cell.indent, &cell.bytes].concat()).collect();
    Ok(cells.join(&encode(&input.syntax.delimiter)?[..]))
}

/// A row's cells, byte for byte.
/// They are found in the decoded text, and taken from the raw bytes by counting characters.
fn written_cells<'a>(input: &DelimitedInput, block: &'a Block, record: &Record) -> Vec<WrittenCell<'a>> {
    let syntax = &input.syntax;
    let text = block.text(record);
    let mut raw = &block.bytes[record.content()];
    let mut take_chars = |count: usize| {
        let at_end = true;
        let (_, len) = input.measure.encoding.advance(raw, count, at_end);
        raw.split_off(..len).unwrap_or_default()
    };
    let mut cells = Vec::new();
    let mut start = 0;
    for span in syntax.spans(text.as_bytes()) {
        let indent = take_chars(text[start..span.start].chars().count());
        let cell = &text[span.start..span.end];
        let bytes = take_chars(cell.chars().count()).to_vec();
        cells.push(WrittenCell { indent, bytes, is_quoted: syntax.is_quoted(cell.as_bytes()) });
        // The delimiter is passed over.
        take_chars(1);
        start = span.end + syntax.delimiter.len();
    }
    cells
}

/// A value as the text of a cell. It is quoted or escaped if it needs that, or if the cell that it replaces was quoted.
fn spell(input: &DelimitedInput, value: &str, was_quoted: bool) -> Result<String, String> {
    let syntax = &input.syntax;
    let is_special = |at: usize| syntax.is_special(&value.as_bytes()[at..]);
    let has_separator = matches!(&input.job.lines.ends, LineEnds::Exactly(separator) if value.contains(separator));
    if !was_quoted && !has_separator && !(0..value.len()).any(is_special) {
        return Ok(value.into());
    }
    let quote = syntax.quote.map(char::from);
    let escape = syntax.escape.map(char::from);
    let needs_quotes = has_separator || value.contains("\r\n");
    // Where there is no escape, a quote is escaped by another quote.
    let Some(prefix) = escape.or(quote).filter(|_| quote.is_some() || !needs_quotes) else {
        return Err(format!("{} needs quotes, and `quote` is empty", Quoted(value)));
    };
    let escaped = value.char_indices().flat_map(|(at, c)| {
        let needs_prefix = if quote.is_some() { [quote, escape].contains(&Some(c)) } else { is_special(at) };
        needs_prefix.then_some(prefix).into_iter().chain([c])
    });
    Ok(quote.into_iter().chain(escaped).chain(quote).collect())
}
