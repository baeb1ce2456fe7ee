//! Snappy's format, written in a fraction of the usual time by seeking one match for each value, not for each byte.
//!
//! The search starts at a value's anchor, the four bytes that repeat most: a text's length, or a number's upper half.
//! Every match is compared before it is used, so the anchors decide only how small the page gets.

use std::hint::select_unpredictable;
use std::mem::replace;

use super::thrift::varint;

/// What kind of values a page holds, and where they start.
#[derive(Clone, Copy)]
pub(super) enum PageContent {
    /// Texts from this offset on, each after its length.
    Texts(usize),
    /// Numbers of eight bytes from this offset on.
    Numbers(usize),
    /// Anything else, which is stored as it is.
    Other,
}

/// How many bytes a match may reach back from its anchor, and how many forward.
const BEHIND: usize = 8;
const AHEAD: usize = 16;
const SHORTEST_MATCH: usize = 4;
const LONG_SLOTS: usize = 1 << 13;
const SHORT_SLOTS: usize = 1 << 8;

/// Replaces `out` with the compressed page, which is under 4 GiB.
pub(super) fn compress(page: &[u8], content: PageContent, out: &mut Vec<u8>) {
    out.clear();
    out.reserve(page.len() + 64);
    varint(out, page.len() as u64);
    let written = match content {
        PageContent::Texts(start) => {
            let next = |at: usize| at + 4 + word(page, at) as u32 as usize;
            // The length and the first four bytes.
            matches(page, start, next, |at| word(page, at), out)
        }
        // All but the two lowest bytes.
        PageContent::Numbers(start) => matches(page, start + 4, |at| at + 8, |at| word(page, at - 4) >> 16, out),
        PageContent::Other => 0,
    };
    literal(&page[written..], page.len() - written, out);
}

/// Writes the page up to the end of its last match, and says where that is.
#[inline(always)]
fn matches(
    page: &[u8],
    first_anchor: usize,
    next_anchor: impl Fn(usize) -> usize,
    long_key: impl Fn(usize) -> u64,
    out: &mut Vec<u8>,
) -> usize {
    // The latest anchor with each long key, and the latest with each anchor's own four bytes.
    let mut by_long_key = [BEHIND as u32; LONG_SLOTS];
    let mut by_short_key = [BEHIND as u32; SHORT_SLOTS];
    let mut written = 0;
    let mut next = first_anchor;
    while next + AHEAD <= page.len() {
        let at = next;
        next = next_anchor(at);
        if at <= BEHIND || at < written {
            continue;
        }
        let key = long_key(at);
        let long = replace(&mut by_long_key[slot(key, LONG_SLOTS)], at as u32) as usize;
        let short = replace(&mut by_short_key[slot(word(page, at) << 32, SHORT_SLOTS)], at as u32) as usize;
        let is_long = (long_key(long) == key) & (at - long <= u16::MAX.into());
        let from = select_unpredictable(is_long, long, short);

        let ahead = (double_word(page, at) ^ double_word(page, from)).trailing_zeros() as usize / 8;
        let behind = (word(page, at - BEHIND) ^ word(page, from - BEHIND)).leading_zeros() as usize / 8;
        let behind = behind.min(at - written);
        if behind + ahead >= SHORTEST_MATCH && at - from <= u16::MAX.into() {
            literal(&page[written..], at - behind - written, out);
            copy(at - from, behind + ahead, out);
            written = at + ahead;
        }
    }
    written
}

#[inline(always)]
fn word(page: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(page[at..at + 8].try_into().expect("eight bytes were taken"))
}

#[inline(always)]
fn double_word(page: &[u8], at: usize) -> u128 {
    u128::from_le_bytes(page[at..at + 16].try_into().expect("sixteen bytes were taken"))
}

#[inline(always)]
fn slot(key: u64, slots: usize) -> usize {
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - slots.ilog2())) as usize
}

/// Appends the first `length` bytes of `onward` as they are.
#[inline(always)]
fn literal(onward: &[u8], length: usize, out: &mut Vec<u8>) {
    /// Copying this many bytes and dropping the surplus is quicker than copying a few exactly.
    const STRIDE: usize = 32;
    const LENGTH_IN_FOUR_BYTES: u8 = 63 << 2;
    if length == 0 {
        return;
    }
    if length <= 60 {
        out.push((length as u8 - 1) << 2);
    } else {
        out.push(LENGTH_IN_FOUR_BYTES);
        out.extend_from_slice(&(length as u32 - 1).to_le_bytes());
    }
    match onward.first_chunk::<STRIDE>() {
        Some(stride) if length <= STRIDE => {
            let end = out.len() + length;
            out.extend_from_slice(stride);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&onward[..length]),
    }
}

/// Appends the instruction to repeat `length` bytes from `distance` back.
/// A short and near one takes two bytes, not three.
#[inline(always)]
fn copy(distance: usize, length: usize, out: &mut Vec<u8>) {
    let is_small = (length <= 11) & (distance < 2048);
    let small = 1 | (length - 4) << 2 | (distance >> 8) << 5 | (distance & 0xFF) << 8;
    let large = 2 | (length - 1) << 2 | distance << 8;
    let end = out.len() + 3 - usize::from(is_small);
    out.extend_from_slice(&(select_unpredictable(is_small, small, large) as u32).to_le_bytes());
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    use super::super::tests::scramble;
    use super::*;

    /// The size of the compressed page, which the `snap` crate must restore.
    fn checked_size(page: &[u8], content: PageContent) -> usize {
        let mut out = Vec::new();
        compress(page, content, &mut out);
        assert!(snap::raw::Decoder::new().decompress_vec(&out).unwrap() == page);
        out.len()
    }

    fn texts(texts: impl Iterator<Item = String>) -> Vec<u8> {
        texts.flat_map(|text| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()).collect()
    }

    #[test]
    fn any_bytes_come_back_as_any_content() {
        for seed in flatmill_testing::seeds(400) {
            let kinds = [1, 2, 3, 256][seed as usize % 4];
            let page: Vec<_> = (0..seed % 400).map(|at| (scramble(seed << 32 | at) % kinds) as u8).collect();
            let start = seed as usize % 13;
            for content in [PageContent::Texts(start), PageContent::Numbers(start), PageContent::Other] {
                checked_size(&page, content);
            }
        }
    }

    #[test]
    fn texts_of_any_length_come_back_however_far_off_their_match_is() {
        let lengths = (0..80).chain([2030, 2050, 65_500, 65_540]);
        let text = |length: u64| (0..length).map(|at| char::from(b'a' + (scramble(length + at) % 26) as u8)).collect();
        checked_size(&texts(lengths.flat_map(|length| ["same text".to_owned(), text(length)])), PageContent::Texts(0));
    }

    #[test]
    fn everyday_values_come_out_about_as_small_as_snappy_makes_them() {
        let numbers = |number: fn(u64) -> u64| (0..20_000).flat_map(|row| number(row).to_le_bytes()).collect();
        let pages: [(Vec<u8>, _); 4] = [
            (numbers(|row| row), PageContent::Numbers(0)),
            (numbers(|row| scramble(row) % 1_000_000), PageContent::Numbers(0)),
            (texts((0..20_000).map(|row| format!("{:012}", row * 7))), PageContent::Texts(0)),
            (texts((0..20_000).map(|row| format!("{} Road", scramble(row) % 99_999))), PageContent::Texts(0)),
        ];
        for (page, content) in pages {
            let thorough = snap::raw::Encoder::new().compress_vec(&page).unwrap().len();
            assert!(checked_size(&page, content) * 4 <= thorough * 5);
        }
    }
}
