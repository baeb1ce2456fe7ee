//! Sends each record down the clean path, the rejected one, or both.

use std::ops::Range;

use arrow_array::{BooleanArray, RecordBatch, RecordBatchOptions};
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::filter_record_batch;

use super::field::Mend;
use super::frame::Frame;
use super::settle::types;
use super::verdict::Verdicts;
use super::{Cleanser, Ledger, Setting};
use crate::error::Error;
use crate::format::edi::Piece;
use crate::format::{Block, Choice, Copies, Extract};
use crate::problem::Repair;
use crate::problem::show::Escaped;
use crate::sink::Settled;
use crate::value::column::nulls_are_empty;

/// Clears the flags of the records that were not read.
fn within(mut flags: Vec<bool>, read: &Range<usize>) -> Vec<bool> {
    flags[..read.start].fill(false);
    flags[read.end..].fill(false);
    flags
}

impl Cleanser {
    /// `wanted` has, for each type with a `filter`, the rows that pass it.
    pub(super) fn route(
        &self,
        frame: &Frame<'_>,
        mut verdicts: Verdicts,
        wanted: &[Option<BooleanBuffer>],
        mut mends: Vec<Mend>,
        setting: &Setting,
    ) -> Settled {
        let (block, read) = (frame.block, verdicts.read.clone());
        let mut settled = Settled::new(block.origin.clone());
        settled.warnings.clone_from(&block.warnings);
        let clean = self.clean(frame, &verdicts, wanted, setting);
        let fates = &verdicts.fates[read.clone()];
        let counts = &mut settled.counts;
        counts.read = read.len() as u64;
        counts.clean = clean[read.clone()].iter().filter(|&&clean| clean).count() as u64;
        counts.discarded = fates.iter().filter(|fate| fate.discarded).count() as u64;
        counts.filtered = counts.read - counts.clean - counts.discarded;
        counts.rejected = fates.iter().filter(|fate| fate.rejected).count() as u64;
        counts.read += u64::from(verdicts.voided);
        counts.discarded += u64::from(verdicts.voided);
        counts.padded = block.padded.iter().filter(|&&record| read.contains(&(record as usize))).count() as u64;

        if counts.rejected > 0 || !block.pieces.is_empty() {
            settled.rejects = self.rejects(block, &verdicts, &clean, setting);
            settled.reasons = self.reasons(&verdicts);
            settled.rejects_all = setting.condemned.is_some() && !setting.is_part;
        }
        if setting.detailed {
            settled.detail.types = types(block, setting);
            settled.detail.reasons = verdicts.reasons.iter().map(|reason| reason.0).collect();
        }
        self.count_bare(block, verdicts.read.end, &mut settled.counts);
        (settled.problems, settled.stop, settled.condemns) =
            (std::mem::take(&mut verdicts.problems), verdicts.stop.take(), verdicts.condemns.take());
        mends.sort_by_key(|mend| mend.record);
        let delivered = within(clean, &read);
        if let Some(stray) = verdicts.stray {
            let (name, line) = (Escaped(&block.origin.name), block.records[stray as usize].line);
            settled.stop = Some(Error::stopped(format!(
                "{name}, line {line}: in `source` this record would join an earlier one, since the record that closed that \
                 is left out; make their parent the `document`, or write another format"
            )));
        } else if self.copies_source {
            match self.source(block, &delivered, &mends, &|piece| !self.bare_fate(block, piece, &verdicts, setting).0) {
                Ok(source) => settled.source = source,
                Err(error) => settled.stop = Some(error),
            }
        } else {
            self.batches(frame, &delivered, wanted, setting, &mut settled);
        }
        mends.retain(|mend| delivered[mend.record as usize]);
        settled.counts.repaired = mends.chunk_by(|a, b| (a.record, a.field) == (b.record, b.field)).count() as u64;
        if setting.repairs {
            settled.repairs = mends.into_iter().map(|mend| self.repair(block, mend)).collect();
        }
        if frame.oversize.get() {
            let (name, line) = (Escaped(&block.origin.name), block.records[block.context.len()].line);
            let message =
                format!("{name}, line {line} on: a value that is copied into each row makes a column of over 2 GiB");
            (settled.batches, settled.order, settled.stop) = (Vec::new(), Vec::new(), Some(Error::stopped(message)));
        }
        settled
    }

    /// Finds the records that would join the wrong parent in the reject file or a `source` output.
    pub(super) fn follow_copies(
        &self,
        frame: &Frame<'_>,
        wanted: &[Option<BooleanBuffer>],
        verdicts: &mut Verdicts,
        ledger: &mut Ledger,
        setting: &Setting,
    ) {
        let block = frame.block;
        if self.context && verdicts.fates.iter().any(|fate| fate.rejected) {
            let kept = block.with_ancestors(self.in_rejects(block, verdicts));
            verdicts.again = self.repeats(block, self.strays(block, &kept, &mut ledger.in_rejects));
        }
        if self.copies_source && verdicts.stop.is_none() {
            let kept = block.with_ancestors(within(self.clean(frame, verdicts, wanted, setting), &verdicts.read));
            verdicts.stray = self.strays(block, &kept, &mut ledger.in_source).first().map(|stray| stray.record);
        }
    }

