//! The job file, the uploads, the latest test and the downloads of one server.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flatmill_core::error::Result;

use super::job_file::JobFile;
use crate::failure::{Answer, Failure};
use crate::work::download::Download;
use crate::work::input_file::InputFile;
use crate::work::test::Test;

pub(crate) struct Session {
    /// Holds uploads and results, and is removed at exit.
    pub folder: PathBuf,
    job_file: Mutex<JobFile>,
    downloads: Mutex<HashMap<u64, Download>>,
    /// Found once, at the start, so that no text from the page can name a file.
    own_input: Option<Arc<InputFile>>,
    uploads: Mutex<HashMap<u64, Arc<InputFile>>>,
    test: Mutex<Option<Arc<Test>>>,
    last_id: AtomicU64,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub(crate) fn new(job: Option<&Path>, folder: &Path) -> Result<Session> {
        let mut job_file = JobFile::new(job)?;
        let own_input = job_file.load()?.zip(job_file.path()).and_then(|(text, path)| InputFile::of_job(&text, path));
        Ok(Session {
            folder: folder.into(),
            job_file: Mutex::new(job_file),
            downloads: Mutex::default(),
            own_input: own_input.map(Arc::new),
            uploads: Mutex::default(),
            test: Mutex::default(),
            last_id: AtomicU64::new(InputFile::OWN),
        })
    }

    pub(crate) fn job_file(&self) -> MutexGuard<'_, JobFile> {
        locked(&self.job_file)
    }

    /// The file that the job's `path` named when the server started.
    pub(crate) fn own_input(&self) -> Option<&InputFile> {
        self.own_input.as_deref()
    }

    pub(crate) fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Gives the id by which the download is fetched.
    pub(crate) fn keep_download(&self, download: Download) -> u64 {
        let id = self.new_id();
        locked(&self.downloads).insert(id, download);
        id
    }

    pub(crate) fn take_download(&self, id: u64) -> Answer<Download> {
        locked(&self.downloads).remove(&id).ok_or_else(|| Failure::missing("ask the page for this download again"))
    }

    pub(crate) fn keep_upload(&self, file: InputFile) -> Arc<InputFile> {
        locked(&self.uploads).entry(file.id).or_insert(Arc::new(file)).clone()
    }

    pub(crate) fn forget_upload(&self, id: u64) {
        locked(&self.uploads).remove(&id);
    }

    pub(crate) fn file(&self, id: u64) -> Answer<Arc<InputFile>> {
        let own = self.own_input.clone().filter(|file| file.id == id);
        let file = own.or_else(|| locked(&self.uploads).get(&id).cloned());
        file.ok_or_else(|| Failure::missing("the server no longer has this file; choose it again"))
    }

    /// Keeps `test` as the latest one, and cancels the one before it.
    pub(crate) fn replace_test(&self, test: Arc<Test>) {
        if let Some(earlier) = locked(&self.test).replace(test) {
            earlier.cancel();
        }
    }

    pub(crate) fn test(&self, id: u64) -> Answer<Arc<Test>> {
        let test = locked(&self.test).clone().filter(|test| test.id == id);
        test.ok_or_else(|| Failure::missing("the server keeps only the latest test; run it again"))
    }
}
