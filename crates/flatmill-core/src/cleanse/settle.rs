//! A worker's whole task: one block to its columns and faults, and on to its verdicts.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;

use super::field::Found;
use super::frame::{Frame, On};
use super::verdict::{Finding, Target};
use super::{Cleanser, Document, Ledger};
use crate::format::{Block, Extract, Fault, Grid, Role};
use crate::job::Action;
use crate::problem::{Cause, Excerpt, Kind, Label, Problem};
use crate::sink::{Edge, Settled};
use crate::value::Type;

/// A check shows this many problems with their lines.
const EXCERPTS: usize = 20;
/// In detail, this many of each record have theirs.
const RECORD_EXCERPTS: usize = 8;

/// What holds for all blocks in one reading of an input.
#[derive(Clone, Default)]
pub struct Setting {
    /// One row for each header field.
    pub headers: Vec<ArrayRef>,
    /// The line of each.
    pub header_lines: Vec<u64>,
    /// Whether the first problems carry their lines.
    pub excerpts: bool,
    /// Whether repairs are listed, and not only counted.
    pub repairs: bool,
    /// Whether results have their [`crate::sink::Detail`].
    pub detailed: bool,
    /// More discarded records than this stop the run.
    pub max_rejects: Option<u64>,
    /// The problem for which an earlier reading discarded the whole input.
    pub condemned: Option<Problem>,
    /// Whether the input is a reject file that lacks some of its original's records, and so cannot meet its totals.
    pub is_part: bool,
    /// The record types whose rows the output has already.
    pub loaded: Vec<Arc<str>>,
}

/// Brings a block the ledger from the one before, and takes it on to the next.
pub struct Baton {
    pub from: Receiver<Ledger>,
    pub to: Sender<Ledger>,
}

/// In detail: the line and the type of each of a block's own records.
pub(super) fn types(block: &Block, setting: &Setting) -> Vec<(u64, u16)> {
    let own = if setting.detailed { &block.records[block.context.len()..] } else { &[] };
    own.iter().map(|record| (record.line, record.table)).collect()
}

impl Cleanser {
    pub fn settle(&self, mut block: Block, setting: &Setting, baton: Option<Baton>) -> Settled {
        let mut found = Found { faults: std::mem::take(&mut block.faults), ..Found::default() };
        let cut = self.cut(&mut block, &mut found.faults);
        let mut frame = self.read(&mut block, cut, &setting.headers, &mut found);
        self.check(&frame, setting, &mut found.faults);
        if frame.block.role != Role::Records {
            let mut settled = self.edge(&frame, found.faults);
            settled.detail.types = types(frame.block, setting);
            return settled;
        }
        let wanted: Vec<_> =
            (0..self.tables.len()).map(|table| self.wanted(&frame, table, &mut found.faults)).collect();
        let sums: Vec<_> = self.totals.iter().map(|total| total.sums(&frame, &mut found.faults)).collect();
        // Faults come field by field, and a record's own before its fields', so a stable sort gives input order.
        found.faults.sort_by_key(|fault| fault.record);
        let may_discard = !found.faults.is_empty() || self.discards_by_total();
        let joined = if self.document == Document::Keyed && may_discard {
            // Keys are cut anew, which needs the block to itself.
            let Frame { file, typed, row_of, ancestors, oversize, .. } = frame;
            let joined = self.tree.joined(&mut block, 0);
            frame = Frame {
                tables: &self.tables,
                block: &block,
                file,
                headers: &setting.headers,
                typed,
                row_of,
                ancestors,
                oversize,
            };
            joined
        } else {
            Vec::new()
        };
        let own = frame.block.context.len() as u32;
        let mut excerpts = if setting.excerpts { 0..EXCERPTS } else { 0..0 };
        let mut last = None;
        let findings = found.faults.into_iter().map(|fault| {
            if setting.detailed && last.replace(fault.record) != Some(fault.record) {
                excerpts = 0..RECORD_EXCERPTS;
            }
            let excerpt = fault.record >= own && excerpts.next().is_some();
            self.finding(frame.block, fault, excerpt)
        });
        let mut findings: Vec<_> = findings.collect();

        // A block that an earlier one's failure leaves without a ledger is never delivered.
        let mut ledger = baton.as_ref().and_then(|baton| baton.from.recv().ok()).unwrap_or_default();
        if baton.is_some() {
            self.reckon(&frame, &sums, setting, &mut ledger, &mut findings);
        }
        findings.extend(self.envelopes(frame.block));
        findings.sort_by_key(|finding| finding.at);
        let mut verdicts = self.judge(frame.block, findings, &joined, setting, &mut ledger);
        if self.has_strays() {
            self.follow_copies(&frame, &wanted, &mut verdicts, &mut ledger, setting);
        }
        if let Some(baton) = baton {
            // Nobody waits behind the last block.
            _ = baton.to.send(ledger);
        }
        self.route(&frame, verdicts, &wanted, found.mends, setting)
    }

