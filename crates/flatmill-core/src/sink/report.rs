//! The account of a run.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::Serialize;

use super::{Counts, Headers, Settled};
use crate::blocks::Role;
use crate::problem::Kind;
use crate::problem::show::Escaped;

/// A report holds at most this many warnings.
const WARNINGS: usize = 20;

impl AddAssign<Counts> for Report {
    fn add_assign(&mut self, counts: Counts) {
        self.read += counts.read;
        self.clean += counts.clean;
        self.discarded += counts.discarded;
        self.filtered += counts.filtered;
        self.rejected += counts.rejected;
        self.repaired += counts.repaired;
        self.padded += counts.padded;
        if let Some(file) = self.files.last_mut() {
            file.read += counts.read;
            file.clean += counts.clean;
            file.discarded += counts.discarded;
            file.filtered += counts.filtered;
            file.rejected += counts.rejected;
        }
        if self.discarded + self.rejected > 0 {
            self.status = Status::Rejected;
        }
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// Nothing was discarded or rejected.
    #[default]
    Clean,
    /// Some records were discarded or rejected.
    Rejected,
    /// The run did not finish.
    Stopped,
    /// Delivery began, and was not confirmed whole.
    Unconfirmed,
}

/// What a run read, and what became of it. In a finished run, `read = clean + discarded + filtered`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How the run ended.
    pub status: Status,
    /// Records read.
    pub read: u64,
    /// Records sent down the clean path.
    pub clean: u64,
    /// Records left out because of a problem.
    pub discarded: u64,
    /// Records left out because they were not wanted.
    pub filtered: u64,
    /// Records copied to the reject file.
    pub rejected: u64,
    /// Values repaired, in clean records.
    pub repaired: u64,
    /// Short lines read as if their trailing spaces had been stripped.
    pub padded: u64,
    /// The number of problems of each kind.
    pub errors: BTreeMap<Kind, u64>,
    /// The inputs, in order.
    pub files: Vec<FileReport>,
    /// The inputs that `once` skipped, since the output has them already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
    /// The inputs that `filter` in `[input]` left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filtered_files: Vec<String>,
    /// What follows the job in the command that reads the corrected rejects.
    #[doc(hidden)]
    #[serde(skip)]
    pub resubmit: Option<Vec<String>>,
    /// Where the rejected records were written.
    pub reject_files: Vec<String>,
    /// Where the sheets were written that show them to their sender.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reject_sheets: Vec<String>,
    /// Things that are no problem of any record, but deserve a look.
    pub warnings: Vec<String>,
}

/// One input of a run.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// Its path or name.
    pub path: String,
    /// The values picked from it, by header and field.
    pub headers: Headers,
    /// Its records read.
    pub read: u64,
    /// Its records sent down the clean path.
    pub clean: u64,
    /// Its records left out because of a problem.
    pub discarded: u64,
    /// Its records left out because they were not wanted.
    pub filtered: u64,
    /// Its records copied to a reject file.
    pub rejected: u64,
}

impl FileReport {
    /// A line for each header value, safe for a terminal.
    #[doc(hidden)]
    pub fn header_lines(&self) -> impl Iterator<Item = String> {
        self.headers.iter().map(|(header, field, value)| {
            let value = value.map_or("is null".into(), |value| format!("= {}", Escaped(&value)));
            format!("{}: {header}.{} {value}", Escaped(&self.path), Escaped(field))
        })
    }
}

impl Report {
    /// The report as `--report` writes it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data") + "\n"
    }

    #[doc(hidden)]
    pub fn open(&mut self, path: &str) {
        self.files.push(FileReport { path: path.into(), ..FileReport::default() });
    }

    #[doc(hidden)]
    pub fn add(&mut self, settled: &Settled) {
        *self += settled.counts;
        if let (Some(file), Some(headers)) = (self.files.last_mut(), &settled.headers) {
            file.headers = headers.clone();
        }
        self.filtered_files.extend(settled.unwanted.then(|| Escaped(&settled.origin.name).to_string()));
        for problem in &settled.problems {
            *self.errors.entry(problem.kind()).or_default() += 1;
        }
        for warning in &settled.warnings {
            let warning = format!("{}: {warning}", Escaped(&settled.origin.name));
            if self.warnings.len() < WARNINGS && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        if let Some(edge) = &settled.edge {
            let key = if edge.role == Role::Header { "header_lines" } else { "footer_lines" };
            let name = Escaped(&settled.origin.name);
            let warn = |line| format!("{name}, line {line}: skipped by `{key}`, but it reads as a record");
            let room = WARNINGS.saturating_sub(self.warnings.len());
            self.warnings.extend(edge.lookalikes.iter().take(room).map(warn));
        }
    }
}
