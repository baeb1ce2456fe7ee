//! Gives a block's problems their names, lines and excerpts, and says what each is about.

use std::ops::Range;
use std::sync::Arc;

use super::cleanser::Cleanser;
use super::columns::BlockColumns;
use super::mask::masked;
use super::policy::Policy;
use super::settings::Settings;
use crate::blocks::{Block, BlockProblem, line_hash};
use crate::job::Action;
use crate::problem::show::Quoted;
use crate::problem::{Cause, Kind, Label, Place, PlacedCell, Problem, Secrecy};
use crate::value::CellReader;

/// A check shows this many problems of a block with their lines.
const EXCERPTS_PER_BLOCK: usize = 20;
/// In detail, this many problems of each record have theirs.
const EXCERPTS_PER_RECORD: usize = 8;

/// A problem that waits to be judged.
#[derive(Clone)]
pub(super) struct PendingProblem {
    /// The index of the record at which it comes to light. Problems are judged in this order.
    pub at: u32,
    pub subject: Subject,
    pub policy: Policy,
    pub problem: Problem,
}

/// What a problem's action applies to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    Record(u32),
    /// The records of a section, of which there may be none.
    Section(Range<usize>),
    File,
    /// The problem is only told.
    Nothing,
}

impl Cleanser {
    /// Describes problems that are in the order of their records.
    pub(super) fn describe_all(
        &self,
        columns: &BlockColumns<'_>,
        problems: Vec<BlockProblem>,
        settings: &Settings,
    ) -> Vec<PendingProblem> {
        let mut excerpts_left = if settings.excerpts { EXCERPTS_PER_BLOCK } else { 0 };
        let mut last_record = None;
        let first_own = columns.block.own_records().start as u32;
        let consequences = self.find_consequences(columns.block, &problems);
        let described = problems.into_iter().zip(consequences).map(|(problem, is_consequence)| {
            if settings.detailed && last_record.replace(problem.record) != Some(problem.record) {
                excerpts_left = EXCERPTS_PER_RECORD;
            }
            let wants_excerpt = problem.record >= first_own && excerpts_left > 0;
            excerpts_left -= usize::from(wants_excerpt);
            let mut pending = self.describe_in(columns, problem, wants_excerpt, settings);
            pending.problem.is_consequence = is_consequence;
            pending
        });
        described.collect()
    }

    pub(super) fn describe_in(
        &self,
        columns: &BlockColumns<'_>,
        found: BlockProblem,
        wants_excerpt: bool,
        settings: &Settings,
    ) -> PendingProblem {
        let secrecy = self.secrecy(columns, found.record, found.field);
        let excerpt = wants_excerpt.then(|| Box::new(self.excerpt(columns, &found)));
        let place = (wants_excerpt && settings.detailed).then(|| Box::new(self.place(columns, &found, secrecy)));
        let mut pending = self.describe(columns.block, found, secrecy);
        pending.problem.place = place;
        pending.problem.excerpt = excerpt;
        pending
    }

    /// `secrecy` is that of the problem's value.
    pub(super) fn describe(&self, block: &Block, found: BlockProblem, secrecy: Secrecy) -> PendingProblem {
        let is_masked_line =
            secrecy != Secrecy::Open && found.field.is_none() && matches!(found.cause, Cause::OddLine(_));
        let line_hash = found.value.as_deref().filter(|_| is_masked_line).map(line_hash);
        let found = if self.has_sensitive_fields { masked(found, secrecy) } else { found };
        let explainer = block.explainer();
        let record = block.record(found.record);
        let policy = self.policies.of(found.cause.kind());
        let subject = match found.cause.kind() {
            // A trailer that fails a check casts doubt on its parent, or on its file.
            Kind::ControlTotal if policy.action == Action::Discard => {
                block.ancestors(found.record).next().map_or(Subject::File, Subject::Record)
            }
            _ => Subject::Record(found.record),
        };
        let usual_length = match &found.cause {
            Cause::OddLine(odd) => Some(odd.usual),
            _ => explainer.padded_length(block, record),
        };
        let problem = Problem {
            file: block.origin.name.clone(),
            line: explainer.line(block, found.record, found.field),
            offset: explainer.byte_offset(block, record),
            record: self.rules_of(record).map(|rules| rules.name.clone()),
            field: self.label(block, &found),
            value: found.value,
            cause: found.cause,
            usual_length,
            line_hash,
            logged: policy.log,
            is_consequence: false,
            others: Vec::new(),
            excerpt: None,
            place: None,
        };
        PendingProblem { at: found.record, subject, policy, problem }
    }

    fn place(&self, columns: &BlockColumns<'_>, problem: &BlockProblem, secrecy: Secrecy) -> Place {
        let block = columns.block;
        // A written layout has masked its problems' values already.
        let unmasked =
            problem.field.filter(|_| secrecy != Secrecy::Open).and_then(|it| columns.text(problem.record, it));
        let rules = self.rules_of(block.record(problem.record));
        let field = rules.zip(problem.field).map(|(rules, field)| &rules.fields[field as usize]);
        let number = |reader: &CellReader| {
            let value = problem.value.as_deref().and_then(|hex| reader.value(hex).ok());
            value.map(|value| value.to_string()).unwrap_or_default().into()
        };
        Place {
            index: block.index_in_input(problem.record),
            fingerprint: block.fingerprint(problem.record),
            cell: field
                .filter(|field| field.value.is_none())
                .map(|field| PlacedCell { source: field.source.clone(), number: field.stored_reader().map(number) }),
            is_line: block.copier().has_lines(),
            value: unmasked.map(Box::from).or_else(|| problem.value.clone()),
            text: block.explainer().excerpt(block, problem).text,
        }
    }

    /// How the message names a problem's field, with the columns that the field has in this record, or the sender's heading.
    fn label(&self, block: &Block, problem: &BlockProblem) -> Option<Arc<Label>> {
        let record = block.record(problem.record);
        let field = problem.field? as usize;
        let label = &self.rules_of(record)?.fields[field].label;
        let explainer = block.explainer();
        let by_heading = || {
            let heading =
                explainer.heading(block, record.record_type.into(), field).filter(|it| !it.trim().is_empty())?;
            Some(format!("column {}", Quoted(&heading))).filter(|position| *position != label.position)
        };
        Some(match explainer.moved_slot(block, record, field).map(|slot| slot.to_string()).or_else(by_heading) {
            Some(position) => Arc::new(Label { position, ..Label::clone(label) }),
            None => label.clone(),
        })
    }
}

/// The index at which a problem comes to light that shows once the records before the index `end` have been read.
pub(super) fn last_record_before(block: &Block, end: usize) -> u32 {
    end.saturating_sub(1).max(block.own_records().start) as u32
}
