//! The column that a kernel gives: the values that it could read, and marks on the other rows.

use crate::blocks::Cell;
use crate::value::Type;
use crate::value::column::Values;
use crate::vector::{bits, lanes, tuned};

/// Stands in place of a number where the general path must read the cell.
pub(super) const UNSURE: i64 = i64::MIN;

pub(super) struct MarkedColumn {
    pub values: Values,
    /// A bit for each row that is not null.
    pub valid: Vec<u64>,
    /// A bit for each row that the general path must read. It may be empty if there is none.
    pub marks: Vec<u64>,
}

impl MarkedColumn {
    /// Makes a column of any type but text from one number for each trimmed cell.
    ///
    /// A number is [`UNSURE`], or else an integer, the digits of a decimal, the bits of a float, 0 or 1 for a boolean,
    /// the days of a date, or the microseconds of a time.
    pub(super) fn from_numbers(kind: Type, cells: &[Cell], mut numbers: Vec<i64>) -> MarkedColumn {
        let valid = bits(cells, |cell| cell.len > 0);
        let mut marks = bits(&numbers, |&number| number == UNSURE);
        marks.iter_mut().zip(&valid).for_each(|(marks, valid)| *marks &= valid);
        let or_zero = |&number: &i64| if number == UNSURE { 0 } else { number };
        let values = match kind {
            Type::Decimal { .. } => Values::Decimal(lanes(numbers.iter(), |number| or_zero(number).into())),
            Type::Float => Values::Float(lanes(numbers.iter(), |bits| f64::from_bits(or_zero(bits) as u64))),
            Type::Boolean => Values::Boolean(lanes(numbers.iter(), |&number| number == 1)),
            Type::Date => Values::Days(lanes(numbers.iter(), |&days| days as i32)),
            _ => {
                tuned(
                    #[inline(always)]
                    || numbers.iter_mut().for_each(|number| *number = or_zero(number)),
                );
                Values::Whole(numbers)
            }
        };
        MarkedColumn { values, valid, marks }
    }
}

/// The number with this sign and magnitude, or [`UNSURE`].
#[inline(always)]
pub(super) fn signed_or_unsure(is_negative: bool, magnitude: u64, is_sure: bool) -> i64 {
    let value = if is_negative { magnitude.wrapping_neg() } else { magnitude };
    if is_sure { value as i64 } else { UNSURE }
}
