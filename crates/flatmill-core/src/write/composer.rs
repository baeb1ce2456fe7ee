//! Takes one block of rows through all the steps of writing.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{ArrayRef, new_empty_array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

use super::blame::Blamer;
use super::carry::{Carried, Share};
use super::draft::Drafts;
use super::fault::Fault;
use super::outline::{Outliner, Progress, RunValues};
use super::refusals::Refusals;
use super::round::{Edges, Rounds, Tally};
use super::sources::{Request, Sources};
use super::table::{NO_ROW, Table, Union};
use super::total_rows::total_rows;
use super::writer::Writer;
use crate::error::{Error, Result};
use crate::problem::{Kind, Repair};
use crate::sink::{Composed, Composer, Composition, OfferedRows, OutputTable, RowPlace, Unwritten};
use crate::unique::KeyColumns;
use crate::value::Value;

/// About how many bytes the lines of one block may take.
const BLOCK_BYTES: usize = 512 << 10;

/// Writes the rows of some tables in one layout.
pub struct LayoutComposer {
    pub(super) writer: Arc<Writer>,
    sources: Sources,
    /// Set if the rows come from several tables.
    union: Option<Union>,
    /// The table's columns, with no rows.
    no_rows: Vec<ArrayRef>,
    /// What the file's last block has left. An input's first block starts from it.
    pub(super) written: Mutex<Option<Composition>>,
    last_repairs: Mutex<Vec<Repair>>,
}

/// The columns of a block's own rows, and what says where each row came from.
type OwnRows<'a> = (&'a [ArrayRef], &'a dyn Fn(usize) -> RowPlace);

/// All that composing a block gives.
#[derive(Default)]
pub(super) struct ComposedBlock {
    pub share: Share,
    pub carried: Carried,
    pub edges: Edges,
}

/// One try at a block.
struct Attempt<'a> {
    table: &'a Table<'a>,
    before: &'a Carried,
    is_last: bool,
}

impl LayoutComposer {
    /// It fails if the tables' columns, or the `request`, do not suit the layout.
    pub fn new(writer: Arc<Writer>, tables: &[OutputTable], request: &Request) -> Result<LayoutComposer> {
        let union = (tables.len() > 1).then(|| Union::of(tables));
        for table in tables.iter().filter(|_| union.is_some()) {
            let advice = "choose what to write with `record` in [output]";
            writer
                .row_type_named(&table.name)
                .map_err(|why| Error::invalid(format!("in the layout, {why}; {advice}")))?;
        }
        let fields = tables[0].schema.fields();
        let (names, no_rows) = match &union {
            Some(union) => (union.names.clone(), vec![new_empty_array(&DataType::Utf8); union.names.len()]),
            None => fields.iter().map(|field| (field.name().clone(), new_empty_array(field.data_type()))).unzip(),
        };
        let sources = Sources::new(&writer, names, request).map_err(|refusal| writer.plan.masked(refusal))?;
        Ok(LayoutComposer {
            writer,
            sources,
            union,
            no_rows,
            written: Mutex::default(),
            last_repairs: Mutex::default(),
        })
    }

    /// Composes the records that end the file, or says why they cannot be.
    pub(super) fn finish(&self, before: &Carried) -> Result<ComposedBlock, String> {
        let no_place = |_| -> RowPlace { unreachable!("the end of a file has no rows of its own") };
        match self.block((&self.no_rows, &no_place), &BooleanBuffer::new_set(0), before, true, &mut Vec::new()) {
            Ok((block, repairs)) => {
                self.last_repairs.lock().unwrap_or_else(PoisonError::into_inner).extend(repairs);
                Ok(block)
            }
            Err(Unwritten::Stop(why)) => Err(why),
            Err(Unwritten::Rows(_)) => unreachable!("the end of a file has no rows of its own"),
        }
    }

