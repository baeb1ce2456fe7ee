//! Vector instructions, chosen when the program runs.

mod squeeze;
mod translate;

use std::sync::LazyLock;

pub use squeeze::{GAP, squeeze};
pub use translate::translate;
use wide::u8x16;

/// What the processor has beyond its family's baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

#[cfg(test)]
impl Level {
    fn available() -> impl Iterator<Item = Level> {
        #[cfg(target_arch = "x86_64")]
        let levels = [Level::Baseline, Level::Avx2, Level::Avx512];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Level::Baseline];
        levels.into_iter().filter(|&level| level <= *LEVEL)
    }
}

static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            let wide = has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
            return if wide && has!("avx512vbmi") && has!("avx512vbmi2") { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Baseline
});

/// Runs one hot loop, compiled again for the x86 processors that have AVX2 and AVX-512.
///
/// Only what is inlined into `work` gains, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn tuned<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi2,bmi1,bmi2,lzcnt,popcnt")]
    fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    match *LEVEL {
        Level::Baseline => work(),
        // SAFETY: at this level the processor has every feature that the function is compiled for.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { with_avx2(work) },
        // SAFETY: likewise.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { with_avx512(work) },
    }
}

/// `each` of every item, in a loop that becomes vector instructions if `each` has no branch.
#[inline(always)]
pub fn lanes<T, U: Copy>(items: impl ExactSizeIterator<Item = T>, each: impl Fn(T) -> U) -> Vec<U> {
    let mut out = Vec::with_capacity(items.len());
    let (count, room) = (items.len(), out.spare_capacity_mut());
    let written = tuned(
        #[inline(always)]
        move || {
            let mut written = 0;
            for (slot, item) in room[..count].iter_mut().zip(items) {
                slot.write(each(item));
                written += 1;
            }
            written
        },
    );
    // SAFETY: that many were just written. Clearing the room first costs a twentieth of a run.
    unsafe { out.set_len(written) };
    out
}

/// Some bytes that are all there.
#[inline(always)]
pub fn window<const LEN: usize>(bytes: &[u8], start: usize) -> &[u8; LEN] {
    bytes[start..start + LEN].try_into().expect("a slice of that length")
}

/// A mask of a word's first `count` bytes, or of all eight.
#[inline(always)]
pub fn first_bytes(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(8 * count.min(8))
}

/// A bit for each of up to 64 bytes, in whole vectors of 16, that is one of `wanted`.
#[inline(always)]
pub fn matching<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> u64 {
    bytes.as_chunks::<16>().0.iter().rev().fold(0, |all, vector| {
        let vector = u8x16::from(*vector);
        let found = wanted.iter().fold(u8x16::splat(0), |found, &byte| found | vector.simd_eq(u8x16::splat(byte)));
        all << 16 | u64::from(found.to_bitmask())
    })
}

/// The same for the bytes whose bits under `mask` are `wanted`.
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

/// The places of the set bits, in rising order.
pub fn ones(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(index, &word)| {
        let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
        rest.take_while(|&word| word != 0).map(move |word| 64 * index + word.trailing_zeros() as usize)
    })
}

/// Appends the same, counted from `base`. The first `USUAL` of each word are taken without a branch.
pub fn places<const USUAL: usize>(words: &[u64], base: u32, out: &mut Vec<u32>) {
    tuned(
        #[inline(always)]
        move || {
            let (mut at, count) = (out.len(), words.iter().map(|word| word.count_ones() as usize).sum::<usize>());
            out.resize(at + count + USUAL, 0);
            let room = &mut out[..];
            for (&(mut word), base) in words.iter().zip((base..).step_by(64)) {
                let end = at + word.count_ones() as usize;
                loop {
                    for place in &mut room[at..at + USUAL] {
                        (*place, word) = (base + word.trailing_zeros(), word & word.wrapping_sub(1));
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
