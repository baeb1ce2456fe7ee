//! Turns a block's problems into a fate for each record, a document at a time.

use std::ops::Range;

use super::carryover::Carryover;
use super::cleanser::Cleanser;
use super::describe::{PendingProblem, Subject};
use super::document::{Document, Documents};
use super::policy::Policy;
use super::settings::Settings;
use crate::error::Error;
use crate::job::Action;
use crate::problem::show::counted;
use crate::problem::{Cause, Problem};
use crate::sink::{Composed, Verdict};

/// What becomes of a record. A clean one has none of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Fate {
    /// It gives no row.
    pub discarded: bool,
    /// It is copied to the reject file.
    pub rejected: bool,
    /// A restriction has rejected its document, whose further problems are not told.
    pub violated: bool,
}

impl Fate {
    /// The fate of what goes down neither path.
    pub(super) const LEFT_OUT: Fate = Fate { discarded: true, rejected: false, violated: false };

    pub(super) fn under(policy: Policy) -> Fate {
        Fate { discarded: policy.action >= Action::Discard, rejected: policy.reject, violated: false }
    }

    /// `is_clean` says whether the record gives a row.
    pub(super) fn verdict(self, is_clean: bool) -> Verdict {
        match self {
            Fate { rejected: true, .. } if is_clean => Verdict::Kept,
            Fate { rejected: true, .. } => Verdict::Rejected,
            Fate { discarded: true, .. } => Verdict::Discarded,
            _ if is_clean => Verdict::Clean,
            _ => Verdict::Filtered,
        }
    }

    pub(super) fn with(self, more: Fate) -> Fate {
        Fate {
            discarded: self.discarded | more.discarded,
            rejected: self.rejected | more.rejected,
            violated: self.violated | more.violated,
        }
    }
}

#[derive(Default)]
pub(super) struct Verdicts {
    /// One for each record of the block.
    pub fates: Vec<Fate>,
    /// The records that count as read. Copies of ancestors do not, nor do the records past a stop.
    pub read: Range<usize>,
    /// The problems to tell, in order.
    pub problems: Vec<Problem>,
    /// One for each rejected document.
    pub reasons: Vec<Reason>,
    /// The problems of lines of an odd length that are not their document's reason, each with the index of its record.
    pub odd_lines: Vec<(u32, Problem)>,
    /// Whether an input that has no records is discarded. It counts as one record, or the run would seem clean.
    pub discards_empty_input: bool,
    pub stop: Option<Error>,
    /// The first problem for which the whole input must be discarded, with the index of its record.
    pub file_problem: Option<(u32, Problem)>,
    /// The faults of the block's own records that are no reason, told or not, each with the index of its record.
    pub other_faults: Vec<(u32, Problem)>,
    /// The clean rows, if the output has a composer.
    pub composed: Option<Composed>,
}

/// Why a document is rejected.
pub(super) struct Reason {
    /// The index of its first problem among [`Verdicts::problems`].
    pub problem: usize,
    /// The index of the record whose fault that is, if it is one's.
    pub culprit: Option<u32>,
    /// The indexes of its records.
    pub records: Range<usize>,
}

/// The stop of a run that has discarded more than `most` records.
pub fn too_many(discarded: u64, most: u64) -> Error {
    let found = counted(discarded, "record");
    Error::stopped(format!("stopped by `max_rejects`: {found} discarded, and the limit is {most}"))
}

impl Cleanser {
    /// The verdicts that these problems would give if there were no `max_rejects`, so that every record has one.
    pub(super) fn try_judging(
        &self,
        documents: &Documents<'_>,
        problems: &[PendingProblem],
        settings: &Settings,
    ) -> Verdicts {
        let unlimited = Settings { max_rejects: None, ..settings.clone() };
        self.judge(documents, problems.to_vec(), &unlimited, &mut Carryover::after(0))
    }

    /// `problems` must be in input order.
    pub(super) fn judge(
        &self,
        documents: &Documents<'_>,
        problems: Vec<PendingProblem>,
        settings: &Settings,
        carryover: &mut Carryover,
    ) -> Verdicts {
        let block = documents.block;
        let fates = vec![Fate::default(); block.records.len()];
        let verdicts = Verdicts { fates, read: block.own_records(), ..Verdicts::default() };
        let mut judge = Judge { documents, settings, carryover, verdicts };
        if let Some(problem) = &settings.file_problem {
            judge.discard_all(problem, self.policies.of(problem.kind()));
        }
        for problem in problems {
            let is_past_stop = judge.verdicts.stop.is_some() && problem.at as usize >= judge.verdicts.read.end;
            if is_past_stop {
                break;
            }
            judge.take(problem);
        }
        judge.verdicts
    }
}

struct Judge<'a> {
    documents: &'a Documents<'a>,
    settings: &'a Settings,
    carryover: &'a mut Carryover,
    verdicts: Verdicts,
}

