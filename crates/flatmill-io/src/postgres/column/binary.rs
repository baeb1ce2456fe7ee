//! Rows in COPY's binary format, which the server reads fastest. It serves the usual pairs of a field and a column.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{Array, BooleanArray, StringArray, new_empty_array};
use flatmill_core::value::Type;
use flatmill_core::value::civil::{MICROS_PER_DAY, MICROS_PER_SECOND};

use super::filled::{ColumnValues, FilledColumn};
use super::moment::unrounded;
use super::number::fits_bytes;
use super::scalar::{Scalar, uuid};

pub(super) const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub(super) const TRAILER: &[u8] = b"\xff\xff";
/// PostgreSQL counts from 2000-01-01.
const EPOCH_DAYS: i32 = 10_957;
const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * MICROS_PER_DAY;
const JSONB_VERSION: u8 = 1;

pub(super) enum BinaryValues<'a> {
    Text(&'a StringArray),
    Jsonb(&'a StringArray),
    Uuid(&'a StringArray),
    /// What to add to each.
    Whole(&'a [i64], i64),
    /// Integers of so many bytes.
    Narrow(&'a [i64], usize),
    Numeric(&'a [i64]),
    Decimal(&'a [i128], u8),
    Real(&'a [f64]),
    Double(&'a [f64]),
    Boolean(&'a BooleanArray),
    Date(&'a [i32]),
    Instant(&'a [i64], ColumnValues<'a>),
}

/// Whether the format serves this pair of a field and a column.
pub(super) fn serves(filled: &FilledColumn) -> bool {
    BinaryValues::new(ColumnValues { filled, array: &new_empty_array(&filled.field.arrow()), offsets: None }).is_some()
}

impl<'a> BinaryValues<'a> {
    pub(super) fn new(values: ColumnValues<'a>) -> Option<BinaryValues<'a>> {
        use BinaryValues::*;
        let array = values.array;
        let integers = || array.as_primitive::<Int64Type>().values();
        let floats = || array.as_primitive::<Float64Type>().values();
        let datetimes = || array.as_primitive::<TimestampMicrosecondType>().values();
        Some(match (values.filled.field, values.filled.scalar()?) {
            (Type::Text, Scalar::Text(_) | Scalar::ShortText(_) | Scalar::Enum(_) | Scalar::Json) => {
                Text(array.as_string())
            }
            (Type::Text, Scalar::Jsonb) => Jsonb(array.as_string()),
            (Type::Text, Scalar::Uuid) => Uuid(array.as_string()),
            (Type::Integer, Scalar::Integer(8)) => Whole(integers(), 0),
            (Type::Integer, &Scalar::Integer(bytes)) => Narrow(integers(), bytes),
            (Type::Integer, Scalar::Numeric { .. }) => Numeric(integers()),
            (Type::Decimal { scale, .. }, Scalar::Numeric { .. }) => {
                Decimal(array.as_primitive::<Decimal128Type>().values(), scale)
            }
            (Type::Float, Scalar::Real) => Real(floats()),
            (Type::Float, Scalar::Double) => Double(floats()),
            (Type::Boolean, Scalar::Boolean) => Boolean(array.as_boolean()),
            (Type::Date, Scalar::Date) => Date(array.as_primitive::<Date32Type>().values()),
            (Type::Time, Scalar::Time(_)) => Whole(array.as_primitive::<Time64MicrosecondType>().values(), 0),
            (Type::DateTime, Scalar::Timestamp(_)) => Whole(datetimes(), -EPOCH_MICROS),
            (Type::DateTime, Scalar::Instant(_)) => Instant(datetimes(), values),
            _ => return None,
        })
    }

    /// The rows that may not fit `scalar`, which is their column's type, or `None` if that could be any. It is quick, so
    /// that usual values need not be spelled to be checked.
    pub(super) fn suspects(&self, scalar: &Scalar) -> Option<Vec<usize>> {
        use BinaryValues::*;
        Some(match (self, scalar) {
            (Text(texts), _) if texts.value_data().contains(&0) => return None,
            (Text(_), Scalar::Text(usize::MAX)) => Vec::new(),
            (Text(texts), &(Scalar::Text(most) | Scalar::ShortText(most))) => {
                failing(texts.len(), |row| texts.value_length(row) as usize <= most)
            }
            (Whole(..), Scalar::Integer(_) | Scalar::Time(6) | Scalar::Timestamp(6)) => Vec::new(),
            (Whole(all, _), &(Scalar::Time(decimals) | Scalar::Timestamp(decimals))) => {
                failing(all.len(), |row| unrounded(all[row], decimals).is_ok())
            }
            (&Narrow(all, bytes), _) => failing(all.len(), |row| fits_bytes(all[row], bytes)),
            (&Numeric(all), &Scalar::Numeric { whole, decimals: 0.., .. }) => {
                let limit = power_of_ten(whole);
                failing(all.len(), |row| u128::from(all[row].unsigned_abs()) < limit)
            }
            (&Decimal(all, scale), &Scalar::Numeric { whole, decimals, .. }) if decimals >= scale.into() => {
                let limit = power_of_ten(whole + i64::from(scale));
                failing(all.len(), |row| all[row].unsigned_abs() < limit)
            }
            (&Instant(all, values), &Scalar::Instant(decimals)) => failing(all.len(), |row| {
                unrounded(all[row], decimals).is_ok() && in_utc(all[row], &values, row).is_ok()
            }),
            (Double(_) | Boolean(_) | Date(_), _) => Vec::new(),
            _ => return None,
        })
    }

    /// `None` if the value cannot be encoded.
    #[inline(always)]
    fn write(&self, row: usize, out: &mut Vec<u8>) -> Option<()> {
        use BinaryValues::*;
        match *self {
            Text(texts) => cell(texts.value(row).as_bytes(), out),
            Jsonb(texts) => cell(&[&[JSONB_VERSION], texts.value(row).as_bytes()].concat(), out),
            Uuid(texts) => cell(&uuid(texts.value(row))?.to_be_bytes(), out),
            Whole(all, shift) => cell(&(all[row] + shift).to_be_bytes(), out),
            Narrow(all, bytes) => cell(&all[row].to_be_bytes()[8 - bytes..], out),
            Numeric(all) => numeric(all[row].into(), 0, out),
            Decimal(all, scale) => numeric(all[row], scale, out),
            // A cast would round a second time, and so could miss the number that was checked.
            Real(all) => cell(&format!("{:e}", all[row]).parse::<f32>().ok()?.to_be_bytes(), out),
            Double(all) => cell(&all[row].to_be_bytes(), out),
            Boolean(all) => cell(&[all.value(row).into()], out),
            Date(all) => cell(&(all[row] - EPOCH_DAYS).to_be_bytes(), out),
            Instant(all, ref values) => cell(&(in_utc(all[row], values, row).ok()? - EPOCH_MICROS).to_be_bytes(), out),
        }
        Some(())
    }
}

fn failing(rows: usize, passes: impl Fn(usize) -> bool) -> Vec<usize> {
    (0..rows).filter(|&row| !passes(row)).collect()
}

/// It is 1 for any exponent below 1, and the largest number for one that is too large.
fn power_of_ten(exponent: i64) -> u128 {
    10u128.saturating_pow(exponent.clamp(0, 39) as u32)
}

fn in_utc(micros: i64, values: &ColumnValues<'_>, row: usize) -> Result<i64, String> {
    let offset = if values.states_offset(row)? { 0 } else { values.filled.zone.offset_at(micros)? };
    Ok(micros - i64::from(offset) * MICROS_PER_SECOND)
}

/// `size` is about how many bytes the values take. `None` if one of them cannot be encoded.
pub(super) fn encode(columns: &[ColumnValues<'_>], rows: usize, size: usize) -> Option<Vec<u8>> {
    let columns = columns.iter().map(|&values| Some((values.array.nulls(), BinaryValues::new(values)?)));
    let columns: Vec<_> = columns.collect::<Option<_>>()?;
    let mut out = Vec::with_capacity(size + rows * (2 + 4 * columns.len()));
    for row in 0..rows {
        out.extend_from_slice(&(columns.len() as i16).to_be_bytes());
        for (nulls, values) in &columns {
            match nulls.is_some_and(|nulls| nulls.is_null(row)) {
                true => out.extend_from_slice(&(-1i32).to_be_bytes()),
                false => values.write(row, &mut out)?,
            }
        }
    }
    Some(out)
}

/// How many bytes the first of some encoded rows takes.
pub(super) fn row_length(rows: &[u8]) -> usize {
    let cells = i16::from_be_bytes([rows[0], rows[1]]);
    (0..cells).fold(2, |at, _| {
        let length = i32::from_be_bytes(*rows[at..].first_chunk().expect("a cell starts with its length"));
        at + 4 + length.max(0) as usize
    })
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
