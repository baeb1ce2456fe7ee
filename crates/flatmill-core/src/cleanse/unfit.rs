//! The values that the output cannot hold. Each is a problem of its record, which is judged like any other.

use arrow_array::RecordBatch;

use super::cleanser::Cleanser;
use super::columns::{BlockColumns, Rows};
use super::describe::{PendingProblem, Subject};
use super::output_rows::OutputRows;
use super::policy::Policy;
use super::rules::Output;
use super::settings::Settings;
use crate::blocks::{BlockProblem, shown_value};
use crate::job::Action;
use crate::problem::{Cause, Kind};
use crate::sink::{Renderer, UnfitValue};
use crate::value::column::value_at;

impl Cleanser {
    /// The problems that the rows would have if they were delivered.
    pub(super) fn unfit_values(
        &self,
        columns: &BlockColumns<'_>,
        outputs: &[OutputRows<'_>],
        renderer: &dyn Renderer,
    ) -> Vec<PendingProblem> {
        let mut problems = Vec::new();
        for rows in outputs {
            let Some(batch) = &rows.batch else { continue };
            for unfit in renderer.unfit_values(rows.output.index.into(), batch) {
                if rows.passes_filter(unfit.row) {
                    // The message names the value's own record, which may be one that is merged into the row's.
                    let record = rows.records[unfit.row];
                    let found = unfit_problem(columns, rows.record_type, rows.output, batch, unfit);
                    problems.push(PendingProblem {
                        at: record,
                        subject: Subject::Record(record),
                        policy: self.unfit_policy(),
                        problem: self.describe_in(columns, found, false, &Settings::default()).problem,
                    });
                }
            }
        }
        problems
    }

    fn unfit_policy(&self) -> Policy {
        // The value cannot be written even in part, so its record is never kept.
        let policy = self.policies.of(Kind::ProcessingError);
        match policy.action {
            Action::Discard | Action::Stop => policy,
            Action::Null | Action::ReadPossible => Policy { action: Action::Discard, reject: true, ..policy },
        }
    }
}

pub(super) fn unfit_problem(
    columns: &BlockColumns<'_>,
    record_type: usize,
    output: &Output,
    batch: &RecordBatch,
    unfit: UnfitValue,
) -> BlockProblem {
    let (record, field) = columns.origin_of(Rows::of_output(record_type), unfit.row, &output.columns[unfit.column]);
    let said = |words: String| Cause::Said(Kind::ProcessingError, words.into());
    let Some(field) = field else {
        let column = output.schema.field(unfit.column).name();
        return BlockProblem::of_record(record, said(format!("in the column `{column}`, {}", unfit.why)));
    };
    let text = value_at(batch.column(unfit.column), unfit.row).to_string();
    let value = (!text.is_empty()).then(|| shown_value(&text));
    BlockProblem { record, field: Some(field as u32), value, cause: said(unfit.why) }
}
