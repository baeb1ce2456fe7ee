//! A field, and the `[defaults]` that it may override.

use serde::Deserialize;

use super::{List, Literal, Pad, Shorten, UseDefault};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a field such as { name = \"id\", width = 4 }")]
pub struct Field {
    pub name: Option<String>,

    pub width: Option<Width>,
    pub skip: Option<u32>,
    pub start: Option<u32>,
    pub end: Option<u32>,
    pub align: Option<Align>,
    pub column: Option<Column>,
    pub path: Option<String>,
    pub element: Option<u32>,
    pub component: Option<u32>,
    /// In a header.
    pub line: Option<i64>,
    pub ignore: bool,
    pub hidden: bool,
    pub value: Option<Literal>,
    pub only_if: Option<String>,

    pub repeat: Option<u32>,
    pub rows: bool,
    /// Makes it a group.
    pub fields: Option<Vec<Field>>,

    pub trim: Option<String>,
    pub trim_start: Option<String>,
    pub trim_end: Option<String>,
    pub keep_spaces: Option<bool>,
    pub null: Option<List<String>>,

    #[serde(rename = "type")]
    pub kind: Option<FieldType>,
    pub scale: Option<u32>,
    pub implied: Option<bool>,
    pub round: Option<bool>,
    pub decimal_separator: Option<String>,
    pub thousands_separator: Option<String>,
    pub true_values: Option<List<String>>,
    pub false_values: Option<List<String>>,
    pub format: Option<List<String>>,
    pub locale: Option<String>,
    pub first_year: Option<i32>,

    pub required: bool,
    pub if_empty: Option<UseDefault>,
    pub min_length: Option<u32>,
    pub if_short: Option<Pad>,
    pub max_length: Option<u32>,
    pub if_long: Option<Shorten>,
    pub if_invalid: Option<UseDefault>,
    pub one_of: Option<Vec<Literal>>,
    pub pattern: Option<String>,
    pub min: Option<Literal>,
    pub max: Option<Literal>,
    pub if_not_allowed: Option<UseDefault>,
}

/// Some keys by name, and whether each is set.
pub type Keys<const N: usize> = [(&'static str, bool); N];

impl Field {
    pub fn position_keys(&self) -> Keys<5> {
        [
            ("width", self.width.is_some()),
            ("skip", self.skip.is_some()),
            ("start", self.start.is_some()),
            ("end", self.end.is_some()),
            ("align", self.align.is_some()),
        ]
    }

    /// The keys that find a cell where there are no positions.
    pub fn address_keys(&self) -> Keys<4> {
        [
            ("column", self.column.is_some()),
            ("path", self.path.is_some()),
            ("element", self.element.is_some()),
            ("component", self.component.is_some()),
        ]
    }

    pub fn type_keys(&self) -> Keys<3> {
        [("type", self.kind.is_some()), ("scale", self.scale.is_some()), ("round", self.round.is_some())]
    }

    /// The keys that say how text is read.
    pub fn spelling_keys(&self) -> Keys<13> {
        [
            ("trim", self.trim.is_some()),
            ("trim_start", self.trim_start.is_some()),
            ("trim_end", self.trim_end.is_some()),
            ("keep_spaces", self.keep_spaces.is_some()),
            ("null", self.null.is_some()),
            ("implied", self.implied.is_some()),
            ("decimal_separator", self.decimal_separator.is_some()),
            ("thousands_separator", self.thousands_separator.is_some()),
            ("true_values", self.true_values.is_some()),
            ("false_values", self.false_values.is_some()),
            ("format", self.format.is_some()),
            ("locale", self.locale.is_some()),
            ("first_year", self.first_year.is_some()),
        ]
    }

    pub fn restriction_keys(&self) -> Keys<12> {
        [
            ("required", self.required),
            ("if_empty", self.if_empty.is_some()),
            ("min_length", self.min_length.is_some()),
            ("if_short", self.if_short.is_some()),
            ("max_length", self.max_length.is_some()),
            ("if_long", self.if_long.is_some()),
            ("if_invalid", self.if_invalid.is_some()),
            ("one_of", self.one_of.is_some()),
            ("pattern", self.pattern.is_some()),
            ("min", self.min.is_some()),
            ("max", self.max.is_some()),
            ("if_not_allowed", self.if_not_allowed.is_some()),
        ]
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Defaults {
    pub trim: Option<String>,
    pub keep_spaces: Option<bool>,
    pub null: Option<List<String>>,
    pub locale: Option<String>,
    pub first_year: Option<i32>,
    pub date_format: Option<List<String>>,
    pub time_format: Option<List<String>>,
    pub datetime_format: Option<List<String>>,
    pub decimal_separator: Option<String>,
    pub thousands_separator: Option<String>,
    pub true_values: Option<List<String>>,
    pub false_values: Option<List<String>>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum FieldType {
    #[default]
    String,
    Integer,
    Decimal,
    Float,
    Boolean,
    Date,
    Time,
    DateTime,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(untagged, expecting = "a width is a whole number or \"rest\"")]
pub enum Width {
    Of(u32),
    Rest(Rest),
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Rest {
    Rest,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    Left,
    Right,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(untagged, expecting = "a column is a heading in quotes, or a number from 1")]
pub enum Column {
    Number(u32),
    Heading(String),
}
