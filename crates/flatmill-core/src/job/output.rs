//! The `[output]` and `[rejects]` tables.

use super::choice::choices;
use super::key::Section::More;
use super::key::{Control, table};
use super::list::List;
use super::named_values::NamedValues;
use super::needs::*;
use super::output_format::{Compression, OutputFormat};

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Output {
        /// A path or URL, which may hold `{input}`, `{folder}`, `{record}` and `{timestamp}`.
        to: Option<String> => {
            label: "Write clean records to",
            unset: Some("Standard output"),
            hint: Some("A file or a database address."),
            suggestions: &["clean.csv", "clean.xlsx", "clean.parquet", "clean.db", "{record}.csv"],
        },
        /// The format, in place of the one that the extension names.
        format: Option<OutputFormat> => { label: "Format", unset: Some("From the file's name") },
        /// A fixed-width job, or the name of a built-in one, whose layout the clean rows are written in.
        layout: Option<String> => {
            label: "Or in the layout of",
            needs: &[&NO_OTHER_FORMAT],
            unset: Some("None"),
            suggestions: &["nacha", "aba", "bacs18"],
        },
        /// Values for fields of that layout, such as { batch.company_name = "ACME" }.
        set: NamedValues => { label: "With these values", needs: &[&LAYOUT], wide: true },
        /// What ends each line of a written layout, in place of what its `[input]` says.
        line_separator: Option<String> => {
            label: "Written lines end in",
            needs: &[&POSITIONS_OR_LAYOUT],
            unset: Some("As they are read, or LF"),
            section: More,
            control: Some(Control::Escaped),
            suggestions: &["\\n", "\\r\\n"],
        },
        /// The character between the cells of CSV or TSV.
        delimiter: Option<String> => {
            label: "Delimiter",
            needs: &[&DELIMITED_OUTPUT],
            unset: Some("A comma, or a tab in TSV"),
            section: More,
            control: Some(Control::Escaped),
        },
        /// Whether CSV, TSV or xlsx has a heading row.
        header: Option<bool> = true => { label: "With a heading row", needs: &[&HEADING_ROW_OUTPUT], section: More },
        /// A pattern to write dates in, in place of ISO 8601.
        date_format: Option<String> => {
            label: "Date format",
            needs: &[&TEXT_OUTPUT],
            unset: Some("yyyy-MM-dd"),
            control: Some(Control::Code),
        },
        /// A pattern to write datetimes in, in place of ISO 8601.
        datetime_format: Option<String> => {
            label: "Date and time format",
            needs: &[&TEXT_OUTPUT],
            unset: Some("ISO 8601"),
            section: More,
            control: Some(Control::Code),
        },
        /// How the output is packed.
        compression: Option<Compression> => {
            label: "Compression",
            needs: &[&PACKED_OUTPUT, &COMPRESSION_OF_THE_OUTPUT],
            unset: Some("By the name and format"),
            section: More,
        },
        /// Puts an apostrophe before text that a spreadsheet would run as a formula.
        escape_formulas: Option<bool> = false => { label: "Keep formulas as text", needs: &[&DELIMITED_OUTPUT] },
        /// The record types to deliver.
        record: List<String> => { label: "Only these record types", unset: Some("All"), section: More },
        /// The columns by whose values rows go into Hive folders inside `to`.
        partition_by: List<String> => {
            label: "A folder for each value of",
            needs: &[&LAKE_OUTPUT],
            unset: Some("One file"),
            section: More,
        },
        /// The database table.
        table: Option<String> => {
            label: "Table",
            needs: &[&DATABASE_OUTPUT],
            unset: Some("The record type's name"),
            section: More,
        },
        /// Whether the table's rows are kept, deleted first, or updated by `key`.
        mode: Option<Mode> = Mode::Append => {
            label: "Rows already there",
            needs: &[&NOT_ONCE_TO_REPLACE, &DATABASE_OUTPUT],
            section: More,
        },
        /// The columns by which `mode = "upsert"` finds the row to update.
        key: List<String> => { label: "Key columns", needs: &[&DATABASE_OUTPUT], section: More },
        /// The zone of the datetimes that go into `timestamptz` columns, such as `UTC` or `Europe/London`.
        time_zone: Option<String> => {
            label: "Time zone",
            needs: &[&DATABASE_OUTPUT],
            unset: Some("None"),
            section: More,
            suggestions: &["UTC"],
        },
    }
}

impl Output {
    /// Whether `record` names some record types, but not this one.
    pub fn leaves_out(&self, record: &str) -> bool {
        !self.record.is_empty() && !self.record.iter().any(|asked| asked == record)
    }

    pub fn is_source(&self) -> bool {
        self.format == Some(OutputFormat::Source)
    }

    /// The format that the job itself asks for, if it does.
    pub fn own_format(&self) -> Option<OutputFormat> {
        let of_lakes = (!self.partition_by.is_empty()).then_some(OutputFormat::Parquet);
        self.stated_format().or_else(|| OutputFormat::of(self.to.as_deref()?)).or(of_lakes)
    }

    /// The format that its keys name, whatever its path is.
    pub fn stated_format(&self) -> Option<OutputFormat> {
        self.format.or(self.layout.as_ref().map(|_| OutputFormat::Fixed))
    }
}

choices! {
    pub enum Mode {
        Append = "append" as "Keep them",
        Replace = "replace" as "Delete them first",
        Upsert = "upsert" as "Update them by key",
    }
}

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Rejects {
        /// The reject file; by default rejected.txt (or .xlsx, .parquet or .arrow, like the input), or the next free name.
        to: Option<String> => {
            label: "Write rejected records to",
            unset: Some("rejected.txt"),
            hint: Some("{input} is the input's name."),
        },
        /// A .xlsx or .csv table of the rejected records and their reasons, to send back.
        sheet: Option<String> => {
            label: "Also write a sheet to send back",
            unset: Some("None"),
            suggestions: &["to-correct.xlsx", "to-correct.csv"],
        },
        /// Whether header lines, footer lines and ancestors go with the rejects.
        context: Option<bool> = true => { label: "With headers and parents", needs: &[&CONTEXT_IF_ENCLOSED] },
    }
}
