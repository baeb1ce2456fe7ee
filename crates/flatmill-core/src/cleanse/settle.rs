//! A worker's whole task: from one block to its clean rows, rejects and problems.

use super::carryover::{Carryover, CarryoverLink};
use super::cleanser::Cleanser;
use super::columns::BlockColumns;
use super::compose::BlockRows;
use super::correct::ReplacedCell;
use super::describe::PendingProblem;
use super::document::{Document, Documents};
use super::duplicates::DuplicateSearch;
use super::log::BlockLog;
use super::output_rows::{OutputRows, delivered_records};
use super::route::{JudgedBlock, Strays};
use super::settings::Settings;
use super::total::BlockSums;
use super::verdict::Verdicts;
use crate::blocks::{Block, CutRecords, Role, continues_document};
use crate::sink::{LineType, Settled};

/// What a worker finds in a block before it needs to know anything of the blocks before.
struct Evidence {
    /// In input order.
    problems: Vec<PendingProblem>,
    /// The problems of the values that the output cannot hold. They count only in records that are otherwise clean.
    unfit_values: Vec<PendingProblem>,
    /// The block's share of each total.
    sums: Vec<BlockSums>,
}

impl Cleanser {
    /// `link` must be given if the job has totals, strays, unique keys or a count in `max_rejects`, or if the input is discarded whole.
    pub fn settle(&self, mut block: Block, settings: &Settings, link: Option<CarryoverLink>) -> Settled {
        let mut log = BlockLog { problems: std::mem::take(&mut block.problems), repairs: Vec::new() };
        let mut cut = self.cut(&mut block, &mut log.problems);
        let corrected = self.correct_cells(&mut block, &mut cut, &mut log.problems, &settings.corrections);
        let mut columns = self.read(&block, &cut, &settings.headers, &mut log);
        columns.header_offsets = &settings.header_offsets;
        self.check_records(&columns, settings, &mut log.problems);
        let mut settled = match block.role {
            Role::Records => self.settle_records(&columns, &cut, &corrected, log, settings, link),
            Role::Header | Role::Footer => self.settle_edge(&columns, &log.problems),
        };
        if settings.detailed {
            let own = block.records[block.own_records()].iter();
            settled.detail.types =
                own.map(|record| LineType { line: record.line, record_type: record.record_type }).collect();
        }
        settled
    }

