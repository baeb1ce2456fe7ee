//! Unsaved jobs, which outlast the server. Each open page has a draft of its own.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::digest::digest;

#[derive(Serialize, Deserialize)]
pub(crate) struct Draft {
    pub toml: String,
    /// The version of the job's file from which it was made, if it was.
    pub version: Option<String>,
    /// The steps that led to it, which only the page understands.
    #[serde(default)]
    pub history: Value,
}

impl Draft {
    /// The same with each of its texts changed, as passwords must be wherever they stand.
    pub(crate) fn with_texts(mut self, mut changed: impl FnMut(&str) -> String) -> Draft {
        let mut to_visit = vec![&mut self.history];
        while let Some(value) = to_visit.pop() {
            match value {
                Value::String(text) => *text = changed(text),
                Value::Array(items) => to_visit.extend(items),
                Value::Object(members) => to_visit.extend(members.values_mut()),
                _ => {}
            }
        }
        Draft { toml: changed(&self.toml), ..self }
    }
}

/// The drafts of one job. They may hold its passwords, so only their owner can read them.
pub(crate) struct Drafts {
    /// `None` if the user has no home folder.
    folder: Option<PathBuf>,
}

impl Drafts {
    /// With no `job`, they belong to the working folder.
    pub(super) fn of(job: Option<&Path>) -> Drafts {
        let folder = || {
            let places = etcetera::choose_base_strategy().ok()?;
            let owner = std::path::absolute(job.unwrap_or(Path::new("."))).ok()?;
            let state = places.state_dir().unwrap_or_else(|| places.data_dir());
            Some(state.join("flatmill").join("drafts").join(digest(owner.as_os_str().as_encoded_bytes())))
        };
        Drafts { folder: folder() }
    }

    fn folder(&self) -> io::Result<&Path> {
        self.folder.as_deref().ok_or_else(|| io::Error::other("there is no home folder"))
    }

    pub(crate) fn keep(&self, id: u64, draft: &Draft) -> io::Result<()> {
        let folder = self.folder()?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec(draft)?)?;
        file.persist(folder.join(id.to_string())).map(drop).map_err(|failure| failure.error)
    }

    pub(crate) fn forget(&self, id: u64) {
        if let Ok(folder) = self.folder() {
            // There is often no such draft, and the folder goes only once it is empty.
            _ = fs::remove_file(folder.join(id.to_string()));
            _ = fs::remove_dir(folder);
        }
    }

    /// The draft that was changed last, and its id.
    pub(crate) fn newest(&self) -> Option<(u64, Draft)> {
        let dated = fs::read_dir(self.folder().ok()?).ok()?.flatten().filter_map(|entry| {
            let id: u64 = entry.file_name().to_str()?.parse().ok()?;
            Some((entry.metadata().ok()?.modified().ok()?, id, entry.path()))
        });
        let mut newest_first = BTreeSet::from_iter(dated).into_iter().rev();
        newest_first.find_map(|(_, id, path)| Some((id, serde_json::from_slice(&fs::read(path).ok()?).ok()?)))
    }
}
