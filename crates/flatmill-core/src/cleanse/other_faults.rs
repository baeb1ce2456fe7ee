//! A rejected record's further faults, which its reason lists so that one correction can mend them all.

use super::cleanser::Cleanser;
use super::document::Documents;
use super::rules::FieldRules;
use super::verdict::Verdicts;
use crate::blocks::{Block, BlockProblem};
use crate::problem::{Cause, Kind, Problem};

impl Cleanser {
    /// For each problem, whether it may only follow from an earlier one of its record. They are in the order of their records.
    pub(super) fn find_consequences(&self, block: &Block, problems: &[BlockProblem]) -> Vec<bool> {
        let mut consequences = Vec::with_capacity(problems.len());
        for own in problems.chunk_by(|a, b| a.record == b.record) {
            match (own, self.rules_of(block.record(own[0].record))) {
                ([_], _) | (_, None) => consequences.extend(own.iter().map(|_| false)),
                (_, Some(rules)) => consequences.extend(consequences_among(own, &rules.fields)),
            }
        }
        consequences
    }
}

/// A field that cannot be read is null, so what uses it may fail too. In a damaged record, that may be so of any field.
fn consequences_among<'a>(problems: &'a [BlockProblem], fields: &'a [FieldRules]) -> impl Iterator<Item = bool> {
    let mut is_unread = vec![false; fields.len()];
    let mut is_damaged = false;
    problems.iter().map(move |problem| {
        let (kind, field) = (problem.cause.kind(), problem.field.map(|field| field as usize));
        let used = problem.cause.fields(field);
        let may_follow_damage = matches!(problem.cause, Cause::Required | Cause::Rule(..) | Cause::Failed(..));
        let is_consequence = (is_damaged && may_follow_damage) || uses_any(fields, used, &is_unread);
        is_damaged |= kind.is_structural();
        if let Some(field) = field.filter(|_| !kind.is_violation() || kind == Kind::Required) {
            is_unread[field] = true;
        }
        is_consequence
    })
}

/// Whether one of the fields in `to_visit` is flagged, or is worked out from one that is.
fn uses_any(fields: &[FieldRules], mut to_visit: Vec<usize>, flags: &[bool]) -> bool {
    let mut visited = Vec::new();
    while let Some(field) = to_visit.pop() {
        if flags[field] {
            return true;
        }
        if !visited.contains(&field) {
            visited.push(field);
            let inputs = fields[field].value.iter().chain(&fields[field].only_if).flat_map(|bound| &bound.inputs);
            to_visit.extend(inputs.filter_map(|input| input.own_field()));
        }
    }
    false
}

impl Verdicts {
    /// Gives each reason the other faults of its document. Where a whole input is discarded, only its record's are known.
    pub(super) fn list_other_faults(&mut self, documents: &Documents<'_>) {
        let mut by_start: Vec<_> = self.reasons.iter().filter(|_| !self.other_faults.is_empty()).collect();
        by_start.sort_by_key(|reason| reason.records.start);
        for (record, fault) in &self.other_faults {
            let earlier = &by_start[..by_start.partition_point(|reason| reason.records.start <= *record as usize)];
            if let Some(reason) = earlier.last().filter(|reason| documents.is_in(*record, &reason.records)) {
                add_other(&mut self.problems[reason.problem], fault);
            }
            if let Some((_, problem)) = self.file_problem.as_mut().filter(|(at, _)| at == record) {
                add_other(problem, fault);
            }
        }
    }
}

fn add_other(reason: &mut Problem, fault: &Problem) {
    reason.others.push(Problem { usual_length: None, line_hash: None, logged: false, ..fault.clone() });
}
