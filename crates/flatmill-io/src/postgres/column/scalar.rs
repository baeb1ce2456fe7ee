//! The types of single values, and which texts each holds unchanged.

use std::borrow::Cow;
use std::collections::HashSet;

use flatmill_core::value::{Type, Value};

use super::moment::{self, Moment, Zone};
use super::number::{Number, OUT_OF_RANGE, check_written_size};
use super::{interval, json};

#[derive(Clone)]
pub(super) enum Scalar {
    /// Of at most so many characters.
    Text(usize),
    /// A text of at most so many bytes.
    ShortText(usize),
    /// Of so many bytes.
    Integer(usize),
    /// An `oid` or its like, which has 32 bits and no sign.
    Unsigned,
    /// With so many digits before and after its point.
    Numeric {
        whole: i64,
        decimals: i64,
        holds_infinity: bool,
    },
    /// The server's locale says how many decimals it has, and what stands before them.
    Money {
        decimals: u8,
        point: String,
    },
    Real,
    Double,
    Boolean,
    Date,
    /// This and the next three keep so many digits after the second.
    Time(u32),
    TimeWithOffset(u32),
    Timestamp(u32),
    Instant(u32),
    /// With the modifier that says which units it keeps, or -1 if it keeps all.
    Interval(i32),
    Uuid,
    Enum(HashSet<String>),
    Json,
    Jsonb,
    /// One that only the server knows.
    Other,
}

const BOOLEANS: [&str; 12] = ["true", "t", "yes", "y", "on", "1", "false", "f", "no", "n", "off", "0"];

impl Scalar {
    /// Whether any value of a field could be one of this type.
    pub(super) fn suits(&self, field: Type) -> bool {
        use Scalar::*;
        match self {
            _ if field == Type::Text => true,
            Text(_) | ShortText(_) | Enum(_) | Other => true,
            Integer(_) | Unsigned | Numeric { .. } | Money { .. } | Real | Double => field.is_number(),
            Boolean => matches!(field, Type::Boolean | Type::Integer),
            Date | Timestamp(_) | Instant(_) => matches!(field, Type::Date | Type::DateTime),
            Time(_) | Interval(_) => field == Type::Time,
            Json | Jsonb => !field.is_temporal(),
            TimeWithOffset(_) | Uuid => false,
        }
    }

    /// Whether the server may refuse a text that [`Scalar::fit`] gives.
    pub(super) fn needs_server(&self) -> bool {
        matches!(self, Scalar::TimeWithOffset(_) | Scalar::Interval(_) | Scalar::Other)
    }

    /// The text to send for a value. If the type would refuse or change it, gives words that can follow "it".
    pub(super) fn fit<'t>(&self, text: &'t str, zone: &Zone) -> Result<Cow<'t, str>, String> {
        use Scalar::*;
        let bare = text.trim_ascii();
        let is_infinite = || ["infinity", "-infinity"].iter().any(|word| bare.eq_ignore_ascii_case(word));
        let respelled = match *self {
            Numeric { .. } | Real | Double if bare.eq_ignore_ascii_case("NaN") => bare.into(),
            Numeric { holds_infinity: true, .. } | Real | Double | Date | Timestamp(_) | Instant(_)
                if is_infinite() =>
            {
                bare.into()
            }
            Integer(bytes) => Number::parse(bare)?.units(0, bytes)?.to_string(),
            Unsigned => u32::try_from(Number::parse(bare)?.units(0, 8)?).map_err(|_| OUT_OF_RANGE)?.to_string(),
            Interval(modifier) => return interval::fit(bare, modifier),
            Money { decimals, ref point } => {
                let units = Number::parse(bare)?.units(decimals.into(), 8)?;
                Value::Decimal(units.into(), decimals).to_string().replace('.', point)
            }
            Date => Moment::parse(bare)?.as_date()?,
            Time(decimals) => moment::time(bare, decimals)?,
            Timestamp(decimals) => Moment::parse(bare)?.as_timestamp(decimals)?,
            Instant(decimals) => Moment::parse(bare)?.as_instant(decimals, zone)?,
            _ => return self.check(text).map(|()| text.into()),
        };
        Ok(respelled.into())
    }

    /// For a type that is sent a text as it is.
    fn check(&self, text: &str) -> Result<(), String> {
        use Scalar::*;
        let bare = text.trim_ascii();
        match *self {
            // The server would cut off spaces in silence, and any end of a `name`.
            Text(most) if text.len() > most && text.chars().count() > most => {
                Err(format!("has {} characters", text.chars().count()))
            }
            ShortText(most) if text.len() > most => Err(format!("has {} bytes", text.len())),
            Numeric { whole, decimals, .. } => {
                Number::parse(bare)?.check_digits(whole, decimals).and_then(|()| check_written_size(bare))
            }
            Real => Number::parse(bare)?.check_float(&format!("{:e}", bare.parse().unwrap_or(f32::NAN))),
            Double => Number::parse(bare)?.check_float(&format!("{:e}", bare.parse().unwrap_or(f64::NAN))),
            Boolean if !BOOLEANS.iter().any(|word| bare.eq_ignore_ascii_case(word)) => Err("is not a boolean".into()),
            TimeWithOffset(decimals) => moment::check_time_with_offset(bare, decimals),
            Uuid if uuid(text).is_none() => Err("is not a UUID".into()),
            Enum(ref labels) if !labels.contains(text) => Err("is none of its labels".into()),
            Json => json::parse(text).map(drop),
            Jsonb => json::check_jsonb(text),
            _ => Ok(()),
        }
    }
}

/// Reads 32 hex digits, which may stand in braces and have a hyphen after any group of four.
pub(super) fn uuid(text: &str) -> Option<u128> {
    let mut rest = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
    let mut number = 0;
    for group in 0..8 {
        let digits;
        (digits, rest) = rest.strip_prefix('-').filter(|_| group > 0).unwrap_or(rest).split_at_checked(4)?;
        for digit in digits.chars() {
            number = number << 4 | u128::from(digit.to_digit(16)?);
        }
    }
    rest.is_empty().then_some(number)
}
