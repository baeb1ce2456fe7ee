//! Closes the gaps in a text. A writer puts each value into a slot of fixed width, fills the rest with [`GAP`], and
//! then drops the gaps. That is quicker than appending values of varying length one by one.

use std::mem::MaybeUninit;

use super::bitmaps::matching;
use super::level::{LEVEL, Level};

/// A byte that UTF-8 never has.
pub const GAP: u8 = 0xFF;

/// Appends all of `bytes` but the gaps.
pub fn squeeze(bytes: &[u8], out: &mut Vec<u8>) {
    squeeze_at(*LEVEL, bytes, out);
}

/// If the processor lacks `level`, its own level is used.
fn squeeze_at(level: Level, bytes: &[u8], out: &mut Vec<u8>) {
    out.reserve(bytes.len() + 72);
    let room = out.spare_capacity_mut();
    let kept = match level.min(*LEVEL) {
        Level::Baseline => {
            by_shuffles(bytes, room, |vector, order| wide::u8x16::from(vector).shuffle(order.into()).to_array())
        }
        // SAFETY: at this level the processor has every feature that the function is compiled for.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { x86::with_avx2(bytes, room) },
        // SAFETY: likewise.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { x86::with_avx512(bytes, room) },
    };
    // SAFETY: the first `kept` bytes of the room are written, since each store starts where the bytes kept so far end
    // and covers all the bytes that it adds to them.
    unsafe { out.set_len(out.len() + kept) };
}

/// Calls `each` with every `N` bytes, the last filled up with gaps.
#[inline(always)]
fn vectors<const N: usize>(bytes: &[u8], mut each: impl FnMut(&[u8; N])) {
    let (whole, rest) = bytes.as_chunks();
    for vector in whole {
        each(vector);
    }
    if !rest.is_empty() {
        let mut last = [GAP; N];
        last[..rest.len()].copy_from_slice(rest);
        each(&last);
    }
}

#[inline(always)]
fn by_shuffles(bytes: &[u8], room: &mut [MaybeUninit<u8>], shuffle: impl Fn([u8; 16], [u8; 16]) -> [u8; 16]) -> usize {
    /// For each half of a vector, and each set of its gaps: the indexes of the other bytes.
    static INDEXES: [[u64; 256]; 2] = {
        let mut indexes = [[0; 256]; 2];
        let mut set = 1usize;
        while set < 256 {
            indexes[0][255 - set] = indexes[0][255 - (set & (set - 1))] << 8 | set.trailing_zeros() as u64;
            indexes[1][255 - set] = indexes[0][255 - set] + 0x0808_0808_0808_0808;
            set += 1;
        }
        indexes
    };
    let mut kept = 0;
    vectors::<64>(
        bytes,
        #[inline(always)]
        |vectors| {
            // Slicing here spares a bounds check for each of the eight stores below.
            let room = &mut room[kept..kept + 72];
            let mut at = 0;
            for vector in vectors.as_chunks::<16>().0 {
                let gaps = matching(vector, [GAP]) as usize;
                let gaps = [gaps & 0xFF, gaps >> 8 & 0xFF];
                let order = wide::u64x2::from([INDEXES[0][gaps[0]], INDEXES[1][gaps[1]]]);
                let halves = shuffle(*vector, wide::bytemuck::cast(order));
                for (half, gaps) in halves.as_chunks::<8>().0.iter().zip(gaps) {
                    room[at % 64..][..8].write_copy_of_slice(half);
                    at += 8 - gaps.count_ones() as usize;
                }
            }
            kept += at;
        },
    );
    kept
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_mm_shuffle_epi8, _mm512_cmpneq_epi8_mask, _mm512_maskz_compress_epi8, _mm512_set1_epi8};
    use std::mem::MaybeUninit;

    use wide::bytemuck::cast;

    use super::{GAP, by_shuffles, vectors};

    #[target_feature(enable = "avx2,popcnt")]
    pub(super) fn with_avx2(bytes: &[u8], room: &mut [MaybeUninit<u8>]) -> usize {
        by_shuffles(bytes, room, |vector, order| cast(_mm_shuffle_epi8(cast(vector), cast(order))))
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,popcnt")]
    pub(super) fn with_avx512(bytes: &[u8], room: &mut [MaybeUninit<u8>]) -> usize {
        let mut kept = 0;
        vectors::<64>(bytes, |vector| {
            let solid = _mm512_cmpneq_epi8_mask(cast(*vector), _mm512_set1_epi8(GAP as i8));
            room[kept..kept + 64]
                .write_copy_of_slice(&cast::<_, [u8; 64]>(_mm512_maskz_compress_epi8(solid, cast(*vector))));
            kept += solid.count_ones() as usize;
        });
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_closes_the_same_gaps() {
        let bytes: Vec<u8> = (0..5000u32).map(|n| if (n * n / 7 + n / 300) % 3 == 0 { GAP } else { n as u8 }).collect();
        for level in Level::available() {
            for length in (0..200).chain([bytes.len()]) {
                let mut out = vec![1];
                squeeze_at(level, &bytes[..length], &mut out);
                assert!(out[1..].iter().eq(bytes[..length].iter().filter(|&&byte| byte != GAP)), "{level:?}, {length}");
            }
        }
    }
}
