//! The values that the output cannot hold. Each is a problem of its record, which is judged like any other.

use super::binding::ColumnSource;
use super::cleanser::Cleanser;
use super::describe::PendingProblem;
use super::output_rows::OutputRows;
use super::policy::Policy;
use super::rules::Output;
use crate::blocks::{Block, BlockProblem};
use crate::job::Action;
use crate::problem::{Cause, Kind};
use crate::sink::{Renderer, UnfitValue};

impl Cleanser {
    /// The problems that the rows would have if they were delivered.
    pub(super) fn unfit_values(
        &self,
        block: &Block,
        outputs: &[OutputRows<'_>],
        renderer: &dyn Renderer,
    ) -> Vec<PendingProblem> {
        let mut problems = Vec::new();
        for rows in outputs {
            let Some(batch) = &rows.batch else { continue };
            for unfit in renderer.unfit_values(rows.output.index.into(), batch) {
                if rows.passes_filter(unfit.row) {
                    let found = unfit_problem(rows.records[unfit.row], rows.output, unfit);
                    problems
                        .push(PendingProblem { policy: self.unfit_policy(renderer), ..self.describe(block, found) });
                }
            }
        }
        problems
    }

    fn unfit_policy(&self, renderer: &dyn Renderer) -> Policy {
        if renderer.stops_for_unfit_values() {
            return Policy { action: Action::Stop, reject: false, log: true };
        }
        // The value cannot be written even in part, so its record is never kept.
        let policy = self.policies.of(Kind::ProcessingError);
        match policy.action {
            Action::Discard | Action::Stop => policy,
            Action::Null | Action::ReadPossible => Policy { action: Action::Discard, reject: true, ..policy },
        }
    }
}

pub(super) fn unfit_problem(record: u32, output: &Output, unfit: UnfitValue) -> BlockProblem {
    let field = match output.columns[unfit.column] {
        ColumnSource::Field(field) => Some(field as u32),
        _ => None,
    };
    BlockProblem { record, field, value: None, cause: Cause::Said(Kind::ProcessingError, unfit.why.into()) }
}
