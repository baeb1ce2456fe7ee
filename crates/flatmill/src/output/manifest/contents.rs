//! What a manifest holds, and how that is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

/// The version of the format that is written, and the newest that is read.
const FORMAT: u64 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Contents {
    /// The inputs that `once` has loaded, by their hashes.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub loaded: BTreeMap<String, LoadedInput>,
    /// The note of each receipt, by its id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub receipts: BTreeMap<String, String>,
    /// The ids of the runs that were taken for dead. One that is still alive finds its id here, and stops.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub barred: BTreeSet<String>,
    /// The files that a run is publishing. No other run may begin to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivering: Option<FileList>,
    /// The files of runs that were taken for dead lately. Such a run may still publish some, so they are removed again
    /// and again, and their names are not given to other files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub abandoned: Vec<FileList>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct LoadedInput {
    pub name: String,
    /// When it was first loaded.
    pub time: String,
    pub tables: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct FileList {
    pub run: String,
    /// When its run last showed that it is alive, or was taken for dead, in seconds since 1970.
    pub time: i64,
    /// Their paths from the folder that has the manifest, with `/` between the parts.
    pub files: Vec<String>,
    /// The size of each whose name another program might use, unless it is encrypted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sizes: BTreeMap<String, u64>,
}

#[derive(Serialize)]
struct Stored<'c> {
    format: u64,
    #[serde(flatten)]
    contents: &'c Contents,
}

/// Whether a path stays inside the folder that it starts from.
pub(super) fn leads_down(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

impl Contents {
    /// A manifest with nothing to remember is an empty file, which even a reader that opens every file passes over.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        if *self == Contents::default() {
            return Vec::new();
        }
        let text = serde_json::to_string_pretty(&Stored { format: FORMAT, contents: self });
        (text.expect("a manifest is plain data") + "\n").into_bytes()
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> io::Result<Contents> {
        let damaged = |why: &dyn std::fmt::Display| {
            io::Error::other(format!("it is damaged ({why}); restore it, since it says what has been delivered"))
        };
        let mut keys: serde_json::Map<_, _> = serde_json::from_slice(bytes).map_err(|why| damaged(&why))?;
        match keys.remove("format").and_then(|format| format.as_u64()) {
            Some(FORMAT) => {}
            Some(other) => {
                return Err(io::Error::other(format!("it has format {other}, which needs a newer flatmill")));
            }
            None => return Err(damaged(&"it has no `format`")),
        }
        let contents: Contents = serde_json::from_value(keys.into()).map_err(|why| damaged(&why))?;
        match contents
            .delivering
            .iter()
            .chain(&contents.abandoned)
            .flat_map(|list| &list.files)
            .all(|it| leads_down(it))
        {
            true => Ok(contents),
            false => Err(damaged(&"it lists a file outside its folder")),
        }
    }

    pub(super) fn is_delivering(&self, run: &str) -> bool {
        self.delivering.as_ref().is_some_and(|list| list.run == run)
    }

    pub(super) fn has_input(&self, hash: &str, table: &str) -> bool {
        self.loaded.get(hash).is_some_and(|input| input.tables.contains(table))
    }

    pub(super) fn add_input(&mut self, hash: &str, input: &LoadedInput) {
        let known = self.loaded.entry(hash.into()).or_insert_with(|| input.clone());
        known.tables.extend(input.tables.iter().cloned());
    }
}