    /// Each type's records, and their cells.
    fn cut(&self, block: &mut Block, faults: &mut Vec<Fault>) -> Vec<(Vec<u32>, Grid)> {
        let mut rows = vec![Vec::new(); self.tables.len()];
        let mut first = 0;
        for run in block.records.chunk_by(|a, b| a.table == b.table) {
            let indices = first..first + run.len() as u32;
            first = indices.end;
            if let Some(rows) = rows.get_mut(usize::from(run[0].table)) {
                rows.extend(indices);
            }
        }
        let cutter = block.origin.cutter.clone();
        let cut = rows.into_iter().enumerate().map(|(table, rows)| {
            let grid = cutter.cut(block, table, &rows, faults);
            (rows, grid)
        });
        cut.collect()
    }

    /// Runs each type's `checks`, and finds the merged records that are one too many.
    fn check(&self, frame: &Frame<'_>, setting: &Setting, faults: &mut Vec<Fault>) {
        for (index, (table, node)) in self.tables.iter().zip(&self.tree.types).enumerate() {
            let fault = |record, cause| Fault { record, field: None, value: None, cause };
            if node.merge && frame.block.role == Role::Records {
                let mut taken = vec![false; frame.block.records.len()];
                for &record in frame.records(index, false) {
                    if std::mem::replace(&mut taken[frame.block.records[record as usize].parent as usize], true) {
                        let words = format!(
                            "this is a second `{}` record, and only one can be merged into its parent",
                            table.name
                        );
                        faults.push(fault(record, Cause::Said(Kind::ExtraData, words.into())));
                    }
                }
            }
            // A trailer's checks speak for its parent or its file, which a reject file may hold only in part.
            let closes_whole = |record: u32| match frame.block.ancestors(record).next() {
                Some(parent) => frame.block.records[parent as usize].standing.is_whole(),
                None => !setting.is_part,
            };
            for (test, cause) in &table.checks {
                let records = frame.records(index, test.per_row);
                let active = (node.trailer && setting.is_part)
                    .then(|| BooleanBuffer::collect_bool(records.len(), |row| closes_whole(records[row])));
                let passed =
                    frame.evaluate(On { active: active.as_ref(), ..On::table(index, test.per_row) }, test, faults);
                let passed = passed.as_boolean();
                let failed = !passed.values();
                let failed = failed.set_indices().filter(|&row| passed.is_valid(row));
                faults.extend(failed.map(|row| fault(records[row], cause.clone())));
            }
        }
    }

    /// The output rows of a type that pass its `filter`, if it has one.
    fn wanted(&self, frame: &Frame<'_>, table: usize, faults: &mut Vec<Fault>) -> Option<BooleanBuffer> {
        frame.passing(On::table(table, true), &self.tables[table].filter, faults)
    }

    pub(super) fn finding(&self, block: &Block, fault: Fault, excerpt: bool) -> Finding {
        let record = &block.records[fault.record as usize];
        let table = self.tables.get(usize::from(record.table));
        let excerpt =
            excerpt.then(|| Excerpt { text: block.text(record), mark: block.origin.cutter.mark(block, &fault) });
        let excerpt = excerpt.map(|excerpt| if self.tree.outlined { excerpt.marked_line() } else { excerpt });
        let policy = self.policies.of(fault.cause.kind());
        // A trailer that fails a check speaks for its parent.
        let target = match fault.cause.kind() {
            Kind::ControlTotal if policy.action == Action::Discard => {
                block.ancestors(fault.record).next().map_or(Target::File, Target::Record)
            }
            _ => Target::Record(fault.record),
        };
        let label = table.zip(fault.field).map(|(table, field)| {
            let label = &table.fields[field as usize].label;
            let moved = block.origin.cutter.moved(block, record, field as usize);
            moved.map_or(label.clone(), |slot| Arc::new(Label { place: slot.to_string(), ..Label::clone(label) }))
        });
        let usual_length = match &fault.cause {
            Cause::OddLine(odd) => Some(odd.usual),
            _ => block.origin.cutter.padded_length(block, record),
        };
        let problem = Problem {
            file: block.origin.name.clone(),
            line: block.origin.cutter.line(block, fault.record, fault.field),
            record: table.map(|table| table.name.clone()),
            offset: block.origin.cutter.offset(block, record),
            field: label,
            value: fault.value,
            logged: policy.log,
            cause: fault.cause,
            usual_length,
            excerpt: excerpt.map(Box::new),
        };
        Finding { at: fault.record, target, problem }
    }

    /// Header or footer lines, and which of them would have read as clean records with a typed value.
    fn edge(&self, frame: &Frame<'_>, mut faults: Vec<Fault>) -> Settled {
        faults.sort_by_key(|fault| fault.record);
        let (block, mut lookalikes) = (frame.block, Vec::new());
        for (table, typed) in self.tables.iter().zip(&frame.typed) {
            let read = table
                .fields
                .iter()
                .zip(&typed.columns)
                .filter(|(field, _)| field.value.is_none() && field.kind != Type::Text);
            for (row, &record) in typed.records.iter().enumerate() {
                let clean = faults.binary_search_by_key(&record, |fault| fault.record).is_err();
                if clean && read.clone().any(|(_, column)| column.as_ref().is_some_and(|column| column.is_valid(row))) {
                    lookalikes.push(block.records[record as usize].line);
                }
            }
        }
        let mut lines = Extract::default();
        block.records.iter().for_each(|record| lines.push(block, record));
        let edge = Some(Edge { role: block.role, lines, lookalikes });
        Settled { edge, warnings: block.warnings.clone(), ..Settled::new(block.origin.clone()) }
    }
}
