//! What the server keeps between requests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flatmill_core::error::{Error, Result};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::catalogue::catalogue;
use super::download::Download;
use super::failure::{Answer, Failure};
use super::files::InputFile;
use super::saved::Saved;
use super::test::Test;

pub struct Session {
    /// Holds uploads and results, and is removed at exit.
    pub folder: PathBuf,
    pub saved: Mutex<Saved>,
    pub downloads: Mutex<HashMap<u64, Download>>,
    /// Found once, at the start, so that no text from the page can name a file.
    own_input: Option<Arc<InputFile>>,
    uploads: Mutex<HashMap<u64, Arc<InputFile>>>,
    test: Mutex<Option<Arc<Test>>>,
    last_id: AtomicU64,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub fn new(job: Option<&Path>, folder: &Path) -> Result<Session> {
        let mut saved = Saved::new(job)?;
        let own_input = saved.load()?.zip(saved.path()).and_then(|(text, path)| InputFile::of_job(&text, path));
        Ok(Session {
            folder: folder.into(),
            saved: Mutex::new(saved),
            downloads: Mutex::default(),
            own_input: own_input.map(Arc::new),
            uploads: Mutex::default(),
            test: Mutex::default(),
            last_id: AtomicU64::new(InputFile::OWN),
        })
    }

    pub fn describe(&self) -> Answer<Value> {
        let mut saved = locked(&self.saved);
        Ok(json!({
            "version": env!("CARGO_PKG_VERSION"),
            "toml": saved.load()?,
            "path": saved.path().map(Path::to_string_lossy),
            "input": self.own_input.as_ref().map(|file| file.describe()),
            "catalogue": catalogue(),
        }))
    }

    pub fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn temporary(&self) -> Result<NamedTempFile> {
        NamedTempFile::new_in(&self.folder).map_err(Error::spooling)
    }

    pub fn keep(&self, file: InputFile) -> Arc<InputFile> {
        locked(&self.uploads).entry(file.id).or_insert(Arc::new(file)).clone()
    }

    pub fn forget(&self, id: u64) {
        locked(&self.uploads).remove(&id);
    }

    pub fn file(&self, id: u64) -> Answer<Arc<InputFile>> {
        let own = self.own_input.clone().filter(|file| file.id == id);
        let file = own.or_else(|| locked(&self.uploads).get(&id).cloned());
        file.ok_or_else(|| Failure::missing("the server no longer has this file; choose it again"))
    }

    /// Cancels the test before it.
    pub fn begin(&self, test: Arc<Test>) {
        if let Some(earlier) = locked(&self.test).replace(test) {
            earlier.cancel();
        }
    }

    pub fn test(&self, id: u64) -> Answer<Arc<Test>> {
        let test = locked(&self.test).clone().filter(|test| test.id == id);
        test.ok_or_else(|| Failure::missing("the server keeps only the latest test; run it again"))
    }
}
