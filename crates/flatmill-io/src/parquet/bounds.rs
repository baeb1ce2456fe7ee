//! The least and greatest value of a chunk, for its statistics.

use super::schema::Physical;

/// Longer texts are cut in the statistics.
const TEXT_BYTES: usize = 64;

pub(super) struct Bound {
    pub plain: Vec<u8>,
    /// Whether the chunk holds this very value.
    pub exact: bool,
}

#[derive(Default)]
pub(super) struct Bounds {
    /// Floats are held by their [`rank`].
    numbers: Option<(i128, i128)>,
    /// The least and the greatest text. Each keeps one byte more than `TEXT_BYTES`, to show whether it was longer.
    texts: Option<(Vec<u8>, Vec<u8>)>,
}

/// Turns a float's bits into an integer of the same order, and back.
pub(super) fn rank(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

impl Bounds {
    #[inline(always)]
    pub(super) fn add_numbers<N: Ord + Copy + Into<i128>>(&mut self, mut numbers: impl Iterator<Item = N>) {
        let Some(first) = numbers.next() else { return };
        let (min, max) = numbers.fold((first, first), |(min, max), n| (min.min(n), max.max(n)));
        let min = min.into();
        let max = max.into();
        self.numbers = Some(self.numbers.map_or((min, max), |(low, high)| (low.min(min), high.max(max))));
    }

    pub(super) fn add_text(&mut self, text: &[u8]) {
        let text = &text[..text.len().min(TEXT_BYTES + 1)];
        let (min, max) = self.texts.get_or_insert_with(|| (text.to_vec(), text.to_vec()));
        // Most texts differ from both bounds in their first byte.
        if text.first() <= min.first() && text < min.as_slice() {
            text.clone_into(min);
        } else if text.first() >= max.first() && text > max.as_slice() {
            text.clone_into(max);
        }
    }

    /// The first 16 bytes of the least and the greatest text, as numbers in the same order.
    pub(super) fn text_starts(&self) -> (u128, u128) {
        let start = |text: &[u8]| u128::from_be_bytes(std::array::from_fn(|at| text.get(at).copied().unwrap_or(0)));
        self.texts.as_ref().map_or((u128::MAX, 0), |(min, max)| (start(min), start(max)))
    }

    pub(super) fn finish(self, physical: Physical) -> Option<(Bound, Bound)> {
        if let Some((min, max)) = self.texts {
            return Some((text_below(min), text_above(max)?));
        }
        let (min, max) = self.numbers?;
        Some((number(min, physical, -0.0), number(max, physical, 0.0)))
    }
}

/// A float bound of zero is written as `zero`: the format wants -0.0 as the least and 0.0 as the greatest.
fn number(n: i128, physical: Physical, zero: f64) -> Bound {
    let plain = match physical {
        Physical::Boolean => vec![n as u8],
        Physical::Int32 => (n as i32).to_le_bytes().into(),
        Physical::Int64 => (n as i64).to_le_bytes().into(),
        Physical::Double => {
            let float = f64::from_bits(rank(n as i64) as u64);
            if float == 0.0 { zero } else { float }.to_le_bytes().into()
        }
        Physical::Bytes | Physical::FixedBytes => n.to_be_bytes().into(),
    };
    Bound { plain, exact: true }
}

fn whole_characters(long: &[u8]) -> &str {
    long[..TEXT_BYTES].utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

fn text_below(text: Vec<u8>) -> Bound {
    let exact = text.len() <= TEXT_BYTES;
    Bound { plain: if exact { text } else { whole_characters(&text).into() }, exact }
}

/// A bound that is not less than `text`. A long text is cut, and then its last character that has a successor is
/// replaced by that successor.
fn text_above(text: Vec<u8>) -> Option<Bound> {
    if text.len() <= TEXT_BYTES {
        return Some(Bound { plain: text, exact: true });
    }
    let start = whole_characters(&text);
    let (at, next) = start.char_indices().rev().find_map(|(at, c)| Some((at, (c..=char::MAX).nth(1)?)))?;
    Some(Bound { plain: format!("{}{next}", &start[..at]).into(), exact: false })
}
