//! A control total, and what a block's records add to it.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_buffer::BooleanBuffer;

use super::Bound;
use super::frame::{Frame, On};
use crate::format::Fault;
use crate::problem::Label;
use crate::value::number::TENS;
use crate::value::{Type, Value};

pub struct Total {
    pub stated: Stated,
    pub label: Arc<Label>,
    /// The types of the records under which it is taken. With none, it is the file's.
    pub scopes: Vec<u16>,
    /// For each type that it is of: the type, its `sum` and its `where`.
    pub terms: Vec<(usize, Option<Bound>, Option<Bound>)>,
    /// That of each term's values, and so of the sum.
    pub scale: u8,
    pub modulo: Option<u64>,
    /// Such as "`batch_control.debits`", and "the sum of `amount` over `entry`".
    pub name: String,
    pub what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stated {
    Field(u16, usize),
    Header(usize),
}

/// What a block's own records add to a total. For each term: the record of each row, and the sum before each row.
pub struct Sums(Vec<(Vec<u32>, Vec<i128>)>);

impl Sums {
    /// Sums wrap, and their differences are right.
    pub fn before(&self, end: usize) -> i128 {
        let term = |(records, sums): &(Vec<u32>, Vec<i128>)| sums[records.partition_point(|&at| (at as usize) < end)];
        self.0.iter().map(term).fold(0, i128::wrapping_add)
    }
}

impl Total {
    pub(super) fn sums(&self, frame: &Frame<'_>, faults: &mut Vec<Fault>) -> Sums {
        let term = |(table, sum, only): &(usize, Option<Bound>, Option<Bound>)| {
            let on = On::table(*table, sum.iter().chain(only).any(|bound| bound.per_row));
            let (active, records) = (frame.passing(on, only, faults), frame.records(*table, on.per_row));
            let values = sum.as_ref().map(|sum| frame.evaluate(On { active: active.as_ref(), ..on }, sum, faults));
            let valid = values.as_ref().map_or(active.as_ref(), |values| values.nulls().map(|nulls| nulls.inner()));
            let own = records.partition_point(|&at| (at as usize) < frame.block.context.len())..records.len();
            let sums = match values.as_ref().map(|values| (values, Type::of(values.data_type()))) {
                None => running(own.clone(), valid, |_| 1),
                Some((values, Type::Integer)) => {
                    let values = values.as_primitive::<Int64Type>().values();
                    running(own.clone(), valid, |row| values[row].into())
                }
                Some((values, _)) => {
                    let values = values.as_primitive::<Decimal128Type>().values();
                    running(own.clone(), valid, |row| values[row])
                }
            };
            (records[own].to_vec(), sums)
        };
        Sums(self.terms.iter().map(term).collect())
    }

    /// `None` stands for the file.
    pub(super) fn is_taken_under(&self, table: Option<u16>) -> bool {
        table.map_or(self.scopes.is_empty(), |table| self.scopes.contains(&table))
    }

    /// The figure that a file should state for a sum.
    pub(super) fn figure(&self, sum: i128) -> i128 {
        let modulo = self.modulo.and_then(|modulo| i128::from(modulo).checked_mul(TENS[usize::from(self.scale)]));
        modulo.map_or(sum, |modulo| sum.rem_euclid(modulo))
    }

    pub(super) fn agrees(&self, stated: &Value<'_>, figure: i128) -> bool {
        stated.digits().is_some_and(|(digits, scale)| {
            let widened = |digits: i128, own: u8| digits.checked_mul(TENS[usize::from(scale.max(self.scale) - own)]);
            widened(digits, scale) == widened(figure, self.scale)
        })
    }

    pub(super) fn spell(&self, figure: i128) -> String {
        match figure.unsigned_abs() < TENS[38] as u128 {
            true => Value::Decimal(figure, self.scale).to_string(),
            false => "out of range".into(),
        }
    }
}

/// The sum of the valid values before each row, and after the last.
fn running(rows: Range<usize>, valid: Option<&BooleanBuffer>, value: impl Fn(usize) -> i128) -> Vec<i128> {
    let (mut sums, mut sum) = (Vec::with_capacity(rows.len() + 1), 0i128);
    sums.push(0);
    sums.extend(rows.map(|row| {
        sum = sum.wrapping_add(value(row) & -i128::from(valid.is_none_or(|valid| valid.value(row))));
        sum
    }));
    sums
}
