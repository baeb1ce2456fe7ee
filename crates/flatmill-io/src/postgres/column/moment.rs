//! Dates and times in ISO 8601, which no setting of the server reads in another way, and local times in a zone.

use std::sync::LazyLock;

use flatmill_core::value::civil::{MICROS_PER_DAY, MICROS_PER_SECOND};
use flatmill_core::value::date::{DateReader, InvalidDate};
use flatmill_core::value::{Type, Value};
use jiff::SignedDuration;
use jiff::civil::date;
use jiff::tz::{AmbiguousOffset, TimeZone};

use super::number::ROUNDED;

static DATES: LazyLock<DateReader> = LazyLock::new(|| DateReader::iso(Type::Date));
static TIMES: LazyLock<DateReader> = LazyLock::new(|| DateReader::iso(Type::Time));
static DATETIMES: LazyLock<DateReader> = LazyLock::new(|| DateReader::iso(Type::DateTime));

/// Where a time is that states no offset from UTC.
#[derive(Clone)]
pub(in crate::postgres) enum Zone {
    Named(TimeZone),
    /// The job has no `time_zone`.
    Unstated,
    /// The time is a part of a larger value, which is sent as it is.
    NotApplied,
    /// The time may come from one that stated an offset, and so be in UTC.
    InDoubt,
}

pub(in crate::postgres) fn zone_named(name: Option<&str>) -> Result<Zone, String> {
    let Some(name) = name else { return Ok(Zone::Unstated) };
    let zone = match name.starts_with(['+', '-']) {
        true => jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).ok(),
        false => TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()),
    };
    let advice = "give a name such as UTC or Europe/London, or an offset such as +01:00";
    zone.map(Zone::Named).ok_or_else(|| format!("the `time_zone` {name:?} is not known on this machine; {advice}"))
}

impl Zone {
    /// By how many seconds a local time is ahead of UTC.
    pub(super) fn offset_at(&self, micros: i64) -> Result<i32, String> {
        let zone = match self {
            Zone::Named(zone) => zone,
            Zone::Unstated => return Err("states no offset from UTC, and [output] has no `time_zone`".into()),
            Zone::NotApplied => return Err(NO_OFFSET.into()),
            Zone::InDoubt => return Err(IN_DOUBT.into()),
        };
        let local = date(1970, 1, 1).at(0, 0, 0, 0).saturating_add(SignedDuration::from_micros(micros));
        let name = zone.iana_name().unwrap_or_default();
        match zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } => Ok(offset.seconds()),
            AmbiguousOffset::Gap { .. } => Err(format!("is skipped by a change of the clocks in {name}")),
            AmbiguousOffset::Fold { .. } => Err(format!("is repeated by a change of the clocks in {name}")),
        }
    }
}

pub(super) const IN_DOUBT: &str = "may be a local time or in UTC, since it comes from a time that stated an offset";
const NO_OFFSET: &str = "states no offset from UTC";

/// A date stands for the midnight that starts it.
pub(super) struct Moment {
    /// In UTC, if it states an offset.
    micros: i64,
    states_offset: bool,
}

impl Moment {
    pub(super) fn parse(text: &str) -> Result<Moment, String> {
        if let Ok(days) = DATES.read(text) {
            return Ok(Moment { micros: days * MICROS_PER_DAY, states_offset: false });
        }
        let micros = read(&DATETIMES, text, "date or datetime")?;
        Ok(Moment { micros, states_offset: DATETIMES.states_offset(text, micros) == Some(true) })
    }

    pub(super) fn as_date(&self) -> Result<String, String> {
        match self.local()? % MICROS_PER_DAY {
            0 => Ok(Value::Date((self.micros / MICROS_PER_DAY) as i32).to_string()),
            _ => Err("has a time of day".into()),
        }
    }

    /// `decimals` is how many digits the column keeps after the second.
    pub(super) fn as_timestamp(&self, decimals: u32) -> Result<String, String> {
        Ok(Value::DateTime(unrounded(self.local()?, decimals)?).to_string())
    }

    pub(super) fn as_instant(&self, decimals: u32, zone: &Zone) -> Result<String, String> {
        let spelled = Value::DateTime(unrounded(self.micros, decimals)?);
        let offset = if self.states_offset { 0 } else { zone.offset_at(self.micros)? };
        let sign = if offset < 0 { '-' } else { '+' };
        Ok(format!("{spelled}{sign}{}", Value::Time(i64::from(offset).abs() * MICROS_PER_SECOND)))
    }

    fn local(&self) -> Result<i64, String> {
        if self.states_offset { Err("would lose its offset from UTC".into()) } else { Ok(self.micros) }
    }
}

pub(super) fn time(text: &str, decimals: u32) -> Result<String, String> {
    Ok(Value::Time(unrounded(read(&TIMES, text, "time")?, decimals)?).to_string())
}

/// The offset itself is left to the server.
pub(super) fn check_time_with_offset(text: &str, decimals: u32) -> Result<(), String> {
    let offset = text.find(['+', '-', 'Z']).ok_or(NO_OFFSET)?;
    time(text[..offset].trim_end(), decimals).map(drop)
}

pub(super) fn unrounded(micros: i64, decimals: u32) -> Result<i64, String> {
    if micros % 10i64.pow(6 - decimals) == 0 { Ok(micros) } else { Err(ROUNDED.into()) }
}

fn read(reader: &DateReader, text: &str, what: &str) -> Result<i64, String> {
    reader.read(text).map_err(|invalid| match invalid {
        InvalidDate::TooPrecise => ROUNDED.into(),
        _ => format!("is not an ISO 8601 {what}"),
    })
}
