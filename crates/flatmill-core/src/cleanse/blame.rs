//! Says of each rejected record which faults are its own, and which other record has taken it along.

use std::ops::Range;

use super::cleanser::Cleanser;
use super::verdict::Verdicts;
use crate::blocks::Block;
use crate::problem::{Kind, Problem};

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
        block: &Block,
        verdicts: &'a Verdicts,
        file_problem: Option<&'a Problem>,
    ) -> Vec<Blame<'a>> {
        let mut blames = vec![Blame::default(); block.records.len()];
        let mut is_culprit = vec![false; block.records.len()];
        for reason in &verdicts.reasons {
            let problem = &verdicts.problems[reason.problem];
            let owner = match reason.records.len() {
                1 => Some(reason.records.start),
                _ => self.owner_among(block, reason.records.clone(), problem),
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
            if let Some(owner) = self.owner_among(block, verdicts.read.clone(), total) {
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

    /// The record that a problem names by its type and its line, unless several of `records` fit those.
    fn owner_among(&self, block: &Block, mut records: Range<usize>, problem: &Problem) -> Option<usize> {
        if self.tree.records_stand_alone() {
            records.start += block.records[records.clone()].partition_point(|record| record.line < problem.line());
            records.end = records.end.min(records.start + 1);
        }
        let mut fitting = records.filter(|&index| {
            let (record, rules) = (&block.records[index], self.rules_of(&block.records[index]));
            let field = || rules?.fields.iter().position(|field| Some(&*field.label.name) == problem.field());
            let line_of_field = || block.explainer().line(block, index as u32, field().map(|field| field as u32));
            rules.map(|rules| &*rules.name) == problem.record()
                && (record.line == problem.line() || record.line < problem.line() && line_of_field() == problem.line())
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }
}
