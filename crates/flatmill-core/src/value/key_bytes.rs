//! Values as bytes that are equal just where the values are, for lookups and unique keys.

use std::borrow::Cow;
use std::hash::BuildHasher;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_buffer::ToByteSlice;

use super::column::Values;
use super::types::{Type, Value};

/// A column of one type. The bytes of a null mean nothing.
pub enum KeyBytes<'a> {
    Texts { offsets: &'a [i32], bytes: &'a [u8] },
    OfWidth { width: usize, bytes: Cow<'a, [u8]> },
}

impl<'a> KeyBytes<'a> {
    pub fn of(column: &'a dyn Array) -> KeyBytes<'a> {
        match Type::of(column.data_type()) {
            Type::Text => {
                let texts = column.as_string::<i32>();
                KeyBytes::Texts { offsets: texts.value_offsets(), bytes: texts.value_data() }
            }
            Type::Integer => numbers(column.as_primitive::<Int64Type>().values()),
            Type::Decimal { .. } => numbers(column.as_primitive::<Decimal128Type>().values()),
            Type::Date => numbers(column.as_primitive::<Date32Type>().values()),
            Type::Time => numbers(column.as_primitive::<Time64MicrosecondType>().values()),
            Type::DateTime => numbers(column.as_primitive::<TimestampMicrosecondType>().values()),
            Type::Float => floats(column.as_primitive::<Float64Type>().values()),
            Type::Boolean => booleans(column.as_boolean().values().iter()),
        }
    }

    pub fn of_values(values: &'a Values) -> KeyBytes<'a> {
        match values {
            Values::Text { offsets, bytes } => KeyBytes::Texts { offsets, bytes },
            Values::Days(all) => numbers(all),
            Values::Whole(all) => numbers(all),
            Values::Decimal(all) => numbers(all),
            Values::Float(all) => floats(all),
            Values::Boolean(all) => booleans(all.iter().copied()),
        }
    }

    /// A column of this one value.
    pub fn of_value(value: &'a Value<'_>) -> KeyBytes<'a> {
        match value {
            Value::Null => KeyBytes::OfWidth { width: 0, bytes: Cow::default() },
            Value::Text(text) => KeyBytes::OfWidth { width: text.len(), bytes: text.as_bytes().into() },
            Value::Integer(n) | Value::Time(n) | Value::DateTime(n) => numbers(std::slice::from_ref(n)),
            Value::Decimal(digits, _) => numbers(std::slice::from_ref(digits)),
            Value::Date(days) => numbers(std::slice::from_ref(days)),
            &Value::Float(x) => floats(&[x]),
            &Value::Boolean(truth) => booleans([truth].into_iter()),
        }
    }

    #[inline(always)]
    pub fn at(&self, row: usize) -> &[u8] {
        match self {
            KeyBytes::Texts { offsets, bytes } => &bytes[offsets[row] as usize..offsets[row + 1] as usize],
            KeyBytes::OfWidth { width, bytes } => &bytes[row * width..][..*width],
        }
    }
}

fn numbers<T: arrow_buffer::ArrowNativeType>(values: &[T]) -> KeyBytes<'_> {
    KeyBytes::OfWidth { width: size_of::<T>(), bytes: values.to_byte_slice().into() }
}

/// Adding zero turns -0.0 into 0.0, so that the two are equal.
fn floats(values: &[f64]) -> KeyBytes<'static> {
    KeyBytes::OfWidth { width: 8, bytes: values.iter().flat_map(|x| (x + 0.0).to_le_bytes()).collect() }
}

fn booleans(values: impl Iterator<Item = bool>) -> KeyBytes<'static> {
    KeyBytes::OfWidth { width: 1, bytes: values.map(u8::from).collect() }
}

/// A hasher for keys. Its seed is random, so that no input can be made to collide.
pub(crate) fn key_hasher() -> ahash::RandomState {
    let [a, b, c, d] = [0u8, 1, 2, 3].map(|n| std::hash::RandomState::new().hash_one(n));
    ahash::RandomState::with_seeds(a, b, c, d)
}
