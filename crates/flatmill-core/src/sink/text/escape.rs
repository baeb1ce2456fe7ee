//! Which texts cannot be written as they are, and how they are written instead.

use super::options::{TextFormat, TextOptions};
use crate::value::Type;
use crate::vector::lanes;

#[derive(Clone, Copy)]
pub(super) enum Escape {
    Csv {
        delimiter: char,
        /// Whether a text that a spreadsheet would run as a formula gets an apostrophe before it.
        escapes_formulas: bool,
    },
    Json,
}

impl Escape {
    /// How the values of a type are escaped.
    pub(super) fn of(options: &TextOptions, kind: Type) -> Escape {
        match options.format {
            TextFormat::Csv => Escape::Csv {
                delimiter: options.delimiter,
                escapes_formulas: options.escape_formulas && kind == Type::Text,
            },
            TextFormat::Json | TextFormat::JsonLines => Escape::Json,
        }
    }

    /// Whether the spelling of a number, boolean, date or time might hold the delimiter, and so need quotes.
    pub(super) fn may_quote_non_texts(self) -> bool {
        let Escape::Csv { delimiter, .. } = self else { return false };
        delimiter.is_ascii_alphanumeric() || "+-.: ".contains(delimiter)
    }

    /// The rows, in order, whose text might need more than copying. Empty texts are not among them.
    pub(super) fn suspect_rows(self, bytes: &[u8], offsets: &[i32]) -> Vec<usize> {
        let Escape::Csv { delimiter, escapes_formulas } = self else {
            return rows_holding(bytes, offsets, |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\'));
        };
        let delimiter_start = delimiter.encode_utf8(&mut [0; 4]).as_bytes()[0];
        let mut rows =
            rows_holding(bytes, offsets, move |byte| (byte <= b'\r') | (byte == b'"') | (byte == delimiter_start));
        if escapes_formulas {
            let text = |row: usize| &bytes[offsets[row] as usize..offsets[row + 1] as usize];
            rows.extend((0..offsets.len() - 1).filter(|&row| is_formula(text(row))));
            rows.sort();
            rows.dedup();
        }
        rows
    }

    /// Writes any UTF-8 text, with its quotes if it takes them.
    pub(super) fn write(self, text: &[u8], out: &mut Vec<u8>) {
        let Escape::Csv { delimiter, escapes_formulas } = self else {
            return serde_json::to_writer(out, &String::from_utf8_lossy(text)).expect("a Vec takes any bytes");
        };
        let needs_apostrophe = escapes_formulas && is_formula(text);
        let needs_quotes = text.is_empty()
            || (needs_apostrophe && delimiter == '\'')
            || memchr::memchr3(b'"', b'\n', b'\r', text).is_some()
            || memchr::memmem::find(text, delimiter.encode_utf8(&mut [0; 4]).as_bytes()).is_some();
        out.extend(needs_quotes.then_some(b'"'));
        out.extend(needs_apostrophe.then_some(b'\''));
        let mut start = 0;
        for quote in memchr::memchr_iter(b'"', text) {
            // The quote is written at the end of this run of text and again at the start of the next, which doubles it.
            out.extend_from_slice(&text[start..=quote]);
            start = quote;
        }
        out.extend_from_slice(&text[start..]);
        out.extend(needs_quotes.then_some(b'"'));
    }
}

fn is_formula(text: &[u8]) -> bool {
    matches!(text.first(), Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r'))
}

/// The rows that hold a special byte, found by one pass over the whole column.
fn rows_holding(bytes: &[u8], offsets: &[i32], is_special: impl Fn(u8) -> bool) -> Vec<usize> {
    let start = offsets[0] as usize;
    let end = offsets[offsets.len() - 1] as usize;
    let flags = lanes(bytes[start..end].iter(), move |&byte| u8::from(is_special(byte)));
    let mut rows = Vec::new();
    let mut row = 0;
    for at in memchr::memchr_iter(1, &flags) {
        while offsets[row + 1] as usize <= start + at {
            row += 1;
        }
        if rows.last() != Some(&row) {
            rows.push(row);
        }
    }
    rows
}
