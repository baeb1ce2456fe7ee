//! Sends each record down the clean path, the rejected one, or both.

use super::carryover::OpenRecord;
use super::cleanser::Cleanser;
use super::columns::BlockColumns;
use super::correct::ReplacedCell;
use super::log::{BlockRepair, count_repaired_values};
use super::output_rows::{OutputRows, deliver_rows, delivered_records};
use super::settings::Settings;
use super::source_output::stop_for_stray;
use super::verdict::Verdicts;
use crate::blocks::{Block, BlockProblem, Repetition};
use crate::error::Error;
use crate::problem::show::Escaped;
use crate::problem::{Cause, Repair};
use crate::sink::{Composed, Counts, Settled};

/// In detail, this many repairs of a block show their record.
const REPAIR_EXCERPTS: usize = 200;

/// All that is known of a block once it has been judged.
pub(super) struct JudgedBlock<'a> {
    pub columns: &'a BlockColumns<'a>,
    pub outputs: Vec<OutputRows<'a>>,
    pub verdicts: Verdicts,
    pub repairs: Vec<BlockRepair>,
    pub corrected: &'a [ReplacedCell<'a>],
    /// The records that were read as if their trailing spaces had been stripped.
    pub padded_records: Vec<u32>,
    pub strays: Strays,
}

/// What must be done about the records that would join the wrong parent in a copy.
#[derive(Default)]
pub(super) struct Strays {
    /// The ancestors that the reject file needs once more.
    pub repetitions: Vec<Repetition>,
    /// The first stray of a `source` output.
    pub in_source: Option<u32>,
    /// The records that are open in that output before the block.
    pub open_in_source: Vec<OpenRecord>,
}

impl Cleanser {
    pub(super) fn route(&self, judged: JudgedBlock<'_>, settings: &Settings) -> Settled {
        let JudgedBlock { columns, outputs, mut verdicts, mut repairs, corrected, padded_records, strays } = judged;
        let block = columns.block;
        let clean = self.clean_records(block, &outputs, &verdicts, settings);
        let mut settled = Settled::new(block.origin.clone());
        settled.warnings.clone_from(&block.warnings);
        settled.counts = count_records(&verdicts, &clean, &padded_records);

        if settled.counts.rejected > 0 || block.copier().needs_every_block() {
            match self.copy_rejects(block, &verdicts, &clean, &strays.repetitions, corrected, settings) {
                Ok(rejects) => settled.rejects = rejects,
                Err(error) => verdicts.stop = Some(error),
            }
            settled.reasons = self.reasons(&verdicts);
            settled.rejects_all = settings.file_problem.is_some() && !settings.is_partial;
        }
        if let Some(unit) = settings.sheet_unit {
            settled.sheet = self.sheet_rows(columns, &verdicts, settings, unit);
        }
        self.count_empty_sections(block, &verdicts, &mut settled.counts);
        if settings.detailed {
            settled.detail.first_index = block.sequence.first_index;
            let verdict = |record: usize| verdicts.fates[record].verdict(clean[record]);
            settled.detail.verdicts = verdicts.read.clone().map(verdict).collect();
        }
        settled.problems = std::mem::take(&mut verdicts.problems);
        settled.stop = verdicts.stop.take();
        settled.file_problem = verdicts.file_problem.take().map(|(_, problem)| problem);

        let delivered = delivered_records(clean, &verdicts);
        repairs.sort_by_key(|repair| repair.record);
        if let Some(stray) = strays.in_source {
            settled.stop = Some(stop_for_stray(block, stray));
        } else if self.copies_source {
            let chosen = self.source_records(block, delivered.clone(), &verdicts, &strays.open_in_source);
            settled.is_partial = settings.is_partial;
            match self.copy_source(block, &verdicts, &chosen, &repairs, settings) {
                Ok(source) => settled.source = source,
                Err(error) => settled.stop = Some(error),
            }
        } else if settings.composer.is_none() || settings.detailed {
            // A layout has its lines already, and needs the rows only if a person is to see them.
            deliver_rows(block, outputs, &delivered, settings, &mut settled);
        }

        repairs.retain(|repair| delivered[repair.record as usize]);
        settled.counts.repaired = count_repaired_values(&repairs);
        if settings.repairs {
            let excerpts = if settings.detailed { REPAIR_EXCERPTS } else { 0 };
            let described = |(number, repair)| self.describe_repair(columns, repair, number < excerpts);
            settled.repairs = repairs.into_iter().enumerate().map(described).collect();
        }
        if let Some(Composed { composition, repairs }) = verdicts.composed {
            settled.composition = Some(composition);
            settled.counts.repaired += Repair::count_values(&repairs);
            settled.repairs.extend(repairs.into_iter().filter(|_| settings.repairs));
        }
        if columns.is_oversize.get() {
            settled.batches.clear();
            settled.order.clear();
            settled.stop = Some(stop_for_oversize_column(block));
        }
        settled
    }

    fn describe_repair(&self, columns: &BlockColumns<'_>, repair: BlockRepair, wants_excerpt: bool) -> Repair {
        let block = columns.block;
        let secrecy = self.secrecy(columns, repair.record, Some(repair.field));
        let excerpt = || {
            let cell = BlockProblem::of_field(repair.record, repair.field, Cause::Said(repair.kind, "".into()));
            Box::new(self.excerpt(columns, &cell))
        };
        let rules = &self.rules[usize::from(block.record(repair.record).record_type)];
        Repair {
            index: Some(block.index_in_input(repair.record)),
            excerpt: wants_excerpt.then(excerpt),
            file: block.origin.name.clone(),
            line: block.explainer().line(block, repair.record, Some(repair.field)),
            record: rules.name.clone(),
            field: rules.fields[repair.field as usize].label.clone(),
            error: repair.kind,
            value: repair.old,
            repaired: repair.new,
        }
        .masked(secrecy)
    }
}

fn count_records(verdicts: &Verdicts, clean: &[bool], padded_records: &[u32]) -> Counts {
    let read = verdicts.read.clone();
    let fates = &verdicts.fates[read.clone()];
    let clean = clean[read.clone()].iter().filter(|&&clean| clean).count() as u64;
    let discarded = fates.iter().filter(|fate| fate.discarded).count() as u64;
    let empty_input = u64::from(verdicts.discards_empty_input);
    Counts {
        read: read.len() as u64 + empty_input,
        clean,
        discarded: discarded + empty_input,
        filtered: read.len() as u64 - clean - discarded,
        rejected: fates.iter().filter(|fate| fate.rejected).count() as u64,
        repaired: 0,
        padded: padded_records.iter().filter(|&&record| read.contains(&(record as usize))).count() as u64,
    }
}

fn stop_for_oversize_column(block: &Block) -> Error {
    let (name, line) = (Escaped(&block.origin.name), block.records[block.own_records().start].line);
    Error::stopped(format!("{name}, line {line} on: a value that is copied into each row makes a column of over 2 GiB"))
}
