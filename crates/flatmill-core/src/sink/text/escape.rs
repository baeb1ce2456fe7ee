//! Which texts cannot be written as they are, and how they are written instead.

use crate::vector::lanes;

#[derive(Clone, Copy)]
pub(super) enum Escape {
    Csv { delimiter: char, formulas: bool },
    Json,
}

impl Escape {
    /// Whether the spelling of a number, boolean, date or time might need quotes.
    pub(super) fn touches_spellings(self) -> bool {
        matches!(self, Escape::Csv { delimiter, .. } if delimiter.is_ascii_alphanumeric() || "+-.: ".contains(delimiter))
    }

    /// The rows, in order, whose text might need more than copying. Empty texts are not among them.
    pub(super) fn suspects(self, bytes: &[u8], offsets: &[i32]) -> Vec<usize> {
        let Escape::Csv { delimiter, formulas } = self else {
            return rows_holding(bytes, offsets, |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\'));
        };
        let lead = delimiter.encode_utf8(&mut [0; 4]).as_bytes()[0];
        let mut rows = rows_holding(bytes, offsets, move |byte| (byte <= b'\r') | (byte == b'"') | (byte == lead));
        if formulas {
            let text = |row: usize| &bytes[offsets[row] as usize..offsets[row + 1] as usize];
            rows.extend((0..offsets.len() - 1).filter(|&row| is_formula(text(row))));
            rows.sort();
            rows.dedup();
        }
        rows
    }

    /// Writes any UTF-8 text, with its quotes if it takes them.
    pub(super) fn write(self, text: &[u8], out: &mut Vec<u8>) {
        let Escape::Csv { delimiter, formulas } = self else {
            return serde_json::to_writer(out, &String::from_utf8_lossy(text)).expect("a Vec takes any bytes");
        };
        let defused = formulas && is_formula(text);
        let quoted = text.is_empty()
            || (defused && delimiter == '\'')
            || memchr::memchr3(b'"', b'\n', b'\r', text).is_some()
            || memchr::memmem::find(text, delimiter.encode_utf8(&mut [0; 4]).as_bytes()).is_some();
        out.extend(quoted.then_some(b'"'));
        out.extend(defused.then_some(b'\''));
        let mut start = 0;
        for quote in memchr::memchr_iter(b'"', text) {
            // The quote ends this piece and starts the next, which doubles it.
            out.extend_from_slice(&text[start..=quote]);
            start = quote;
        }
        out.extend_from_slice(&text[start..]);
        out.extend(quoted.then_some(b'"'));
    }
}

fn is_formula(text: &[u8]) -> bool {
    matches!(text.first(), Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r'))
}

/// The rows that hold a special byte, found by one pass over the whole column.
fn rows_holding(bytes: &[u8], offsets: &[i32], special: impl Fn(u8) -> bool) -> Vec<usize> {
    let first = offsets[0] as usize;
    let (mut rows, mut row) = (Vec::new(), 0);
    let flags = lanes(bytes[first..offsets[offsets.len() - 1] as usize].iter(), move |&byte| u8::from(special(byte)));
    for at in memchr::memchr_iter(1, &flags) {
        while offsets[row + 1] as usize <= first + at {
            row += 1;
        }
        rows.extend((rows.last() != Some(&row)).then_some(row));
    }
    rows
}
