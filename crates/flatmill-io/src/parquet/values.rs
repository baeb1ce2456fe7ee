//! The values of the open page, taken from Arrow arrays: as dictionary keys, or as they are.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{Array, ArrowPrimitiveType, StringArray};
use arrow_buffer::BooleanBuffer;
use flatmill_core::value::Type;
use flatmill_core::vector::{tuned, window};

use super::bounds::{Bounds, rank};
use super::dictionary::{Dictionary, word};
use super::hybrid;
use super::ids::encoding::{PLAIN, RLE_DICTIONARY};
use super::schema::Physical;

pub(super) struct Values {
    pub ty: Type,
    /// While there is a dictionary, the page holds `keys` into it instead of `plain` values.
    pub dictionary: Option<Dictionary>,
    pub keys: Vec<u32>,
    /// The values as a plain page holds them, except that a boolean takes a whole byte.
    plain: Vec<u8>,
    pub bounds: Bounds,
}

impl Values {
    pub(super) fn new(ty: Type, wants_dictionary: bool) -> Values {
        let suits_dictionary = !matches!(Physical::of(ty), Physical::Boolean | Physical::FixedBytes);
        let dictionary = (wants_dictionary && suits_dictionary).then(Dictionary::new);
        Values { ty, dictionary, keys: Vec::new(), plain: Vec::new(), bounds: Bounds::default() }
    }

    /// Takes the values that are not null.
    pub(super) fn push(&mut self, array: &dyn Array) {
        match (self.ty, Physical::of(self.ty)) {
            (Type::Text, _) => self.texts(array.as_string()),
            (Type::Integer, _) => self.numbers::<8>(&present::<Int64Type, _>(array, |n| n)),
            (Type::Float, _) => self.numbers::<8>(&present::<Float64Type, _>(array, |x| x.to_bits() as i64)),
            (Type::Date, _) => self.numbers::<4>(&present::<Date32Type, _>(array, i64::from)),
            (Type::Time, _) => self.numbers::<8>(&present::<Time64MicrosecondType, _>(array, |n| n)),
            (Type::DateTime, _) => self.numbers::<8>(&present::<TimestampMicrosecondType, _>(array, |n| n)),
            (Type::Decimal { .. }, Physical::Int32) => {
                self.numbers::<4>(&present::<Decimal128Type, _>(array, |n| n as i64));
            }
            (Type::Decimal { .. }, Physical::Int64) => {
                self.numbers::<8>(&present::<Decimal128Type, _>(array, |n| n as i64));
            }
            (Type::Decimal { .. }, _) => {
                let numbers = present::<Decimal128Type, _>(array, |n| n);
                self.plain.extend(numbers.iter().flat_map(|n| n.to_be_bytes()));
                self.bounds.add_numbers(numbers.into_iter());
            }
            (Type::Boolean, _) => {
                let start = self.plain.len();
                self.plain.extend(array.as_boolean().iter().flatten().map(u8::from));
                self.bounds.add_numbers(self.plain[start..].iter().copied());
            }
        }
    }

    /// The size of the open page's plain values. It is zero while they go to the dictionary.
    pub(super) fn size(&self) -> usize {
        self.plain.len()
    }

    pub(super) fn memory(&self) -> usize {
        self.keys.capacity() * 4 + self.plain.capacity() + self.dictionary.as_ref().map_or(0, Dictionary::memory)
    }

    /// Turns the open page's keys back into values, and goes on without a dictionary.
    pub(super) fn drop_dictionary(&mut self) {
        let Some(dictionary) = self.dictionary.take() else { return };
        for key in std::mem::take(&mut self.keys) {
            self.plain.extend_from_slice(dictionary.entry(key));
        }
    }

    /// Moves the open page's values to its body, and says how they are encoded.
    pub(super) fn encode(&mut self, body: &mut Vec<u8>) -> i32 {
        if let Some(dictionary) = &self.dictionary {
            hybrid::keys(body, &self.keys, dictionary.len());
            self.keys.clear();
            return RLE_DICTIONARY;
        }
        if self.ty == Type::Boolean {
            let packed = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
            body.extend(self.plain.chunks(8).map(packed));
        } else {
            body.extend_from_slice(&self.plain);
        }
        self.plain.clear();
        PLAIN
    }

    /// Takes whole numbers or the bits of floats, which are stored in `WIDTH` bytes.
    fn numbers<const WIDTH: usize>(&mut self, numbers: &[i64]) {
        if let Some(dictionary) = &mut self.dictionary {
            let known = dictionary.len();
            dictionary.numbers::<WIDTH>(numbers, &mut self.keys);
            if dictionary.len() == known {
                return;
            }
        } else {
            let start = self.plain.len();
            self.plain.resize(start + numbers.len() * WIDTH, 0);
            for (slot, number) in self.plain[start..].as_chunks_mut::<WIDTH>().0.iter_mut().zip(numbers) {
                slot.copy_from_slice(&number.to_le_bytes()[..WIDTH]);
            }
        }
        match self.ty {
            Type::Float => self.bounds.add_numbers(numbers.iter().map(|&bits| rank(bits))),
            _ => tuned(
                #[inline(always)]
                || self.bounds.add_numbers(numbers.iter().copied()),
            ),
        }
    }

