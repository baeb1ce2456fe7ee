//! A control total, and what a block's records add to it.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_buffer::BooleanBuffer;

use super::binding::BoundExpr;
use super::columns::{BlockColumns, Rows};
use crate::blocks::BlockProblem;
use crate::problem::{Label, Secrecy};
use crate::value::number::TENS;
use crate::value::{Type, Value};

pub struct Total {
    pub stated: Stated,
    /// The label of the field that states it.
    pub label: Arc<Label>,
    /// The types of the records under which it is taken. With none, it is taken over the file.
    pub scopes: Vec<u16>,
    /// One for each record type that it adds up.
    pub terms: Vec<Term>,
    /// The scale of every term's values, and so of the sum.
    pub scale: u8,
    pub modulo: Option<u64>,
    /// How messages name it, such as "`batch_control.debits`".
    pub name: String,
    /// How messages say what it is, such as "the sum of `amount` over the `entry` records".
    pub what: String,
    /// The job's own words for it where it is wrong.
    pub message: Option<String>,
    pub secrecy: Secrecy,
    /// It is a rule of a strict run, which is only checked. No output makes it right.
    pub is_strict: bool,
}

/// The field that states a total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stated {
    Field {
        record_type: u16,
        field: usize,
    },
    /// The header field with this index.
    Header(usize),
}

impl Stated {
    pub fn record_type(self) -> Option<u16> {
        match self {
            Stated::Field { record_type, .. } => Some(record_type),
            Stated::Header(_) => None,
        }
    }
}

/// What the records of one type add to a total.
pub struct Term {
    pub record_type: usize,
    /// The job's `sum`. Without one, each record adds 1.
    pub sum: Option<BoundExpr>,
    /// The job's `where`.
    pub condition: Option<BoundExpr>,
}

/// What a block's own records add to one total, term by term.
pub(super) struct BlockSums(Vec<TermSums>);

struct TermSums {
    /// The index in the block of each row's record.
    records: Vec<u32>,
    /// The sum before each row, and after the last.
    sums: Vec<i128>,
}

impl BlockSums {
    /// The sum over the records before the index `end`. It may wrap, and the difference of two sums is right even so.
    pub(super) fn before(&self, end: usize) -> i128 {
        let of_term = |term: &TermSums| term.sums[term.records.partition_point(|&record| (record as usize) < end)];
        self.0.iter().map(of_term).fold(0, i128::wrapping_add)
    }
}

impl Term {
    fn sums(&self, columns: &BlockColumns<'_>, problems: &mut Vec<BlockProblem>) -> TermSums {
        let per_row = self.sum.iter().chain(&self.condition).any(|bound| bound.per_row);
        let rows = Rows { per_row, ..Rows::of_records(self.record_type) };
        let records = columns.records(rows);
        let first_own = columns.block.own_records().start;
        let own = records.partition_point(|&record| (record as usize) < first_own)..records.len();
        let passed = columns.passing(rows, &self.condition, problems);
        let sums = match &self.sum {
            None => running_sums(own.clone(), passed.as_ref(), |_| 1),
            Some(sum) => {
                let values = columns.evaluate(Rows { active: passed.as_ref(), ..rows }, sum, problems);
                let valid = values.nulls().map(|nulls| nulls.inner());
                if Type::of(values.data_type()) == Type::Integer {
                    let values = values.as_primitive::<Int64Type>().values();
                    running_sums(own.clone(), valid, |row| values[row].into())
                } else {
                    let values = values.as_primitive::<Decimal128Type>().values();
                    running_sums(own.clone(), valid, |row| values[row])
                }
            }
        };
        TermSums { records: records[own].to_vec(), sums }
    }
}

impl Total {
    pub(super) fn sums(&self, columns: &BlockColumns<'_>, problems: &mut Vec<BlockProblem>) -> BlockSums {
        BlockSums(self.terms.iter().map(|term| term.sums(columns, problems)).collect())
    }

    /// Whether it is taken under each record of this type. `None` stands for the file.
    pub(super) fn is_taken_under(&self, record_type: Option<u16>) -> bool {
        record_type.map_or(self.scopes.is_empty(), |record_type| self.scopes.contains(&record_type))
    }

    /// The figure that a file should state for a sum.
    pub(crate) fn figure(&self, sum: i128) -> i128 {
        let modulo = self.modulo.and_then(|modulo| i128::from(modulo).checked_mul(TENS[usize::from(self.scale)]));
        modulo.map_or(sum, |modulo| sum.rem_euclid(modulo))
    }

    pub(super) fn agrees(&self, stated: &Value<'_>, figure: i128) -> bool {
        let number = match stated {
            Value::Text(text) => text.parse().ok().map(|whole| (whole, 0)),
            _ => stated.digits(),
        };
        number.is_some_and(|(digits, scale)| {
            let widened = |digits: i128, own: u8| digits.checked_mul(TENS[usize::from(scale.max(self.scale) - own)]);
            widened(digits, scale) == widened(figure, self.scale)
        })
    }

    pub(super) fn spell(&self, figure: i128) -> String {
        match figure.unsigned_abs() < TENS[38] as u128 {
            true => self.secrecy.mask(&Value::Decimal(figure, self.scale).to_string()).into(),
            false => "out of range".into(),
        }
    }
}

/// The sum of the valid values before each row, and after the last.
fn running_sums(rows: Range<usize>, valid: Option<&BooleanBuffer>, value: impl Fn(usize) -> i128) -> Vec<i128> {
    let mut sums = Vec::with_capacity(rows.len() + 1);
    let mut sum = 0i128;
    sums.push(0);
    sums.extend(rows.map(|row| {
        // The mask is all ones for a valid row and zero for any other, so that the loop has no branch.
        let mask = -i128::from(valid.is_none_or(|valid| valid.value(row)));
        sum = sum.wrapping_add(value(row) & mask);
        sum
    }));
    sums
}
