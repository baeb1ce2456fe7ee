//! Takes runs of usual UTF-8 lines in bulk. A usual line is as long as its layout, and ASCII but for a few characters.

use std::ops::Range;

use wide::bytemuck::cast;
use wide::i32x8;

use super::line_text::{CONTINUATION_BITS, CONTINUATION_MASK};
use crate::blocks::{Grid, Record};
use crate::vector::{append_set_bits, lanes, matching_under};

/// A usual line has at most this many continuation bytes, which are the bytes of a character after its first.
/// It is the number of lanes in a vector.
const MOST_EXTRA: usize = 8;

pub(super) struct Utf8Bulk {
    /// The layout's length.
    length: u32,
    /// The offset of each continuation byte. A 0 stands before them and `MOST_EXTRA + 1` huge offsets after them,
    /// so that the offsets around any line can be read without a test.
    continuations: Vec<u32>,
    /// The index of the first of those offsets that is not in an earlier line.
    next: usize,
}

impl Utf8Bulk {
    /// `span` must be valid UTF-8. If it is known to be ASCII, it is not searched for continuation bytes.
    pub(super) fn new(bytes: &[u8], span: Range<usize>, is_ascii: bool, length: u32) -> Utf8Bulk {
        let mut continuations = vec![0];
        if !is_ascii {
            let (whole, rest) = bytes[span.clone()].as_chunks::<64>();
            let mut last = [0; 64];
            last[..rest.len()].copy_from_slice(rest);
            let mut found = lanes(
                whole.iter(),
                #[inline(always)]
                |bytes| matching_under(bytes, CONTINUATION_MASK, CONTINUATION_BITS),
            );
            found.push(matching_under(&last, CONTINUATION_MASK, CONTINUATION_BITS));
            append_set_bits::<4>(&found, span.start as u32, &mut continuations);
        }
        continuations.extend([i32::MAX as u32; MOST_EXTRA + 1]);
        Utf8Bulk { length, continuations, next: 1 }
    }

    /// Adds `rows` to the grid up to the first that is not usual, and says how many it added.
    pub(super) fn take(&mut self, records: &[Record], rows: &[u32], grid: &mut Grid) -> usize {
        let continuations = &self.continuations[..];
        let length = self.length;
        let mut next = self.next;
        let lines = rows.iter().map(|&row| &records[row as usize]);
        let is_ascii = continuations.len() == MOST_EXTRA + 2;
        if is_ascii {
            let count = lines.clone().take_while(|line| line.end - line.start == length && !line.long).count();
            grid.extend_regular(lines.take(count).map(Record::content));
            return count;
        }
        let mut count = 0;
        for line in lines {
            while continuations[next] < line.start {
                next += 1;
            }
            // The line has the right length in characters if it holds exactly `extra` continuation bytes.
            let extra = (line.end - line.start).wrapping_sub(length) as usize;
            let near: &[u32; MOST_EXTRA + 2] = continuations[next - 1..].first_chunk().expect("huge offsets follow");
            if extra > MOST_EXTRA || line.long || near[extra] >= line.end || near[extra + 1] < line.end {
                break;
            }
            // A continuation byte's offset, less the number of those up to it, is the position of its character.
            // Bytes of later lines get positions past this line's end.
            let offsets = cast::<[u32; MOST_EXTRA], i32x8>(near[1..=MOST_EXTRA].try_into().expect("one for each lane"))
                - line.start as i32;
            let owners = offsets - i32x8::from([1, 2, 3, 4, 5, 6, 7, 8]);
            let stretches = extra > 0;
            grid.push_stretched(line.content(), owners, stretches);
            next += extra;
            count += 1;
        }
        self.next = next;
        count
    }
}