impl Judge<'_> {
    /// Discards every record, because an earlier pass found this problem of the whole input.
    fn discard_all(&mut self, problem: &Problem, policy: Policy) {
        let count = self.verdicts.fates.len();
        self.give_fate(0..count, Fate { discarded: true, rejected: policy.reject, violated: true });
        // The problem is told once: beside the input's first record or, if it has none, at its end.
        let is_time_to_tell = count > 0 || self.documents.block.sequence.is_last;
        if is_time_to_tell && !std::mem::replace(&mut self.carryover.has_told_file_problem, true) {
            self.verdicts.problems.push(problem.clone());
            if count == 0 {
                self.verdicts.discards_empty_input = true;
                self.carryover.discarded += 1;
            } else if policy.reject {
                self.verdicts.reasons.push(Reason { problem: 0, culprit: None, records: 0..0 });
            }
        }
        self.verdicts.stop = self.stop_for_max_rejects();
    }

    fn take(&mut self, pending: PendingProblem) {
        let PendingProblem { at, subject, policy, mut problem } = pending;
        let before = self.fate_so_far(&subject);
        let is_own = at as usize >= self.verdicts.read.start;
        if before.rejected && is_own && matches!(problem.cause, Cause::OddLine(_)) {
            self.verdicts.odd_lines.push((at, problem.clone()));
        }
        // A wrong total or envelope is no fault of the record at which it comes to light.
        let is_fault = is_own && !problem.is_consequence && subject == Subject::Record(at);
        if adds_nothing(&problem, policy, before) {
            self.verdicts.other_faults.extend(is_fault.then_some((at, problem)));
            return;
        }
        // An ancestor's problem was told in the ancestor's own block. Here it only takes the records under it along.
        // A block with no records has no ancestors, so its problems, such as a missing trailer, are its own.
        let is_told = is_own || self.verdicts.fates.is_empty();
        if policy.action == Action::Stop && is_told && self.verdicts.stop.is_none() {
            self.stop_at(at, &mut problem);
        }
        let fate = Fate { violated: problem.kind().is_violation(), ..Fate::under(policy) };
        let changes_fate = before.with(fate) != before;
        let records = self.records_affected(&subject, policy.action, changes_fate);
        let discards_input = records.is_none();
        let is_file_problem = discards_input && self.verdicts.file_problem.is_none();
        if is_file_problem {
            self.verdicts.file_problem = Some((at, problem.clone()));
        }
        let records = records.unwrap_or(0..0);
        if is_told {
            let rejects_something = !records.is_empty() || matches!(subject, Subject::Section(_));
            if fate.rejected && !before.rejected && rejects_something {
                let culprit = (subject == Subject::Record(at)).then_some(at);
                let reason = Reason { problem: self.verdicts.problems.len(), culprit, records: records.clone() };
                self.verdicts.reasons.push(reason);
            } else if is_fault && !is_file_problem {
                self.verdicts.other_faults.push((at, problem.clone()));
            }
            self.verdicts.problems.push(problem);
        }
        self.give_fate(records.clone(), fate);
        if self.verdicts.stop.is_none()
            && let Some(stop) = self.stop_for_max_rejects()
        {
            self.verdicts.stop = Some(stop);
            self.verdicts.read.end = records.end.max(self.verdicts.read.start);
        }
    }

    fn fate_so_far(&self, subject: &Subject) -> Fate {
        let is_file_discarded = self.settings.file_problem.is_some();
        match subject {
            &Subject::Record(record) => self.verdicts.fates[record as usize],
            // A wrong envelope is told even if a restriction has rejected its section.
            Subject::Section(records) if !records.is_empty() && !is_file_discarded => {
                Fate { violated: false, ..self.verdicts.fates[records.start] }
            }
            _ => Fate { violated: is_file_discarded, ..Fate::default() },
        }
    }

    fn stop_at(&mut self, record: u32, problem: &mut Problem) {
        // The run's error says it, so it is not printed as a problem too.
        problem.logged = false;
        self.verdicts.stop = Some(Error::stopped(format!("stopped by {}: {problem}", problem.kind())));
        self.verdicts.read.end = self.verdicts.fates.len().min(record as usize + 1);
    }

    /// The records to which an action applies, or `None` if it discards the whole input.
    ///
    /// Where the action does not change the subject's fate, its document has that fate already and is not looked for.
    fn records_affected(&self, subject: &Subject, action: Action, changes_fate: bool) -> Option<Range<usize>> {
        let discards = action == Action::Discard;
        let documents = self.documents;
        Some(match subject {
            Subject::Nothing => 0..0,
            Subject::File if !discards => 0..0,
            Subject::File => return None,
            _ if discards && documents.document == Document::File => return None,
            &Subject::Record(record) if discards && changes_fate => documents.around(record),
            &Subject::Record(record) => record as usize..record as usize + 1,
            Subject::Section(records) if discards && !records.is_empty() => {
                documents.around(records.start as u32).start..documents.around(records.end as u32 - 1).end
            }
            Subject::Section(records) => records.clone(),
        })
    }

    /// Adds to the fate of some records, and counts those that it discards for the first time.
    fn give_fate(&mut self, records: Range<usize>, fate: Fate) {
        for index in records {
            let before = self.verdicts.fates[index];
            let is_newly_discarded = fate.discarded && !before.discarded && self.verdicts.read.contains(&index);
            self.carryover.discarded += u64::from(is_newly_discarded);
            self.verdicts.fates[index] = before.with(fate);
        }
    }

    fn stop_for_max_rejects(&self) -> Option<Error> {
        let discarded = self.carryover.discarded;
        self.settings.max_rejects.filter(|&most| discarded > most).map(|most| too_many(discarded, most))
    }
}

/// Whether a problem is passed over, given the fate that its subject has from the problems before it.
fn adds_nothing(problem: &Problem, policy: Policy, before: Fate) -> bool {
    // A restriction or an expression may fail only because an earlier error has left a value null.
    let may_be_a_consequence = problem.kind().is_violation() || matches!(problem.cause, Cause::Failed(..));
    (before.violated && policy.action != Action::Stop) || (before.discarded && may_be_a_consequence)
}
