//! Parquet's hybrid of repeated and bit-packed runs, for definition levels and dictionary keys.

use super::thrift::varint;

/// Runs of equal keys are sought in blocks of this many. A block packs into whole 32-bit words.
const BLOCK: usize = 32;

/// Appends the definition levels of a page, after their length. Packed, they are the validity bitmap itself.
pub(super) fn levels(out: &mut Vec<u8>, validity: &[u8], rows: usize, nulls: usize) {
    let start = out.len();
    out.extend_from_slice(&[0; 4]);
    if nulls == 0 || nulls == rows {
        repeated(out, u32::from(nulls == 0), rows, 1);
    } else {
        varint(out, (validity.len() as u64) << 1 | 1);
        out.extend_from_slice(validity);
    }
    let size = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&size.to_le_bytes());
}

/// Appends keys into a dictionary of `entries`, after their width in bits.
pub(super) fn keys(out: &mut Vec<u8>, keys: &[u32], entries: usize) {
    let width = (entries.max(2) - 1).ilog2() + 1;
    out.push(width as u8);
    let mut written = 0;
    let mut at = 0;
    while let Some(&key) = keys.get(at) {
        let same = |block: &&[u32]| block.iter().fold(0, |differs, other| differs | (other ^ key)) == 0;
        let run: usize = keys[at..].chunks(BLOCK).take_while(same).map(<[u32]>::len).sum();
        // A shorter run saves less than it costs to interrupt the packing.
        if run * width as usize >= 64 {
            packed(out, &keys[written..at], width);
            repeated(out, key, run, width);
            written = at + run;
        }
        at += run.max(BLOCK);
    }
    packed(out, &keys[written..], width);
}

fn repeated(out: &mut Vec<u8>, value: u32, count: usize, width: u32) {
    varint(out, (count as u64) << 1);
    out.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8) as usize]);
}

/// Pads to a multiple of eight keys, which only the last run of a page may need.
fn packed(out: &mut Vec<u8>, keys: &[u32], width: u32) {
    if keys.is_empty() {
        return;
    }
    let groups = keys.len().div_ceil(8);
    varint(out, (groups as u64) << 1 | 1);
    let end = out.len() + groups * width as usize;
    if width <= 8 {
        // Eight narrow keys fit one word, which spares a test for each.
        let word = |group: &[u32]| group.iter().rev().fold(0, |word, &key| word << width | u64::from(key));
        let (whole, rest) = keys.as_chunks::<8>();
        for word in whole.iter().map(|group| word(group)).chain([word(rest)]) {
            out.extend_from_slice(&word.to_le_bytes());
            out.truncate(out.len() - 8 + width as usize);
        }
    } else {
        pack_wide(out, keys, width);
    }
    out.resize(end, 0);
}

/// Appends `width` bits of each key. A whole word is stored for each, so that the loop has no branch.
fn pack_wide(out: &mut Vec<u8>, keys: &[u32], width: u32) {
    let start = out.len();
    let size = (keys.len() * width as usize).div_ceil(8);
    out.resize(start + size + size_of::<u64>(), 0);
    let room = &mut out[start..];
    let mut at = 0;
    let mut word = 0u64;
    let mut bits = 0;
    for &key in keys {
        word |= u64::from(key) << bits;
        bits += width;
        room[at..at + 8].copy_from_slice(&word.to_le_bytes());
        // Only the bits of the last, unfinished byte stay in the word.
        at += bits as usize / 8;
        word >>= bits & 56;
        bits %= 8;
    }
    out.truncate(start + size);
}
