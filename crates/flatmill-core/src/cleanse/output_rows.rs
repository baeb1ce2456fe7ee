//! The rows that a block's records would give, and which of them are delivered once the verdicts are known.

use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch, RecordBatchOptions};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field, Schema};
use arrow_select::filter::filter_record_batch;

use super::cleanser::Cleanser;
use super::columns::{BlockColumns, Rows};
use super::rules::Output;
use super::settings::Settings;
use super::verdict::Verdicts;
use crate::blocks::{Block, BlockProblem, Standing};
use crate::sink::{RowSource, Settled};

/// The rows of one record type that has an output, before any verdict.
pub(super) struct OutputRows<'a> {
    pub record_type: usize,
    pub output: &'a Output,
    /// The index in the block of each row's record.
    pub records: &'a [u32],
    /// The rows that pass the type's `filter`, if it has one.
    pub passing_filter: Option<BooleanBuffer>,
    /// `None` for a `source` output, which takes no columns.
    pub batch: Option<RecordBatch>,
}

impl OutputRows<'_> {
    pub(super) fn passes_filter(&self, row: usize) -> bool {
        self.passing_filter.as_ref().is_none_or(|passing| passing.value(row))
    }
}

impl Cleanser {
    /// Evaluates every type's `filter`, and builds the rows of the types that have an output.
    pub(super) fn output_rows<'a>(
        &'a self,
        columns: &'a BlockColumns<'_>,
        settings: &Settings,
        problems: &mut Vec<BlockProblem>,
    ) -> Vec<OutputRows<'a>> {
        let mut all = Vec::new();
        for (record_type, rules) in self.rules.iter().enumerate() {
            let rows = Rows::of_output(record_type);
            let passing_filter = columns.passing(rows, &rules.filter, problems);
            let Some(output) = &rules.output else { continue };
            let batch = (!self.copies_source).then(|| output_batch(columns, rows, output, settings));
            all.push(OutputRows { record_type, output, records: columns.records(rows), passing_filter, batch });
        }
        all
    }

    /// Whether each record is clean: it is not discarded, not filtered out, and has no row from an earlier run, or one
    /// that it updates.
    pub(super) fn clean_records(
        &self,
        block: &Block,
        outputs: &[OutputRows<'_>],
        verdicts: &Verdicts,
        settings: &Settings,
    ) -> Vec<bool> {
        let mut clean = vec![false; block.records.len()];
        let updating = if settings.updates_rows { self.kept_records(block) } else { Vec::new() };
        let is_due = |record: usize| !block.records[record].standing.has_row() || updating.get(record) == Some(&true);
        for rows in outputs.iter().filter(|rows| !settings.loaded.contains(&self.rules[rows.record_type].name)) {
            let keep = |row: usize| {
                let record = rows.records[row] as usize;
                clean[record] = !verdicts.fates[record].discarded && is_due(record);
            };
            match &rows.passing_filter {
                Some(passing) => passing.set_indices().for_each(keep),
                None => (0..rows.records.len()).for_each(keep),
            }
        }
        if self.tree.has_merges() {
            for (index, record) in block.records.iter().enumerate().filter(|(_, record)| self.tree.is_merged(record)) {
                clean[index] = clean[record.parent as usize] && !verdicts.fates[index].discarded;
            }
        }
        clean
    }

    /// Whether each record was kept and rejected by an earlier run, or has such a record merged into it.
    fn kept_records(&self, block: &Block) -> Vec<bool> {
        let mut kept: Vec<_> = block.records.iter().map(|record| record.standing == Standing::Kept).collect();
        for (index, record) in block.records.iter().enumerate().rev() {
            if kept[index] && self.tree.is_merged(record) {
                kept[record.parent as usize] = true;
            }
        }
        kept
    }
}

/// The clean records that count as read, which are the ones to deliver.
pub(super) fn delivered_records(mut clean: Vec<bool>, verdicts: &Verdicts) -> Vec<bool> {
    clean[..verdicts.read.start].fill(false);
    clean[verdicts.read.end..].fill(false);
    clean
}

pub(super) fn output_batch(
    columns: &BlockColumns<'_>,
    rows: Rows<'_>,
    output: &Output,
    settings: &Settings,
) -> RecordBatch {
    let mut arrays: Vec<_> = output.columns.iter().map(|source| columns.column(rows, source)).collect();
    debug_assert!(arrays.iter().all(|array| crate::value::column::nulls_are_empty(array)));
    let mut schema = output.schema.clone();
    for &column in settings.renderer.iter().flat_map(|renderer| renderer.wants_offsets_of(output.index.into())) {
        arrays.push(columns.stated_offsets(rows, &output.columns[column]));
        let fields = schema.fields().iter().cloned().chain([Arc::new(Field::new("", DataType::Boolean, true))]);
        schema = Arc::new(Schema::new(Vec::from_iter(fields)));
    }
    let options = RecordBatchOptions::new().with_row_count(Some(columns.records(rows).len()));
    RecordBatch::try_new_with_options(schema, arrays, &options).expect("columns have their fields' types")
}

/// Gives `settled` a batch of the delivered rows of each output. Its count of clean records must be set.
pub(super) fn deliver_rows(
    block: &Block,
    outputs: Vec<OutputRows<'_>>,
    delivered: &[bool],
    settings: &Settings,
    settled: &mut Settled,
) {
    let are_all_delivered = settled.counts.clean as usize == delivered.len();
    let has_several_tables = outputs.len() > 1;
    let mut order = Vec::new();
    for OutputRows { output, records, passing_filter, batch, .. } in outputs {
        let Some(batch) = batch else { continue };
        let mut kept = match are_all_delivered {
            true => BooleanBuffer::new_set(records.len()),
            false => BooleanBuffer::collect_bool(records.len(), |row| delivered[records[row] as usize]),
        };
        if let Some(passing) = &passing_filter {
            kept = &kept & passing;
        }
        if settings.detailed {
            let source = |record: u32| RowSource {
                line: block.explainer().line(block, record, None),
                index: block.index_in_input(record),
            };
            settled.detail.rows.push(kept.set_indices().map(|row| source(records[row])).collect());
        }
        if settings.renderer.as_ref().is_some_and(|renderer| renderer.wants_lines()) {
            settled.lines.push(kept.set_indices().map(|row| block.record(records[row]).line).collect());
        }
        if has_several_tables {
            order.extend(kept.set_indices().map(|row| (records[row], output.index)));
        }
        settled.batches.push(match kept.count_set_bits() == records.len() {
            true => batch,
            false => filter_record_batch(&batch, &BooleanArray::new(kept, None)).expect("each row has a verdict"),
        });
    }
    order.sort_by_key(|&(record, _)| record);
    settled.order = order.into_iter().map(|(_, table)| table).collect();
}
