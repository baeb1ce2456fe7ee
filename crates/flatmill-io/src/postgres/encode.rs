//! Rows in COPY's binary format.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{Array, BooleanArray, RecordBatch, StringArray};
use flatmill_core::problem::show::{Quoted, first_chars};
use flatmill_core::value::Type;
use flatmill_core::value::civil::MICROS_PER_DAY;

pub const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub const TRAILER: &[u8] = b"\xff\xff";
/// PostgreSQL counts from 2000-01-01.
const EPOCH_DAYS: i32 = 10_957;

/// Which of the column types that can hold a field's type a column has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The one that a new table has.
    Usual,
    /// A text of so many characters.
    Varchar(usize),
    /// An integer of so many bytes.
    Narrow(usize),
    /// An integer as `numeric`.
    Numeric,
}

enum Values<'a> {
    Text(&'a StringArray, usize),
    /// What to add to each.
    Whole(&'a [i64], i64),
    Narrow(&'a [i64], usize),
    Numeric(&'a [i64]),
    Decimal(&'a [i128], u8),
    Float(&'a [f64]),
    Boolean(&'a BooleanArray),
    Date(&'a [i32]),
}

impl<'a> Values<'a> {
    fn new(array: &'a dyn Array, form: Form) -> Values<'a> {
        let integers = || array.as_primitive::<Int64Type>().values();
        match (Type::of(array.data_type()), form) {
            (Type::Text, Form::Varchar(most)) => Values::Text(array.as_string(), most),
            (Type::Text, _) => Values::Text(array.as_string(), usize::MAX),
            (Type::Integer, Form::Narrow(bytes)) => Values::Narrow(integers(), bytes),
            (Type::Integer, Form::Numeric) => Values::Numeric(integers()),
            (Type::Integer, _) => Values::Whole(integers(), 0),
            (Type::Decimal { scale, .. }, _) => Values::Decimal(array.as_primitive::<Decimal128Type>().values(), scale),
            (Type::Float, _) => Values::Float(array.as_primitive::<Float64Type>().values()),
            (Type::Boolean, _) => Values::Boolean(array.as_boolean()),
            (Type::Date, _) => Values::Date(array.as_primitive::<Date32Type>().values()),
            (Type::Time, _) => Values::Whole(array.as_primitive::<Time64MicrosecondType>().values(), 0),
            (Type::DateTime, _) => {
                let micros = array.as_primitive::<TimestampMicrosecondType>().values();
                Values::Whole(micros, -i64::from(EPOCH_DAYS) * MICROS_PER_DAY)
            }
        }
    }

    #[inline(always)]
    fn write(&self, row: usize, out: &mut Vec<u8>) -> Result<(), String> {
        match *self {
            Values::Text(texts, most) => {
                let text = texts.value(row);
                // The server would cut off spaces in silence.
                if text.len() > most && text.chars().count() > most {
                    return Err(format!("{} is too long for varchar({most}); make the column text", shown(text)));
                }
                cell(text.as_bytes(), out);
            }
            Values::Whole(all, shift) => cell(&(all[row] + shift).to_be_bytes(), out),
            Values::Narrow(all, bytes) => match all[row] >> (8 * bytes - 1) {
                0 | -1 => cell(&all[row].to_be_bytes()[8 - bytes..], out),
                _ => return Err(format!("{} is too large for its column; make that bigint", all[row])),
            },
            Values::Numeric(all) => numeric(all[row].into(), 0, out),
            Values::Decimal(all, scale) => numeric(all[row], scale, out),
            Values::Float(all) => cell(&all[row].to_be_bytes(), out),
            Values::Boolean(all) => cell(&[all.value(row).into()], out),
            Values::Date(all) => cell(&(all[row] - EPOCH_DAYS).to_be_bytes(), out),
        }
        Ok(())
    }
}

/// Appends the rows, or says which value the table cannot hold.
pub fn encode(batch: &RecordBatch, forms: &[Form], out: &mut Vec<u8>) -> Result<(), String> {
    let blame = |column: usize, why: String| format!("in {:?}, {why}", batch.schema_ref().field(column).name());
    let columns =
        batch.columns().iter().zip(forms).map(|(array, &form)| (array.nulls(), Values::new(array.as_ref(), form)));
    let columns: Vec<_> = columns.collect();
    for (column, (_, values)) in columns.iter().enumerate() {
        if let Values::Text(texts, _) = values
            && texts.value_data().contains(&0)
            && let Some(text) = texts.iter().flatten().find(|text| text.contains('\0'))
        {
            let advice = "`trim` or replace it, or reject it with a `pattern`";
            return Err(blame(
                column,
                format!("{} has a NUL, which PostgreSQL text cannot hold; {advice}", shown(text)),
            ));
        }
    }
    out.reserve(batch.get_array_memory_size() + batch.num_rows() * (2 + 4 * columns.len()));
    for row in 0..batch.num_rows() {
        out.extend_from_slice(&(columns.len() as i16).to_be_bytes());
        for (column, (nulls, values)) in columns.iter().enumerate() {
            match nulls.is_some_and(|nulls| nulls.is_null(row)) {
                true => out.extend_from_slice(&(-1i32).to_be_bytes()),
                false => values.write(row, out).map_err(|why| blame(column, why))?,
            }
        }
    }
    Ok(())
}

fn shown(text: &str) -> Quoted<'_> {
    Quoted(first_chars(text, 80))
}

#[inline(always)]
fn cell(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as i32).to_be_bytes());
    out.extend_from_slice(bytes);
}

/// Four 16-bit words (the count of digits, the weight of the first, the sign, the scale), then digits in base 10,000.
fn numeric(n: i128, scale: u8, out: &mut Vec<u8>) {
    let (mut words, mut at, mut rest) = ([[0; 2]; 16], 16, n.unsigned_abs());
    // The decimal point falls between two digits, so the last one may be only partly filled.
    let mut base = [10_000, 10, 100, 1000][usize::from(scale % 4)];
    while rest > 0 {
        let (high, low) = match u64::try_from(rest) {
            Ok(small) => ((small / base).into(), small % base),
            Err(_) => (rest / u128::from(base), (rest % u128::from(base)) as u64),
        };
        at -= 1;
        words[at] = (low as u16 * (10_000 / base as u16)).to_be_bytes();
        (rest, base) = (high, 10_000);
    }
    let count = 16 - at as i16;
    let head = [count, count - 1 - i16::from(scale.div_ceil(4)), if n < 0 { 0x4000 } else { 0 }, scale.into()];
    words[at - 4..at].copy_from_slice(&head.map(i16::to_be_bytes));
    cell(words[at - 4..].as_flattened(), out);
}
