//! One key as bytes: its length, the key, zeros up to a multiple of four bytes, and the place of its record.

use std::io::{self, BufRead};

/// Every entry is a multiple of so many bytes long.
pub(super) const ALIGNMENT: usize = 4;
const LENGTH_BYTES: usize = 4;
const PLACE_BYTES: usize = 8;
const LINE_BITS: u32 = 40;

#[derive(Clone, Copy)]
pub(super) struct Place {
    /// An index among the names of the run's inputs.
    pub file: u32,
    pub line: u64,
}

/// Appends an entry whose key `write_key` appends.
#[inline(always)]
pub(super) fn push(bytes: &mut Vec<u8>, place: Place, write_key: impl FnOnce(&mut Vec<u8>)) {
    let start = bytes.len();
    bytes.extend([0; LENGTH_BYTES]);
    write_key(bytes);
    let length = bytes.len() - start - LENGTH_BYTES;
    bytes[start..][..LENGTH_BYTES].copy_from_slice(&(length as u32).to_le_bytes());
    bytes.extend([0; ALIGNMENT]);
    bytes.truncate(start + size_with_key(length) - PLACE_BYTES);
    bytes.extend((u64::from(place.file) << LINE_BITS | place.line).to_le_bytes());
}

fn size_with_key(length: usize) -> usize {
    LENGTH_BYTES + length.next_multiple_of(ALIGNMENT) + PLACE_BYTES
}

fn key_length(entry: &[u8]) -> usize {
    u32::from_le_bytes(*entry.first_chunk().expect("an entry starts with a length")) as usize
}

pub(super) fn key(entry: &[u8]) -> &[u8] {
    &entry[LENGTH_BYTES..][..key_length(entry)]
}

/// The bytes that are equal in the entries of equal keys.
#[inline(always)]
pub(super) fn identity(entry: &[u8]) -> &[u8] {
    &entry[..entry.len() - PLACE_BYTES]
}

pub(super) fn place(entry: &[u8]) -> Place {
    let both = u64::from_le_bytes(*entry.last_chunk().expect("an entry ends with a place"));
    Place { file: (both >> LINE_BITS) as u32, line: both & ((1 << LINE_BITS) - 1) }
}

/// Calls `each` with the entries that `input` holds.
pub(super) fn read_all(mut input: impl BufRead, mut each: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut entry = Vec::new();
    while !input.fill_buf()?.is_empty() {
        let mut length = [0; LENGTH_BYTES];
        input.read_exact(&mut length)?;
        entry.resize(size_with_key(key_length(&length)), 0);
        entry[..LENGTH_BYTES].copy_from_slice(&length);
        input.read_exact(&mut entry[LENGTH_BYTES..])?;
        each(&entry)?;
    }
    Ok(())
}
