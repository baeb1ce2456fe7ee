//! What a wrong envelope does to its section or its input, and what becomes of the sections that have no records.

use super::cleanser::Cleanser;
use super::describe::{PendingProblem, Subject, last_record_before};
use super::settings::Settings;
use super::verdict::{Fate, Verdicts};
use crate::blocks::{Block, Section};
use crate::job::Action;
use crate::problem::{Cause, Kind, Problem};
use crate::sink::Counts;

impl Cleanser {
    pub(super) fn envelope_problems(&self, block: &Block) -> impl Iterator<Item = PendingProblem> {
        let policy = self.policies.of(Kind::Envelope);
        block.sections_with_problems().into_iter().filter_map(move |section| {
            let wrong = section.problem?;
            let cause = Cause::Said(Kind::Envelope, wrong.words);
            let problem = Problem { logged: policy.log, ..Problem::new(block.origin.name.clone(), wrong.line, cause) };
            let at = last_record_before(block, section.records.end);
            // What encloses documents may have been settled in part already, so it can be discarded only with its input.
            let subject = if section.is_document { Subject::Section(section.records) } else { Subject::File };
            Some(PendingProblem { at, subject, policy, problem })
        })
    }

    /// Counts a document that has no records as one record if its envelope is wrong. Otherwise the run would seem clean.
    pub(super) fn count_empty_sections(&self, block: &Block, verdicts: &Verdicts, counts: &mut Counts) {
        let policy = self.policies.of(Kind::Envelope);
        let is_counted = |section: &Section| {
            section.is_document && section.records.is_empty() && section.records.start <= verdicts.read.end
        };
        let count = block.sections_with_problems().into_iter().filter(is_counted).count() as u64;
        counts.read += count;
        if policy.action >= Action::Discard {
            counts.discarded += count;
        } else {
            counts.filtered += count;
        }
        if policy.reject {
            counts.rejected += count;
        }
    }

    /// A section that has no records shares the fate of what encloses it, unless its own envelope is wrong.
    pub(super) fn fate_of_empty_section(
        &self,
        block: &Block,
        section: &Section,
        verdicts: &Verdicts,
        settings: &Settings,
    ) -> Fate {
        let records_before = section.records.start;
        if records_before > verdicts.read.end {
            return Fate::LEFT_OUT;
        }
        if let Some(problem) = &settings.file_problem {
            return Fate { rejected: self.policies.of(problem.kind()).reject, ..Fate::LEFT_OUT };
        }
        let mut fate = match section.problem {
            Some(_) => Fate::under(self.policies.of(Kind::Envelope)),
            None => Fate::default(),
        };
        let Some(last) = (records_before as u32).checked_sub(1) else { return fate };
        for open in block.ancestors(last).chain([last]) {
            let encloses = self.tree.type_of(block.record(open)).is_some_and(|own| own.encloses_documents);
            let outer = verdicts.fates[open as usize];
            if encloses && outer.discarded {
                fate = fate.with(outer);
            }
        }
        fate
    }
}