    /// Takes the repairs that were made as files were finished, and so are in no block.
    pub fn take_last_repairs(&self) -> Vec<Repair> {
        std::mem::take(&mut self.last_repairs.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn block(
        &self,
        rows: OwnRows<'_>,
        kept: &BooleanBuffer,
        before: &Carried,
        is_last: bool,
        keys: &mut Vec<KeyColumns>,
    ) -> Result<(ComposedBlock, Vec<Repair>), Unwritten> {
        let mut refusals = Refusals::default();
        let table = self.table(rows, kept, before, &mut refusals)?;
        let attempt = Attempt { table: &table, before, is_last };
        // Where a run ends is known only once its records have been read back, which takes a first try without runs.
        let has_runs = self.writer.types.iter().any(|own| own.balanced_by.is_some());
        let mut run_values = RunValues::new();
        if has_runs {
            let (drafts, progress) = self.outline(&attempt, kept, &run_values, &mut Refusals::default());
            run_values = self.draw(&attempt, &drafts, &progress).run_values;
        }
        let (drafts, progress) = self.outline(&attempt, kept, &run_values, &mut refusals);
        let mut rounds = self.draw(&attempt, &drafts, &progress);
        keys.extend(rounds.logs.iter_mut().flat_map(|log| log.keys.drain(..)));
        let blamer = self.blamer(&table, &drafts, &progress);
        blamer.blame(rounds.logs.iter().flat_map(|log| &log.faults), &mut refusals);
        // The values of headers are worked out with every block, but only the last try at them counts.
        let logs = &rounds.logs[..rounds.logs.len() - usize::from(!is_last)];
        let repairs = logs.iter().flat_map(|log| &log.repairs).filter_map(|repair| blamer.repair(repair)).collect();
        self.check_unfinished_rows(&attempt, &drafts, &progress, &mut refusals);
        let carried = if self.is_sequential() {
            rounds.carry(progress, before.length, &mut refusals)
        } else {
            Carried::default()
        };
        let share = rounds.share(&mut refusals);
        refusals.into_result(&table)?;
        Ok((ComposedBlock { share, carried, edges: rounds.edges }, repairs))
    }

    /// The block's rows behind those that are carried, each with its record type.
    fn table<'a>(
        &self,
        rows: OwnRows<'a>,
        kept: &BooleanBuffer,
        before: &'a Carried,
        refusals: &mut Refusals,
    ) -> Result<Table<'a>, Unwritten> {
        let mut table = Table::new((&before.columns, &before.places), rows).map_err(Unwritten::Stop)?;
        let count = table.carried + kept.len();
        let Some(column) = self.sources.record_column else {
            table.row_types = vec![self.sources.default_type; count];
            for (row, column) in total_rows(rows.0, kept) {
                let why = "the row looks like a total; delete it or, if it is a record, put another column first";
                refusals.reject((table.carried + row) as u32, Some(column), Kind::NotAllowed, why.into());
            }
            return Ok(table);
        };
        let mut last =
            (Value::Null, self.sources.default_type.ok_or_else(|| "the row names no record type".to_owned()));
        let unnamed = last.1.clone();
        let mut row_types = Vec::with_capacity(count);
        for row in 0..count {
            let name = table.cell(column, row as u32);
            if name != last.0 {
                let named =
                    if name == Value::Null { unnamed.clone() } else { self.writer.row_type_named(&name.to_string()) };
                last = (name, named);
            }
            if let (Err(why), true) = (&last.1, row >= table.carried && kept.value(row - table.carried)) {
                refusals.reject(row as u32, Some(column), Kind::UnknownRecord, why.clone());
            }
            row_types.push(last.1.as_ref().ok().copied());
        }
        table.row_types = row_types;
        Ok(table)
    }

    fn outline(
        &self,
        attempt: &Attempt<'_>,
        kept: &BooleanBuffer,
        run_values: &RunValues,
        refusals: &mut Refusals,
    ) -> (Drafts, Progress) {
        let Attempt { table, before, is_last } = *attempt;
        let (drafts, progress) = (before.drafts.clone(), before.progress.clone());
        let mut outliner =
            Outliner { writer: &self.writer, sources: &self.sources, table, run_values, drafts, progress, refusals };
        outliner.outline(kept, is_last);
        (outliner.drafts, outliner.progress)
    }

