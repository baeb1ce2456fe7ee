//! Divides each table's columns into those that name folders and those that files hold.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use flatmill_core::job::OutputFormat;
use flatmill_core::plan::{Plan, text_options};
use flatmill_core::problem::show::{Quoted, suggestion};
use flatmill_core::sink::text::{TextOptions, TextTable};
use flatmill_core::sink::{OutputTable, Rendered, Renderer, UnfitValue};
use flatmill_core::value::Type;
use flatmill_core::value::column::value_at;

use super::names::{push_folder_name, why_unfit};
use super::packed::{pack_row, push_counted};

/// It renders each row as two counted byte strings: the path of its folder, and the row as text or packed.
pub(crate) struct Partitioning {
    pub(in crate::output) tables: Vec<PartitionedTable>,
}

pub(crate) struct PartitionedTable {
    /// The columns that name its folders, from the outermost in.
    pub(super) keys: Vec<PartitionKey>,
    /// The table as its files hold it.
    pub(super) stored: OutputTable,
    /// Where each column of `stored` is in the whole table.
    stored_columns: Vec<usize>,
    /// What spells its rows, in a text format.
    text: Option<TextTable>,
}

pub(super) struct PartitionKey {
    pub name: String,
    pub kind: Type,
    column: usize,
}

impl Partitioning {
    pub(in crate::output) fn new(plan: &Plan, format: OutputFormat) -> Result<Self, String> {
        if !format.suits_lakes() {
            return Err(format!(
                "a lake cannot hold {format} files: name one file with `-o`, or choose another format"
            ));
        }
        if let Some(name) = plan.job.output.partition_by.iter().find(|name| plan.is_sensitive(name)) {
            let why = "the names of folders show in listings and messages";
            return Err(format!("`partition_by` cannot name {}, which holds sensitive values: {why}", Quoted(name)));
        }
        let settings = &plan.job.output;
        let text = format.is_text().then(|| text_options(settings, format).expect("the plan checked [output]"));
        let tables =
            plan.outputs.iter().map(|table| PartitionedTable::new(table, &settings.partition_by, text.as_ref()));
        Ok(Partitioning { tables: tables.collect::<Result<_, _>>()? })
    }
}

impl PartitionedTable {
    fn new(table: &OutputTable, names: &[String], text: Option<&TextOptions>) -> Result<Self, String> {
        let fields = table.schema.fields();
        let key = |name: &String| match fields.find(name) {
            Some((column, field)) => Ok(PartitionKey { name: name.clone(), kind: Type::of(field.data_type()), column }),
            None => {
                let nearest = suggestion(name, fields.iter().map(|field| field.name().as_str()));
                let advice = "; give it one, or leave the type out with `record` in [output]";
                Err(format!(
                    "`partition_by` names {}, and the record type {} has no such column{}",
                    Quoted(name),
                    Quoted(&table.name),
                    if nearest.is_empty() { advice } else { &nearest }
                ))
            }
        };
        let keys = names.iter().map(key).collect::<Result<Vec<_>, _>>()?;
        let stored_columns: Vec<_> = (0..fields.len()).filter(|&at| keys.iter().all(|key| key.column != at)).collect();
        if stored_columns.is_empty() {
            let name = Quoted(&table.name);
            return Err(format!("`partition_by` names every column of {name}, which leaves none for the files"));
        }
        let stored = OutputTable {
            name: table.name.clone(),
            schema: Arc::new(table.schema.project(&stored_columns).expect("the columns are the table's")),
            key: Vec::new(),
            local_times: Vec::new(),
        };
        let text = text.map(|options| TextTable::new(&stored.schema, options, None));
        Ok(PartitionedTable { keys, stored, stored_columns, text })
    }

    fn push_folder(&self, batch: &RecordBatch, row: usize, out: &mut Vec<u8>) {
        for (depth, key) in self.keys.iter().enumerate() {
            out.extend((depth > 0).then_some(b'/'));
            push_folder_name(&key.name, &value_at(batch.column(key.column), row), out);
        }
    }

    fn render(&self, batch: &RecordBatch) -> Rendered {
        let stored = batch.project(&self.stored_columns).expect("the columns are the table's");
        let mut row_bounds = vec![0];
        let text = self.text.as_ref().map(|table| table.render(&stored, Some(&mut row_bounds)));
        let mut bytes = Vec::new();
        for row in 0..batch.num_rows() {
            push_counted(&mut bytes, |out| self.push_folder(batch, row, out));
            push_counted(&mut bytes, |out| match &text {
                Some(text) => out.extend_from_slice(&text[row_bounds[row]..row_bounds[row + 1]]),
                None => pack_row(&stored, row, out),
            });
        }
        Rendered { bytes, rows: batch.num_rows() }
    }
}

impl Renderer for Partitioning {
    fn unfit_values(&self, table: usize, batch: &RecordBatch) -> Vec<UnfitValue> {
        let mut unfit = Vec::new();
        for key in &self.tables[table].keys {
            let Some(texts) = batch.column(key.column).as_string_opt::<i32>() else { continue };
            for (row, text) in texts.iter().enumerate() {
                let why = text.and_then(|text| why_unfit(&key.name, text));
                unfit.extend(why.map(|why| UnfitValue { row, column: key.column, why }));
            }
        }
        unfit
    }

    fn render(&self, batches: &[RecordBatch], _order: &[u16]) -> Vec<Rendered> {
        self.tables.iter().zip(batches).map(|(table, batch)| table.render(batch)).collect()
    }
}
