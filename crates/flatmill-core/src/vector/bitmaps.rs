//! Makes and reads bitmaps, which have one bit for each byte or item, the first in the lowest bit.

use wide::u8x16;

use super::level::tuned;
use super::loops::lanes;

/// Sets a bit for each byte that is one of `wanted`. There are at most 64 bytes, and a multiple of 16.
#[inline(always)]
pub fn matching<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> u64 {
    bytes.as_chunks::<16>().0.iter().rev().fold(0, |all, vector| {
        let vector = u8x16::from(*vector);
        let found = wanted.iter().fold(u8x16::splat(0), |found, &byte| found | vector.simd_eq(u8x16::splat(byte)));
        all << 16 | u64::from(found.to_bitmask())
    })
}

/// Like [`matching`], for the bytes whose bits under `mask` are `wanted`.
#[inline(always)]
pub fn matching_under(bytes: &[u8], mask: u8, wanted: u8) -> u64 {
    bytes.as_chunks::<16>().0.iter().rev().fold(0, |all, vector| {
        all << 16 | u64::from((u8x16::from(*vector) & u8x16::splat(mask)).simd_eq(u8x16::splat(wanted)).to_bitmask())
    })
}

/// A bit for each item that passes `test`.
#[inline(always)]
pub fn bits<T>(items: &[T], test: impl Fn(&T) -> bool) -> Vec<u64> {
    pack(&lanes(
        items.iter(),
        #[inline(always)]
        move |item| u8::from(test(item)),
    ))
}

/// A bit for each flag that is 1.
pub fn pack(flags: &[u8]) -> Vec<u64> {
    let (whole, rest) = flags.as_chunks::<64>();
    let mut words = Vec::with_capacity(whole.len() + 1);
    words.extend(whole.iter().map(|flags| matching(flags, [1])));
    if !rest.is_empty() {
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        words.push(matching(&last, [1]));
    }
    words
}

/// The indexes of the set bits, in rising order.
pub fn ones(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(index, &word)| {
        let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
        rest.take_while(|&word| word != 0).map(move |word| 64 * index + word.trailing_zeros() as usize)
    })
}

/// Appends the index of each set bit, plus `base`.
///
/// The bits of a word are taken `USUAL` at a time with no branch, so that should be about as many as a word usually
/// has. What is written for bits that are not there is overwritten or cut off.
pub fn append_set_bits<const USUAL: usize>(words: &[u64], base: u32, out: &mut Vec<u32>) {
    tuned(
        #[inline(always)]
        move || {
            let mut at = out.len();
            let count = words.iter().map(|word| word.count_ones() as usize).sum::<usize>();
            out.resize(at + count + USUAL, 0);
            let room = &mut out[..];
            for (&(mut word), base) in words.iter().zip((base..).step_by(64)) {
                let end = at + word.count_ones() as usize;
                loop {
                    for place in &mut room[at..at + USUAL] {
                        *place = base + word.trailing_zeros();
                        word = word & word.wrapping_sub(1);
                    }
                    at = end.min(at + USUAL);
                    if word == 0 {
                        break;
                    }
                }
            }
            out.truncate(at);
        },
    );
}
