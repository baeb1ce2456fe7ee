//! The output formats, and what each can do.

use std::path::Path;
use std::str::FromStr;

use schemars::Schema;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use serde_json::Value;

use super::choice::choices;
use super::wording::plain_words;
use crate::file::without_pgp_extension;

choices! {
    pub enum OutputFormat {
        Csv = "csv" as "CSV",
        Tsv = "tsv" as "TSV",
        Json = "json" as "JSON",
        Jsonl = "jsonl" as "JSON Lines",
        Parquet = "parquet" as "Parquet",
        Arrow = "arrow" as "Arrow",
        Xlsx = "xlsx" as "Excel (xlsx)",
        Sqlite = "sqlite" as "SQLite",
        Postgres = "postgres" as "PostgreSQL",
        Source = "source" as "As the input",
        Fixed = "fixed" as "A fixed-width layout",
    }
}

impl OutputFormat {
    /// The extensions that name a format, apart from the format's own name.
    pub(super) const OTHER_EXTENSIONS: [(&str, OutputFormat); 7] = [
        ("tab", OutputFormat::Tsv),
        ("ndjson", OutputFormat::Jsonl),
        ("pq", OutputFormat::Parquet),
        ("feather", OutputFormat::Arrow),
        ("ipc", OutputFormat::Arrow),
        ("db", OutputFormat::Sqlite),
        ("sqlite3", OutputFormat::Sqlite),
    ];

    /// The format that a destination's scheme or extension names.
    pub fn of(destination: &str) -> Option<OutputFormat> {
        if crate::url::is_postgres(destination) {
            return Some(OutputFormat::Postgres);
        }
        let extension = OutputFormat::extension(destination)?;
        let other = OutputFormat::OTHER_EXTENSIONS.iter().find(|(other, _)| *other == extension);
        other.map(|&(_, format)| format).or_else(|| extension.parse().ok())
    }

    /// The extension in lower case, behind those of any packing and encryption.
    pub fn extension(destination: &str) -> Option<String> {
        let name = without_pgp_extension(Path::new(destination.rsplit(['/', '\\']).next()?));
        let name = name.to_string_lossy().to_lowercase();
        let name = [".gz", ".zst", ".bz2", ".xz"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
        Some(name.rsplit_once('.')?.1.to_owned())
    }

    pub fn is_delimited(self) -> bool {
        matches!(self, OutputFormat::Csv | OutputFormat::Tsv)
    }

    pub fn has_heading_row(self) -> bool {
        self.is_delimited() || self == OutputFormat::Xlsx
    }

    pub fn is_text(self) -> bool {
        matches!(self, OutputFormat::Csv | OutputFormat::Tsv | OutputFormat::Json | OutputFormat::Jsonl)
    }

    /// Whether it is one stream of text, which may be packed as a whole and shown on a terminal.
    pub fn is_plain(self) -> bool {
        self.is_text() || matches!(self, OutputFormat::Source | OutputFormat::Fixed)
    }

    pub fn is_database(self) -> bool {
        matches!(self, OutputFormat::Sqlite | OutputFormat::Postgres)
    }

    /// Whether the files of a lake may have this format.
    pub fn suits_lakes(self) -> bool {
        self.is_text() || matches!(self, OutputFormat::Parquet | OutputFormat::Arrow)
    }

    pub fn holds_several_tables(self) -> bool {
        use OutputFormat::*;
        self.is_database() || matches!(self, Json | Jsonl | Xlsx | Source | Fixed)
    }

    pub fn compressions(self) -> &'static [Compression] {
        use Compression::*;
        match self {
            OutputFormat::Parquet => &[None, Snappy, Gzip, Zstd],
            OutputFormat::Arrow => &[None, Lz4, Zstd],
            OutputFormat::Xlsx | OutputFormat::Sqlite | OutputFormat::Postgres => &[],
            OutputFormat::Csv
            | OutputFormat::Tsv
            | OutputFormat::Json
            | OutputFormat::Jsonl
            | OutputFormat::Source
            | OutputFormat::Fixed => &[None, Gzip, Zstd],
        }
    }
}

impl FromStr for OutputFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        OutputFormat::deserialize(StrDeserializer::<Error>::new(&name.to_lowercase()))
            .map_err(|error| plain_words(&error.to_string()))
    }
}

choices! {
    #[schemars(transform = allow_uncompressed)]
    pub enum Compression {
        #[serde(alias = "uncompressed")]
        None = "none" as "None",
        Snappy = "snappy" as "Snappy",
        Gzip = "gzip" as "gzip",
        Zstd = "zstd" as "Zstandard",
        Lz4 = "lz4" as "LZ4",
    }
}

/// A derived schema lacks a variant's alias.
fn allow_uncompressed(schema: &mut Schema) {
    if let Some(Value::Array(names)) = schema.get_mut("enum") {
        names.push("uncompressed".into());
    }
}
