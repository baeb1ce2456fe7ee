//! Parquet's delta encodings. They make values that seldom repeat as small as Snappy would, in a fraction of the time.

use flatmill_core::vector::tuned;

use super::thrift::{integer, varint};

const BLOCK: usize = 128;
const MINIBLOCK: usize = 32;
/// The texts of a page that say whether it shares enough with its neighbours.
const SAMPLE: usize = 64;

/// Appends values of `width` bits, up to 56, and pads the last byte.
pub fn pack(out: &mut Vec<u8>, values: impl ExactSizeIterator<Item = u64>, width: u32) {
    let (start, size) = (out.len(), (values.len() * width as usize).div_ceil(8));
    out.resize(start + size + 8, 0);
    let (room, mut at, mut word, mut bits) = (&mut out[start..], 0, 0u64, 0);
    for value in values {
        (word, bits) = (word | value << bits, bits + width);
        room[at..at + 8].copy_from_slice(&word.to_le_bytes());
        (at, word, bits) = (at + bits as usize / 8, word >> (bits & 56), bits % 8);
    }
    out.truncate(start + size);
}

/// Appends numbers as DELTA_BINARY_PACKED. Differences wrap at the `bits` of the column's type.
pub fn numbers<N: Copy + Into<i64>>(out: &mut Vec<u8>, numbers: &[N], bits: u32) {
    [BLOCK, BLOCK / MINIBLOCK, numbers.len()].into_iter().for_each(|n| varint(out, n as u64));
    integer(out, numbers.first().map_or(0, |&first| first.into()));
    let (unused, later) = (64 - bits, numbers.get(1..).unwrap_or_default());
    tuned(
        #[inline(always)]
        || {
            for (later, earlier) in later.chunks(BLOCK).zip(numbers.chunks(BLOCK)) {
                let (mut steps, mut least) = ([0; BLOCK], i64::MAX);
                for ((step, &later), &earlier) in steps.iter_mut().zip(later).zip(earlier) {
                    *step = later.into().wrapping_sub(earlier.into()) << unused >> unused;
                    least = least.min(*step);
                }
                steps[..later.len()].iter_mut().for_each(|step| *step = step.wrapping_sub(least));
                integer(out, least);
                let widths = out.len();
                out.extend([0; BLOCK / MINIBLOCK]);
                for (index, steps) in
                    steps.as_chunks::<MINIBLOCK>().0[..later.len().div_ceil(MINIBLOCK)].iter().enumerate()
                {
                    let width = match 64 - steps.iter().fold(0, |all, step| all | step).leading_zeros() {
                        0 => 0,
                        width @ ..=56 => {
                            pack(out, steps.iter().map(|&step| step as u64), width);
                            width
                        }
                        _ => {
                            out.extend(steps.iter().flat_map(|step| step.to_le_bytes()));
                            64
                        }
                    };
                    out[widths + index] = width as u8;
                }
            }
        },
    );
}

/// Each text, where `bytes` has them end to end.
fn each<'a>(mut bytes: &'a [u8], lengths: &[i32]) -> impl Iterator<Item = &'a [u8]> {
    lengths.iter().map(move |&length| bytes.split_off(..length as usize).expect("the lengths add up"))
}

fn shared(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// Whether texts mostly start as the one before does, as sorted ones do.
pub fn share_starts(bytes: &[u8], lengths: &[i32]) -> bool {
    let sample = || each(bytes, lengths).take(SAMPLE);
    let saved: usize = sample().zip(sample().skip(1)).map(|(a, b)| shared(a, b)).sum();
    saved * 3 > sample().map(<[u8]>::len).sum()
}

/// Appends texts as DELTA_LENGTH_BYTE_ARRAY.
pub fn texts(out: &mut Vec<u8>, bytes: &[u8], lengths: &[i32]) {
    numbers(out, lengths, 32);
    out.extend_from_slice(bytes);
}

/// Appends texts as DELTA_BYTE_ARRAY, without the start that each shares with the one before.
pub fn text_ends(out: &mut Vec<u8>, bytes: &[u8], lengths: &[i32]) {
    let (mut starts, mut ends, mut rest) = (vec![0; lengths.len()], vec![0; lengths.len()], vec![0; bytes.len() + 16]);
    let (mut before, mut at, mut kept) = (0, 0, 0);
    let wide = |at: usize| bytes[at..].first_chunk::<16>();
    for ((&length, start), end) in lengths.iter().zip(&mut starts).zip(&mut ends) {
        let length = length as usize;
        let same = match (wide(before), wide(at)) {
            (Some(a), Some(b)) if a != b => {
                ((u128::from_le_bytes(*a) ^ u128::from_le_bytes(*b)).trailing_zeros() as usize / 8)
                    .min(at - before)
                    .min(length)
            }
            _ => shared(&bytes[before..at], &bytes[at..at + length]),
        };
        match wide(at + same) {
            Some(wide) if length - same <= 16 => rest[kept..kept + 16].copy_from_slice(wide),
            _ => rest[kept..kept + length - same].copy_from_slice(&bytes[at + same..at + length]),
        }
        (*start, *end) = (same as i32, (length - same) as i32);
        (before, at, kept) = (at, at + length, kept + length - same);
    }
    numbers(out, &starts, 32);
    texts(out, &rest[..kept], &ends);
}
