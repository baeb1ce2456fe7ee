//! Tables and batches for tests.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{Field, Schema};
use flatmill_core::sink::OutputTable;
use flatmill_core::value::column::Column;
use flatmill_core::value::{Type, Value};

pub(crate) fn table(name: &str, columns: &[(&str, Type)]) -> OutputTable {
    let fields: Vec<_> = columns.iter().map(|(name, kind)| Field::new(*name, kind.arrow(), true)).collect();
    OutputTable { name: name.into(), schema: Arc::new(Schema::new(fields)), key: Vec::new(), local_times: Vec::new() }
}

pub(crate) fn wide(count: usize) -> OutputTable {
    let names: Vec<_> = (0..count).map(|index| format!("c{index}")).collect();
    table("t", &names.iter().map(|name| (name.as_str(), Type::Integer)).collect::<Vec<_>>())
}

/// `value` is given the row and the column.
pub(crate) fn batch<'a>(table: &OutputTable, rows: usize, value: impl Fn(usize, usize) -> Value<'a>) -> RecordBatch {
    let columns = table.schema.fields().iter().enumerate().map(|(index, field)| {
        let mut column = Column::nulls(Type::of(field.data_type()), rows);
        column.patch((0..rows).map(|row| (row, value(row, index))));
        column.finish()
    });
    RecordBatch::try_new(table.schema.clone(), columns.collect()).unwrap()
}
