//! Runs an expression's instructions over a block, and holds the loops that kernels share.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, new_null_array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};

use super::columns::{Native, TextColumn, column, row_mask};
use super::failure::{ExprFailure, LONGEST_COLUMN};
use super::origin::MadeDatetime;
use crate::value::Type;
use crate::value::column::Values;

/// One instruction of a compiled expression. Most take columns from the stack and leave their result there.
pub(super) type Instruction = Arc<dyn Fn(&mut Machine<'_>) + Send + Sync>;

/// The state of one evaluation. It works on whole columns, each with a row for every record of the block.
pub(super) struct Machine<'a> {
    pub inputs: &'a [ArrayRef],
    pub rows: usize,
    pub stack: Vec<ArrayRef>,
    /// Columns that are used more than once.
    pub held: Vec<ArrayRef>,
    /// The choices that are being made, the innermost last.
    pub choices: Vec<Choice>,
    /// The rows whose values are wanted. Others never fail, and their values mean nothing.
    pub active: BooleanBuffer,
    /// What `active` was before each [`Machine::narrow`] that has not been undone.
    outer: Vec<BooleanBuffer>,
    failures: Vec<(usize, ExprFailure)>,
    /// The datetimes that were made, if they are asked for.
    pub made: Option<Vec<MadeDatetime>>,
}

