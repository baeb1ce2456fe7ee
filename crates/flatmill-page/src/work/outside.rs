//! Gives a job what it needs from outside its text, as far as the page may read that: its lists and its layout.

use std::cell::RefCell;
use std::sync::Arc;

use flatmill::Job;
use flatmill_core::job::{Lookup, Refusal};

use super::file_version::FileVersion;
use super::layout::Layouts;
use super::list_cache::{ListCache, ReadList};
use super::lists::{Lists, find_for_layout};
use crate::failure::{Answer, Failure};

/// It serves one request.
pub(crate) struct Outside {
    pub(super) layouts: Layouts,
    lists: Lists,
    cache: Arc<ListCache>,
    files_read: RefCell<Vec<FileVersion>>,
}

impl Outside {
    pub(crate) fn new(layouts: Layouts, lists: Lists, cache: Arc<ListCache>) -> Outside {
        Outside { layouts, lists, cache, files_read: RefCell::default() }
    }

    /// The job with its own lists and the date. Its runs read no list.
    pub(super) fn with_lists(&self, job: &Job) -> Result<Job, Refusal> {
        job.with_lists_from(&|job, lookup| self.read(job, lookup, self.lists.find(lookup)?))
    }

    /// The job with its layout and that layout's lists. Its runs open no file for those.
    pub(super) fn with_layout(&self, job: &Job) -> Answer<Job> {
        if let Some(why) = self.layouts.barrier(job) {
            return Err(Failure::refused(why));
        }
        let file = self.layouts.version(job);
        self.files_read.borrow_mut().extend(file.clone());
        let folder = file.as_ref().and_then(|file| file.path.parent()).unwrap_or(&self.layouts.folder);
        let read = |job: &Job, lookup: &Lookup| self.read(job, lookup, find_for_layout(lookup, folder)?);
        job.with_layout_from(&self.layouts.folder, &read).map_err(Failure::refused)
    }

    pub(super) fn into_files_read(self) -> Vec<FileVersion> {
        self.files_read.into_inner()
    }

    fn read(&self, job: &Job, lookup: &Lookup, file: FileVersion) -> ReadList {
        let list = self.cache.read(job, lookup, &file);
        self.files_read.borrow_mut().push(file);
        list
    }
}
