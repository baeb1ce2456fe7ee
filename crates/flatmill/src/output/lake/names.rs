//! The names of a lake's folders and files.

use std::sync::LazyLock;

use flatmill_core::job::{Compression, OutputFormat};
use flatmill_core::value::Value;
use jiff::Timestamp;
use regex::Regex;

use crate::endpoint::time_in_name;
use crate::receipts::random_id;

/// What stands for a null in a folder's name. Some readers take it for one even if it is escaped.
const NULL_MARKER: &str = "__HIVE_DEFAULT_PARTITION__";
/// The most bytes that common disks allow in a name.
const LONGEST_NAME: usize = 255;

/// Appends the name of the folder for one value, such as `city=New%20York`.
pub(super) fn push_folder_name(column: &str, value: &Value<'_>, out: &mut Vec<u8>) {
    out.extend_from_slice(column.as_bytes());
    out.push(b'=');
    if *value == Value::Null {
        return out.extend_from_slice(NULL_MARKER.as_bytes());
    }
    let start = out.len();
    value.spell(out);
    if (start..out.len()).any(|at| needs_escape(&out[start..], at - start)) {
        let text = out.split_off(start);
        for (at, &byte) in text.iter().enumerate() {
            match needs_escape(&text, at) {
                true => out.extend_from_slice(format!("%{byte:02X}").as_bytes()),
                false => out.push(byte),
            }
        }
    }
}

fn needs_escape(text: &[u8], at: usize) -> bool {
    match text[at] {
        // Windows drops a dot from the end of a name.
        b'.' => at + 1 == text.len(),
        // Some releases of DuckDB read this word as a null, unless it is escaped.
        b'n' | b'N' => at == 0 && text.eq_ignore_ascii_case(b"null"),
        // Spark decodes each escape as a character of its own, so UTF-8 must stay as it is.
        byte => byte.is_ascii() && !byte.is_ascii_alphanumeric() && byte != b'-' && byte != b'_',
    }
}

/// Why no folder's name can hold a text so that readers get it back. The words never show the text.
pub(super) fn why_unfit(column: &str, text: &str) -> Option<String> {
    let why = match text {
        "" => "it is an empty text, and not a null".into(),
        NULL_MARKER => "it is the word that stands for a null there".into(),
        _ if column.len() + 1 + 3 * text.len() <= LONGEST_NAME => return None,
        _ => {
            let mut name = Vec::new();
            push_folder_name(column, &Value::Text(text.into()), &mut name);
            let bytes = Some(name.len()).filter(|&bytes| bytes > LONGEST_NAME)?;
            format!("the name would have {bytes} bytes, and the most is {LONGEST_NAME}")
        }
    };
    Some(format!("the value cannot name a folder of the lake: {why}"))
}

/// How the names of a lake's files end, such as `.csv.gz`.
pub(super) fn file_ending(format: OutputFormat, compression: Option<Compression>) -> String {
    let packing = match compression.filter(|_| format.is_plain()) {
        Some(Compression::Gzip) => ".gz",
        Some(Compression::Zstd) => ".zst",
        _ => "",
    };
    format!(".{format}{packing}")
}

/// A name that no other run gives to its files. The names of later runs sort after it.
pub(super) fn new_file_name(ending: &str) -> String {
    format!("part-{}-{}{ending}", time_in_name(Timestamp::now()), random_id())
}

/// The path of the lake that holds a file, if the file's path is like one that a run gives.
pub(crate) fn lake_of(file: &str) -> Option<&str> {
    static IN_LAKE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(.*?)(?:/[^/]+=[^/]+)+/part-\d{8}T\d{9}Z-[0-9a-f]{16}\.[^/]+$").expect("the pattern is valid")
    });
    Some(IN_LAKE.captures(file)?.get(1)?.as_str())
}
