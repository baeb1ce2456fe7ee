//! Finds the heading row of a delimited table that is to be written.

use std::cmp::Reverse;
use std::io;

use flatmill_core::encoding::Encoding;
use flatmill_core::format::delimited::{RowSyntax, USUAL_DELIMITERS};

use crate::inputs::refuse_record_above;

/// The heading row is sought in this many rows that are not blank.
const HEAD_ROWS: usize = 20;

/// The first of the first rows to have the most known headings, with any of the usual delimiters.
pub(super) fn heading_row(encoding: Encoding, head: &[u8], is_known: &dyn Fn(&str) -> bool) -> io::Result<Vec<String>> {
    let text = encoding.decode_lossy(head);
    let is_blank = |line: &str| line.chars().all(|c| " \"".contains(c) || USUAL_DELIMITERS.contains(&c));
    let rows = text.split(['\r', '\n']).filter(|line| !is_blank(line) && !line.trim_matches('"').starts_with("sep="));
    let rows: Vec<_> = rows.take(HEAD_ROWS).collect();
    let cells = |row: usize, delimiter: char| RowSyntax::new(delimiter, Some(b'"'), None).texts(rows[row]);
    let rank = |&(row, delimiter): &(usize, char)| {
        let cells = cells(row, delimiter);
        (Reverse(cells.iter().filter(|cell| is_known(cell)).count()), row, Reverse(cells.len()))
    };
    let readings = (0..rows.len()).flat_map(|row| USUAL_DELIMITERS.map(|delimiter| (row, delimiter)));
    let Some((row, delimiter)) = readings.min_by_key(rank) else { return Ok(Vec::new()) };
    let mut headings: Vec<_> = cells(row, delimiter).iter().map(|cell| cell.trim().to_owned()).collect();
    headings.truncate(headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1));
    if headings.iter().any(|heading| heading.contains(['\0', char::REPLACEMENT_CHARACTER])) || is_legacy(encoding, head)
    {
        let advice =
            "if it is text, name its encoding with `--table-encoding` or a list's `encoding`, such as windows-1252";
        return Err(io::Error::other(format!("it is not {}; {advice}", encoding.name())));
    }
    (0..row).try_for_each(|above| refuse_record_above(&cells(above, delimiter), headings.len()))?;
    Ok(headings)
}

/// Whether the first bytes past ASCII show that a table is not the UTF-8 that it is read as.
fn is_legacy(encoding: Encoding, head: &[u8]) -> bool {
    let is_first = |fault: std::str::Utf8Error| fault.error_len().is_some() && head[..fault.valid_up_to()].is_ascii();
    encoding == Encoding::UTF_8 && std::str::from_utf8(head).is_err_and(is_first)
}
