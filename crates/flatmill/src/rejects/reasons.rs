//! The format of a reasons file: a line of JSON for each reason, with what is known of the whole file in the last.
//!
//! Format 1 has no `run`, and its lines list delivered parents by their text, as `context`. A file with nothing to
//! say beyond its reasons is the same in both formats.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use flatmill_core::blocks::Standing;
use flatmill_core::file::{PGP_EXTENSIONS, SharedFile, has_pgp_extension};
use flatmill_io::store::Location;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::endpoint::with_ending;
use crate::receipts::Load;

/// What the name of a reject file's reasons ends in.
pub const REASONS: &str = ".jsonl";
/// The key `resubmitted` is sought in this many bytes at the end of a file.
const TAIL_BYTES: u64 = 64 << 10;
const MARK_KEY: &[u8] = b"\"resubmitted\":";

/// Those of `day.txt.pgp` are `day.txt.jsonl.pgp`, so that the two files are still a pair when they are decrypted.
pub(crate) fn reasons_of(rejects: &Location) -> Location {
    let (inner, encryption) = split_encryption(rejects);
    with_ending(&inner, &format!("{REASONS}{encryption}"))
}

/// The reject file that has these reasons, if their name is that of a reasons file.
pub(crate) fn rejects_of(reasons: &Location) -> Option<Location> {
    let (inner, encryption) = split_encryption(reasons);
    let name = inner.name().to_string_lossy().strip_suffix(REASONS)?.to_owned();
    Some(reasons.folder().join(name + &encryption))
}

/// Where the reasons of a stored reject file are. A plain one from release 0.1.0 may be named like a PGP message.
pub(crate) fn reasons_beside(rejects: &Location) -> Location {
    let (usual, plain) = (reasons_of(rejects), with_ending(rejects, REASONS));
    let is_plain = usual != plain && !usual.exists().unwrap_or(true) && plain.exists().unwrap_or(false);
    if is_plain { plain } else { usual }
}

/// The encrypted reject file of which `rejects` seems to be a copy, since only the extension of a PGP message tells
/// their names apart.
pub(crate) fn encrypted_namesake(rejects: &Location) -> Option<Location> {
    let (inner, _) = split_encryption(rejects);
    let names = PGP_EXTENSIONS.map(|extension| with_ending(&inner, &format!(".{extension}")));
    names.into_iter().find(|name| name != rejects && reasons_of(name).exists().unwrap_or(false))
}

/// The file without the extension of a PGP message, and that extension with its dot.
fn split_encryption(file: &Location) -> (Location, String) {
    match file.path().extension().filter(|_| has_pgp_extension(file.path())) {
        Some(extension) => (file.at(file.path().with_extension("")), format!(".{}", extension.display())),
        None => (file.clone(), String::new()),
    }
}

/// A line as it is read. Its other keys are for people.
#[derive(Deserialize)]
pub(crate) struct Line {
    pub file: Option<String>,
    pub record: Option<String>,
    pub field: Option<String>,
    pub error: Option<String>,
    pub value: Option<String>,
    pub message: Option<String>,
    pub usual_length: Option<u32>,
    #[serde(default, deserialize_with = "fingerprint")]
    pub line_hash: Option<u64>,
    pub format: Option<u32>,
    #[serde(default)]
    pub context: Vec<Ancestor>,
    /// The names of the record types, which `records` refers to by number.
    #[serde(default)]
    pub types: Vec<String>,
    #[serde(default)]
    pub records: Vec<ListedRecord>,
    #[serde(default)]
    pub claimed: Vec<Claimed>,
    pub run: Option<RunNote>,
    pub resubmitted: Option<ResubmissionMark>,
}

/// A delivered parent in format 1.
#[derive(Deserialize)]
pub(crate) struct Ancestor {
    pub line: u64,
    pub text: String,
    pub before: Option<u64>,
}

/// A record's type, standing and fingerprint.
#[derive(Deserialize)]
pub(crate) struct ListedRecord(
    pub u16,
    #[serde(deserialize_with = "standing")] pub Standing,
    #[serde(deserialize_with = "fingerprint")] pub Option<u64>,
);

