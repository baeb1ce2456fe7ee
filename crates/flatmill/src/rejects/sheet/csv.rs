//! Writes a sheet as CSV that a spreadsheet opens with every value as text.

use std::io::{self, Write};

/// Without it, Excel reads the file in the system's own encoding.
pub(super) const BOM: &str = "\u{FEFF}";

/// The cells from `first_value` on hold the sender's values, and those before it words of our own.
pub(super) fn write_row<'t>(
    out: &mut impl Write,
    cells: impl Iterator<Item = &'t str>,
    first_value: usize,
) -> io::Result<()> {
    for (index, text) in cells.enumerate() {
        out.write_all(if index > 0 { b"," } else { b"" })?;
        if !text.is_empty() {
            let needs_apostrophe = may_run(text) || index >= first_value && may_be_converted(text);
            write!(out, "\"{}{}\"", if needs_apostrophe { "'" } else { "" }, text.replace('"', "\"\""))?;
        }
    }
    out.write_all(b"\r\n")
}

/// Whether a spreadsheet may take a text for a formula. Some know the wide forms of its signs too.
fn may_run(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || text.starts_with(['\t', '\r'])
}

/// Whether a spreadsheet may turn a text into a number, a date, a truth value or an error. `MAR1` is a date to it.
///
/// A text that starts with an apostrophe gets another, so that the first one of a cell is never part of its value.
fn may_be_converted(text: &str) -> bool {
    let is_truth = ["true", "false"].iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    is_truth || text.starts_with(['\'', '#']) || text.contains(char::is_numeric)
}
