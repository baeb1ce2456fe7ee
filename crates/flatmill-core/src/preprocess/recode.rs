//! The rules that turn each character into one other.

use super::chars::plain_run;
use super::split::LineRule;
use super::transform::RuleResult;
use crate::encoding::Encoding;

const CACHE_BITS: u32 = 12;

pub(super) struct Recode<F> {
    encoding: Encoding,
    /// Gets a character and its bytes. Returns the bytes to write instead, or `None` to keep it.
    change: F,
    /// What each byte of a plain run becomes, if that is always one byte.
    table: Option<[u8; 256]>,
    /// A cache for the other characters. Each slot holds a character's bytes as a number, and what it becomes.
    cache: Vec<(u64, Vec<u8>)>,
}

impl<F: Fn(char, &[u8]) -> Option<Vec<u8>>> Recode<F> {
    pub(super) fn new(encoding: Encoding, change: F) -> Recode<F> {
        let mut recode = Recode { encoding, change, table: None, cache: vec![(0, Vec::new()); 1 << CACHE_BITS] };
        let plain = |byte: u8| if plain_run(encoding, &[byte]) == 1 { recode.convert(&[byte]) } else { vec![byte] };
        recode.table = (0..=u8::MAX).flat_map(plain).collect::<Vec<_>>().try_into().ok();
        recode
    }

    /// What one character becomes. A forbidden unit stays.
    fn convert(&self, bytes: &[u8]) -> Vec<u8> {
        let mut text = Vec::new();
        let mut bad = Vec::new();
        self.encoding.decode(bytes, &mut text, &mut bad);
        let char = String::from_utf8_lossy(&text).chars().next().filter(|_| bad.is_empty());
        char.and_then(|char| (self.change)(char, bytes)).unwrap_or_else(|| bytes.to_vec())
    }
}

impl<F: Fn(char, &[u8]) -> Option<Vec<u8>> + Send> LineRule for Recode<F> {
    fn feed_fragment(&mut self, mut text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        loop {
            if let Some(table) = &self.table {
                let (plain, rest) = text.split_at(plain_run(self.encoding, text));
                out.extend(plain.iter().map(|&byte| table[usize::from(byte)]));
                text = rest;
            }
            if text.is_empty() {
                out.extend_from_slice(end.unwrap_or_default());
                return Ok(());
            }
            let (char, rest) = text.split_at(self.encoding.advance(text, 1, true).1);
            let key = char.iter().fold(1, |key, &byte| key << 8 | u64::from(byte));
            let slot = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - CACHE_BITS)) as usize;
            if self.cache[slot].0 != key {
                self.cache[slot] = (key, self.convert(char));
            }
            out.extend_from_slice(&self.cache[slot].1);
            text = rest;
        }
    }
}
