//! The eight types, and a value of any of them.

use std::borrow::Cow;
use std::cmp::Ordering;

use arrow_schema::{DataType, TimeUnit};

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Text,
    Integer,
    Decimal { precision: u8, scale: u8 },
    Float,
    Boolean,
    Date,
    Time,
    DateTime,
}

impl Type {
    /// The word for this type in a job.
    pub fn name(self) -> &'static str {
        match self {
            Type::Text => "string",
            Type::Integer => "integer",
            Type::Decimal { .. } => "decimal",
            Type::Float => "float",
            Type::Boolean => "boolean",
            Type::Date => "date",
            Type::Time => "time",
            Type::DateTime => "datetime",
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Type::Integer | Type::Decimal { .. } | Type::Float)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Type::Date | Type::Time | Type::DateTime)
    }

    pub fn arrow(self) -> DataType {
        match self {
            Type::Text => DataType::Utf8,
            Type::Integer => DataType::Int64,
            Type::Decimal { precision, scale } => DataType::Decimal128(precision, scale as i8),
            Type::Float => DataType::Float64,
            Type::Boolean => DataType::Boolean,
            Type::Date => DataType::Date32,
            Type::Time => DataType::Time64(TimeUnit::Microsecond),
            Type::DateTime => DataType::Timestamp(TimeUnit::Microsecond, None),
        }
    }

    /// The inverse of [`Type::arrow`].
    ///
    /// # Panics
    /// On an Arrow type that the engine never makes.
    pub fn of(arrow: &DataType) -> Type {
        match arrow {
            DataType::Utf8 => Type::Text,
            DataType::Int64 => Type::Integer,
            &DataType::Decimal128(precision, scale) => Type::Decimal { precision, scale: scale as u8 },
            DataType::Float64 => Type::Float,
            DataType::Boolean => Type::Boolean,
            DataType::Date32 => Type::Date,
            DataType::Time64(TimeUnit::Microsecond) => Type::Time,
            DataType::Timestamp(TimeUnit::Microsecond, None) => Type::DateTime,
            other => panic!("{other} is not a flatmill type"),
        }
    }
}

/// One value. Floats are finite, and dates lie in the years 1 to 9999.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    Integer(i64),
    /// The digits without a separator, and how many of them are decimals.
    Decimal(i128, u8),
    Float(f64),
    Boolean(bool),
    /// Days since 1970-01-01.
    Date(i32),
    /// Microseconds since midnight.
    Time(i64),
    /// Microseconds since 1970-01-01 00:00:00.
    DateTime(i64),
}

impl Value<'_> {
    /// The digits and the scale of an integer or a decimal.
    pub fn digits(&self) -> Option<(i128, u8)> {
        match *self {
            Value::Integer(n) => Some((n.into(), 0)),
            Value::Decimal(digits, scale) => Some((digits, scale)),
            _ => None,
        }
    }

    /// The order of two values of one type and scale. Any others are equal.
    pub fn order(&self, other: &Value<'_>) -> Ordering {
        use Value::*;
        match (self, other) {
            (Text(a), Text(b)) => a.as_bytes().cmp(b.as_bytes()),
            (Integer(a), Integer(b)) | (Time(a), Time(b)) | (DateTime(a), DateTime(b)) => a.cmp(b),
            (Decimal(a, _), Decimal(b, _)) => a.cmp(b),
            (Float(a), Float(b)) => a.partial_cmp(b).unwrap_or(Ordering::Equal),
            (Boolean(a), Boolean(b)) => a.cmp(b),
            (Date(a), Date(b)) => a.cmp(b),
            _ => Ordering::Equal,
        }
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Value::Null => Value::Null,
            Value::Text(text) => Value::Text(Cow::Owned(text.into_owned())),
            Value::Integer(n) => Value::Integer(n),
            Value::Decimal(n, scale) => Value::Decimal(n, scale),
            Value::Float(x) => Value::Float(x),
            Value::Boolean(b) => Value::Boolean(b),
            Value::Date(days) => Value::Date(days),
            Value::Time(micros) => Value::Time(micros),
            Value::DateTime(micros) => Value::DateTime(micros),
        }
    }
}
