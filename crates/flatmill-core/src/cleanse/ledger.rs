//! Control totals and trailers. Each block adds up its own records, and then takes its turn with the ledger.

use super::frame::Frame;
use super::scope::Scope;
use super::stray::Open;
use super::total::Sums;
use super::verdict::Finding;
use super::{Cleanser, Setting, Source, Stated};
use crate::format::Record;
use crate::value::column::value_at;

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
    /// What is open at the end of the reject file, and of the `source` output.
    pub(super) in_rejects: Open,
    pub(super) in_source: Open,
}

impl Ledger {
    pub fn after(discarded: u64) -> Ledger {
        Ledger { discarded, ..Ledger::default() }
    }
}

impl Cleanser {
    /// Opens and closes the block's scopes, and adds a finding for each wrong total and missing trailer.
    pub(super) fn reckon(
        &self,
        frame: &Frame<'_>,
        sums: &[Sums],
        setting: &Setting,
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
                    Some((index, value_at(&frame.headers[field], 0).into_owned(), setting.header_lines[field]))
                }
                Stated::Field(..) => None,
            });
            let (before, stated) = (ledger.running.clone(), stated.collect());
            ledger.open.push(Scope {
                table: None,
                depth: 0,
                index: 0,
                line: 1,
                is_whole: !setting.is_part,
                before,
                stated,
            });
        }
        let Ledger { running, open, .. } = ledger;
        let upto = |end: usize| -> Vec<i128> {
            running.iter().zip(sums).map(|(sum, own)| sum.wrapping_add(own.before(end))).collect()
        };
        let mut close = |scope: Scope, end: usize, by_trailer: bool| {
            self.close(block, &scope, &upto(end), (end, by_trailer), findings);
        };
        let is_scope: Vec<bool> = (0..self.tables.len() as u16)
            .map(|table| {
                self.totals.iter().any(|total| total.scopes.contains(&table))
                    || self.trailers(Some(table)).next().is_some()
            })
            .collect();
        let states: Vec<bool> = (0..self.tables.len() as u16)
            .map(|table| self.totals.iter().any(|total| matches!(total.stated, Stated::Field(own, _) if own == table)))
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
                    is_whole: record.standing.is_whole(),
                    before,
                    stated: Vec::new(),
                });
            }
            if states[usize::from(record.table)] {
                self.state(frame, index as u32, open);
            }
            if let Some(scope) = open.pop_if(|scope| node.trailer && scope.depth == depth) {
                close(scope, index + 1, true);
            }
        }
        while let Some(scope) = open.pop_if(|scope| block.last || scope.depth > block.still_open) {
            close(scope, block.records.len(), false);
        }
        *running = upto(block.records.len());
    }

    /// Notes what a record states, in the scope of each of its totals.
    fn state(&self, frame: &Frame<'_>, index: u32, open: &mut [Scope]) {
        let Record { table, line, .. } = frame.block.records[index as usize];
        for (number, total) in self.totals.iter().enumerate() {
            if let Stated::Field(stating, field) = total.stated
                && stating == table
                && let Some(scope) = open.iter_mut().rfind(|scope| total.is_taken_under(scope.table))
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
}
