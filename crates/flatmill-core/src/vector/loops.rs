//! Helps to write loops that the compiler turns into vector instructions.

use super::level::tuned;

/// Collects `each(item)` for every item, in a loop that becomes vector instructions if `each` has no branch.
#[inline(always)]
pub fn lanes<T, U: Copy>(items: impl ExactSizeIterator<Item = T>, each: impl Fn(T) -> U) -> Vec<U> {
    let mut out = Vec::with_capacity(items.len());
    let count = items.len();
    let room = out.spare_capacity_mut();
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
    // SAFETY: the first `written` slots were just written. Zeroing the vector first would make a run 5% slower.
    unsafe { out.set_len(written) };
    out
}

/// The `LEN` bytes from `start` on, as an array, so that reading them needs no more bounds checks.
#[inline(always)]
pub fn window<const LEN: usize>(bytes: &[u8], start: usize) -> &[u8; LEN] {
    bytes[start..start + LEN].try_into().expect("a slice of that length")
}

/// A mask of a word's first `count` bytes, or of all eight.
#[inline(always)]
pub fn first_bytes(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(8 * count.min(8))
}