    fn texts(&mut self, array: &StringArray) {
        let Some(dictionary) = &mut self.dictionary else { return self.plain_texts(array) };
        let known = dictionary.len();
        if let Some(characters) = single_bytes(array) {
            let mut keys = [None; 256];
            self.keys.extend(characters.iter().map(|&byte| {
                *keys[usize::from(byte)].get_or_insert_with(|| dictionary.text(word(&[byte], byte.into()), &[byte]))
            }));
        } else {
            let mut texts = Vec::with_capacity(array.len());
            each_text(array, |text, onward| texts.push((word(text, head(text, onward)), text)));
            dictionary.texts(&texts, &mut self.keys);
        }
        (known..dictionary.len()).for_each(|key| self.bounds.add_text(&dictionary.entry(key as u32)[4..]));
    }

    /// Appends each text after its length.
    fn plain_texts(&mut self, array: &StringArray) {
        /// Copying this many bytes and writing over the surplus is quicker than copying a short text exactly.
        const STRIDE: usize = 32;
        let start = self.plain.len();
        self.plain.resize(start + text_bytes(array).len() + 4 * array.len() + STRIDE, 0);
        let room = &mut self.plain[start..];
        let mut written = 0;
        // Only a text that starts like the least or the greatest so far can replace it.
        let (mut low, mut high) = self.bounds.text_starts();
        let mut candidates = Vec::new();
        each_text(array, |text, onward| {
            room[written..written + 4].copy_from_slice(&(text.len() as u32).to_le_bytes());
            written += 4;
            match onward.first_chunk::<STRIDE>() {
                Some(stride) if text.len() <= STRIDE => room[written..written + STRIDE].copy_from_slice(stride),
                _ => room[written..written + text.len()].copy_from_slice(text),
            }
            written += text.len();

            let rank = head(text, onward).swap_bytes();
            if (rank <= low) | (rank >= high) {
                low = low.min(rank);
                high = high.max(rank);
                candidates.push((rank, text));
            }
        });
        self.plain.truncate(start + written);
        for (rank, text) in candidates {
            if rank == low || rank == high {
                self.bounds.add_text(text);
            }
        }
    }
}

/// The values that are not null, converted.
fn present<T: ArrowPrimitiveType, N>(array: &dyn Array, convert: impl Fn(T::Native) -> N) -> Vec<N> {
    let values: &[T::Native] = array.as_primitive::<T>().values();
    let Some(nulls) = array.nulls() else { return values.iter().map(|&value| convert(value)).collect() };
    let mut present = Vec::with_capacity(values.len());
    nulls.valid_indices().for_each(|row| present.push(convert(values[row])));
    present
}

/// The texts of an array, end to end.
pub(super) fn text_bytes(array: &StringArray) -> &[u8] {
    let offsets = array.value_offsets();
    &array.value_data()[offsets[0] as usize..offsets[array.len()] as usize]
}

/// The texts, if each is one byte long. Nulls have no bytes.
fn single_bytes(array: &StringArray) -> Option<&[u8]> {
    let bytes = text_bytes(array);
    let offsets = array.value_offsets();
    let lengths = offsets[1..].iter().zip(offsets).map(|(end, start)| end - start);
    (bytes.len() == array.len() - array.null_count() && lengths.fold(0, |all, len| all | len) <= 1).then_some(bytes)
}

/// Gives each text that is not null, and the buffer from its start onward.
#[inline(always)]
fn each_text<'a>(array: &'a StringArray, mut take: impl FnMut(&'a [u8], &[u8])) {
    let data = array.value_data();
    let offsets = array.value_offsets();
    let rows = array.nulls().map_or_else(|| BooleanBuffer::new_set(array.len()), |nulls| nulls.inner().clone());
    for row in rows.set_indices() {
        let onward = &data[offsets[row] as usize..];
        take(&onward[..(offsets[row + 1] - offsets[row]) as usize], onward);
    }
}

/// The first 16 bytes of a text, padded with zeros. Loading past its end and masking is quicker than copying.
#[inline(always)]
fn head(text: &[u8], onward: &[u8]) -> u128 {
    let bytes = onward.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..onward.len()].copy_from_slice(onward);
        padded
    });
    static KEPT: [[u8; 16]; 2] = [[0xFF; 16], [0; 16]];
    u128::from_le_bytes(bytes) & u128::from_le_bytes(*window(KEPT.as_flattened(), 16 - text.len().min(16)))
}
