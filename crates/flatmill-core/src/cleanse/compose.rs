//! Has the output's composer encode a block's clean rows, and rejects those that it refuses.

use arrow_array::RecordBatch;
use arrow_buffer::BooleanBuffer;

use super::carryover::Carryover;
use super::cleanser::Cleanser;
use super::columns::{BlockColumns, Rows};
use super::describe::{PendingProblem, Subject};
use super::document::Documents;
use super::duplicates::DuplicateSearch;
use super::output_rows::{OutputRows, delivered_records};
use super::policy::Policy;
use super::settings::Settings;
use crate::blocks::{Block, BlockProblem, shown_value};
use crate::error::{Error, Result};
use crate::job::Action;
use crate::problem::Cause;
use crate::sink::{Composed, Composer, OfferedRows, RowProblem, Unwritten};

/// A row that cannot be written is never kept, whatever the job says of its kind of error.
const REJECT: Policy = Policy { action: Action::Discard, reject: true, log: true };

/// A block's columns, its documents, and the rows of its outputs.
pub(super) type BlockRows<'r, 'a> = (&'r BlockColumns<'a>, &'r Documents<'a>, &'r [OutputRows<'a>]);

/// The rows of all outputs, in input order.
struct Offer<'a> {
    outputs: &'a [OutputRows<'a>],
    batches: Vec<RecordBatch>,
    /// It is empty where there is one output, whose rows are all offered.
    order: Vec<(u16, u32)>,
}

impl Offer<'_> {
    fn len(&self) -> usize {
        if let [only] = self.outputs { only.records.len() } else { self.order.len() }
    }

    /// The output of a row, and the row's index there.
    fn row(&self, row: usize) -> (&OutputRows<'_>, usize) {
        self.order
            .get(row)
            .map_or((&self.outputs[0], row), |&(table, row)| (&self.outputs[usize::from(table)], row as usize))
    }

    /// The index in the block of a row's record.
    fn record(&self, row: usize) -> u32 {
        let (output, row) = self.row(row);
        output.records[row]
    }
}

impl Cleanser {
    /// Adds to `problems` until the composer takes all rows that are still clean.
    pub(super) fn compose(
        &self,
        composer: &dyn Composer,
        (columns, documents, outputs): BlockRows<'_, '_>,
        problems: &mut Vec<PendingProblem>,
        mut duplicates: Option<&mut DuplicateSearch<'_>>,
        settings: &Settings,
        carryover: &mut Carryover,
    ) -> Result<Composed> {
        let block = columns.block;
        let offer = offer(block, outputs);
        let place = |row| (block.origin.name.clone(), block.explainer().line(block, offer.record(row), None));
        // A row that is refused gives up its key, so the duplicates are sought afresh in each try.
        let try_verdicts = |problems: &[PendingProblem], duplicates: &mut Option<&mut DuplicateSearch<'_>>| {
            let mut all = problems.to_vec();
            duplicates.iter_mut().try_for_each(|search| search.add_duplicates(documents, &mut all))?;
            let trial = self.try_judging(documents, &all, settings);
            let delivered = delivered_records(self.clean_records(block, outputs, &trial, settings), &trial);
            let kept = BooleanBuffer::collect_bool(offer.len(), |row| {
                let (output, row) = offer.row(row);
                delivered[output.records[row] as usize] && output.passes_filter(row)
            });
            Ok::<_, Error>((all, kept))
        };
        loop {
            let (all, kept) = try_verdicts(problems, &mut duplicates)?;
            let rows = OfferedRows { batches: &offer.batches, order: &offer.order, kept: &kept, place: &place };
            let mut keys = Vec::new();
            let outcome = composer.compose(&rows, carryover.composition.as_ref(), &mut keys);
            for row in keys.iter_mut().flat_map(|unique| unique.records.iter_mut().flatten()) {
                *row = offer.record(*row as usize);
            }
            let has_new_keys = duplicates.as_mut().is_some_and(|search| search.learn_written_keys(keys));
            match outcome {
                Ok(composed) => {
                    let (all, still_kept) =
                        if has_new_keys { try_verdicts(problems, &mut duplicates)? } else { (all, kept.clone()) };
                    if still_kept == kept {
                        carryover.composition = Some(composed.composition.clone());
                        *problems = all;
                        return Ok(composed);
                    }
                }
                Err(Unwritten::Rows(refused)) => {
                    assert!(
                        refused.iter().any(|problem| kept.value(problem.row)),
                        "a composer refuses rows that it was to write"
                    );
                    problems.extend(
                        refused.into_iter().map(|problem| self.refused_row(columns, &offer, problem, settings)),
                    );
                }
                Err(Unwritten::Stop(why)) => {
                    return Err(Error::stopped(format!("the layout cannot be written: {why}")));
                }
            }
            problems.sort_by_key(|problem| problem.at);
        }
    }

    fn refused_row(
        &self,
        columns: &BlockColumns<'_>,
        offer: &Offer<'_>,
        refused: RowProblem,
        settings: &Settings,
    ) -> PendingProblem {
        let (rows, row) = offer.row(refused.row);
        let at = rows.records[row];
        let origin =
            |column: usize| columns.origin_of(Rows::of_output(rows.record_type), row, &rows.output.columns[column]);
        let (record, field) = refused.column.map_or((at, None), origin);
        let found = BlockProblem {
            record,
            field: field.map(|field| field as u32),
            value: refused.value.as_deref().map(shown_value),
            cause: Cause::Said(refused.kind, refused.words.into()),
        };
        let is_shown = settings.detailed && columns.block.own_records().contains(&(record as usize));
        let mut problem = self.describe_in(columns, found, is_shown, settings).problem;
        problem.logged = true;
        // The refused value has been read already, so it is a stored number itself, and not that number's bytes.
        if let Some(number) = problem.place.as_mut().and_then(|place| place.cell.as_mut()?.number.as_mut()) {
            *number = refused.value.as_deref().unwrap_or_default().into();
        }
        PendingProblem { at, subject: Subject::Record(at), policy: REJECT, problem }
    }
}

fn offer<'a>(block: &Block, outputs: &'a [OutputRows<'a>]) -> Offer<'a> {
    let mut order = Vec::new();
    for (table, rows) in (0..).zip(outputs).filter(|_| outputs.len() > 1) {
        let own = (0..).zip(rows.records).filter(|&(_, &record)| block.own_records().contains(&(record as usize)));
        order.extend(own.map(|(row, _)| (table, row)));
    }
    order.sort_by_key(|&(table, row): &(u16, u32)| outputs[usize::from(table)].records[row as usize]);
    Offer { outputs, batches: outputs.iter().filter_map(|rows| rows.batch.clone()).collect(), order }
}
