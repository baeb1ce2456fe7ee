//! The `[input]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use super::choice::{Choice, choices};
use super::format::InputFormat;
use super::key::Section::{Apart, More};
use super::key::{Control, KeyValue, Preset, ValueType, table};
use super::list::List;
use super::needs::*;

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Input {
        /// Files, globs or URLs to read; inputs on the command line replace them.
        path: List<String> => {
            label: "File to read",
            section: More,
            control: Some(Control::Text),
            wide: true,
            hint: Some(
                "When the job runs, from its folder. It may be a pattern, such as in/*.txt, or an FTP, SFTP or S3 address."
            ),
        },
        /// Whether a glob may match nothing.
        if_none: IfNone = IfNone::default() => { label: "If no file matches", section: More },
        /// A folder that each input moves to after delivery.
        move_to: Option<String> => { label: "Then move it to", section: More },
        /// Skips an input that the output has already.
        once: bool => { label: "Load each file once", needs: &[&ANY_FILE], section: More },
        /// The kind of input.
        format: InputFormat = InputFormat::default() => { label: "Format" },
        /// The input's encoding, by its IANA or Java name.
        encoding: Option<String> = "utf-8" => { label: "Encoding", needs: &[&FILE] },
        /// What positions count.
        unit: Option<Unit> = Unit::default() => {
            label: "Positions count",
            needs: &[&POSITIONS_OR_HEADERS],
            section: More,
        },
        /// The exact text that ends a line.
        line_separator: Option<String> => {
            label: "Line separator",
            needs: &[&LINES, &NO_RECORD_LENGTH],
            unset: Some("LF or CRLF"),
            control: Some(Control::Escaped),
            suggestions: &["\\n", "\\r\\n", "\\r"],
        },
        /// The length of each record, in a file with no separators; or "rdw", where each has a descriptor.
        record_length: Option<RecordLength> => { label: "Or record length", needs: &[&POSITIONS] },
        /// The kind of descriptor, if it is not that of z/OS.
        rdw: Option<Rdw> => {
            label: "Descriptors",
            needs: &[&POSITIONS, &DESCRIPTORS],
            unset: Some("As on z/OS"),
            section: More,
            presets: &[
                Preset { label: "Big-endian, data only", value: r#"{ "includes_itself": false }"#, asks: &[] },
                Preset { label: "Little-endian", value: r#"{ "byte_order": "little" }"#, asks: &[] },
                Preset {
                    label: "Little-endian, data only",
                    value: r#"{ "byte_order": "little", "includes_itself": false }"#,
                    asks: &[],
                },
            ],
        },
        /// Bytes at the start of each file that are dropped before all else.
        header_bytes: Option<u64> = 0 => { label: "Header bytes", needs: &[&FILE], section: More },
        /// Bytes at the end of each file that are dropped before all else.
        footer_bytes: Option<u32> = 0 => { label: "Footer bytes", needs: &[&FILE], section: More },
        /// Lines at the start of each file that are not records.
        header_lines: Option<u64> = 0 => { label: "Header lines", needs: &[&LINES_OR_SHEETS] },
        /// Lines at the end of each file that are not records.
        footer_lines: Option<u32> = 0 => { label: "Footer lines", needs: &[&LINES_OR_SHEETS] },
        /// Whether empty and all-space lines are records.
        blank_lines: Option<BlankLines> = BlankLines::Skip => {
            label: "Blank lines",
            needs: &[&LINES, &NO_RECORD_LENGTH_TO_SKIP],
            section: More,
        },
        /// A longer line is a `long_line` error.
        max_line_length: Option<u32> = 65_536 => {
            label: "Longest line",
            needs: &[&LINES_SEGMENTS_OR_RULES],
            section: More,
        },
        /// Reads only the inputs whose header values make this SQL expression true.
        filter: Option<String> => {
            label: "Read a file only if its headers say",
            unset: Some("Always"),
            section: Apart,
            control: Some(Control::Code),
            wide: true,
        },
        /// The character between the cells of delimited input.
        delimiter: Option<String> => {
            label: "Delimiter",
            needs: &[&DELIMITERS],
            unset: Some("From the headings"),
            control: Some(Control::Escaped),
            suggestions: &[",", ";", "\\t", "|"],
        },
        /// The character around a quoted cell, or "" for none.
        quote: Option<String> = "\"" => { label: "Quote", needs: &[&DELIMITERS] },
        /// The character that makes the next quote, delimiter or line end data.
        escape: Option<String> => { label: "Escape character", needs: &[&DELIMITERS], section: More },
        /// Whether delimited input or a sheet has a heading row.
        header: Option<bool> = true => { label: "Has a heading row", needs: &[&DELIMITERS_OR_SHEETS] },
        /// What a column, key or element does that no field of the job reads.
        extra_columns: Option<ExtraColumns> = ExtraColumns::Ignore => {
            label: "Columns that no field reads",
            needs: &[&COLUMNS_PATHS_OR_SEGMENTS],
            section: More,
        },
        /// The name of the workbook's sheet to read.
        sheet: Option<String> => { label: "Sheet", needs: &[&SHEETS], unset: Some("The one with the headings") },
        /// The SQL query that gives the records of a database.
        query: Option<String> => { label: "Query", needs: &[&QUERY], control: Some(Control::Code), wide: true },
        /// The EDI message types to read.
        message: Option<List<String>> => {
            label: "Only this message",
            needs: &[&SEGMENTS],
            unset: Some("All"),
            section: More,
            control: Some(Control::Text),
        },
    }
}

impl Input {
    /// The length of every record, if they have one.
    pub fn fixed_length(&self) -> Option<u32> {
        if let Some(RecordLength::Of(length)) = self.record_length { Some(length) } else { None }
    }
}

choices! {
    #[derive(Default)]
    pub enum IfNone {
        #[default]
        Stop = "stop" as "Stop the run",
        Ok = "ok" as "Carry on",
    }
}

choices! {
    #[derive(Default)]
    pub enum Unit {
        #[default]
        Chars = "chars" as "Characters",
        Bytes = "bytes" as "Bytes",
    }
}

choices! {
    pub enum BlankLines {
        Skip = "skip" as "Skip",
        Keep = "keep" as "Read as records",
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(untagged, expecting = "`record_length` is a whole number or \"rdw\"")]
pub enum RecordLength {
    Of(u32),
    Described(Described),
}

impl KeyValue for RecordLength {
    fn value_type() -> ValueType {
        ValueType::Either(vec![ValueType::Number, Described::value_type()])
    }

    fn word(&self) -> Option<&'static str> {
        match self {
            RecordLength::Of(_) => None,
            RecordLength::Described(described) => Some(described.name()),
        }
    }
}

choices! {
    pub enum Described {
        Rdw = "rdw" as "Each record has a descriptor",
    }
}

table! {
    #[derive(Copy, Default)]
    #[serde(default, expecting = "a table such as { byte_order = \"little\" }")]
    pub struct Rdw {
        /// The order of the two bytes of the length.
        byte_order: ByteOrder = ByteOrder::default() => { label: "Byte order" },
        /// Whether the length counts the descriptor too.
        includes_itself: Option<bool> = true => { label: "The length counts the descriptor" },
    }
}

choices! {
    #[derive(Default)]
    pub enum ByteOrder {
        #[default]
        Big = "big" as "Big-endian",
        Little = "little" as "Little-endian",
    }
}

choices! {
    pub enum ExtraColumns {
        Ignore = "ignore" as "Pass over them",
        Stop = "stop" as "Stop the run",
    }
}
