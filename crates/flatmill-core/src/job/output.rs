//! The `[output]` and `[rejects]` tables.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::{Job, List};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Output {
    pub to: Option<String>,
    pub format: Option<OutputFormat>,
    pub delimiter: Option<String>,
    pub header: Option<bool>,
    pub date_format: Option<String>,
    pub datetime_format: Option<String>,
    pub compression: Option<Compression>,
    pub escape_formulas: Option<bool>,
    /// The record types to deliver; with none, all.
    pub record: List<String>,
    pub table: Option<String>,
    pub mode: Option<Mode>,
}

impl Output {
    pub fn is_source(&self) -> bool {
        self.format == Some(OutputFormat::Source)
    }

    /// The format that the job itself asks for, if it does.
    pub fn own_format(&self) -> Option<OutputFormat> {
        self.format.or_else(|| OutputFormat::of(self.to.as_deref()?))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Append,
    Replace,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Rejects {
    pub to: Option<String>,
    pub context: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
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

/// What follows the scheme of a PostgreSQL URL.
pub fn postgres_address(text: &str) -> Option<&str> {
    let (scheme, address) = text.split_once("://")?;
    ["postgres", "postgresql"].iter().any(|known| known.eq_ignore_ascii_case(scheme)).then_some(address)
}

impl OutputFormat {
    /// The format that a destination's scheme or extension names, behind any `.gz` or `.zst`.
    pub fn of(destination: &str) -> Option<OutputFormat> {
        if postgres_address(destination).is_some() {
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

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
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
