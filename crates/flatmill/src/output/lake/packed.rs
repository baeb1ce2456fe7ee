//! Rows as bytes, so that those of one folder can be gathered from many batches and made columns again.
//!
//! A row is its length and then its values. Each value is a byte that says whether it is there, and then any bytes of
//! its own.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use flatmill_core::value::column::{Column, value_at};
use flatmill_core::value::{Type, Value};

/// Appends what `write` appends, behind its length.
pub(super) fn push_counted(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend_from_slice(&[0; 4]);
    write(out);
    let length = u32::try_from(out.len() - start - 4).expect("a row is far shorter than 4 GiB");
    out[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

/// Takes from the start of `bytes` what [`push_counted`] wrote.
pub(super) fn take_counted<'b>(bytes: &mut &'b [u8]) -> &'b [u8] {
    let length = u32::from_le_bytes(take(bytes)) as usize;
    bytes.split_off(..length).expect("the bytes follow their length")
}

fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().expect("a packed row is whole");
    *bytes = rest;
    *first
}

pub(super) fn pack_row(batch: &RecordBatch, row: usize, out: &mut Vec<u8>) {
    push_counted(out, |out| batch.columns().iter().for_each(|column| pack_value(value_at(column, row), out)));
}

fn pack_value(value: Value<'_>, out: &mut Vec<u8>) {
    out.push(u8::from(!matches!(value, Value::Null)));
    match value {
        Value::Null => {}
        Value::Text(text) => push_counted(out, |out| out.extend_from_slice(text.as_bytes())),
        Value::Integer(n) | Value::Time(n) | Value::DateTime(n) => out.extend_from_slice(&n.to_le_bytes()),
        Value::Decimal(digits, _) => out.extend_from_slice(&digits.to_le_bytes()),
        Value::Float(x) => out.extend_from_slice(&x.to_le_bytes()),
        Value::Boolean(truth) => out.push(truth.into()),
        Value::Date(days) => out.extend_from_slice(&days.to_le_bytes()),
    }
}

/// Makes a batch of some whole rows.
pub(super) fn unpack(mut bytes: &[u8], schema: &SchemaRef) -> RecordBatch {
    let mut rows = Vec::new();
    while !bytes.is_empty() {
        rows.push(take_counted(&mut bytes));
    }
    let columns = schema.fields().iter().map(|field| {
        let kind = Type::of(field.data_type());
        let mut column = Column::nulls(kind, rows.len());
        column.patch(rows.iter_mut().map(|row| take_value(kind, row)).enumerate());
        column.finish()
    });
    RecordBatch::try_new(schema.clone(), columns.collect()).expect("the columns are made to the schema")
}

fn take_value<'b>(kind: Type, row: &mut &'b [u8]) -> Value<'b> {
    if take(row) == [0] {
        return Value::Null;
    }
    match kind {
        Type::Text => Value::Text(str::from_utf8(take_counted(row)).expect("a text was packed").into()),
        Type::Integer => Value::Integer(i64::from_le_bytes(take(row))),
        Type::Time => Value::Time(i64::from_le_bytes(take(row))),
        Type::DateTime => Value::DateTime(i64::from_le_bytes(take(row))),
        Type::Decimal { scale, .. } => Value::Decimal(i128::from_le_bytes(take(row)), scale),
        Type::Float => Value::Float(f64::from_le_bytes(take(row))),
        Type::Boolean => Value::Boolean(take(row) != [0]),
        Type::Date => Value::Date(i32::from_le_bytes(take(row))),
    }
}
