//! A field, and the `[defaults]` that it may override.

use std::ptr;

use schemars::JsonSchema;
use serde::Deserialize;

use super::checksum::Checksum;
use super::choice::choices;
use super::cleanse::{Pad, Shorten, UseDefault};
use super::column::Column;
use super::field_type::FieldType;
use super::key::Control::{Code, Escaped};
use super::key::Section::{Apart, More, Position, Restriction};
use super::key::{Key, KeyTable, KeyValue, Preset, ValueType, table};
use super::list::List;
use super::literal::Literal;
use super::needs::*;
use super::requirement::Requirement;
use super::strict::StrictField;

const USE_DEFAULT: &[Preset] = &[Preset { label: "Use a default", value: r#"{ "default": "" }"#, asks: &["default"] }];

table! {
    // A key that `Defaults` has too takes its default from there.
    #[derive(Default)]
    #[serde(default, expecting = "a field such as { name = \"id\", width = 4 }")]
    pub struct Field {
        /// The name of the field and of its column.
        name: Option<String> => { label: "Name", needed: true },

        /// How many positions the field takes, or "rest" for all to the end of the line.
        width: Option<Width> => { label: "Width", needs: &[&POSITIONED, &NOT_COMPUTED], section: Position },
        /// Positions to pass over after the field before.
        skip: Option<u32> = 0 => {
            label: "Skip before",
            needs: &[&POSITIONED, &NOT_COMPUTED, &NO_START],
            section: More,
        },
        /// The field's first position, from 1.
        start: Option<u32> => { label: "Start", needs: &[&POSITIONED, &NOT_COMPUTED], section: Position },
        /// The field's last position.
        end: Option<u32> => {
            label: "End",
            needs: &[&POSITIONED, &NOT_COMPUTED, &NO_WIDTH, &START],
            section: Position,
        },
        /// The side that the value is written at. It also says whether a short line can have cut a number.
        align: Option<Align> => {
            label: "Aligned",
            needs: &[&POSITIONED, &NOT_COMPUTED, &NOT_GROUP, &CHARACTERS],
            unset: Some("As usual"),
            section: More,
        },
        /// The character that fills the rest of the field when it is written.
        pad: Option<String> => {
            label: "Padded with",
            needs: &[&POSITIONED, &NOT_COMPUTED, &NOT_GROUP, &CHARACTERS],
            unset: Some("As usual"),
            section: More,
            control: Some(Escaped),
        },
        /// How a number's sign is written.
        sign: Option<Sign> = Sign::default() => {
            label: "Sign is written",
            needs: &[&POSITIONED, &NOT_COMPUTED, &NOT_GROUP, &NUMBER],
            section: More,
        },
        /// An SQL expression for the value to write where the table gives none.
        write: Option<Literal> => {
            label: "Written as",
            needs: &[&POSITIONED, &NOT_COMPUTED, &NOT_GROUP],
            unset: Some("Its column"),
            section: More,
            control: Some(Code),
            wide: true,
        },
        /// When writing, spells characters that the encoding lacks in ASCII.
        transliterate: Option<bool> => {
            label: "Transliterate when writing",
            needs: &[&POSITIONED, &NOT_COMPUTED, &NOT_GROUP, &STRING],
            section: More,
            wide: true,
        },
        /// The column's heading, a list of the headings that it may have, or its number from 1.
        column: Option<Column> => {
            label: "Column",
            needs: &[&IN_RECORD, &COLUMNS, &NOT_COMPUTED, &NOT_GROUP],
            unset: Some("By its name"),
            section: Position,
            wide: true,
        },
        /// In XML or JSON, the way from the record to the value.
        path: Option<String> => {
            label: "Path",
            needs: &[&IN_RECORD, &PATHS, &NOT_COMPUTED],
            unset: Some("Its name"),
            section: Position,
            control: Some(Code),
            wide: true,
        },
        /// In EDI, the number of the segment's element, from 1.
        element: Option<u32> => {
            label: "Element",
            needs: &[&IN_RECORD, &SEGMENTS, &NOT_COMPUTED],
            section: Position,
        },
        /// In EDI, the number of the element's component, from 1.
        component: Option<u32> = 1 => {
            label: "Component",
            needs: &[&IN_RECORD, &SEGMENTS, &NOT_COMPUTED],
            section: Position,
        },
        /// In a header, the field's line: from 1, or back from -1.
        line: Option<i64> => { label: "Line", needs: &[&IN_HEADER, &NOT_COMPUTED], section: Position },
        /// Passes over the field without reading it.
        ignore: bool => { label: "Ignore it", needs: &[&NOT_COMPUTED], section: More, wide: true },
        /// Reads and checks the field, but leaves it out of the output.
        hidden: bool => { label: "Check it, but do not output it", section: More, wide: true },
        /// Messages, reasons and reports show only the value's last four characters.
        sensitive: bool => {
            label: "Sensitive: messages show only its end",
            needs: &[&NOT_GROUP, &READ],
            section: More,
            wide: true,
        },
        /// The team's own words for any problem of the value.
        message: Option<String> => { label: "Words for its problems", needs: &[&NOT_GROUP], section: More, wide: true },
        /// Restrictions that hold only under `--strict` and when writing. They win over the field's own.
        strict: StrictField => { label: "When strict", needs: &[&NOT_GROUP], section: Apart },
        /// An SQL expression that computes the field.
        value: Option<Literal> => {
            label: "Computed as",
            needed: true,
            section: Apart,
            control: Some(Code),
            wide: true,
            hint: Some("A SQL expression, such as net + tax."),
        },
        /// Reads the field only where this SQL expression is true; elsewhere it is null.
        only_if: Option<String> => { label: "Read only if", section: More, control: Some(Code), wide: true },

        /// How many times the field or group occurs.
        repeat: Option<u32> => { label: "Repeats", needs: &[&NOT_COMPUTED], unset: Some("Once"), section: More },
        /// An earlier field that says how many repetitions are present.
        repeat_from: Option<String> => { label: "Counted by", needs: &[&REPEAT], section: More, control: Some(Code) },
        /// Absent repetitions take up their room all the same.
        keep_room: bool => { label: "Absent repeats take room", needs: &[&REPEAT_FROM], section: More, wide: true },
        /// Gives a row for each repetition, in place of numbered columns.
        rows: bool => {
            label: "A row for each repeat",
            needs: &[&OUTERMOST_REPEATED_GROUP],
            section: More,
            wide: true,
        },
        /// The fields of a group.
        fields: Option<Vec<Field>> => { label: "Fields", needs: &[&NOT_COMPUTED], section: Apart },

        /// Characters to remove from both ends.
        trim: Option<String> => {
            label: "Trim",
            needs: &[&NOT_GROUP, &TEXT_TO_READ, &CHARACTERS],
            section: More,
            control: Some(Escaped),
        },
        /// Characters to remove from the start.
        trim_start: Option<String> => {
            label: "Trim start",
            needs: &[&NOT_GROUP, &TEXT_TO_READ, &CHARACTERS],
            section: More,
            control: Some(Escaped),
        },
        /// Characters to remove from the end.
        trim_end: Option<String> => {
            label: "Trim end",
            needs: &[&NOT_GROUP, &TEXT_TO_READ, &CHARACTERS],
            section: More,
            control: Some(Escaped),
        },
        /// Leaves the spaces on.
        keep_spaces: Option<bool> => {
            label: "Keep spaces",
            needs: &[&NOT_GROUP, &TEXT_TO_READ, &CHARACTERS],
            section: More,
            wide: true,
        },
        /// Texts that mean null.
        null: Option<List<String>> => { label: "Means empty", needs: &[&NOT_GROUP, &TEXT_TO_READ], section: More },

        /// The type of the value.
        kind as "type": Option<FieldType> = FieldType::default() => {
            label: "Type",
            needs: &[&NOT_GROUP],
            replaces: &["format", "if_invalid"],
        },
        /// How a number is stored.
        storage: Option<Storage> = Storage::default() => {
            label: "Stored as",
            needs: &[
                &NOT_COMPUTED,
                &NOT_GROUP,
                &FLOAT_IF_STORED_SO,
                &EXACT_IF_STORED_SO,
                &POSITIONS_IF_IN_BYTES,
                &RECORD_LENGTH_IF_IN_BYTES,
            ],
            section: More,
        },
        /// A decimal's number of decimals.
        scale: Option<u32> => { label: "Decimals", needs: &[&NOT_GROUP, &DECIMAL, &TYPE_IF_COMPUTED], seed: Some(2) },
        /// Where no separator is written, the last `scale` digits are the decimals.
        implied: Option<bool> = false => {
            label: "Implied point",
            needs: &[&NOT_GROUP, &DECIMAL, &TEXT_TO_READ, &SEPARATORS_UNLESS_IMPLIED],
        },
        /// Rounds surplus decimals half away from zero, where they would be an error.
        round: Option<bool> = false => {
            label: "Round extra decimals",
            needs: &[&NOT_GROUP, &DECIMAL, &TYPE_IF_COMPUTED, &SEPARATORS],
            section: More,
            wide: true,
        },
        /// What stands before the decimals.
        decimal_separator: Option<String> => {
            label: "Decimal mark",
            needs: &[&NOT_GROUP, &NUMBER, &TEXT_TO_READ, &SEPARATORS],
            section: More,
        },
        /// What may stand between groups of digits.
        thousands_separator: Option<String> => {
            label: "Thousands mark",
            needs: &[&NOT_GROUP, &NUMBER, &TEXT_TO_READ, &SEPARATORS],
            section: More,
        },
        /// Marks before or after a number that make it negative, such as "CR".
        negative: Option<List<String>> => {
            label: "Means minus",
            needs: &[&NOT_GROUP, &NUMBER, &TEXT_TO_READ, &NO_STORED_SIGN],
            section: More,
        },
        /// Marks before or after a number that leave it positive, such as "DR".
        positive: Option<List<String>> => {
            label: "Means plus",
            needs: &[&NOT_GROUP, &NUMBER, &TEXT_TO_READ, &NO_STORED_SIGN],
            section: More,
        },
        /// Texts that mean true.
        true_values: Option<List<String>> => {
            label: "Means yes",
            needs: &[&NOT_GROUP, &BOOLEAN, &TEXT_TO_READ],
            section: More,
        },
        /// Texts that mean false.
        false_values: Option<List<String>> => {
            label: "Means no",
            needs: &[&NOT_GROUP, &BOOLEAN, &TEXT_TO_READ],
            section: More,
        },
        /// The pattern of a date or time, such as "yyyyMMdd", or several to try in order.
        format: Option<List<String>> => {
            label: "Format",
            needs: &[&NOT_GROUP, &TEMPORAL, &TEXT_TO_READ],
            unset: Some("ISO 8601"),
            control: Some(Code),
            wide: true,
        },
        /// The language of month and day names.
        locale: Option<String> => {
            label: "Month names",
            needs: &[&NOT_GROUP, &TEMPORAL, &TEXT_TO_READ],
            section: More,
        },
        /// The first of the hundred years that a two-digit year may mean.
        first_year: Option<i32> => {
            label: "Century starts",
            needs: &[&NOT_GROUP, &HAS_YEAR, &TEXT_TO_READ],
            section: More,
        },

        /// The value may not be empty.
        required: bool => { label: "Required", needs: &[&NOT_GROUP], section: Restriction("Presence") },
        /// The repair for an empty value.
        if_empty: Option<UseDefault> => {
            label: "If empty",
            needs: &[&NOT_GROUP],
            unset: Some("No repair"),
            section: Restriction("Presence"),
            presets: USE_DEFAULT,
        },
        /// The fewest characters allowed.
        min_length: Option<u32> => {
            label: "Minimum length",
            needs: &[&NOT_GROUP, &CHARACTERS],
            section: Restriction("Too short"),
        },
        /// The repair for a value shorter than `min_length`.
        if_short: Option<Pad> => {
            label: "If too short",
            needs: &[&NOT_GROUP, &MIN_LENGTH],
            unset: Some("Reject"),
            section: Restriction("Too short"),
            presets: &[
                Preset { label: "Pad the start", value: r#"{ "prepend": "0" }"#, asks: &["prepend"] },
                Preset { label: "Pad the end", value: r#"{ "append": "0" }"#, asks: &["append"] },
            ],
        },
        /// The most characters allowed.
        max_length: Option<u32> => {
            label: "Maximum length",
            needs: &[&NOT_GROUP, &CHARACTERS],
            section: Restriction("Too long"),
        },
        /// The repair for a value longer than `max_length`.
        if_long: Option<Shorten> => {
            label: "If too long",
            needs: &[&NOT_GROUP, &MAX_LENGTH],
            unset: Some("Reject"),
            section: Restriction("Too long"),
            presets: &[
                Preset { label: "Trim the start", value: r#"{ "trim": "start" }"#, asks: &[] },
                Preset { label: "Trim the end", value: r#"{ "trim": "end" }"#, asks: &[] },
            ],
        },
        /// The repair for a value that is not of its type.
        if_invalid: Option<UseDefault> => {
            label: "If invalid",
            needs: &[&NOT_GROUP, &NOT_STRING, &TEXT_TO_READ],
            unset: Some("As the job's errors say"),
            section: Restriction("Type"),
            presets: USE_DEFAULT,
        },
        /// The values allowed.
        one_of: Option<Vec<Literal>> => { label: "One of", needs: &[&NOT_GROUP], section: Restriction("Values") },
        /// A regular expression that the whole value must match.
        pattern: Option<String> => {
            label: "Pattern",
            needs: &[&NOT_GROUP],
            section: Restriction("Values"),
            control: Some(Code),
        },
        /// The least value allowed.
        min: Option<Literal> => {
            label: "At least",
            needs: &[&NOT_GROUP, &NOT_BOOLEAN],
            section: Restriction("Values"),
        },
        /// The greatest value allowed.
        max: Option<Literal> => {
            label: "At most",
            needs: &[&NOT_GROUP, &NOT_BOOLEAN],
            section: Restriction("Values"),
        },
        /// The kind of check digits that the value must have right.
        checksum: Option<Checksum> => {
            label: "Check digits",
            needs: &[&NOT_GROUP, &STRING_OR_INTEGER, &WRITTEN_DIGITS],
            unset: Some("None"),
            section: Restriction("Values"),
        },
        /// The name of a `[[lookup]]` that must have the value among its keys.
        lookup: Option<String> => { label: "In the list", needs: &[&NOT_GROUP], section: Restriction("Values") },
        /// The repair for a value that fails `one_of`, `pattern`, `min`, `max`, `checksum` or `lookup`.
        if_not_allowed: Option<UseDefault> => {
            label: "If not allowed",
            needs: &[&NOT_GROUP, &LIMITED_VALUES],
            unset: Some("Reject"),
            section: Restriction("Values"),
            presets: USE_DEFAULT,
        },
    }
}

impl Field {
    /// Whether it is a stored number, or a group with one.
    pub fn is_binary(&self) -> bool {
        !matches!(self.storage(), Storage::Text | Storage::Overpunch | Storage::OverpunchLeading)
            || self.fields.iter().flatten().any(Field::is_binary)
    }

    /// Whether it has a key that says how text is read.
    pub fn reads_text(&self) -> bool {
        self.set_keys().into_iter().any(|key| needs(key, &TEXT_TO_READ))
    }

    /// The field with its `strict` keys in place of its own.
    pub fn with_strict_keys(&self) -> Field {
        let (own, strict) = (self.clone(), self.strict.clone());
        Field {
            required: strict.required || own.required,
            one_of: strict.one_of.or(own.one_of),
            pattern: strict.pattern.or(own.pattern),
            min: strict.min.or(own.min),
            max: strict.max.or(own.max),
            checksum: strict.checksum.or(own.checksum),
            message: strict.message.or(own.message),
            ..own
        }
    }

    /// Whether it has a restriction or a repair.
    pub fn is_restricted(&self) -> bool {
        self.set_keys().into_iter().any(|key| matches!(key.section, Restriction(_)))
    }
}

fn needs(key: &Key, requirement: &Requirement) -> bool {
    key.needs.iter().any(|&need| ptr::eq(need, requirement))
}

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Defaults {
        /// Characters to remove from both ends of every field.
        trim: Option<String> => { label: "Trim", control: Some(Escaped) },
        /// Leaves the spaces on every field.
        keep_spaces: Option<bool> = false => { label: "Keep spaces" },
        /// When writing any string, spells characters that the encoding lacks in ASCII.
        transliterate: Option<bool> = false => { label: "Transliterate when writing" },
        /// Texts that mean null in any field.
        null: Option<List<String>> => { label: "Means empty" },
        /// The language of month and day names.
        locale: Option<String> = "en_US" => { label: "Month names" },
        /// The first of the hundred years that a two-digit year may mean.
        first_year: Option<i32> = 1969 => { label: "Century starts" },
        /// The `format` of date fields.
        date_format: Option<List<String>> => { label: "Date format", unset: Some("ISO 8601"), control: Some(Code) },
        /// The `format` of time fields.
        time_format: Option<List<String>> => { label: "Time format", unset: Some("ISO 8601"), control: Some(Code) },
        /// The `format` of datetime fields.
        datetime_format: Option<List<String>> => {
            label: "Date and time format",
            unset: Some("ISO 8601"),
            control: Some(Code),
        },
        /// What stands before the decimals of any number.
        decimal_separator: Option<String> = "." => { label: "Decimal mark" },
        /// What may stand between groups of digits in any number.
        thousands_separator: Option<String> => { label: "Thousands mark" },
        /// Marks that make any number negative.
        negative: Option<List<String>> => { label: "Means minus" },
        /// Marks that leave any number positive.
        positive: Option<List<String>> => { label: "Means plus" },
        /// Texts that mean true in any boolean field.
        true_values: Option<List<String>> = vec!["true", "t", "yes", "y", "1"] => { label: "Means yes" },
        /// Texts that mean false in any boolean field.
        false_values: Option<List<String>> = vec!["false", "f", "no", "n", "0"] => { label: "Means no" },
    }
}

/// The key of `[defaults]` that stands in for a field's key where the field leaves it out.
#[cfg(test)]
pub(super) fn inherited_default(table: &str, key: &Key) -> Option<&'static Key> {
    Defaults::KEYS.iter().find(|shared| table == "Field" && shared.name == key.name)
}

choices! {
    #[derive(Default)]
    pub enum Storage {
        #[default]
        Text = "text" as "Text",
        Overpunch = "overpunch" as "Overpunch",
        OverpunchLeading = "overpunch_leading" as "Leading overpunch",
        Packed = "packed" as "Packed",
        Binary = "binary" as "Binary",
        UnsignedBinary = "unsigned_binary" as "Unsigned binary",
        Ieee = "ieee" as "IEEE float",
        IbmFloat = "ibm_float" as "IBM float",
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(untagged, expecting = "a width is a whole number or \"rest\"")]
pub enum Width {
    Of(u32),
    Rest(Rest),
}

impl KeyValue for Width {
    fn value_type() -> ValueType {
        ValueType::Either(vec![ValueType::Number, Rest::value_type()])
    }
}

choices! {
    pub enum Rest {
        Rest = "rest" as "To the end of the line",
    }
}

choices! {
    pub enum Align {
        Left = "left" as "Left: may end early",
        Right = "right" as "Right",
    }
}

choices! {
    #[derive(Default)]
    pub enum Sign {
        #[default]
        Minus = "minus" as "A minus first, if negative",
        Leading = "leading" as "A plus or minus first",
        Trailing = "trailing" as "A plus or minus last",
        TrailingMinus = "trailing_minus" as "A minus or space last",
        None = "none" as "Never: it is unsigned",
    }
}
