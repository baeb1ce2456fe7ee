//! Copies the rows of a table for a reject file: as JSON Lines for a query, and otherwise as rows.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeStringArray, RecordBatch, StringArray, StringViewArray, UInt32Array};
use arrow_array::{RecordBatchOptions, UnionArray, new_empty_array};
use arrow_schema::{DataType, UnionMode};
use arrow_select::take::take_record_batch;

use super::cut::TableHandler;
use super::layout::TableKind;
use super::notes::{TableNotes, slice_with};
use super::values::{TableValue, is_plain};
use crate::blocks::{Block, CopiedRecord, Copier, Explainer, Extract, Record, Selection, Unwritable, VALUE_SEPARATOR};
use crate::format::json::canonical_json;
use crate::format::lines::LineCopier;
use crate::problem::show::Quoted;

/// The content of an [`Extract`] of a table file.
#[derive(Default)]
pub struct CopiedRows {
    /// The leading ancestors, which an earlier block may have copied already, each with its line.
    ancestors: Vec<(u64, RowRun)>,
    own: Vec<RowRun>,
    /// The line of its last record, or 0.
    pub last_line: u64,
}

/// Some rows, and what is to be reported of them.
type RowRun = (RecordBatch, Vec<CopiedRecord>);

impl CopiedRows {
    /// The rows for a file that has the same input's records up to the line `last_written`.
    pub fn after(&self, last_written: u64) -> impl Iterator<Item = &RowRun> {
        self.ancestors.iter().filter(move |(line, _)| *line > last_written).map(|(_, run)| run).chain(&self.own)
    }
}

impl Copier for TableHandler {
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
        if self.layout.kind == TableKind::Query {
            return JsonRows(self).copy(block, selection);
        }
        let rows = self.copy_rows(block, selection)?;
        let has_output = rows.last_line > 0;
        Ok(Extract::new(rows, has_output))
    }

    /// In a file only the columns that the job reads count, since a tool that corrects it may add others.
    fn essence(&self, block: &Block, record: u32) -> String {
        if self.layout.kind == TableKind::Query {
            return JsonRows(self).essence(block, record);
        }
        let (slices, line) = (TableNotes::slices(block), block.record(record).line);
        let slice = &slices[slice_with(slices, line)];
        let spelled = self.columns.wanted.iter().map(|&column| {
            let value = slice.value(column, line);
            let mut text = Vec::new();
            match value {
                TableValue::Fault(_) => text.push(b'#'),
                _ => value.spell(&mut text),
            }
            let text = String::from_utf8_lossy(&text);
            // A data frame turns whole numbers into floats where their column has a null.
            let is_fraction = value.is_number_or_boolean() && text.contains('.') && !text.contains('e');
            if is_fraction { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text.into_owned() }
        });
        spelled.collect::<Vec<_>>().join(VALUE_SEPARATOR)
    }

    fn identity(&self, block: &Block, record: u32) -> String {
        self.text(block, block.record(record))
    }
}

impl TableHandler {
    fn copy_rows(&self, block: &Block, selection: &Selection<'_>) -> Result<CopiedRows, Unwritable> {
        let mut repetitions = selection.repetitions.iter().peekable();
        let mut order = Vec::new();
        let records = block.records_to_copy(selection);
        let leading = records.partition_point(|&record| (record as usize) < block.own_records().start);
        for &record in &records[leading..] {
            while let Some(repetition) = repetitions.next_if(|repetition| repetition.before <= record) {
                order.push(repetition.ancestor);
            }
            order.push(record);
        }

        let slices = TableNotes::slices(block);
        let slice_of = |record: u32| slice_with(slices, block.record(record).line);
        let run = |records: &[u32]| -> Result<RowRun, Unwritable> {
            let slice = &slices[slice_of(records[0])];
            let rows = UInt32Array::from_iter_values(records.iter().map(|&it| slice.row(block.record(it).line) as u32));
            let record = block.record(records[0]);
            let unwritable = |why| Unwritable { line: record.line, why };
            let rows = take_record_batch(&slice.rows, &rows).map_err(|error| unwritable(error.to_string()))?;
            let rows = self.corrected(rows, record, &(selection.repairs)(records[0])).map_err(unwritable)?;
            Ok((rows, records.iter().filter_map(|&record| (selection.listing)(record)).collect()))
        };
        let is_unchanged = |record: u32| (selection.repairs)(record).is_empty();
        let own = order.chunk_by(|&a, &b| slice_of(a) == slice_of(b) && is_unchanged(a) && is_unchanged(b));
        let ancestors = records[..leading].iter().map(|&record| Ok((block.record(record).line, run(&[record])?)));
        Ok(CopiedRows {
            ancestors: ancestors.collect::<Result<_, _>>()?,
            own: own.map(run).collect::<Result<_, _>>()?,
            last_line: records.last().map_or(0, |&record| block.record(record).line),
        })
    }

    /// A record's row with other texts in some of its fields.
    fn corrected(&self, row: RecordBatch, record: &Record, texts: &[(usize, &str)]) -> Result<RecordBatch, String> {
        let (schema, mut columns, count) = row.into_parts();
        for &(field, text) in texts {
            let field = self.layout.records[usize::from(record.record_type)].fields[field].as_ref();
            let column = self.columns.wanted[field.ok_or("the field has no column")?.column];
            columns[column] = text_like(&columns[column], text).ok_or_else(|| {
                let field = schema.field(column);
                format!(
                    "the column {} holds {}, so it must be corrected in the file",
                    Quoted(field.name()),
                    field.data_type()
                )
            })?;
        }
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        RecordBatch::try_new_with_options(schema, columns, &options).map_err(|error| error.to_string())
    }
}

/// A column of one text, in the type of `column`. `None` if that type holds no text.
fn text_like(column: &ArrayRef, text: &str) -> Option<ArrayRef> {
    Some(match column.data_type() {
        DataType::Utf8 => Arc::new(StringArray::from(vec![text])),
        DataType::LargeUtf8 => Arc::new(LargeStringArray::from(vec![text])),
        DataType::Utf8View => Arc::new(StringViewArray::from(vec![text])),
        DataType::Union(members, UnionMode::Dense) => {
            let (id, _) =
                members.iter().find(|(_, member)| *member.data_type() == DataType::Utf8 && is_plain(member))?;
            let children = members.iter().map(|(other, member)| match other == id {
                true => text_like(column.as_union().child(id), text),
                false => Some(new_empty_array(member.data_type())),
            });
            let children = children.collect::<Option<_>>()?;
            Arc::new(UnionArray::try_new(members.clone(), vec![id].into(), Some(vec![0].into()), children).ok()?)
        }
        _ => return None,
    })
}

/// The rows of a query, as the lines of its reject file.
struct JsonRows<'h>(&'h TableHandler);

impl LineCopier for JsonRows<'_> {
    fn line_essence(&self, block: &Block, record: &Record) -> String {
        canonical_json(&self.0.text(block, record))
    }

    fn content<'a>(&self, block: &'a Block, record: &Record) -> Cow<'a, [u8]> {
        Cow::Owned(self.0.text(block, record).into_bytes())
    }

    fn separator<'a>(&self, _: &'a Block, _: &Record) -> &'a [u8] {
        b"\n"
    }
}
