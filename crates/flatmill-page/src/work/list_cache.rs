//! Keeps the lists that have been read, so that a preview need not read them again.

use std::sync::{Arc, Mutex, PoisonError};

use flatmill_core::job::Lookup;
use flatmill_core::lookup::ReferenceList;

use super::file_version::FileVersion;

const LISTS_KEPT: usize = 32;

/// A list with its rows, or why it cannot be read.
pub(super) type ReadList = Result<Arc<ReferenceList>, String>;

/// The list that was used last comes last.
#[derive(Default)]
pub(crate) struct ListCache(Mutex<Vec<Entry>>);

struct Entry {
    list_name: String,
    request: Request,
    outcome: ReadList,
}

/// All that decides what is read.
#[derive(PartialEq)]
struct Request {
    file: FileVersion,
    key: String,
    columns: Vec<String>,
    sheet: Option<String>,
    encoding: Option<String>,
    is_masked: bool,
}

impl ListCache {
    pub(super) fn read(&self, job: &flatmill::Job, lookup: &Lookup, file: &FileVersion) -> ReadList {
        let request = Request {
            file: file.clone(),
            key: lookup.key.clone(),
            columns: lookup.list.used_columns(),
            sheet: lookup.sheet.clone(),
            encoding: lookup.encoding.clone(),
            is_masked: job.plan().cleanser.has_sensitive_fields,
        };
        // The lock is held during the reading, since a check and a preview ask for the same list at once.
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = entries.iter().position(|entry| entry.request == request).map(|at| entries.remove(at).outcome);
        // An earlier reading of the same list may be large, and a forgotten upload is never asked for again.
        let is_replaced = |entry: &Entry| entry.list_name == lookup.name && entry.request.file.path == file.path;
        entries.retain(|entry| !is_replaced(entry) && entry.request.file.check_unchanged().is_ok());
        if entries.len() == LISTS_KEPT {
            entries.remove(0);
        }
        let outcome = known.unwrap_or_else(|| job.read_list_at(lookup, &file.name, &file.path));
        entries.push(Entry { list_name: lookup.name.clone(), request, outcome: outcome.clone() });
        outcome
    }
}