    fn draw<'a>(&'a self, attempt: &Attempt<'a>, drafts: &'a Drafts, progress: &Progress) -> Rounds<'a> {
        let totals = self.writer.plan.cleanser.totals.len();
        let mut rounds = Rounds {
            writer: &self.writer,
            sources: &self.sources,
            table: attempt.table,
            drafts,
            first_row: progress.first_row.unwrap_or(NO_ROW),
            is_last: attempt.is_last,
            tally: Tally::new(attempt.before.sums.clone(), totals, drafts.all.len()),
            headers: Vec::new(),
            edges: Edges::default(),
            logs: Vec::new(),
            run_values: RunValues::new(),
            line_sets: Vec::new(),
            places: Vec::new(),
        };
        rounds.draw_all();
        // Until a row has come, nothing is known of the values that rows give to headers.
        if progress.first_row.is_none() {
            rounds.logs.iter_mut().for_each(|log| log.faults.clear());
        }
        rounds
    }

    fn blamer<'a>(&'a self, table: &'a Table<'a>, drafts: &'a Drafts, progress: &Progress) -> Blamer<'a> {
        let first_row = progress.first_row.unwrap_or(NO_ROW);
        Blamer { writer: &self.writer, sources: &self.sources, table, drafts, first_row }
    }

    /// Rejects the values that cannot be written in a record which the next block may go on with. It would be too late then.
    fn check_unfinished_rows(
        &self,
        attempt: &Attempt<'_>,
        drafts: &Drafts,
        progress: &Progress,
        refusals: &mut Refusals,
    ) {
        if progress.unfinished_rows.is_empty() {
            return;
        }
        let before = Carried { drafts: drafts.clone(), progress: progress.clone(), ..attempt.before.clone() };
        let ending = Attempt { before: &before, is_last: true, ..*attempt };
        let first = drafts.all.len() as u32;
        let (drafts, progress) =
            self.outline(&ending, &BooleanBuffer::new_set(0), &RunValues::new(), &mut Refusals::default());
        let rounds = self.draw(&ending, &drafts, &progress);
        // The repetitions that are still to come cannot put these right.
        let is_lasting = |fault: &&Fault| {
            let Some(field) = fault.field.map(|id| self.writer.field(id)) else { return false };
            let is_of_group = field.repetition.is_some() || field.cell.is_none() || !field.counted.is_empty();
            let is_new = (first..drafts.all.len() as u32).contains(&fault.draft);
            is_new && !field.waits && (!is_of_group || (field.cell.is_some() && fault.value.is_some()))
        };
        let faults = rounds.logs.iter().flat_map(|log| &log.faults).filter(is_lasting);
        self.blamer(attempt.table, &drafts, &progress).blame(faults, refusals);
    }
}

impl Composer for LayoutComposer {
    fn is_sequential(&self) -> bool {
        self.writer.is_sequential
    }

    fn has_unique_keys(&self) -> bool {
        self.writer.types.iter().any(|own| !own.row_keys.is_empty())
    }

    fn most_rows(&self) -> usize {
        BLOCK_BYTES
            / self.writer.types.iter().map(|own| own.line.length / own.repetitions.max(1)).max().unwrap_or(0).max(1)
            + 1
    }

    fn compose(
        &self,
        rows: &OfferedRows<'_>,
        before: Option<&Composition>,
        keys: &mut Vec<KeyColumns>,
    ) -> Result<Composed, Unwritten> {
        self.writer.plan.job.check_lists_are_read().map_err(Unwritten::Stop)?;
        let written =
            before.is_none().then(|| self.written.lock().unwrap_or_else(PoisonError::into_inner).clone()).flatten();
        let nothing = ComposedBlock::default();
        let before = before.or(written.as_ref()).map_or(&nothing, ComposedBlock::of);
        let columns = match &self.union {
            Some(union) => union.columns(rows.batches, rows.order),
            None => rows.batches[0].columns().to_vec(),
        };
        match self.block((&columns, rows.place), rows.kept, &before.carried, false, keys) {
            Ok((block, repairs)) => Ok(Composed { composition: Arc::new(block), repairs }),
            Err(Unwritten::Rows(mut problems)) => {
                for (problem, union) in problems.iter_mut().zip(self.union.iter().cycle()) {
                    let places = &union.places[usize::from(rows.order[problem.row].0)];
                    problem.column = places.iter().position(|&place| Some(place) == problem.column);
                }
                Err(Unwritten::Rows(problems))
            }
            Err(stop) => Err(stop),
        }
    }
}

impl ComposedBlock {
    pub(super) fn of(composition: &Composition) -> &ComposedBlock {
        composition.downcast_ref().expect("a composer is given its own compositions")
    }
}
