//! Control totals and trailers. Each block adds up its own records, and then takes its turn with the ledger.

use std::sync::Arc;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};

use super::frame::{Frame, On};
use super::verdict::{Finding, Target};
use super::{Bound, Cleanser, Source};
use crate::format::{Fault, Record};
use crate::job::Action;
use crate::problem::{Cause, Kind, Label, Problem};
use crate::value::column::value_at;
use crate::value::number::TENS;
use crate::value::{Type, Value};

pub struct Total {
    pub stated: Stated,
    pub label: Arc<Label>,
    /// The types of the records under which it is taken. With none, it is the file's.
    pub scopes: Vec<u16>,
    /// For each type that it is of: the type, its `sum` and its `where`.
    pub terms: Vec<(usize, Option<Bound>, Option<Bound>)>,
    /// That of each term's values, and so of the sum.
    pub scale: u8,
    pub modulo: Option<u64>,
    /// Such as "`batch_control.debits`", and "the sum of `amount` over `entry`".
    pub name: String,
    pub what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stated {
    Field(u16, usize),
    Header(usize),
}

/// What an input's blocks must know of those before them.
#[derive(Default)]
pub struct Ledger {
    /// In the whole run.
    pub discarded: u64,
    /// Whether the problem that discards the whole input has been reported.
    pub(super) told: bool,
    /// Each total over all records so far. Sums wrap, and their differences are right.
    running: Vec<i128>,
    /// The file, and then the open records that have totals or a trailer.
    open: Vec<Scope>,
    begun: bool,
}

struct Scope {
    /// `None` for the file.
    table: Option<u16>,
    /// How many ancestors a record right under it has.
    depth: usize,
    index: u64,
    line: u64,
    /// The running totals before it.
    before: Vec<i128>,
    /// What has been stated: the total, the value and its line.
    stated: Vec<(usize, Value<'static>, u64)>,
}

impl Ledger {
    pub fn after(discarded: u64) -> Ledger {
        Ledger { discarded, ..Ledger::default() }
    }
}

impl Cleanser {
    /// For each total, what the block's own records add before each record, and after the last.
    pub(super) fn sums(&self, frame: &Frame<'_>, faults: &mut Vec<Fault>) -> Vec<Vec<i128>> {
        let sums = self.totals.iter().map(|total| {
            let mut sums = vec![0i128; frame.block.records.len() + 1];
            for (table, sum, only) in &total.terms {
                let on = On::table(*table, sum.iter().chain(only).any(|bound| bound.per_row));
                let (active, records) = (frame.passing(on, only, faults), frame.records(*table, on.per_row));
                let values = sum.as_ref().map(|sum| frame.evaluate(On { active: active.as_ref(), ..on }, sum, faults));
                let valid = values.as_ref().map_or(active.as_ref(), |values| values.nulls().map(|nulls| nulls.inner()));
                let mut add = |value: &dyn Fn(usize) -> i128| {
                    for row in (0..records.len()).filter(|&row| valid.is_none_or(|valid| valid.value(row))) {
                        let sum = &mut sums[records[row] as usize + 1];
                        *sum = sum.wrapping_add(value(row));
                    }
                };
                match values.as_ref().map(|values| (values, Type::of(values.data_type()))) {
                    None => add(&|_| 1),
                    Some((values, Type::Integer)) => {
                        let values = values.as_primitive::<Int64Type>().values();
                        add(&|row| values[row].into());
                    }
                    Some((values, _)) => {
                        let values = values.as_primitive::<Decimal128Type>().values();
                        add(&|row| values[row]);
                    }
                }
            }
            sums[..=frame.block.context.len()].fill(0);
            (1..sums.len()).for_each(|at| sums[at] = sums[at].wrapping_add(sums[at - 1]));
            sums
        });
        sums.collect()
    }

    /// Opens and closes the block's scopes, and adds a finding for each wrong total and missing trailer.
    pub(super) fn reckon(
        &self,
        frame: &Frame<'_>,
        sums: &[Vec<i128>],
        header_lines: &[u64],
        ledger: &mut Ledger,
        findings: &mut Vec<Finding>,
    ) {
        if !self.reckons() {
            return;
        }
        let block = frame.block;
        if !std::mem::replace(&mut ledger.begun, true) {
            ledger.running = vec![0; sums.len()];
            let stated = self.totals.iter().enumerate().filter_map(|(index, total)| match total.stated {
                Stated::Header(field) => {
                    Some((index, value_at(&frame.headers[field], 0).into_owned(), header_lines[field]))
                }
                Stated::Field(..) => None,
            });
            let (before, stated) = (ledger.running.clone(), stated.collect());
            ledger.open.push(Scope { table: None, depth: 0, index: 0, line: 1, before, stated });
        }
        let Ledger { running, open, .. } = ledger;
        let upto = |end: usize| -> Vec<i128> {
            running.iter().zip(sums).map(|(sum, own)| sum.wrapping_add(own[end])).collect()
        };
        let mut close = |scope: Scope, end: usize, by_trailer: bool| {
            self.close(frame, &scope, &upto(end), (end, by_trailer), findings);
        };
        let is_scope: Vec<bool> = (0..self.tables.len() as u16)
            .map(|table| {
                self.totals.iter().any(|total| total.scopes.contains(&table))
                    || self.trailers(Some(table)).next().is_some()
            })
            .collect();
        let mut depths = Vec::with_capacity(block.records.len());
        for (index, record) in block.records.iter().enumerate() {
            let depth = depths.get(record.parent as usize).map_or(0, |above| above + 1);
            depths.push(depth);
            let Some(node) = self.tree.node(record).filter(|_| index >= block.context.len()) else { continue };
            while let Some(scope) = open.pop_if(|scope| scope.depth > depth) {
                close(scope, index, false);
            }
            if is_scope[usize::from(record.table)] {
                let (table, line, before) = (Some(record.table), record.line, upto(index));
                open.push(Scope {
                    table,
                    depth: depth + 1,
                    index: block.index(index as u32),
                    line,
                    before,
                    stated: Vec::new(),
                });
            }
            self.state(frame, index as u32, open);
            if let Some(scope) = open.pop_if(|scope| node.trailer && scope.depth == depth) {
                close(scope, index + 1, true);
            }
        }
        while let Some(scope) = open.pop_if(|scope| block.last || scope.depth > block.still_open) {
            close(scope, block.records.len(), false);
        }
        *running = upto(block.records.len());
    }

