//! The job file, the drafts, the inputs, the lists, the tests and the downloads of one server.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flatmill_core::error::Result;
use serde::Deserialize;

use super::drafts::Drafts;
use super::job_file::JobFile;
use crate::failure::{Answer, Failure};
use crate::work::download::Download;
use crate::work::input_file::InputFile;
use crate::work::layout::Layouts;
use crate::work::list_cache::ListCache;
use crate::work::lists::{Lists, UploadedList};
use crate::work::outside::Outside;
use crate::work::test::Test;
use crate::work::text::IndexedTexts;

/// Each open page has a test, and a page that is closed does not say so.
const TESTS_KEPT: usize = 8;

pub(crate) struct Session {
    /// Holds uploads and results, and is removed at exit.
    pub folder: PathBuf,
    pub drafts: Drafts,
    pub texts: IndexedTexts,
    lists: Arc<ListCache>,
    job_file: Mutex<JobFile>,
    downloads: Mutex<HashMap<u64, Download>>,
    files: Mutex<HashMap<u64, Arc<InputFile>>>,
    tests: Mutex<BTreeMap<u64, Arc<Test>>>,
    last_id: AtomicU64,
}

/// An upload that a request wants read in the place of the list with this `path` and `query`.
#[derive(Deserialize)]
pub(crate) struct GivenList {
    path: String,
    query: Option<String>,
    file: u64,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub(crate) fn new(job: Option<&Path>, folder: &Path) -> Result<Session> {
        let mut job_file = JobFile::new(job)?;
        job_file.load()?;
        Ok(Session {
            folder: folder.into(),
            drafts: Drafts::of(job),
            texts: IndexedTexts::default(),
            lists: Arc::default(),
            job_file: Mutex::new(job_file),
            downloads: Mutex::default(),
            files: Mutex::default(),
            tests: Mutex::default(),
            last_id: AtomicU64::new(0),
        })
    }

    pub(crate) fn job_file(&self) -> MutexGuard<'_, JobFile> {
        locked(&self.job_file)
    }

    /// The folder of the job's file, or else the working folder.
    pub(crate) fn job_folder(&self) -> PathBuf {
        self.job_file().path().and_then(Path::parent).unwrap_or(Path::new("")).into()
    }

    /// The file that the saved job's `path` names. It gets a new id whenever it has changed.
    pub(crate) fn own_input(&self, saved_toml: &str) -> Option<Arc<InputFile>> {
        let file = InputFile::of_job(self.new_id(), saved_toml, self.job_file().path()?)?;
        let known = locked(&self.files).values().find(|known| known.is_same_as(&file)).cloned();
        Some(known.unwrap_or_else(|| self.keep_file(file)))
    }

    /// The layouts and the lists that may be read, with the job as it is on disk now.
    pub(crate) fn outside(&self, given: Vec<GivenList>) -> Answer<Outside> {
        let upload = |GivenList { path, query, file }| Ok(UploadedList { path, query, file: self.file(file)? });
        let uploads = given.into_iter().map(upload).collect::<Answer<_>>()?;
        let saved = self.job_file().load().ok().and_then(|saved| saved.toml);
        let layouts = Layouts::new(self.job_folder(), saved.as_deref());
        Ok(Outside::new(layouts, Lists::new(self.job_folder(), saved.as_deref(), uploads), self.lists.clone()))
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

    pub(crate) fn keep_file(&self, file: InputFile) -> Arc<InputFile> {
        locked(&self.files).entry(file.id).or_insert(Arc::new(file)).clone()
    }

    /// The job's own input is kept, since other pages may show it too.
    pub(crate) fn forget_file(&self, id: u64) {
        locked(&self.files).retain(|_, file| file.id != id || file.is_own());
        self.texts.forget_file(id);
    }

    /// It fails if the file has changed on disk since it got this id.
    pub(crate) fn file(&self, id: u64) -> Answer<Arc<InputFile>> {
        let file = locked(&self.files).get(&id).cloned();
        let file = file.ok_or_else(|| Failure::missing("the server no longer has this file; choose it again"))?;
        file.check_unchanged().map(|()| file)
    }

    /// Keeps `test`, and cancels and forgets the one that it replaces.
    pub(crate) fn keep_test(&self, test: Arc<Test>, replaced: Option<u64>) {
        let mut tests = locked(&self.tests);
        let oldest = tests.keys().next().copied().filter(|_| tests.len() >= TESTS_KEPT);
        if let Some(earlier) = replaced.and_then(|id| tests.remove(&id)).or_else(|| tests.remove(&oldest?)) {
            earlier.cancel();
        }
        tests.insert(test.id, test);
    }

    pub(crate) fn test(&self, id: u64) -> Answer<Arc<Test>> {
        let test = locked(&self.tests).get(&id).cloned();
        test.ok_or_else(|| Failure::missing("the server no longer has this test; run it again"))
    }
}
