//! Clears up after runs that were cut off while they published their files.

use std::thread;
use std::time::{Duration, Instant};

use flatmill_core::error::{Error, Result};
use flatmill_io::store::Found;
use jiff::Timestamp;

use super::contents::FileList;
use super::versions::Versions;
use crate::output::side_by_side::side_by_side;

/// A run that has not changed the manifest for this long while it delivers is taken for dead.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
/// For how many seconds the files of such a run are looked for, in case it was only held up.
const ABANDONED_SECONDS: i64 = 24 * 60 * 60;

pub(super) fn now() -> i64 {
    Timestamp::now().as_second()
}

impl Versions<'_> {
    /// Returns once no run is delivering, and says how many files it has removed if it undid a dead run's delivery.
    ///
    /// `dead_run` is one that is known to have ended.
    pub(super) fn recover(&mut self, dead_run: Option<&str>) -> Result<Option<usize>> {
        let mut removed = 0;
        let mut has_undone = false;
        self.refresh()?;
        while let Some(list) = self.contents.delivering.clone() {
            if dead_run == Some(&list.run) {
                removed += self.take_back(&list, &list.files)?;
                has_undone = true;
            } else if !self.shows_life(&list)? {
                self.abandon(&list)?;
                has_undone = true;
            }
        }
        let expiry = now() - ABANDONED_SECONDS;
        let abandoned = self.contents.abandoned.clone();
        for list in &abandoned {
            removed += self.remove(list, &list.files)?;
        }
        if abandoned.iter().any(|list| list.time < expiry) {
            self.change(|contents| {
                contents.abandoned.retain(|list| list.time >= expiry || !abandoned.contains(list));
                Ok(())
            })?;
        }
        Ok((has_undone || removed > 0).then_some(removed))
    }

    /// Undoes the delivery of a run that publishes nothing more, and says how many of its `files` were there.
    pub(super) fn take_back(&mut self, list: &FileList, files: &[String]) -> Result<usize> {
        let removed = self.remove(list, files)?;
        self.change(|contents| {
            contents.delivering.take_if(|current| current.run == list.run);
            Ok(removed)
        })
    }

    /// Waits for the next change to the manifest. False if the run that is delivering has been silent for too long.
    fn shows_life(&mut self, list: &FileList) -> Result<bool> {
        let number = self.number;
        // The other machine's clock may be ahead of this one's.
        let deadline = Instant::now() + PATIENCE;
        while self.number == number {
            if Instant::now() > deadline || now().saturating_sub(list.time) > PATIENCE.as_secs() as i64 {
                return Ok(false);
            }
            self.context.check_cancelled()?;
            thread::sleep(Duration::from_millis(200));
            self.refresh()?;
        }
        Ok(true)
    }

    /// Makes sure that a run never completes its delivery, unless it has shown life since `list` was read.
    fn abandon(&mut self, list: &FileList) -> Result<()> {
        self.change(|contents| {
            if let Some(list) = contents.delivering.take_if(|current| current == list) {
                contents.barred.insert(list.run.clone());
                contents.abandoned.push(FileList { time: now(), ..list });
            }
            Ok(())
        })
    }

    /// Removes those of the list's `files` that are there, and says how many that were.
    fn remove(&self, list: &FileList, files: &[String]) -> Result<usize> {
        let were_there = side_by_side(files.iter(), |path| {
            let file = self.root.join(path);
            let failed =
                |cause| Error::stopped(format!("cannot remove {file}, whose run did not finish")).because(cause);
            let Some(Found::File(size)) = file.find().map_err(failed)? else { return Ok(false) };
            // The run may never have published it, and someone else may have used the name since.
            if size.zip(list.sizes.get(path)).is_some_and(|(found, &own)| found != own) {
                return Ok(false);
            }
            match file.remove() {
                // Another run may be clearing up too.
                Err(cause) if file.exists().unwrap_or(true) => Err(failed(cause)),
                _ => Ok(true),
            }
        })?;
        Ok(were_there.into_iter().filter(|&was_there| was_there).count())
    }
}
