//! Vector instructions, chosen when the program runs.

use wide::u8x16;

/// Runs one hot loop, compiled a second time for the x86 processors that have AVX2.
///
/// Only what is inlined into `work` gains, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn tuned<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        use std::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            // SAFETY: the processor has every feature that `with_avx2` is compiled for.
            return unsafe { with_avx2(work) };
        }
    }
    work()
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

/// A bit for each item that passes `test`.
#[inline(always)]
pub fn bits<T>(items: &[T], test: impl Fn(&T) -> bool) -> Vec<u64> {
    let mut words = Vec::with_capacity(items.len().div_ceil(64));
    for chunk in items.chunks(64) {
        let mut flags = [0; 64];
        flags.iter_mut().zip(chunk).for_each(|(flag, item)| *flag = u8::from(test(item)));
        words.push(matching(&flags, [1]));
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
