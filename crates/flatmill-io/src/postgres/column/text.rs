//! Rows in COPY's text format, which every type reads.

use super::filled::ColumnValues;

/// `None` if a value does not fit its column.
pub(super) fn encode(columns: &[ColumnValues<'_>], rows: usize) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    for row in 0..rows {
        for (index, column) in columns.iter().enumerate() {
            match column.array.is_null(row) {
                true => out.extend_from_slice(b"\\N"),
                false => escape(&column.text(row).ok()?, &mut out),
            }
            out.push(if index + 1 == columns.len() { b'\n' } else { b'\t' });
        }
    }
    Some(out)
}

fn escape(text: &str, out: &mut Vec<u8>) {
    for byte in text.bytes() {
        match byte {
            b'\\' => out.extend_from_slice(b"\\\\"),
            b'\t' => out.extend_from_slice(b"\\t"),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            _ => out.push(byte),
        }
    }
}

/// How many bytes the first of some encoded rows takes.
pub(super) fn row_length(rows: &[u8]) -> usize {
    rows.iter().position(|&byte| byte == b'\n').map_or(rows.len(), |end| end + 1)
}
