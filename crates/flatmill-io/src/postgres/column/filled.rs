//! A column of a table together with the field that fills it, and one block's values for it.

use std::borrow::Cow;

use arrow_array::{ArrayRef, BooleanArray};
use flatmill_core::value::column::value_at;
use flatmill_core::value::{Type, Value};
use jiff::tz::TimeZone;

use super::catalog::ColumnType;
use super::moment::{IN_DOUBT, Zone};
use super::scalar::Scalar;

pub(in crate::postgres) struct FilledColumn {
    pub field: Type,
    /// The quoted names of the table and of the column.
    pub table: String,
    pub name: String,
    pub column: ColumnType,
    /// Why it takes no null, if it takes none.
    pub why_not_null: Option<&'static str>,
    pub zone: Zone,
    /// Whether the database has an encoding that lacks some characters, or counts bytes in their place.
    pub has_narrow_encoding: bool,
}

impl FilledColumn {
    pub(super) fn scalar(&self) -> Option<&Scalar> {
        self.column.shape.scalar()
    }

    /// Why no value of the field could be held, if none could. `is_local` says that it has only local times.
    pub(in crate::postgres) fn mismatch(&self, is_local: bool) -> Option<String> {
        let suits = self.scalar().map_or(self.field == Type::Text, |scalar| scalar.suits(self.field));
        let is_instant = matches!(self.scalar(), Some(Scalar::Instant(_)));
        if self.field == Type::Time && matches!(self.scalar(), Some(Scalar::TimeWithOffset(_))) {
            Some("but a time field keeps no offset from UTC; make the field a string".into())
        } else if !suits {
            Some(format!("which holds no {}; give the field another `type`", self.field.name()))
        } else if is_instant && (is_local || self.field == Type::Date) && matches!(self.zone, Zone::Unstated) {
            Some("and the field states no offset from UTC; give [output] a `time_zone`".into())
        } else {
            None
        }
    }

    /// Whether it must be known of each value if it stated its offset. In UTC that makes no difference.
    pub(super) fn wants_offsets(&self) -> bool {
        let is_utc = matches!(&self.zone, Zone::Named(zone) if *zone == TimeZone::UTC);
        matches!(self.scalar(), Some(Scalar::Instant(_))) && !is_utc
    }

    /// Whether the server must be asked about every value, and not only about those with unusual characters.
    pub(super) fn asks_about_all(&self) -> bool {
        self.column.has_checks || self.scalar().is_none_or(Scalar::needs_server)
    }

    pub(in crate::postgres) fn needs_server(&self) -> bool {
        self.asks_about_all() || (self.has_narrow_encoding && self.field == Type::Text)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ColumnValues<'a> {
    pub filled: &'a FilledColumn,
    pub array: &'a ArrayRef,
    /// Whether each value stated its offset, if the column wants to know.
    pub offsets: Option<&'a BooleanArray>,
}

impl<'a> ColumnValues<'a> {
    /// Whether a datetime is in UTC already.
    pub(super) fn states_offset(&self, row: usize) -> Result<bool, String> {
        match self.offsets.map(|offsets| value_at(offsets, row)) {
            None => Ok(false),
            Some(Value::Boolean(is_stated)) => Ok(is_stated),
            Some(_) => Err(format!("it {IN_DOUBT}")),
        }
    }

    /// The text to send for a row that is not null, or a sentence that says why it does not fit.
    pub(super) fn text(&self, row: usize) -> Result<Cow<'a, str>, String> {
        let FilledColumn { column, zone, .. } = self.filled;
        let states_offset = self.states_offset(row);
        let zone = if states_offset.is_ok() { zone } else { &Zone::InDoubt };
        let spelled = match value_at(self.array, row) {
            Value::Text(Cow::Borrowed(text)) => return column.shape.fit(text, zone),
            value if states_offset == Ok(true) => format!("{value}Z"),
            value => value.to_string(),
        };
        column.shape.fit(&spelled, zone).map(|text| text.into_owned().into())
    }
}
