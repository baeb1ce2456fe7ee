//! Gives each rejected record its row of the reject sheet: its place, its cells, and its reasons in plain words.

use std::collections::HashMap;

use super::blame::{Blame, Culprit};
use super::cleanser::Cleanser;
use super::columns::BlockColumns;
use super::settings::Settings;
use super::sheet_cells::{RecordCells, TypeHeadings};
use super::verdict::Verdicts;
use crate::blocks::Block;
use crate::problem::Kind;
use crate::sink::{SheetCell, SheetRow, SheetRows};

/// The heading of the column for a record that cannot be divided into its fields.
const WHOLE_RECORD: &str = "Whole record";

impl Cleanser {
    /// `unit` is what a person calls a record's place in the input.
    pub(super) fn sheet_rows(
        &self,
        columns: &BlockColumns<'_>,
        verdicts: &Verdicts,
        settings: &Settings,
        unit: &str,
    ) -> SheetRows {
        let block = columns.block;
        let has_rejects = verdicts.fates.iter().any(|fate| fate.rejected);
        let blames = if has_rejects { self.blame(block, verdicts, settings) } else { Vec::new() };
        let mut type_counts = vec![0; if self.tree.records_stand_alone() { 0 } else { self.rules.len() }];
        let mut types = HashMap::new();
        // A message of EDI may be rejected for its envelope, though the job reads no record in it.
        let without_records =
            verdicts.reasons.iter().filter(|it| it.records.is_empty() && settings.file_problem.is_none());
        let mut without_records = without_records.map(|reason| &verdicts.problems[reason.problem]).peekable();
        let mut rows = Vec::new();
        for index in verdicts.read.clone() {
            let record = &block.records[index];
            let number = type_counts.get_mut(usize::from(record.record_type)).map(|count| {
                *count += 1;
                *count
            });
            if !verdicts.fates[index].rejected {
                continue;
            }
            while let Some(problem) = without_records.next_if(|problem| problem.line() < record.line) {
                rows.push(SheetRow::of_problem(problem, unit));
            }
            let own_type = self.rules_of(record).map(|_| {
                &*types.entry(record.record_type).or_insert_with(|| TypeHeadings::new(self, block, record.record_type))
            });
            let mut row = self.sheet_row(columns, index as u32, own_type, &blames[index], unit);
            if !verdicts.fates[index].discarded {
                row.reasons.push("The record was accepted in spite of this.".into());
            }
            rows.push(SheetRow { number, ..row });
        }
        rows.extend(without_records.map(|problem| SheetRow::of_problem(problem, unit)));
        SheetRows { rows, type_counts }
    }

    fn sheet_row(
        &self,
        columns: &BlockColumns<'_>,
        index: u32,
        own_type: Option<&TypeHeadings<'_>>,
        blame: &Blame<'_>,
        unit: &str,
    ) -> SheetRow {
        let (block, record) = (columns.block, columns.block.record(index));
        let mut cells = own_type.map(|own_type| RecordCells::new(self, columns, index, own_type));
        let mut reasons = Vec::new();
        for fault in &blame.faults {
            let reason = match cells.as_mut().and_then(|cells| cells.mark(fault)) {
                Some(headings) => format!("{headings}: {}", fault.words()),
                None => fault.words().to_string(),
            };
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        reasons.extend(blame.along_with.map(|culprit| self.along_with(block, culprit, unit)));

        let mut cells = cells.map(RecordCells::finish).unwrap_or_default();
        if own_type.is_none() || blame.faults.iter().any(|fault| fault.kind().is_structural()) {
            let text = self.secrecy(columns, index, None).mask(&block.explainer().text(block, record)).into_owned();
            let is_bad = !blame.faults.is_empty();
            cells.push(SheetCell { heading: WHOLE_RECORD.into(), order: (u16::MAX, 0), text, is_bad });
        }
        SheetRow {
            index: Some(block.index_in_input(index)),
            place: format!("{unit} {}", record.line),
            record_type: own_type.map(|_| record.record_type),
            number: None,
            reasons,
            cells,
        }
    }

    fn along_with(&self, block: &Block, culprit: Culprit<'_>, unit: &str) -> String {
        match culprit {
            Culprit::Record(index) => {
                let record = block.record(index);
                let name = self.rules_of(record).filter(|_| self.rules.len() > 1).map_or("record", |rules| &rules.name);
                format!("Rejected only along with the {name} on {unit} {}.", record.line)
            }
            Culprit::Document(problem) => {
                let (line, words) = (problem.line(), problem.words_with_field());
                format!("Rejected with its document, for a fault on {unit} {line}: {words}")
            }
            // No row may have these words, since they need not be about a record.
            Culprit::File(problem) if matches!(problem.kind(), Kind::ControlTotal | Kind::Envelope) => {
                format!(
                    "Rejected only along with the whole file, for a fault on {unit} {}: {}",
                    problem.line(),
                    problem.words()
                )
            }
            Culprit::File(problem) => {
                format!("Rejected only along with the whole file, for a fault on {unit} {}.", problem.line())
            }
        }
    }
}
