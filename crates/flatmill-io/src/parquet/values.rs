//! The values of the open page, taken from Arrow arrays: as dictionary keys, or plain.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{Array, ArrowPrimitiveType, StringArray};
use flatmill_core::value::Type;

use super::bounds::{Bounds, rank};
use super::dictionary::Dictionary;
use super::schema::Physical;

pub struct Values {
    pub ty: Type,
    /// While there is one, values go to `keys`; otherwise to `plain`.
    pub dictionary: Option<Dictionary>,
    pub keys: Vec<u32>,
    /// A boolean takes a byte here, until its page is closed.
    pub plain: Vec<u8>,
    pub bounds: Bounds,
}

impl Values {
    pub fn new(ty: Type) -> Values {
        let dictionary = (!matches!(Physical::of(ty), Physical::Boolean | Physical::FixedBytes)).then(Dictionary::new);
        Values { ty, dictionary, keys: Vec::new(), plain: Vec::new(), bounds: Bounds::default() }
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

    fn numbers<const WIDTH: usize>(&mut self, numbers: &[i64]) {
        if let Some(dictionary) = &mut self.dictionary {
            let known = dictionary.len();
            self.keys.extend(numbers.iter().map(|&n| dictionary.number::<WIDTH>(n)));
            if dictionary.len() == known {
                return;
            }
        } else {
            self.plain.extend(numbers.iter().flat_map(|n| std::array::from_fn::<_, WIDTH, _>(|i| n.to_le_bytes()[i])));
        }
        match self.ty {
            Type::Float => self.bounds.add_numbers(numbers.iter().map(|&bits| rank(bits))),
            _ => self.bounds.add_numbers(numbers.iter().copied()),
        }
    }

    fn texts(&mut self, array: &StringArray) {
        let Some(dictionary) = &mut self.dictionary else {
            self.plain.reserve(text_bytes(array).len() + 4 * array.len());
            return each_text(array, |text, _| {
                self.plain.extend_from_slice(&(text.len() as u32).to_le_bytes());
                self.plain.extend_from_slice(text);
                self.bounds.add_text(text);
            });
        };
        let known = dictionary.len();
        if let Some(characters) = single_bytes(array) {
            let mut keys = [None; 256];
            self.keys.extend(
                characters
                    .iter()
                    .map(|&byte| *keys[usize::from(byte)].get_or_insert_with(|| dictionary.text(&[byte], byte.into()))),
            );
        } else {
            each_text(array, |text, onward| self.keys.push(dictionary.text(text, head(text, onward))));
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
fn each_text(array: &StringArray, mut take: impl FnMut(&[u8], &[u8])) {
    let (data, offsets) = (array.value_data(), array.value_offsets());
    let take_row = |row: usize| {
        let onward = &data[offsets[row] as usize..];
        take(&onward[..(offsets[row + 1] - offsets[row]) as usize], onward);
    };
    match array.nulls() {
        Some(nulls) => nulls.valid_indices().for_each(take_row),
        None => (0..array.len()).for_each(take_row),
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
    u128::from_le_bytes(bytes) & !u128::MAX.unbounded_shl(8 * text.len().min(16) as u32)
}
