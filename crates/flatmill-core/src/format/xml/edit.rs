//! Changes to a block's bytes, which are made while they are copied.

use std::cmp::Reverse;
use std::ops::Range;

/// Some of a block's bytes, and what takes their place.
pub(super) struct TextEdit {
    pub bytes: Range<usize>,
    pub text: Vec<u8>,
}

impl TextEdit {
    pub(super) fn insertion(at: usize, text: Vec<u8>) -> TextEdit {
        TextEdit { bytes: at..at, text }
    }

    pub(super) fn removal(bytes: Range<usize>) -> TextEdit {
        TextEdit { bytes, text: Vec::new() }
    }
}

/// Copies a range of `source` with the edits made, and empties `edits`. An edit inside a wider one has no effect.
pub(super) fn copy_edited(source: &[u8], range: Range<usize>, edits: &mut Vec<TextEdit>, out: &mut Vec<u8>) {
    // Of the edits that start at one byte, insertions come first, then the widest, and a replacement before a removal.
    edits.sort_by_key(|TextEdit { bytes, text }| (bytes.start, !bytes.is_empty(), Reverse(bytes.end), text.is_empty()));
    let mut copied_to = range.start;
    for TextEdit { bytes, text } in edits.drain(..) {
        if bytes.start >= copied_to {
            out.extend_from_slice(&source[copied_to..bytes.start]);
            out.extend_from_slice(&text);
        }
        copied_to = copied_to.max(bytes.end);
    }
    out.extend_from_slice(&source[copied_to..range.end]);
}
