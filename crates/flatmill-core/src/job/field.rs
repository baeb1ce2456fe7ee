//! A field, and the `[defaults]` that it may override.

use serde::Deserialize;

use super::List;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a field such as { name = \"id\", width = 4 }")]
pub struct Field {
    pub name: Option<String>,

    pub width: Option<Width>,
    pub skip: Option<u32>,
    pub start: Option<u32>,
    pub end: Option<u32>,
    pub align: Option<Align>,
    pub ignore: bool,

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