    fn trailers(&self, parent: Option<u16>) -> impl Iterator<Item = &str> {
        let closes = move |parents: &[u16]| parent.map_or(parents.is_empty(), |parent| parents.contains(&parent));
        let trailers =
            self.tree.types.iter().filter(move |node| self.wants_trailers && node.trailer && closes(&node.parents));
        trailers.map(|node| &*node.name)
    }

    /// Notes what a record states, in the scope of each of its totals.
    fn state(&self, frame: &Frame<'_>, index: u32, open: &mut [Scope]) {
        let Record { table, line, .. } = frame.block.records[index as usize];
        for (number, total) in self.totals.iter().enumerate() {
            if let Stated::Field(stating, field) = total.stated
                && stating == table
                && let Some(scope) = open.iter_mut().rfind(|scope| total.is_taken_in(scope))
            {
                let column = frame.column(usize::from(table), &Source::Field(field), false);
                let value = value_at(&column, frame.row(index) as usize).into_owned();
                // Two different statements are enough for one to be wrong.
                let known: Vec<_> = scope.stated.iter().filter(|(other, ..)| *other == number).collect();
                if known.len() < 2 && known.iter().all(|(_, other, _)| *other != value) {
                    scope.stated.push((number, value, line));
                }
            }
        }
    }

    /// Judges a scope that ends before the record `end`.
    fn close(
        &self,
        frame: &Frame<'_>,
        scope: &Scope,
        after: &[i128],
        (end, by_trailer): (usize, bool),
        findings: &mut Vec<Finding>,
    ) {
        let (block, policy) = (frame.block, self.policies.of(Kind::ControlTotal));
        let at = end.saturating_sub(1) as u32;
        let target = match (policy.action, scope.table) {
            (Action::Discard, None) => Target::File,
            (Action::Discard, Some(_)) => {
                Target::Record((scope.index - block.first_index) as u32 + block.context.len() as u32)
            }
            _ if by_trailer => Target::Record(at),
            _ => Target::Nothing,
        };
        let name = |table: Option<u16>| table.map(|table| self.tables[usize::from(table)].name.clone());
        let last_line = block.records.get(at as usize).map_or(1, |record| record.line);
        let mut report = |line, record, field, value: Option<String>, words: String| {
            let (file, value, cause) =
                (block.origin.name.clone(), value.map(Box::from), Cause::Said(Kind::ControlTotal, words.into()));
            let problem = Problem { file, line, record, field, value, cause, logged: policy.log, excerpt: None };
            findings.push(Finding { at, target, problem });
        };
        let whole = || {
            name(scope.table)
                .map_or("the file".into(), |name| format!("the `{name}` that starts on line {}", scope.line))
        };
        let trailers: Vec<_> = self.trailers(scope.table).collect();
        if !by_trailer && !trailers.is_empty() {
            let words =
                format!("{} ends without its trailer, `{}`; it may be cut short", whole(), trailers.join("` or `"));
            return report(last_line, name(scope.table), None, None, words);
        }
        for (number, total) in self.totals.iter().enumerate().filter(|(_, total)| total.is_taken_in(scope)) {
            let sum = after[number].wrapping_sub(scope.before[number]);
            let modulo = total.modulo.and_then(|modulo| i128::from(modulo).checked_mul(TENS[usize::from(total.scale)]));
            let sum = modulo.map_or(sum, |modulo| sum.rem_euclid(modulo));
            let stating = match total.stated {
                Stated::Field(table, _) => Some(table),
                Stated::Header(..) => None,
            };
            let but = || {
                let sum = if sum.unsigned_abs() < TENS[38] as u128 {
                    Value::Decimal(sum, total.scale).to_string()
                } else {
                    "out of range".into()
                };
                format!("but {} in {} is {sum}", total.what, whole())
            };
            let mut stated = scope.stated.iter().filter(|(other, ..)| *other == number).peekable();
            // Another type of trailer may have closed the scope.
            if stated.peek().is_none() && stating.is_some_and(|table| !self.tree.types[usize::from(table)].trailer) {
                report(last_line, name(stating), None, None, format!("no record states {}, {}", total.name, but()));
            }
            for (_, value, line) in
                stated.filter(|(_, value, _)| !value.digits().is_some_and(|stated| equal(stated, (sum, total.scale))))
            {
                let value = Some(value).filter(|value| **value != Value::Null).map(Value::to_string);
                let words =
                    format!("{} states {}, {}", total.name, value.as_deref().unwrap_or("no valid number"), but());
                report(*line, name(stating), Some(total.label.clone()), value, words);
            }
        }
    }
}

impl Total {
    fn is_taken_in(&self, scope: &Scope) -> bool {
        scope.table.map_or(self.scopes.is_empty(), |table| self.scopes.contains(&table))
    }
}

fn equal(a: (i128, u8), b: (i128, u8)) -> bool {
    let widened = |(digits, scale): (i128, u8)| digits.checked_mul(TENS[usize::from(a.1.max(b.1) - scale)]);
    widened(a) == widened(b)
}