/// The digest of a rejected record's `unique` key, and the file and line of the clean record that has that key.
#[derive(Deserialize)]
pub(crate) struct Claimed(#[serde(deserialize_with = "digest")] pub [u8; 16], pub String, pub u64);

fn digest<'de, D: Deserializer<'de>>(json: D) -> Result<[u8; 16], D::Error> {
    u128::from_str_radix(&String::deserialize(json)?, 16).map(u128::to_be_bytes).map_err(D::Error::custom)
}

fn standing<'de, D: Deserializer<'de>>(json: D) -> Result<Standing, D::Error> {
    let name = String::deserialize(json)?;
    let known = Standing::ALL.into_iter().find(|standing| standing.name() == name);
    known.ok_or_else(|| D::Error::custom("a record has an unknown standing"))
}

fn fingerprint<'de, D: Deserializer<'de>>(json: D) -> Result<Option<u64>, D::Error> {
    let digits = Option::<String>::deserialize(json)?;
    digits.map(|digits| u64::from_str_radix(&digits, 16).map_err(D::Error::custom)).transpose()
}

/// How far a run had come when it last wrote to a reasons file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RunState {
    /// It was about to deliver. If it has ended since, it was cut off.
    Delivering,
    #[default]
    Delivered,
    /// It delivered nothing.
    Stopped,
}

/// The key `run`: what the run that wrote a reject file says of it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RunNote {
    pub state: RunState,
    /// The run's id, while it is delivering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The reject file's identity. One from a run to files has none, so that the same input gives the same bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holds: Option<Holds>,
    /// In a job with several record types: those that it delivered, and those that it left to another run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// Only after a run to a database or a lake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// The load that its rows belong to, if that replaced some tables.
    #[serde(skip_serializing_if = "Load::is_empty")]
    pub load: Load,
}

/// Digests of the tables that a run wrote, and of the inputs that it read.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub tables: String,
    pub inputs: String,
}

/// What a reject file holds, if that is all of one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Holds {
    /// Its records, pre-processed.
    AllRecords,
    /// The input itself, which could not be read.
    Input,
}

/// The key `resubmitted`: what the last run that read a reject file says of it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ResubmissionMark {
    pub state: RunState,
    /// That run's id, and the reject file's identity.
    pub by: String,
    pub id: String,
    /// The reject files that hold what was still wrong.
    pub newer: String,
    /// If no row was delivered: the name of the file beside it that holds the same records, under the same identity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<String>,
}

/// The lines of a reasons file. An editor may have given it a BOM.
pub(crate) fn lines(file: impl Read) -> io::Result<impl Iterator<Item = io::Result<Line>>> {
    let mut file = BufReader::new(file);
    if file.fill_buf()?.starts_with("\u{FEFF}".as_bytes()) {
        file.consume(3);
    }
    Ok(serde_json::Deserializer::from_reader(file).into_iter().map(|line| Ok(line?)))
}

/// The last bytes of a file, which hold its mark if it has one, and the offset at which they start.
fn tail(file: &mut SharedFile) -> io::Result<(u64, Vec<u8>)> {
    let start = file.size()?.saturating_sub(TAIL_BYTES);
    let mut tail = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.read_to_end(&mut tail)?;
    Ok((start, tail))
}

/// Where the mark starts in a file's last line. Inside a text, the quotes of its key would be escaped.
fn mark_in(tail: &[u8]) -> Option<usize> {
    let line = tail.trim_ascii_end().iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
    tail[line..].windows(MARK_KEY.len()).rposition(|bytes| bytes == MARK_KEY).map(|at| line + at)
}

/// The mark that a file ends with, if it is a reasons file with one.
pub(crate) fn last_mark(mut file: SharedFile) -> Option<ResubmissionMark> {
    let (_, tail) = tail(&mut file).ok()?;
    serde_json::Deserializer::from_slice(&tail[mark_in(&tail)? + MARK_KEY.len()..]).into_iter().next()?.ok()
}

/// Copies a reasons file, with `mark` in place of any that it has.
pub(crate) fn copy_with_mark(mut file: SharedFile, mark: &ResubmissionMark, out: &mut impl Write) -> io::Result<()> {
    let (body, tail) = tail(&mut file)?;
    file.rewind()?;
    io::copy(&mut file.take(body), out)?;
    let end = mark_in(&tail).or_else(|| tail.iter().rposition(|&byte| byte == b'}'));
    let open = end.map_or(&b"{"[..], |end| tail[..end].trim_ascii_end());
    let open = open.strip_suffix(b",").unwrap_or(open);
    out.write_all(open)?;
    out.write_all(if open.ends_with(b"{") { b"" } else { b"," })?;
    out.write_all(MARK_KEY)?;
    serde_json::to_writer(&mut *out, mark)?;
    out.write_all(b"}\n")
}
