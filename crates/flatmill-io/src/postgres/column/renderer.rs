//! What the workers do for PostgreSQL: they find the values that a table would refuse or change, and encode the rest.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use flatmill_core::problem::show::Quoted;
use flatmill_core::sink::{Rendered, Renderer, UnfitValue};
use flatmill_core::value::column::value_at;

use super::binary::{self, BinaryValues};
use super::filled::{ColumnValues, FilledColumn};
use super::judge::Judge;
use super::text;
use crate::sql::null_values;

#[derive(Clone, Copy)]
pub(in crate::postgres) enum CopyFormat {
    Binary,
    Text,
}

impl CopyFormat {
    /// Its name in a statement, what stands before the rows, and what stands after them.
    pub(in crate::postgres) fn framing(self) -> (&'static str, &'static [u8], &'static [u8]) {
        match self {
            CopyFormat::Binary => ("binary", binary::HEADER, binary::TRAILER),
            CopyFormat::Text => ("text", b"", b""),
        }
    }

    /// Divides encoded rows after so many of them.
    pub(in crate::postgres) fn split_rows(self, rows: &[u8], count: usize) -> (&[u8], &[u8]) {
        let row_length = match self {
            CopyFormat::Binary => binary::row_length,
            CopyFormat::Text => text::row_length,
        };
        rows.split_at((0..count).fold(0, |at, _| at + row_length(&rows[at..])))
    }
}

/// The job's columns of one table.
pub(in crate::postgres) struct TableColumns {
    pub columns: Vec<FilledColumn>,
    pub format: CopyFormat,
    /// The indexes of the columns that want to know of stated offsets.
    with_offsets: Vec<usize>,
}

impl TableColumns {
    pub(in crate::postgres) fn new(columns: Vec<FilledColumn>) -> TableColumns {
        let format = if columns.iter().all(binary::serves) { CopyFormat::Binary } else { CopyFormat::Text };
        let with_offsets = (0..columns.len()).filter(|&index| columns[index].wants_offsets()).collect();
        TableColumns { columns, format, with_offsets }
    }

    fn values<'a>(&'a self, batch: &'a RecordBatch) -> Vec<ColumnValues<'a>> {
        let (own, offsets) = batch.columns().split_at(self.columns.len());
        let mut offsets = offsets.iter().map(|offsets| offsets.as_boolean());
        let values = self.columns.iter().zip(own).map(|(filled, array)| ColumnValues {
            filled,
            array,
            offsets: filled.wants_offsets().then(|| offsets.next()).flatten(),
        });
        values.collect()
    }

    /// `None` if a value does not fit.
    fn render(&self, batch: &RecordBatch) -> Option<Rendered> {
        let rows = batch.num_rows();
        let bytes = match self.format {
            CopyFormat::Binary => binary::encode(&self.values(batch), rows, batch.get_array_memory_size()),
            CopyFormat::Text => text::encode(&self.values(batch), rows),
        }?;
        Some(Rendered { bytes, rows })
    }
}

pub(in crate::postgres) struct CopyRenderer {
    pub tables: Vec<TableColumns>,
    pub judge: Judge,
}

/// A row whose value does not fit, and a sentence that says why.
type Refusal = (usize, String);

impl CopyRenderer {
    /// Leaves out the nulls of a column that is `NOT NULL`.
    fn refusals(&self, values: ColumnValues<'_>) -> Vec<Refusal> {
        let ColumnValues { filled, array, .. } = values;
        let quick = BinaryValues::new(values).zip(filled.scalar()).filter(|_| !filled.needs_server());
        let suspects = quick.and_then(|(binary, scalar)| binary.suspects(scalar));
        let asks_about_all = filled.asks_about_all();
        let mut refusals = Vec::new();
        let mut questions = Vec::new();
        for row in suspects.unwrap_or_else(|| (0..array.len()).collect()) {
            match array.is_valid(row).then(|| values.text(row)) {
                Some(Err(why)) => refusals.push((row, why)),
                Some(Ok(text)) if asks_about_all || (filled.has_narrow_encoding && !text.is_ascii()) => {
                    questions.push((row, Some(text)));
                }
                None if filled.column.has_checks && filled.why_not_null.is_none() => questions.push((row, None)),
                _ => {}
            }
        }
        refusals.extend(ask_once(&questions, |values| self.judge.refusals(filled, values)));
        let shape = &filled.column.shape;
        if shape.has_limited_intervals() {
            let mut parts = Vec::new();
            for (row, text) in &questions {
                let intervals = text.iter().flat_map(|text| shape.limited_intervals(text));
                parts.extend(intervals.map(|(modifier, part)| (*row, Some(format!("{modifier} {part}").into()))));
            }
            refusals.extend(ask_once(&parts, |values| self.judge.rounded_intervals(values)));
            let mut rows = HashSet::new();
            refusals.retain(|&(row, _)| rows.insert(row));
        }
        refusals
    }
}

/// Asks the server about each value once, however many rows have it.
fn ask_once(
    questions: &[(usize, Option<Cow<'_, str>>)],
    ask: impl FnOnce(&[Option<&str>]) -> Vec<Option<String>>,
) -> Vec<Refusal> {
    if questions.is_empty() {
        return Vec::new();
    }
    let mut distinct: Vec<_> = questions.iter().map(|(_, text)| text.as_deref()).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let answers = ask(&distinct);
    let refused: HashMap<_, _> =
        distinct.into_iter().zip(answers).filter_map(|(text, answer)| Some((text, answer?))).collect();
    questions.iter().filter_map(|(row, text)| Some((*row, refused.get(&text.as_deref())?.clone()))).collect()
}

impl Renderer for CopyRenderer {
    fn unfit_values(&self, table: usize, batch: &RecordBatch) -> Vec<UnfitValue> {
        let mut unfit = Vec::new();
        for (column, values) in self.tables[table].values(batch).into_iter().enumerate() {
            unfit.extend(values.filled.why_not_null.iter().flat_map(|why| null_values(batch, column, why)));
            let declared = &values.filled.column.declared;
            for (row, why) in self.refusals(values) {
                let value = match values.array.is_null(row) {
                    true => "an empty value".into(),
                    false => Quoted(&value_at(values.array, row).to_string()).to_string(),
                };
                unfit.push(UnfitValue { row, column, why: format!("{value} does not fit {declared}: {why}") });
            }
        }
        unfit
    }

    fn wants_offsets_of(&self, table: usize) -> &[usize] {
        &self.tables[table].with_offsets
    }

    fn wants_lines(&self) -> bool {
        true
    }

    fn render(&self, batches: &[RecordBatch], _: &[u16]) -> Vec<Rendered> {
        let give_up = || {
            self.judge.stop("a value that does not fit its column was not rejected, which is a fault in flatmill");
            Rendered { bytes: Vec::new(), rows: 0 }
        };
        self.tables.iter().zip(batches).map(|(table, batch)| table.render(batch).unwrap_or_else(give_up)).collect()
    }
}
