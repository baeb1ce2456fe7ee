//! Turns a block's faults into verdicts, and sends each record down the clean path, the rejected one, or both.

use arrow_array::{BooleanArray, RecordBatch, RecordBatchOptions};
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::filter_record_batch;

use super::settle::Typed;
use super::{Cleanser, Table};
use crate::error::Error;
use crate::format::{Block, Fault};
use crate::job::Action;
use crate::problem::{Excerpt, Problem};
use crate::sink::Settled;

/// A check shows this many problems with their lines.
const EXCERPTS: usize = 20;

impl Cleanser {
    /// `faults` are in input order.
    pub(super) fn route(&self, block: Block, tables: Vec<Typed>, faults: Vec<Fault>, excerpts: bool) -> Settled {
        let mut settled = Settled::new(block.origin.clone());
        let mut clean = vec![true; block.records.len()];
        let mut read = block.records.len();
        let mut faults = faults.into_iter().peekable();
        while let Some(index) = faults.peek().map(|fault| fault.record) {
            let first = settled.problems.len();
            while let Some(fault) = faults.next_if(|fault| fault.record == index) {
                let excerpt = excerpts && settled.problems.len() < EXCERPTS;
                settled.problems.push(self.problem(&block, fault, excerpt));
            }
            let problems = &settled.problems[first..];
            let policy = |problem: &Problem| self.policies.of(problem.kind());
            if let Some(reason) = problems.iter().find(|problem| policy(problem).reject) {
                settled.rejects.push(&block, &block.records[index as usize]);
                serde_json::to_writer(&mut settled.reasons, reason).expect("a reason is plain data");
                settled.reasons.push(b'\n');
                settled.counts.rejected += 1;
            }
            if problems.iter().any(|problem| policy(problem).action >= Action::Discard) {
                clean[index as usize] = false;
                settled.counts.discarded += 1;
            }
            if let Some(stop) =
                settled.problems[first..].iter_mut().find(|problem| policy(problem).action == Action::Stop)
            {
                // The error says it already.
                stop.logged = false;
                settled.stop = Some(Error::stopped(format!("stopped by {}: {stop}", stop.kind())));
                read = index as usize + 1;
                clean[read..].fill(false);
                break;
            }
        }
        settled.counts.read = read as u64;
        settled.counts.clean = settled.counts.read - settled.counts.discarded;
        settled.counts.padded = block.padded.iter().filter(|&&record| (record as usize) < read).count() as u64;
        let clean = (settled.counts.discarded > 0).then_some(&clean[..]);
        settled.batches = self.tables.iter().zip(tables).map(|(table, typed)| batch(table, typed, clean)).collect();
        settled
    }

    fn problem(&self, block: &Block, fault: Fault, excerpt: bool) -> Problem {
        let record = &block.records[fault.record as usize];
        let table = &self.tables[usize::from(record.table)];
        let excerpt =
            excerpt.then(|| Excerpt { text: block.text(record), mark: block.origin.cutter.mark(block, &fault) });
        Problem {
            file: block.origin.name.clone(),
            line: record.line,
            record: Some(table.name.clone()),
            field: fault.field.map(|field| table.fields[field as usize].label.clone()),
            value: fault.value,
            logged: self.policies.of(fault.cause.kind()).log,
            cause: fault.cause,
            excerpt: excerpt.map(Box::new),
        }
    }
}

fn batch(table: &Table, typed: Typed, clean: Option<&[bool]>) -> RecordBatch {
    let options = RecordBatchOptions::new().with_row_count(Some(typed.records.len()));
    let all = RecordBatch::try_new_with_options(table.schema.clone(), typed.columns, &options)
        .expect("columns have their fields' types");
    let Some(clean) = clean else { return all };
    let keep = BooleanBuffer::collect_bool(typed.records.len(), |row| clean[typed.records[row] as usize]);
    filter_record_batch(&all, &BooleanArray::new(keep, None)).expect("one verdict for each row")
}