/// The results of the branches of a `CASE` or its like, and which branch each row takes.
pub(super) struct Choice {
    pub columns: Vec<ArrayRef>,
    /// For each row, the index of the column that its value comes from.
    pub picks: Vec<usize>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(inputs: &'a [ArrayRef], active: BooleanBuffer) -> Machine<'a> {
        let rows = active.len();
        Machine {
            inputs,
            rows,
            stack: vec![],
            held: vec![],
            choices: vec![],
            active,
            outer: vec![],
            failures: vec![],
            made: None,
        }
    }

    /// Returns the result, and the first failure of each row that fails.
    pub(super) fn run(mut self, instructions: &[Instruction]) -> (ArrayRef, Vec<(usize, ExprFailure)>) {
        instructions.iter().for_each(|instruction| instruction(&mut self));
        let mut result = self.pop();
        if result.len() != self.rows {
            result = self.gather(&Choice { columns: vec![result], picks: vec![0; self.rows] });
        }
        let result = self.keep_only(result, &self.without_failures(&self.active, 0));
        self.failures.sort_by_key(|&(row, _)| row);
        self.failures.dedup_by_key(|&mut (row, _)| row);
        (result, self.failures)
    }

    /// Runs the instructions only to find [`Machine::made`].
    pub(super) fn find_made(mut self, instructions: &[Instruction]) -> Vec<MadeDatetime> {
        self.made = Some(Vec::new());
        instructions.iter().for_each(|instruction| instruction(&mut self));
        self.made.unwrap_or_default()
    }

    /// Makes every row of `column` null except `rows`. The writers rely on a null text having no bytes.
    fn keep_only(&mut self, column: ArrayRef, rows: &BooleanBuffer) -> ArrayRef {
        let kept = rows & &self.valid(&column);
        if kept.count_set_bits() == self.rows - column.null_count() {
            return column;
        }
        if Type::of(column.data_type()) != Type::Text {
            let dropped = BooleanArray::new(!&kept, None);
            return arrow_select::nullif::nullif(&column, &dropped).expect("both have a value for each row");
        }
        let texts = TextColumn::of(&column);
        self.texts(&kept, |row, out| {
            out.push_str(texts.at(row));
            Ok(())
        })
    }

    pub(super) fn pop(&mut self) -> ArrayRef {
        self.stack.pop().expect("an instruction follows its operands")
    }

    /// Makes only `rows` active, until the matching [`Machine::widen`].
    pub(super) fn narrow(&mut self, rows: &BooleanBuffer) {
        let narrower = &self.active & rows;
        self.outer.push(std::mem::replace(&mut self.active, narrower));
    }

    /// Undoes the last narrowing, and gives the rows that were active in it.
    pub(super) fn widen(&mut self) -> BooleanBuffer {
        std::mem::replace(&mut self.active, self.outer.pop().expect("the rows were narrowed"))
    }

    /// Gives the bits of a constant column, which has one row, to every row.
    fn spread(&self, bits: &BooleanBuffer) -> BooleanBuffer {
        if bits.len() == self.rows {
            bits.clone()
        } else if bits.value(0) {
            BooleanBuffer::new_set(self.rows)
        } else {
            BooleanBuffer::new_unset(self.rows)
        }
    }

    /// The rows that are not null.
    pub(super) fn valid(&self, column: &ArrayRef) -> BooleanBuffer {
        column.nulls().map_or_else(|| BooleanBuffer::new_set(self.rows), |nulls| self.spread(nulls.inner()))
    }

    /// The rows where a boolean column is `truth`, and not null.
    pub(super) fn rows_that_are(&self, column: &ArrayRef, truth: bool) -> BooleanBuffer {
        let bits = self.spread(column.as_boolean().values());
        &self.valid(column) & &if truth { bits } else { !&bits }
    }

    /// The active rows where no operand is null.
    pub(super) fn live(&self, operands: &[ArrayRef]) -> BooleanBuffer {
        let with_nulls = operands.iter().filter(|operand| operand.null_count() > 0);
        with_nulls.fold(self.active.clone(), |live, operand| &live & &self.valid(operand))
    }

    pub(super) fn fail(&mut self, row: usize, failure: ExprFailure) {
        self.failures.push((row, failure));
    }

    /// `rows`, less those among the failures from index `since` on.
    fn without_failures(&self, rows: &BooleanBuffer, since: usize) -> BooleanBuffer {
        let mut kept = BooleanBufferBuilder::new(self.rows);
        kept.append_buffer(rows);
        self.failures[since..].iter().for_each(|&(row, _)| kept.set_bit(row, false));
        kept.finish()
    }

    /// Makes a column of `value(row)`. To spare a branch, `value` is called on every row, even a null one, so it must
    /// be cheap. A live row for which it returns `None` fails with `why(row)`.
    #[inline(always)]
    pub(super) fn map<T: Native>(
        &mut self,
        kind: Type,
        operands: &[ArrayRef],
        value: impl Fn(usize) -> Option<T>,
        why: impl Fn(usize) -> ExprFailure,
    ) -> ArrayRef {
        let live = self.live(operands);
        let since = self.failures.len();
        let mut values = vec![T::default(); self.rows];
        for (row, slot) in values.iter_mut().enumerate() {
            match value(row) {
                Some(value) => *slot = value,
                None if live.value(row) => self.fail(row, why(row)),
                None => {}
            }
        }
        column(kind, T::wrap(values), &self.without_failures(&live, since))
    }

    /// A text column, where `write` appends the text of each live row.
    pub(super) fn texts(
        &mut self,
        live: &BooleanBuffer,
        mut write: impl FnMut(usize, &mut String) -> Result<(), ExprFailure>,
    ) -> ArrayRef {
        let mut all = String::new();
        let mut offsets = Vec::with_capacity(self.rows + 1);
        let since = self.failures.len();
        for row in live.set_indices() {
            let start = all.len();
            offsets.resize(row + 1, start as i32);
            let written = if start < LONGEST_COLUMN { write(row, &mut all) } else { Err(ExprFailure::LongColumn) };
            if let Err(failure) = written {
                all.truncate(start);
                self.fail(row, failure);
            }
        }
        offsets.resize(self.rows + 1, all.len() as i32);
        column(Type::Text, Values::Text { offsets, bytes: all.into_bytes() }, &self.without_failures(live, since))
    }

    /// Makes one column in which each row has the value of the column that it picks.
    pub(super) fn gather(&mut self, Choice { columns, picks }: &Choice) -> ArrayRef {
        // Most often all rows take the same branch.
        if let Some(&first) = picks.first()
            && picks.iter().fold(0, |differs, pick| differs | (pick ^ first)) == 0
        {
            match &columns[first] {
                whole if whole.len() == self.rows => return whole.clone(),
                null if null.is_null(0) => return new_null_array(null.data_type(), self.rows),
                _ => {}
            }
        }
        let row_masks: Vec<_> = columns.iter().map(row_mask).collect();
        let sources = picks.iter().enumerate().map(|(row, &pick)| (pick, row & row_masks[pick]));
        if Type::of(columns[0].data_type()) != Type::Text {
            let arrays: Vec<&dyn Array> = columns.iter().map(AsRef::as_ref).collect();
            return arrow_select::interleave::interleave(&arrays, &sources.collect::<Vec<_>>())
                .expect("the columns have one type");
        }
        let texts: Vec<TextColumn> = columns.iter().map(TextColumn::of).collect();
        let valid: BooleanBuffer = sources.map(|(pick, row)| texts[pick].array.is_valid(row)).collect();
        self.texts(&(&valid & &self.active), |row, out| {
            out.push_str(texts[picks[row]].at(row));
            Ok(())
        })
    }
}
