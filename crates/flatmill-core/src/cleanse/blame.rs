//! Says of each rejected record which faults are its own, and which other record has taken it along.

use super::cleanser::Cleanser;
use super::settings::Settings;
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
    pub(super) fn blame<'a>(&self, block: &Block, verdicts: &'a Verdicts, settings: &'a Settings) -> Vec<Blame<'a>> {
        let file_problem = settings.file_problem.as_ref();
        let mut blames = vec![Blame::default(); block.records.len()];
        let mut is_culprit = vec![false; block.records.len()];
        for reason in &verdicts.reasons {
            let problem = &verdicts.problems[reason.problem];
            let owner = reason.culprit.map(|record| record as usize).or_else(|| self.record_on_line(block, problem));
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
            if let Some(owner) = self.record_on_line(block, total) {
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

    /// The record that the problem of a total names by its type and line, unless several share those.
    fn record_on_line(&self, block: &Block, problem: &Problem) -> Option<usize> {
        let own = block.own_records();
        let first = own.start + block.records[own.clone()].partition_point(|record| record.line < problem.line());
        let mut fitting = (first..own.end)
            .take_while(|&index| block.records[index].line == problem.line())
            .filter(|&index| self.rules_of(&block.records[index]).map(|rules| &*rules.name) == problem.record());
        fitting.next().filter(|_| fitting.next().is_none())
    }
}
