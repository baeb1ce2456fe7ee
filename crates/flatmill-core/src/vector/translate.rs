//! Looks up every byte of a text in a table.

use super::level::{LEVEL, Level};

pub fn translate(bytes: &mut [u8], table: &[u8; 256]) {
    translate_at(*LEVEL, bytes, table);
}

/// If the processor lacks `level`, its own level is used.
fn translate_at(level: Level, bytes: &mut [u8], table: &[u8; 256]) {
    let rest = match level.min(*LEVEL) {
        Level::Baseline => bytes,
        // SAFETY: at this level the processor has every feature that the function is compiled for.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { x86::with_avx2(bytes, table) },
        // SAFETY: likewise.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { x86::with_avx512(bytes, table) },
    };
    rest.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
}

/// Each function translates whole vectors, and returns the bytes that are left over.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use wide::bytemuck::cast;

    #[target_feature(enable = "avx2")]
    pub(super) fn with_avx2<'a>(bytes: &'a mut [u8], table: &[u8; 256]) -> &'a mut [u8] {
        let rows = cast::<_, [__m128i; 16]>(*table).map(|row| _mm256_broadcastsi128_si256(row));
        let (whole, rest) = bytes.as_chunks_mut::<32>();
        for vector in whole {
            let mut indexes = cast(*vector);
            let mut found = _mm256_setzero_si256();
            for row in rows {
                // An index outside this row of the table gets its high bit set, for which the shuffle gives zero.
                let own = _mm256_shuffle_epi8(row, _mm256_adds_epu8(indexes, _mm256_set1_epi8(0x70)));
                indexes = _mm256_sub_epi8(indexes, _mm256_set1_epi8(16));
                found = _mm256_or_si256(found, own);
            }
            *vector = cast(found);
        }
        rest
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
    pub(super) fn with_avx512<'a>(bytes: &'a mut [u8], table: &[u8; 256]) -> &'a mut [u8] {
        let [a, b, c, d] = cast::<_, [__m512i; 4]>(*table);
        let (whole, rest) = bytes.as_chunks_mut::<64>();
        for vector in whole {
            let indexes = cast(*vector);
            let low = _mm512_permutex2var_epi8(a, indexes, b);
            let high = _mm512_permutex2var_epi8(c, indexes, d);
            *vector = cast(_mm512_mask_blend_epi8(_mm512_movepi8_mask(indexes), low, high));
        }
        rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_finds_the_same_bytes() {
        let table = std::array::from_fn(|byte| (byte * 77 + 5) as u8);
        let bytes: Vec<u8> = (0..1000u32).map(|n| (n * 3) as u8).collect();
        for level in Level::available() {
            let mut found = bytes.clone();
            translate_at(level, &mut found, &table);
            assert!(found.into_iter().eq(bytes.iter().map(|&byte| table[usize::from(byte)])), "{level:?}");
        }
    }
}
