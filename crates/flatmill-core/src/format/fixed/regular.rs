//! Takes the usual lines in bulk: as long as their layout, and ASCII but for a few characters.

use std::ops::Range;

use wide::bytemuck::cast;
use wide::i32x8;

use crate::blocks::{Grid, Record};
use crate::vector::{append_set_bits, lanes, matching_under};

/// The most bytes that continue a character in a line that is taken.
const FEW: usize = 8;

pub(super) struct Regular {
    length: u32,
    /// The offset of each byte that continues a character, between a 0 and some that are past the end.
    continuing: Vec<u32>,
    /// The first of those that is not in an earlier line.
    next: usize,
}

impl Regular {
    /// `span` is valid UTF-8. With `is_ascii`, that is not sought in it.
    pub(super) fn new(bytes: &[u8], span: Range<usize>, is_ascii: bool, length: u32) -> Regular {
        let mut continuing = vec![0];
        if !is_ascii {
            let (whole, rest) = bytes[span.clone()].as_chunks::<64>();
            let mut last = [0; 64];
            last[..rest.len()].copy_from_slice(rest);
            let mut found = lanes(
                whole.iter(),
                #[inline(always)]
                |bytes| matching_under(bytes, 0xC0, 0x80),
            );
            found.push(matching_under(&last, 0xC0, 0x80));
            append_set_bits::<4>(&found, span.start as u32, &mut continuing);
        }
        continuing.extend([i32::MAX as u32; FEW + 1]);
        Regular { length, continuing, next: 1 }
    }

    /// Adds the first of `rows` to the grid for as long as they are usual, and says how many were.
    pub(super) fn take(&mut self, records: &[Record], rows: &[u32], grid: &mut Grid) -> usize {
        let (continuing, length, mut next) = (&self.continuing[..], self.length, self.next);
        let lines = rows.iter().map(|&row| &records[row as usize]);
        if continuing.len() == FEW + 2 {
            let count = lines.clone().take_while(|line| line.end - line.start == length && !line.long).count();
            grid.extend_regular(lines.take(count).map(Record::content));
            return count;
        }
        let mut count = 0;
        for line in lines {
            while continuing[next] < line.start {
                next += 1;
            }
            let extra = (line.end - line.start).wrapping_sub(length) as usize;
            let near: &[u32; FEW + 2] = continuing[next - 1..].first_chunk().expect("some are past the end");
            if extra > FEW || line.long || near[extra] >= line.end || near[extra + 1] < line.end {
                break;
            }
            // Those of later lines get positions past this one's end.
            let owners = cast::<[u32; FEW], i32x8>(near[1..=FEW].try_into().expect("a few")) - line.start as i32;
            grid.push_stretched(line.content(), owners - i32x8::from([1, 2, 3, 4, 5, 6, 7, 8]), extra > 0);
            (next, count) = (next + extra, count + 1);
        }
        self.next = next;
        count
    }
}
