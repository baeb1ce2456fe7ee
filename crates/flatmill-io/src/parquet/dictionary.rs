//! The distinct values of a chunk, numbered in order of first appearance.

use std::hint::select_unpredictable;

/// The longest text that a word holds whole, beside its length.
const INLINE: usize = 15;

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
const EMPTY: u32 = u32::MAX;
const FIRST_SLOTS: usize = 16;

/// A hash table of words. A number or a short text is its own word; a longer text's word is a digest.
pub(super) struct Dictionary {
    /// Keys, by open addressing. The length is a power of two.
    slots: Vec<u32>,
    words: Vec<u128>,
    /// Where each entry begins in `plain`, and where the last ends.
    offsets: Vec<usize>,
    /// The entries as the dictionary page holds them.
    plain: Vec<u8>,
}

impl Dictionary {
    pub(super) fn new() -> Dictionary {
        Dictionary { slots: vec![EMPTY; FIRST_SLOTS], words: Vec::new(), offsets: vec![0], plain: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.words.len()
    }

    pub(super) fn plain(&self) -> &[u8] {
        &self.plain
    }

    pub(super) fn entry(&self, key: u32) -> &[u8] {
        &self.plain[self.offsets[key as usize]..self.offsets[key as usize + 1]]
    }

    pub(super) fn memory(&self) -> usize {
        self.slots.capacity() * 4 + self.words.capacity() * 16 + self.offsets.capacity() * 8 + self.plain.capacity()
    }

    /// Appends the key of each number, whose entry is its first `WIDTH` bytes.
    pub(super) fn numbers<const WIDTH: usize>(&mut self, numbers: &[i64], keys: &mut Vec<u32>) {
        let word = |&bits: &i64| u128::from(bits as u64);
        let from = keys.len();
        self.guess(numbers.iter().map(word), keys);
        for (key, bits) in keys[from..].iter_mut().zip(numbers).filter(|(key, _)| **key == EMPTY) {
            let found = self.find(word(bits), |_| true);
            *key = found.unwrap_or_else(|slot| self.add(slot, word(bits), &bits.to_le_bytes()[..WIDTH], &[]));
        }
    }

    /// Appends the key of each text, which comes with its [`word`].
    pub(super) fn texts(&mut self, texts: &[(u128, &[u8])], keys: &mut Vec<u32>) {
        let from = keys.len();
        self.guess(texts.iter().map(|&(word, _)| word), keys);
        for (key, &(word, text)) in keys[from..].iter_mut().zip(texts) {
            if (*key == EMPTY) | (text.len() > INLINE) {
                *key = self.text(word, text);
            }
        }
    }

    #[inline(always)]
    pub(super) fn text(&mut self, word: u128, text: &[u8]) -> u32 {
        let found = self.find(word, |key| text.len() <= INLINE || &self.entry(key)[4..] == text);
        found.unwrap_or_else(|slot| self.add(slot, word, &(text.len() as u32).to_le_bytes(), text))
    }

    /// Appends the key of each word that is in its first slot, and `EMPTY` for any other. The loops have no branch to
    /// mispredict, so the processor can have many reads of a large table under way at once.
    #[inline(always)]
    fn guess(&self, words: impl Iterator<Item = u128> + Clone, keys: &mut Vec<u32>) {
        let from = keys.len();
        keys.extend(words.clone().map(|word| self.slots[self.first_slot(word)]));
        let Some(last) = self.words.len().checked_sub(1) else { return };
        for (key, word) in keys[from..].iter_mut().zip(words) {
            *key = select_unpredictable(self.words[last.min(*key as usize)] == word, *key, EMPTY);
        }
    }

    #[inline(always)]
    fn first_slot(&self, word: u128) -> usize {
        // Multiplying by the golden ratio spreads neighbouring numbers and dates with hardly a collision.
        let hash = (word as u64 ^ mix((word >> 64) as u64)).wrapping_mul(GOLDEN);
        (hash >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    /// Gives the key of a word, or as the error the slot that it would take. `confirm` rules out a mere equal digest.
    #[inline(always)]
    fn find(&self, word: u128, confirm: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut slot = self.first_slot(word);
        loop {
            match self.slots[slot] {
                EMPTY => return Err(slot),
                key if self.words[key as usize] == word && confirm(key) => return Ok(key),
                _ => slot = (slot + 1) & (self.slots.len() - 1),
            }
        }
    }

    #[inline(never)]
    fn add(&mut self, slot: usize, word: u128, start: &[u8], rest: &[u8]) -> u32 {
        let key = self.len() as u32;
        self.slots[slot] = key;
        self.words.push(word);
        self.plain.extend_from_slice(start);
        self.plain.extend_from_slice(rest);
        self.offsets.push(self.plain.len());
        if self.len() * 3 > self.slots.len() {
            self.slots = vec![EMPTY; self.slots.len() * 2];
            for key in 0..self.len() {
                if let Err(slot) = self.find(self.words[key], |_| false) {
                    self.slots[slot] = key as u32;
                }
            }
        }
        key
    }
}

/// A text's word. `head` is its first 16 bytes, little-endian and padded with zeros.
#[inline(always)]
pub(super) fn word(text: &[u8], head: u128) -> u128 {
    if text.len() <= INLINE { head | (text.len() as u128) << 120 } else { u128::from(digest(text)) | 0xFF << 120 }
}

fn mix(word: u64) -> u64 {
    let product = u128::from(word) * u128::from(GOLDEN);
    product as u64 ^ (product >> 64) as u64
}

fn digest(text: &[u8]) -> u64 {
    let words = text.as_chunks::<8>().0.iter().chain(text.last_chunk());
    words.fold(text.len() as u64, |digest, &word| mix(digest ^ u64::from_le_bytes(word)))
}
