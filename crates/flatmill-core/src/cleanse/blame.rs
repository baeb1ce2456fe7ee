//! Says of each rejected record which faults are its own, and which other record has taken it along.

use std::cell::OnceCell;
use std::ops::Range;

use super::cleanser::Cleanser;
use super::columns::BlockColumns;
use super::settings::Settings;
use super::verdict::Verdicts;
use crate::blocks::{BlockProblem, shown_value};
use crate::problem::{Cause, Kind, Problem};

/// Why one record is rejected.
#[derive(Clone, Default)]
pub(super) struct Blame<'a> {
    pub faults: Vec<&'a Problem>,
    /// Set unless one of those faults rejects it.
    pub along_with: Option<Culprit<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Culprit<'a> {
    /// The record with this index, whose own row has the reason.
    Record(u32),
    /// A problem of its document that is no one record's.
    Document(&'a Problem),
    /// The problem for which the whole input is rejected.
    File(&'a Problem),
}

impl Cleanser {
    /// One for each record of the block.
    pub(super) fn blame<'a>(
        &self,
        columns: &BlockColumns<'_>,
        verdicts: &'a Verdicts,
        settings: &'a Settings,
    ) -> Vec<Blame<'a>> {
        let (block, file_problem) = (columns.block, settings.file_problem.as_ref());
        let search = OwnerSearch { cleanser: self, columns, settings, failed_checks: OnceCell::new() };
        let mut blames = vec![Blame::default(); block.records.len()];
        let mut is_culprit = vec![false; block.records.len()];
        for reason in &verdicts.reasons {
            let problem = &verdicts.problems[reason.problem];
            let owner = match reason.records.len() {
                1 => Some(reason.records.start),
                _ => search.among(reason.records.clone(), problem),
            };
            if let Some(owner) = owner {
                blames[owner].faults.push(problem);
                is_culprit[owner] = true;
            }
            let culprit = owner.map_or(Culprit::Document(problem), |owner| Culprit::Record(owner as u32));
            blames[reason.records.clone()].iter_mut().for_each(|blame| _ = blame.along_with.get_or_insert(culprit));
        }
        for (record, fault) in &verdicts.other_faults {
            blames[*record as usize].faults.push(fault);
        }
        // A wrong total is shown beside the record that states it.
        let totals = verdicts.problems.iter().chain(file_problem).filter(|it| it.kind() == Kind::ControlTotal);
        for total in totals {
            if let Some(owner) = search.among(verdicts.read.clone(), total) {
                blames[owner].faults.push(total);
            }
        }
        for (index, blame) in blames.iter_mut().enumerate() {
            // An ancestor from an earlier block has had its reason there.
            let ancestor = || block.ancestors(index as u32).filter(|&it| verdicts.fates[it as usize].discarded).last();
            let rejects = |fault: &&Problem| self.policies.of(fault.kind()).reject;
            blame.along_with = match is_culprit[index] || blame.faults.iter().any(rejects) {
                true => None,
                false => {
                    file_problem.map(Culprit::File).or(blame.along_with).or_else(|| ancestor().map(Culprit::Record))
                }
            };
        }
        blames
    }
}

/// Finds the record of a problem, which has only a type's name and a line.
struct OwnerSearch<'a> {
    cleanser: &'a Cleanser,
    columns: &'a BlockColumns<'a>,
    settings: &'a Settings,
    failed_checks: OnceCell<Vec<BlockProblem>>,
}

impl OwnerSearch<'_> {
    /// `None` if none of `records` fits, or if several do that cannot be told apart.
    fn among(&self, mut records: Range<usize>, problem: &Problem) -> Option<usize> {
        let block = self.columns.block;
        if self.cleanser.tree.records_stand_alone() {
            records.start += block.records[records.clone()].partition_point(|record| record.line < problem.line());
            records.end = records.end.min(records.start + 1);
        }
        let rules = self.cleanser.rules.iter().find(|rules| Some(&*rules.name) == problem.record());
        let mut fields = (0..).zip(rules.map_or(&[][..], |rules| &rules.fields));
        let field = fields.find(|(_, field)| Some(&*field.label.name) == problem.field());
        let fits = |&index: &u32| {
            let record = block.record(index);
            let line_of_field = || block.explainer().line(block, index, field.map(|(index, _)| index));
            self.cleanser.rules_of(record).map(|rules| &*rules.name) == problem.record()
                && (record.line == problem.line() || record.line < problem.line() && line_of_field() == problem.line())
        };
        let fitting: Vec<u32> = records.map(|index| index as u32).filter(fits).collect();
        let owner = match (&fitting[..], &problem.cause, field) {
            ([], ..) => None,
            (&[only], ..) => Some(only),
            (_, Cause::Rule(..), _) => self.first_to_fail(&fitting, &problem.cause),
            (_, cause, Some((field, rules))) if rules.value.is_none() && !matches!(cause, Cause::Failed(..)) => {
                self.first_with_value(&fitting, field, problem.value().unwrap_or_default())
            }
            _ => None,
        };
        owner.map(|index| index as usize)
    }

    fn first_to_fail(&self, records: &[u32], cause: &Cause) -> Option<u32> {
        let failed = self.failed_checks.get_or_init(|| {
            let mut failed = Vec::new();
            self.cleanser.check_records(self.columns, self.settings, &mut failed);
            failed.sort_by_key(|check| check.record);
            failed
        });
        let later = &failed[failed.partition_point(|check| check.record < records[0])..];
        let first = later.iter().find(|check| check.cause == *cause && records.binary_search(&check.record).is_ok());
        first.map(|check| check.record)
    }

    /// Different texts may look alike once they are masked, and then there is no telling which was meant.
    fn first_with_value(&self, records: &[u32], field: u32, shown: &str) -> Option<u32> {
        let texts = records.iter().map(|&record| (record, self.columns.text(record, field).unwrap_or_default()));
        let mut alike = texts.filter(|(record, text)| {
            self.cleanser.secrecy(self.columns, *record, Some(field)).mask(&shown_value(text)) == shown
        });
        let (first, text) = alike.next()?;
        alike.all(|(_, other)| other == text).then_some(first)
    }
}
