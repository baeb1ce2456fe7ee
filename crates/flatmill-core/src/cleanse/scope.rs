//! Judges the totals and the trailer of a parent, or of a file, once it has ended.

use super::verdict::{Finding, Target};
use super::{Cleanser, Stated, Total};
use crate::format::Block;
use crate::job::Action;
use crate::problem::{Cause, Kind, Problem};
use crate::value::Value;

/// The file, or an open record that has totals or a trailer.
pub struct Scope {
    /// `None` for the file.
    pub table: Option<u16>,
    /// How many ancestors a record right under it has.
    pub depth: usize,
    pub index: u64,
    pub line: u64,
    /// False for one of which a reject file holds only a part.
    pub is_whole: bool,
    /// The running totals before it.
    pub before: Vec<i128>,
    /// What has been stated: the total, the value and its line.
    pub stated: Vec<(usize, Value<'static>, u64)>,
}

impl Cleanser {
    /// The names of the types that close a record of this one, or the file.
    pub(super) fn trailers(&self, parent: Option<u16>) -> impl Iterator<Item = &str> {
        let closes = move |parents: &[u16]| parent.map_or(parents.is_empty(), |parent| parents.contains(&parent));
        let trailers =
            self.tree.types.iter().filter(move |node| self.wants_trailers && node.trailer && closes(&node.parents));
        trailers.map(|node| &*node.name)
    }

    /// Judges a scope that ends before the record `end`, where the running totals are `after`.
    pub(super) fn close(
        &self,
        block: &Block,
        scope: &Scope,
        after: &[i128],
        (end, by_trailer): (usize, bool),
        findings: &mut Vec<Finding>,
    ) {
        if !scope.is_whole {
            return;
        }
        let (at, policy) =
            (end.saturating_sub(1).max(block.context.len()) as u32, self.policies.of(Kind::ControlTotal));
        let target = match (policy.action, scope.table) {
            (Action::Discard, None) => Target::File,
            (Action::Discard, Some(_)) => {
                Target::Record((scope.index - block.first_index) as u32 + block.context.len() as u32)
            }
            _ if by_trailer => Target::Record(at),
            _ => Target::Nothing,
        };
        let last_line = block.records[..end].last().map_or(1, |record| record.line);
        let mut report = |line, table: Option<u16>, total: Option<&Total>, value: Option<String>, words: String| {
            let problem = Problem {
                file: block.origin.name.clone(),
                line,
                record: table.map(|table| self.tables[usize::from(table)].name.clone()),
                field: total.map(|total| total.label.clone()),
                value: value.map(Box::from),
                cause: Cause::Said(Kind::ControlTotal, words.into()),
                logged: policy.log,
                excerpt: None,
                offset: None,
                usual_length: None,
            };
            findings.push(Finding { at, target, problem });
        };
        if !by_trailer && self.trailers(scope.table).next().is_some() {
            let trailers = self.trailers(scope.table).collect::<Vec<_>>().join("` or `");
            let words = format!("{} ends without its trailer, `{trailers}`; it may be cut short", self.name(scope));
            return report(last_line, scope.table, None, None, words);
        }
        for (number, total) in self.totals.iter().enumerate().filter(|(_, total)| total.is_taken_under(scope.table)) {
            let figure = total.figure(after[number].wrapping_sub(scope.before[number]));
            let stating = match total.stated {
                Stated::Field(table, _) => Some(table),
                Stated::Header(..) => None,
            };
            let but = || format!("but {} in {} is {}", total.what, self.name(scope), total.spell(figure));
            let mut stated = scope.stated.iter().filter(|(other, ..)| *other == number).peekable();
            // Another type of trailer may have closed the scope.
            if stated.peek().is_none() && stating.is_some_and(|table| !self.tree.types[usize::from(table)].trailer) {
                report(last_line, stating, None, None, format!("no record states {}, {}", total.name, but()));
            }
            for (_, value, line) in stated.filter(|(_, value, _)| !total.agrees(value, figure)) {
                let value = Some(value).filter(|value| **value != Value::Null).map(Value::to_string);
                let words =
                    format!("{} states {}, {}", total.name, value.as_deref().unwrap_or("no valid number"), but());
                report(*line, stating, Some(total), value, words);
            }
        }
    }

    fn name(&self, scope: &Scope) -> String {
        scope.table.map_or("the file".into(), |table| {
            format!("the `{}` that starts on line {}", self.tables[usize::from(table)].name, scope.line)
        })
    }
}
