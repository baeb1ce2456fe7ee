//! The `[output]` and `[rejects]` tables.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::{Job, List};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Output {
    /// A path or URL, which may hold `{input}`, `{folder}`, `{record}` and `{timestamp}`; standard output by default.
    pub to: Option<String>,
    /// The format, in place of the one that the extension names.
    pub format: Option<OutputFormat>,
    /// The character between the cells of CSV or TSV.
    pub delimiter: Option<String>,
    /// Whether CSV, TSV or xlsx has a heading row; true by default.
    pub header: Option<bool>,
    /// A pattern to write dates in, in place of ISO 8601.
    pub date_format: Option<String>,
    /// A pattern to write datetimes in, in place of ISO 8601.
    pub datetime_format: Option<String>,
    /// How the output is packed.
    pub compression: Option<Compression>,
    /// Puts an apostrophe before text that a spreadsheet would run as a formula.
    pub escape_formulas: Option<bool>,
    /// The record types to deliver; with none, all.
    pub record: List<String>,
    /// The database table, in place of the record type's name.
    pub table: Option<String>,
    /// Whether the table's rows are kept, which is the default, or deleted first.
    pub mode: Option<Mode>,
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
        self.format.or_else(|| OutputFormat::of(self.to.as_deref()?))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Append,
    Replace,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Rejects {
    /// The reject file; by default rejected.txt, or the next free name.
    pub to: Option<String>,
    /// Whether header lines, footer lines and ancestors go with the rejects; true by default.
    pub context: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    Csv,
    Tsv,
    Json,
    Jsonl,
    Parquet,
    Arrow,
    Xlsx,
    Sqlite,
    Postgres,
    Source,
}

impl OutputFormat {
    /// The format that a destination's scheme or extension names, behind any `.gz` or `.zst`.
    pub fn of(destination: &str) -> Option<OutputFormat> {
        if crate::url::is_postgres(destination) {
            return Some(OutputFormat::Postgres);
        }
        match OutputFormat::extension(destination)?.as_str() {
            "tab" => Some(OutputFormat::Tsv),
            "ndjson" => Some(OutputFormat::Jsonl),
            "pq" => Some(OutputFormat::Parquet),
            "feather" | "ipc" => Some(OutputFormat::Arrow),
            "db" | "sqlite3" => Some(OutputFormat::Sqlite),
            other => other.parse().ok(),
        }
    }

    /// The extension in lower case, behind any `.gz` or `.zst`.
    pub fn extension(destination: &str) -> Option<String> {
        let name = destination.rsplit(['/', '\\']).next()?.to_lowercase();
        let name = name.strip_suffix(".gz").or(name.strip_suffix(".zst")).unwrap_or(&name);
        Some(name.rsplit_once('.')?.1.to_owned())
    }

    pub fn is_text(self) -> bool {
        matches!(self, OutputFormat::Csv | OutputFormat::Tsv | OutputFormat::Json | OutputFormat::Jsonl)
    }

    /// Whether it is one stream of text, which may be packed as a whole and shown on a terminal.
    pub fn is_plain(self) -> bool {
        self.is_text() || self == OutputFormat::Source
    }

    /// Why it cannot be the output of `job`, if it cannot. `by_record` says that the path holds `{record}`.
    pub fn unfit(self, job: &Job, by_record: bool) -> Option<&'static str> {
        match self {
            OutputFormat::Source if job.record.is_empty() => {
                Some("a `source` output copies records, and the job has no [[record]]: choose another format")
            }
            OutputFormat::Source if by_record => {
                Some("a `source` output keeps all record types in one file: take {record} out of its path")
            }
            _ => None,
        }
    }

    pub fn is_database(self) -> bool {
        matches!(self, OutputFormat::Sqlite | OutputFormat::Postgres)
    }

    pub fn holds_several_tables(self) -> bool {
        use OutputFormat::*;
        self.is_database() || matches!(self, Json | Jsonl | Xlsx | Source)
    }

    pub fn compressions(self) -> &'static [Compression] {
        use Compression::*;
        match self {
            OutputFormat::Parquet => &[None, Snappy, Gzip, Zstd],
            OutputFormat::Arrow => &[None, Lz4, Zstd],
            OutputFormat::Xlsx | OutputFormat::Sqlite | OutputFormat::Postgres => &[],
            _ => &[None, Gzip, Zstd],
        }
    }
}

impl FromStr for OutputFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        OutputFormat::deserialize(StrDeserializer::<Error>::new(&name.to_lowercase()))
            .map_err(|error| super::source::plain_words(&error.to_string()))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
#[schemars(transform = super::schema::also("uncompressed"))]
pub enum Compression {
    #[serde(alias = "uncompressed")]
    None,
    Snappy,
    Gzip,
    Zstd,
    Lz4,
}

impl fmt::Display for OutputFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
