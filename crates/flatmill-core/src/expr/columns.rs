//! Reading and making the columns that kernels pass on. A column of one row stands for that value in every row.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, StringArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, ScalarBuffer};

use crate::value::Type;
use crate::value::column::{Column, Values};

pub(super) fn column(kind: Type, values: Values, valid: &BooleanBuffer) -> ArrayRef {
    Column::new(kind, valid.len(), values, valid.bit_chunks().iter_padded().collect()).finish()
}

pub(super) fn booleans(values: BooleanBuffer, valid: BooleanBuffer) -> ArrayRef {
    Arc::new(BooleanArray::new(values, Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0)))
}

/// `row & row_mask(column)` is the index of a row's value: the row itself, or 0 in a column of one row.
pub(super) fn row_mask(column: &ArrayRef) -> usize {
    if column.len() == 1 { 0 } else { usize::MAX }
}

/// What the values of a column of fixed width are stored as.
pub(super) trait Native: ArrowNativeType {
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

/// Reads a column of numbers, dates or times by row.
pub(super) struct NumberColumn<T: Native> {
    values: ScalarBuffer<T>,
    row_mask: usize,
}

impl<T: Native> NumberColumn<T> {
    pub(super) fn of(column: &ArrayRef) -> NumberColumn<T> {
        let data = column.to_data();
        NumberColumn {
            values: ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len()),
            row_mask: row_mask(column),
        }
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize) -> T {
        self.values[row & self.row_mask]
    }
}

/// Reads a column of texts by row.
pub(super) struct TextColumn<'a> {
    pub array: &'a StringArray,
    row_mask: usize,
}

impl<'a> TextColumn<'a> {
    pub(super) fn of(column: &'a ArrayRef) -> TextColumn<'a> {
        TextColumn { array: column.as_string(), row_mask: row_mask(column) }
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize) -> &'a str {
        self.array.value(row & self.row_mask)
    }
}
