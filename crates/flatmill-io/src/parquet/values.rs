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
use super::column::{DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY, PLAIN, RLE_DICTIONARY};
use super::dictionary::{Dictionary, word};
use super::schema::Physical;
use super::{delta, hybrid};

pub struct Values {
    pub ty: Type,
    /// While there is one, values go to `keys`.
    pub dictionary: Option<Dictionary>,
    pub keys: Vec<u32>,
    /// Whole numbers and the bits of floats.
    numbers: Vec<i64>,
    /// Texts end to end, long decimals, or a byte for each boolean.
    plain: Vec<u8>,
    lengths: Vec<i32>,
    pub bounds: Bounds,
}

impl Values {
    pub fn new(ty: Type) -> Values {
        let dictionary = (!matches!(Physical::of(ty), Physical::Boolean | Physical::FixedBytes)).then(Dictionary::new);
        Values {
            ty,
            dictionary,
            keys: Vec::new(),
            numbers: Vec::new(),
            lengths: Vec::new(),
            plain: Vec::new(),
            bounds: Bounds::default(),
        }
    }

    /// Takes the values that are not null.
    pub fn push(&mut self, array: &dyn Array) {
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

    /// The bytes that the open page takes, unless it has keys.
    pub fn size(&self) -> usize {
        self.plain.len() + self.numbers.len() * 8 + self.lengths.len() * 4
    }

    pub fn memory(&self) -> usize {
        let open =
            (self.keys.capacity() + self.lengths.capacity()) * 4 + self.numbers.capacity() * 8 + self.plain.capacity();
        open + self.dictionary.as_ref().map_or(0, Dictionary::memory)
    }

    /// Turns the open page's keys back into values, and goes on without a dictionary.
    pub fn drop_dictionary(&mut self) {
        let Some(dictionary) = self.dictionary.take() else { return };
        for entry in std::mem::take(&mut self.keys).into_iter().map(|key| dictionary.entry(key)) {
            match (self.ty, entry) {
                (Type::Text, _) => {
                    self.lengths.push(entry.len() as i32 - 4);
                    self.plain.extend_from_slice(&entry[4..]);
                }
                (_, &[a, b, c, d]) => self.numbers.push(i32::from_le_bytes([a, b, c, d]).into()),
                _ => self.numbers.push(i64::from_le_bytes(entry.try_into().expect("a number has four bytes or eight"))),
            }
        }
    }

    /// Moves the open page's values to its body, and says how they are encoded.
    pub fn encode(&mut self, body: &mut Vec<u8>) -> i32 {
        let Values { ty, dictionary, keys, numbers, plain, lengths, .. } = self;
        let encoding = match (dictionary, Physical::of(*ty)) {
            (Some(_), _) => RLE_DICTIONARY,
            (_, Physical::Int32 | Physical::Int64) if !numbers.is_empty() => DELTA_BINARY_PACKED,
            (_, Physical::Bytes) if delta::share_starts(plain, lengths) => DELTA_BYTE_ARRAY,
            (_, Physical::Bytes) if !lengths.is_empty() => DELTA_LENGTH_BYTE_ARRAY,
            _ => PLAIN,
        };
        match (encoding, Physical::of(*ty)) {
            (RLE_DICTIONARY, _) => hybrid::keys(body, keys, self.dictionary.as_ref().map_or(0, Dictionary::len)),
            (DELTA_BINARY_PACKED, Physical::Int32) => delta::numbers(body, numbers, 32),
            (DELTA_BINARY_PACKED, _) => delta::numbers(body, numbers, 64),
            (DELTA_BYTE_ARRAY, _) => delta::text_ends(body, plain, lengths),
            (DELTA_LENGTH_BYTE_ARRAY, _) => delta::texts(body, plain, lengths),
            (_, Physical::Boolean) => {
                body.extend(plain.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)))
            }
            (_, Physical::Double) => body.extend(numbers.iter().flat_map(|bits| bits.to_le_bytes())),
            _ => body.extend_from_slice(plain),
        }
        keys.clear();
        numbers.clear();
        plain.clear();
        lengths.clear();
        encoding
    }

    fn numbers<const WIDTH: usize>(&mut self, numbers: &[i64]) {
        if let Some(dictionary) = &mut self.dictionary {
            let known = dictionary.len();
            dictionary.numbers::<WIDTH>(numbers, &mut self.keys);
            if dictionary.len() == known {
                return;
            }
        } else {
            self.numbers.extend_from_slice(numbers);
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
        let Some(dictionary) = &mut self.dictionary else {
            let offsets = array.value_offsets();
            let lengths = offsets[1..].iter().zip(offsets).map(|(end, start)| end - start);
            match array.nulls() {
                Some(nulls) => self.lengths.extend(nulls.valid_indices().map(|row| offsets[row + 1] - offsets[row])),
                None => self.lengths.extend(lengths),
            }
            // Only a text that starts like the least or the greatest so far can replace it.
            let ((mut low, mut high), mut places) = (self.bounds.text_starts(), Vec::new());
            each_text(array, |text, onward| {
                let start = head(text, onward).swap_bytes();
                if (start <= low) | (start >= high) {
                    (low, high) = (low.min(start), high.max(start));
                    places.push((start, text));
                }
            });
            places
                .iter()
                .filter(|&&(start, _)| start == low || start == high)
                .for_each(|(_, text)| self.bounds.add_text(text));
            let (bytes, start) = (text_bytes(array), self.lengths.len() - (array.len() - array.null_count()));
            if self.lengths[start..].iter().sum::<i32>() as usize == bytes.len() {
                return self.plain.extend_from_slice(bytes);
            }
            return each_text(array, |text, _| self.plain.extend_from_slice(text));
        };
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
}

fn present<T: ArrowPrimitiveType, N>(array: &dyn Array, convert: impl Fn(T::Native) -> N) -> Vec<N> {
    let values: &[T::Native] = array.as_primitive::<T>().values();
    let Some(nulls) = array.nulls() else { return values.iter().map(|&value| convert(value)).collect() };
    let mut present = Vec::with_capacity(values.len());
    nulls.valid_indices().for_each(|row| present.push(convert(values[row])));
    present
}

/// The texts of an array, end to end.
pub fn text_bytes(array: &StringArray) -> &[u8] {
    let offsets = array.value_offsets();
    &array.value_data()[offsets[0] as usize..offsets[array.len()] as usize]
}

/// The texts, if each is one byte long. Nulls have no bytes.
fn single_bytes(array: &StringArray) -> Option<&[u8]> {
    let (bytes, offsets) = (text_bytes(array), array.value_offsets());
    let lengths = offsets[1..].iter().zip(offsets).map(|(end, start)| end - start);
    (bytes.len() == array.len() - array.null_count() && lengths.fold(0, |all, len| all | len) <= 1).then_some(bytes)
}

/// Gives each text that is not null, and the buffer from its start onward.
#[inline(always)]
fn each_text<'a>(array: &'a StringArray, mut take: impl FnMut(&'a [u8], &[u8])) {
    let (data, offsets) = (array.value_data(), array.value_offsets());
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