    /// Whether each record is neither discarded nor filtered.
    fn clean(
        &self,
        frame: &Frame<'_>,
        verdicts: &Verdicts,
        wanted: &[Option<BooleanBuffer>],
        setting: &Setting,
    ) -> Vec<bool> {
        let records = &frame.block.records;
        let mut clean = vec![false; records.len()];
        for (index, wanted) in wanted.iter().enumerate() {
            let rows = frame.records(index, true);
            let mut keep = |row: usize| {
                let record = rows[row] as usize;
                clean[record] = !verdicts.fates[record].discarded && !records[record].standing.has_row();
            };
            match wanted {
                _ if self.tables[index].output.is_none() || setting.loaded.contains(&self.tables[index].name) => {}
                Some(wanted) => wanted.set_indices().for_each(&mut keep),
                None => (0..rows.len()).for_each(&mut keep),
            }
        }
        if self.tree.types.iter().any(|node| node.merge) {
            for (index, record) in records.iter().enumerate() {
                if self.tree.node(record).is_some_and(|node| node.merge) {
                    clean[index] = clean[record.parent as usize] && !verdicts.fates[index].discarded;
                }
            }
        }
        clean
    }

    fn batches(
        &self,
        frame: &Frame<'_>,
        delivered: &[bool],
        wanted: &[Option<BooleanBuffer>],
        setting: &Setting,
        settled: &mut Settled,
    ) {
        let several = self.tables.iter().filter(|table| table.output.is_some()).count() > 1;
        let mut order = Vec::new();
        for (index, table) in self.tables.iter().enumerate() {
            let Some(output) = &table.output else { continue };
            let records = frame.records(index, true);
            let columns = output.columns.iter().map(|source| frame.column(index, source, true)).collect();
            let options = RecordBatchOptions::new().with_row_count(Some(records.len()));
            let all = RecordBatch::try_new_with_options(output.schema.clone(), columns, &options)
                .expect("columns have their fields' types");
            debug_assert!(all.columns().iter().all(|column| nulls_are_empty(column)));
            let keep = match settled.counts.clean as usize == delivered.len() {
                true => BooleanBuffer::new_set(records.len()),
                false => BooleanBuffer::collect_bool(records.len(), |row| delivered[records[row] as usize]),
            };
            let keep = wanted[index].as_ref().map_or_else(|| keep.clone(), |wanted| &keep & wanted);
            if setting.detailed {
                let line = |row: usize| frame.block.origin.cutter.line(frame.block, records[row], None);
                settled.detail.lines.push(keep.set_indices().map(line).collect());
            }
            if several {
                order.extend(keep.set_indices().map(|row| (records[row], output.index)));
            }
            settled.batches.push(match keep.count_set_bits() == records.len() {
                true => all,
                false => filter_record_batch(&all, &BooleanArray::new(keep, None)).expect("one verdict for each row"),
            });
        }
        order.sort_by_key(|&(record, _)| record);
        settled.order = order.into_iter().map(|(_, table)| table).collect();
    }

    /// The clean records, repaired. An ancestor that is filtered stays, or its children would seem another's.
    fn source(
        &self,
        block: &Block,
        delivered: &[bool],
        mends: &[Mend],
        bare: &dyn Fn(&Piece) -> bool,
    ) -> Result<Extract, Error> {
        let values = |index: u32| {
            let record = &block.records[index as usize];
            let own = mends[mends.partition_point(|mend| mend.record < index)..]
                .iter()
                .take_while(|mend| mend.record == index);
            let own: Vec<_> = own
                .filter(|mend| self.tables[usize::from(record.table)].fields[mend.field as usize].value.is_none())
                .collect();
            let last = own.chunk_by(|a, b| a.field == b.field).filter_map(|mends| mends.last());
            last.map(|mend| (mend.field as usize, &*mend.new)).collect()
        };
        let choice =
            Choice { copies: Copies::Source, chosen: delivered, again: &[], values: &values, bare, entry: &|_| None };
        block.origin.cutter.copy(block, &choice).map_err(|(line, why)| {
            let name = Escaped(&block.origin.name);
            Error::stopped(format!("{name}, line {line}: a repaired value cannot be written as source: {why}"))
        })
    }

    fn repair(&self, block: &Block, mend: Mend) -> Repair {
        let record = &block.records[mend.record as usize];
        let table = &self.tables[usize::from(record.table)];
        Repair {
            file: block.origin.name.clone(),
            line: block.origin.cutter.line(block, mend.record, Some(mend.field)),
            record: table.name.clone(),
            field: table.fields[mend.field as usize].label.clone(),
            error: mend.kind,
            value: mend.old,
            repaired: mend.new,
        }
    }
}
