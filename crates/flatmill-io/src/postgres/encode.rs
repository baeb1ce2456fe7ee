//! Rows in COPY's binary format.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{Array, BooleanArray, RecordBatch, StringArray};
use flatmill_core::problem::show::{Quoted, first_chars};
use flatmill_core::sink::{Rendered, Renderer, UnfitValue};
use flatmill_core::value::Type;
use flatmill_core::value::civil::MICROS_PER_DAY;

pub(super) const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub(super) const TRAILER: &[u8] = b"\xff\xff";
/// PostgreSQL counts from 2000-01-01.
const EPOCH_DAYS: i32 = 10_957;

/// Which of the column types that can hold a field's type a column has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WireType {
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
    fn new(array: &'a dyn Array, form: WireType) -> Values<'a> {
        let integers = || array.as_primitive::<Int64Type>().values();
        match (Type::of(array.data_type()), form) {
            (Type::Text, WireType::Varchar(most)) => Values::Text(array.as_string(), most),
            (Type::Text, _) => Values::Text(array.as_string(), usize::MAX),
            (Type::Integer, WireType::Narrow(bytes)) => Values::Narrow(integers(), bytes),
            (Type::Integer, WireType::Numeric) => Values::Numeric(integers()),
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

    /// The value must fit its column.
    #[inline(always)]
    fn write(&self, row: usize, out: &mut Vec<u8>) {
        match *self {
            Values::Text(texts, _) => cell(texts.value(row).as_bytes(), out),
            Values::Whole(all, shift) => cell(&(all[row] + shift).to_be_bytes(), out),
            Values::Narrow(all, bytes) => cell(&all[row].to_be_bytes()[8 - bytes..], out),
            Values::Numeric(all) => numeric(all[row].into(), 0, out),
            Values::Decimal(all, scale) => numeric(all[row], scale, out),
            Values::Float(all) => cell(&all[row].to_be_bytes(), out),
            Values::Boolean(all) => cell(&[all.value(row).into()], out),
            Values::Date(all) => cell(&(all[row] - EPOCH_DAYS).to_be_bytes(), out),
        }
    }

    /// Whether any value may not fit. It is quick, so that a usual column need not be gone through row by row.
    fn may_not_fit(&self) -> bool {
        match *self {
            Values::Text(texts, most) => most < usize::MAX || texts.value_data().contains(&0),
            Values::Narrow(..) => true,
            _ => false,
        }
    }

    /// Why the value of a row does not fit the column with this name, if it does not.
    fn why_unfit(&self, row: usize, column: &str) -> Option<String> {
        match *self {
            Values::Text(texts, most) => match texts.value(row) {
                text if text.contains('\0') => Some(format!(
                    "{} has a NUL, which PostgreSQL cannot hold in {column:?}; `trim` or replace it, or reject it with a \
                     `pattern`",
                    shown(text)
                )),
                // The server would cut off spaces in silence.
                text if text.len() > most && text.chars().count() > most => {
                    Some(format!("{} is too long for varchar({most}) in {column:?}; make the column text", shown(text)))
                }
                _ => None,
            },
            // A number fits if all the bits that are left out repeat its sign.
            Values::Narrow(all, bytes) if !matches!(all[row] >> (8 * bytes - 1), 0 | -1) => {
                Some(format!("\"{}\" is too large for the integers in {column:?}; make the column bigint", all[row]))
            }
            _ => None,
        }
    }
}

/// Encodes the rows of a job's tables.
pub(super) struct CopyEncoder {
    /// For each table, the form of each column.
    pub forms: Vec<Vec<WireType>>,
}

impl Renderer for CopyEncoder {
    fn unfit_values(&self, table: usize, batch: &RecordBatch) -> Vec<UnfitValue> {
        let mut unfit = Vec::new();
        for (column, (array, &form)) in batch.columns().iter().zip(&self.forms[table]).enumerate() {
            let values = Values::new(array.as_ref(), form);
            if values.may_not_fit() {
                let name = batch.schema_ref().field(column).name();
                let rows = (0..array.len()).filter(|&row| array.is_valid(row));
                unfit
                    .extend(rows.filter_map(|row| Some(UnfitValue { row, column, why: values.why_unfit(row, name)? })));
            }
        }
        unfit
    }

    fn stops_for_unfit_values(&self) -> bool {
        true
    }

    fn render(&self, batches: &[RecordBatch], _: &[u16]) -> Vec<Rendered> {
        let render = |(batch, forms): (&RecordBatch, &Vec<WireType>)| Rendered {
            bytes: encode(batch, forms),
            rows: batch.num_rows(),
        };
        batches.iter().zip(&self.forms).map(render).collect()
    }
}

fn encode(batch: &RecordBatch, forms: &[WireType]) -> Vec<u8> {
    let columns =
        batch.columns().iter().zip(forms).map(|(array, &form)| (array.nulls(), Values::new(array.as_ref(), form)));
    let columns: Vec<_> = columns.collect();
    let mut out = Vec::with_capacity(batch.get_array_memory_size() + batch.num_rows() * (2 + 4 * columns.len()));
    for row in 0..batch.num_rows() {
        out.extend_from_slice(&(columns.len() as i16).to_be_bytes());
        for (nulls, values) in &columns {
            match nulls.is_some_and(|nulls| nulls.is_null(row)) {
                true => out.extend_from_slice(&(-1i32).to_be_bytes()),
                false => values.write(row, &mut out),
            }
        }
    }
    out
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
    let mut words = [[0; 2]; 16];
    let mut at = words.len();
    let mut rest = n.unsigned_abs();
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