    fn settle_records(
        &self,
        columns: &BlockColumns<'_>,
        cut: &[CutRecords],
        corrected: &[ReplacedCell<'_>],
        mut log: BlockLog,
        settings: &Settings,
        link: Option<CarryoverLink>,
    ) -> Settled {
        let block = columns.block;
        let outputs = self.output_rows(columns, settings, &mut log.problems);
        let evidence = self.gather_evidence(columns, &outputs, &mut log, settings);
        let mut duplicates = DuplicateSearch::new(self, columns, settings);
        let continues = self.continuing_records(block, cut, &evidence, settings);
        let documents = Documents { document: self.document, tree: &self.tree, block, continues: &continues };

        // If an earlier block has failed, no carryover comes. This block is then never delivered, so any will do.
        let mut carryover = link.as_ref().and_then(|link| link.from_previous.recv().ok()).unwrap_or_default();
        let problems = self.all_problems(columns, &documents, &outputs, evidence, settings, &mut carryover);
        let rows = (columns, &documents, &outputs[..]);
        let mut verdicts = self.reach_verdicts(rows, problems, duplicates.as_mut(), settings, &mut carryover);
        let strays = self.find_strays(block, &outputs, &verdicts, settings, &mut carryover);
        if let Some(link) = link {
            // Sending fails behind the last block, where nobody waits.
            _ = link.to_next.send(carryover);
        }

        verdicts.list_other_faults(&documents);
        let rejected_keys = duplicates.map(|search| search.rejected_keys(&verdicts)).unwrap_or_default();
        let padded_records = cut.iter().flat_map(|cut| &cut.grid.padded_records).copied().collect();
        let repairs = log.repairs;
        let judged = JudgedBlock { columns, outputs, verdicts, repairs, corrected, padded_records, strays };
        Settled { rejected_keys, ..self.route(judged, settings) }
    }

    fn gather_evidence(
        &self,
        columns: &BlockColumns<'_>,
        outputs: &[OutputRows<'_>],
        log: &mut BlockLog,
        settings: &Settings,
    ) -> Evidence {
        let sums = self.totals.iter().map(|total| total.sums(columns, &mut log.problems)).collect();
        let mut found = std::mem::take(&mut log.problems);
        // Problems were found field by field, with a record's own first. So a stable sort puts them in input order.
        found.sort_by_key(|problem| problem.record);
        let unfit_values = match &settings.renderer {
            Some(renderer) => self.unfit_values(columns, outputs, &**renderer),
            None => Vec::new(),
        };
        Evidence { problems: self.describe_all(columns, found, settings), unfit_values, sums }
    }

    /// For each record, whether it has the key of the one before. Keys are compared only if a document may be discarded.
    fn continuing_records(
        &self,
        block: &Block,
        cut: &[CutRecords],
        evidence: &Evidence,
        settings: &Settings,
    ) -> Vec<bool> {
        let may_discard = !evidence.problems.is_empty()
            || !evidence.unfit_values.is_empty()
            || self.discards_by_total()
            || settings.composer.is_some()
            || settings.claimant.is_some();
        match self.document == Document::Keyed && may_discard {
            true => continues_document(&self.tree, block, 0, cut),
            false => Vec::new(),
        }
    }

    /// In input order. Duplicates and the rows that a layout refuses are not among them, since those depend on verdicts.
    fn all_problems(
        &self,
        columns: &BlockColumns<'_>,
        documents: &Documents<'_>,
        outputs: &[OutputRows<'_>],
        evidence: Evidence,
        settings: &Settings,
        carryover: &mut Carryover,
    ) -> Vec<PendingProblem> {
        let Evidence { mut problems, unfit_values, sums } = evidence;
        if self.has_totals() {
            self.reckon(columns, &sums, settings, carryover, &mut problems);
        }
        problems.extend(self.envelope_problems(columns.block));
        problems.sort_by_key(|problem| problem.at);
        if !unfit_values.is_empty() {
            // A trial without them shows which records would be delivered.
            let trial = self.judge(documents, problems.clone(), settings, &mut Carryover::after(carryover.discarded));
            let clean = self.clean_records(columns.block, outputs, &trial, settings);
            // The copy of an ancestor counts too, since its problem takes the records under it along.
            let counts = |record: usize| record < trial.read.end && clean[record];
            problems.extend(unfit_values.into_iter().filter(|unfit| counts(unfit.at as usize)));
            problems.sort_by_key(|problem| problem.at);
        }
        problems
    }

    fn reach_verdicts(
        &self,
        rows @ (_, documents, _): BlockRows<'_, '_>,
        mut problems: Vec<PendingProblem>,
        mut duplicates: Option<&mut DuplicateSearch<'_>>,
        settings: &Settings,
        carryover: &mut Carryover,
    ) -> Verdicts {
        if let Some(search) = &mut duplicates {
            search.parents = std::mem::take(&mut carryover.duplicate_parents);
        }
        let composed = match (&settings.composer, duplicates.as_deref_mut()) {
            (Some(composer), search) => {
                self.compose(&**composer, rows, &mut problems, search, settings, carryover).map(Some)
            }
            (None, Some(search)) => search.add_duplicates(documents, &mut problems).map(|()| None),
            (None, None) => Ok(None),
        };
        if let Some(search) = duplicates {
            carryover.duplicate_parents = std::mem::take(&mut search.parents);
        }
        let verdicts = self.judge(documents, problems, settings, carryover);
        match composed {
            Ok(composed) => Verdicts { composed, ..verdicts },
            Err(stop) => Verdicts { stop: verdicts.stop.or(Some(stop)), ..verdicts },
        }
    }

    fn find_strays(
        &self,
        block: &Block,
        outputs: &[OutputRows<'_>],
        verdicts: &Verdicts,
        settings: &Settings,
        carryover: &mut Carryover,
    ) -> Strays {
        let mut found = Strays::default();
        if !self.may_have_strays() {
            return found;
        }
        if self.context && verdicts.fates.iter().any(|fate| fate.rejected) {
            let copied = block.with_ancestors(self.chosen_for_rejects(block, verdicts));
            found.repetitions =
                self.repetitions_for(block, self.strays(block, &copied, &mut carryover.open_in_rejects));
        }
        if self.copies_source && verdicts.stop.is_none() {
            let delivered = delivered_records(self.clean_records(block, outputs, verdicts, settings), verdicts);
            found.open_in_source.clone_from(&carryover.open_in_source);
            let chosen = self.source_records(block, delivered, verdicts, &found.open_in_source);
            let strays = self.strays(block, &block.with_ancestors(chosen), &mut carryover.open_in_source);
            found.in_source = strays.first().map(|stray| stray.record);
        }
        found
    }
}
