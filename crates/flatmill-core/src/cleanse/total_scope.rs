//! Judges the totals and the trailer of a parent, or of a file, once it has ended.

use std::sync::Arc;

use super::carryover::TotalScope;
use super::cleanser::Cleanser;
use super::describe::{PendingProblem, Subject, last_record_before};
use crate::blocks::Block;
use crate::job::Action;
use crate::problem::{Cause, Kind, Problem};
use crate::value::Value;

/// Where and how a scope ends.
pub(super) struct ScopeEnd {
    /// The index of the first record after it.
    pub end: usize,
    /// Whether its last record is its trailer.
    pub has_trailer: bool,
    /// The running sums there.
    pub sums: Vec<i128>,
}

impl Cleanser {
    /// The names of the types that close a record of this type or, for `None`, the file.
    pub(super) fn trailers_of(&self, parent: Option<u16>) -> impl Iterator<Item = &str> {
        let closes = move |parents: &[u16]| parent.map_or(parents.is_empty(), |parent| parents.contains(&parent));
        let trailers =
            self.tree.types.iter().filter(move |own| self.wants_trailers && own.trailer && closes(&own.parents));
        trailers.map(|own| &*own.name)
    }

    pub(super) fn close_scope(
        &self,
        block: &Block,
        scope: &TotalScope,
        end: &ScopeEnd,
        problems: &mut Vec<PendingProblem>,
    ) {
        if !scope.is_whole {
            return;
        }
        let found = match self.missing_trailer(block, scope, end) {
            Some(problem) => vec![problem],
            None => self.wrong_totals(block, scope, end),
        };
        if found.is_empty() {
            return;
        }
        let at = last_record_before(block, end.end);
        let policy = self.policies.of(Kind::ControlTotal);
        let subject = match (policy.action, scope.record_type) {
            (Action::Discard, None) => Subject::File,
            // Under this action a parent is held whole, so it is in this block.
            (Action::Discard, Some(_)) => {
                Subject::Record((scope.index - block.sequence.first_index) as u32 + block.own_records().start as u32)
            }
            _ if end.has_trailer => Subject::Record(at),
            _ => Subject::Nothing,
        };
        for problem in found {
            let problem = Problem { logged: policy.log, ..problem };
            problems.push(PendingProblem { at, subject: subject.clone(), policy, problem });
        }
    }

    fn missing_trailer(&self, block: &Block, scope: &TotalScope, end: &ScopeEnd) -> Option<Problem> {
        if end.has_trailer {
            return None;
        }
        let trailers: Vec<_> = self.trailers_of(scope.record_type).collect();
        if trailers.is_empty() {
            return None;
        }
        let (name, trailers) = (self.scope_name(scope), trailers.join("` or `"));
        let words = format!("{name} ends without its trailer, `{trailers}`; it may be cut short");
        Some(self.total_problem(block, last_line(block, end), scope.record_type, words))
    }

    pub(super) fn wrong_totals(&self, block: &Block, scope: &TotalScope, end: &ScopeEnd) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (index, total) in self.totals.iter().enumerate().filter(|(_, it)| it.is_taken_under(scope.record_type)) {
            let figure = total.figure(end.sums[index].wrapping_sub(scope.sums_before[index]));
            let stating_type = total.stated.record_type();
            let truth = || format!("but {} in {} is {}", total.what, self.scope_name(scope), total.spell(figure));
            let mut statements = scope.statements.iter().filter(|statement| statement.total == index).peekable();
            // A trailer need not be there to state its total, since another type of trailer may have closed the scope.
            let must_be_stated = stating_type.is_some_and(|own| !self.tree.types[usize::from(own)].trailer);
            if must_be_stated && statements.peek().is_none() {
                let words = format!("no record states {}, {}", total.name, truth());
                problems.push(self.total_problem(block, last_line(block, end), stating_type, words));
            }
            for statement in statements.filter(|statement| !total.agrees(&statement.value, figure)) {
                let value = (statement.value != Value::Null)
                    .then(|| total.secrecy.mask(&statement.value.to_string()).into_owned());
                let words =
                    format!("{} states {}, {}", total.name, value.as_deref().unwrap_or("no valid number"), truth());
                let words = total.message.clone().unwrap_or(words);
                let problem = self.total_problem(block, statement.line, stating_type, words);
                problems.push(Problem { field: Some(total.label.clone()), value: value.map(Box::from), ..problem });
            }
        }
        problems
    }

    fn total_problem(&self, block: &Block, line: u64, record_type: Option<u16>, words: String) -> Problem {
        let cause = Cause::Said(Kind::ControlTotal, words.into());
        Problem {
            record: record_type.map(|own| self.type_name(own)),
            ..Problem::new(block.origin.name.clone(), line, cause)
        }
    }

    fn scope_name(&self, scope: &TotalScope) -> String {
        match scope.record_type {
            Some(own) => format!("the `{}` that starts on line {}", self.type_name(own), scope.line),
            None => "the file".into(),
        }
    }

    fn type_name(&self, record_type: u16) -> Arc<str> {
        self.rules[usize::from(record_type)].name.clone()
    }
}

fn last_line(block: &Block, end: &ScopeEnd) -> u64 {
    block.records[..end.end].last().map_or(1, |record| record.line)
}
