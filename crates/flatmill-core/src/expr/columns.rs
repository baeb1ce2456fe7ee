//! Reading and making the columns that kernels pass on. A column of one row stands for that value in every row.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, StringArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, ScalarBuffer};

use crate::value::Type;
use crate::value::column::{Column, Values};

pub fn column(kind: Type, values: Values, valid: &BooleanBuffer) -> ArrayRef {
    Column::new(kind, valid.len(), values, valid.bit_chunks().iter_padded().collect()).finish()
}

pub fn booleans(values: BooleanBuffer, valid: BooleanBuffer) -> ArrayRef {
    Arc::new(BooleanArray::new(values, Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0)))
}

/// A mask that turns a row's number into its place in the column.
pub fn stride(column: &ArrayRef) -> usize {
    if column.len() == 1 { 0 } else { usize::MAX }
}

/// What the values of a column of fixed width are stored as.
pub trait Native: ArrowNativeType {
    fn wrap(values: Vec<Self>) -> Values;
}

macro_rules! native {
    ($($number:ty => $variant:ident),*) => {$(
        impl Native for $number {
            fn wrap(values: Vec<Self>) -> Values {
                Values::$variant(values)
            }
        }
    )*};
}
native!(i32 => Days, i64 => Whole, i128 => Decimal, f64 => Float);

pub struct Numbers<T: Native> {
    values: ScalarBuffer<T>,
    stride: usize,
}

impl<T: Native> Numbers<T> {
    pub fn of(column: &ArrayRef) -> Numbers<T> {
        let data = column.to_data();
        Numbers {
            values: ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len()),
            stride: stride(column),
        }
    }

    #[inline(always)]
    pub fn at(&self, row: usize) -> T {
        self.values[row & self.stride]
    }
}

pub struct Texts<'a> {
    pub array: &'a StringArray,
    stride: usize,
}

impl<'a> Texts<'a> {
    pub fn of(column: &'a ArrayRef) -> Texts<'a> {
        Texts { array: column.as_string(), stride: stride(column) }
    }

    #[inline(always)]
    pub fn at(&self, row: usize) -> &'a str {
        self.array.value(row & self.stride)
    }
}
