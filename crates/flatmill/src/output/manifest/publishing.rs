//! Publishes a run's files so that, once any later run has looked, either all of them are there or none.

use std::collections::HashSet;
use std::io;
use std::path::MAIN_SEPARATOR;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_io::store::Location;

use super::contents::{Contents, FileList, leads_down};
use super::recovery::{PATIENCE, now};
use super::session::Manifest;
use crate::endpoint::{Naming, numbered};
use crate::output::file::FileSink;
use crate::output::side_by_side::side_by_side;

impl Manifest<'_> {
    /// Delivers the finished `files`, together with all that the run has added to the manifest.
    pub(in crate::output) fn publish(mut self, files: Vec<FileSink<'_>>) -> Result<()> {
        if files.is_empty() && self.added == Contents::default() {
            return Ok(());
        }
        let paths = self.list(&files)?;
        let foreign = Mutex::new(HashSet::new());
        let Err(failure) = self.publish_listed(files, &paths, &foreign) else { return self.complete() };
        let foreign = foreign.into_inner().unwrap_or_else(PoisonError::into_inner);
        let own: Vec<_> = paths.iter().filter(|path| !foreign.contains(path)).cloned().collect();
        self.give_up(&own, failure)
    }

    /// Lists the files as this run's, once no other run is delivering. It gives the paths that they are to have.
    fn list(&mut self, files: &[FileSink<'_>]) -> Result<Vec<String>> {
        let Manifest { versions, run, added, may_be_listed, .. } = self;
        let root = versions.root.clone();
        let folder = versions.folder();
        loop {
            let paths = versions.change(|contents| {
                if contents.delivering.is_none() {
                    check_still_wanted(contents, run, added, &folder)?;
                    let paths = free_paths(files, contents, &root)?;
                    let guessable = paths.iter().zip(files).filter(|(_, file)| file.naming != Naming::Exact);
                    let sizes = guessable.filter_map(|(path, file)| Some((path.clone(), file.size()?))).collect();
                    contents.delivering = Some(FileList { run: run.clone(), time: now(), files: paths, sizes });
                    *may_be_listed = true;
                }
                Ok(contents.delivering.as_ref().filter(|list| list.run == *run).map(|list| list.files.clone()))
            });
            // Whatever became of the list, none of its files has been published.
            match paths.map_err(stopped)? {
                Some(paths) => return Ok(paths),
                None => _ = versions.recover(None).map_err(stopped)?,
            }
        }
    }

    /// A path goes into `foreign` if another program's file has taken it.
    fn publish_listed<'p>(
        &mut self,
        files: Vec<FileSink<'_>>,
        paths: &'p [String],
        foreign: &Mutex<HashSet<&'p String>>,
    ) -> Result<()> {
        let root = self.versions.root.clone();
        let mut last_sign = Instant::now();
        let waiting = files.into_iter().zip(paths).map(|next| {
            if last_sign.elapsed() > PATIENCE / 6 {
                self.show_life()?;
                last_sign = Instant::now();
            }
            Ok(next)
        });
        let publish = |next: Result<(FileSink<'_>, &'p String)>| {
            let (file, path) = next?;
            let location = root.join(path);
            if file.publish_at(&location)? {
                return Ok(());
            }
            foreign.lock().unwrap_or_else(PoisonError::into_inner).insert(path);
            Err(Error::writing(location, io::ErrorKind::AlreadyExists.into()))
        };
        side_by_side(waiting, publish).map(drop)
    }

    fn show_life(&mut self) -> Result<()> {
        let folder = self.versions.folder();
        self.versions.change(|contents| {
            let own = contents.delivering.as_mut().filter(|list| list.run == self.run);
            own.ok_or_else(|| overtaken(&folder))?.time = now();
            Ok(())
        })
    }

    /// Makes the one change by which the published files count as delivered.
    fn complete(mut self) -> Result<()> {
        let is_delivered = self.versions.change(|contents| {
            if contents.is_delivering(&self.run) {
                contents.delivering = None;
                contents.receipts.extend(self.added.receipts.clone());
                self.added.loaded.iter().for_each(|(hash, input)| contents.add_input(hash, input));
            }
            Ok(!contents.barred.contains(&self.run))
        });
        match is_delivered {
            Ok(true) => {
                self.may_be_listed = false;
                Ok(())
            }
            Ok(false) => {
                let failure = overtaken(&self.versions.folder());
                self.give_up(&[], failure)
            }
            Err(cause) => Err(self.unconfirmed(cause)),
        }
    }

    /// Removes the files that the run may have published before `failure`.
    fn give_up(mut self, paths: &[String], failure: Error) -> Result<()> {
        let undone = self.versions.refresh().and_then(|()| match self.versions.contents.delivering.clone() {
            Some(list) if list.run == self.run => self.versions.take_back(&list, paths).map(drop),
            // Another run has taken this one for dead, and its files are among the abandoned ones.
            _ => self.versions.recover(None).map(drop),
        });
        if undone.is_err() {
            return Err(self.unconfirmed(failure));
        }
        self.may_be_listed = false;
        Err(stopped(failure))
    }

    fn unconfirmed(&self, cause: Error) -> Error {
        let message = format!(
            "the delivery was not completed, and some of its files may show: if the manifest in {} lists them as \
             `delivering`, they do not count, and the next run removes them",
            self.versions.folder()
        );
        Error::new(ErrorKind::Unconfirmed, message).because(cause)
    }
}

/// The same failure, for a run that is known to have left nothing.
fn stopped(mut failure: Error) -> Error {
    failure.kind = ErrorKind::Stopped;
    failure
}

fn overtaken(manifest: &Location) -> Error {
    Error::stopped(format!("another run with {manifest} took this one for dead, so nothing was delivered; run again"))
}

/// Stops a run if one on another machine has done some of its work since it read the manifest.
fn check_still_wanted(contents: &Contents, run: &str, added: &Contents, manifest: &Location) -> Result<()> {
    let mut inputs = added.loaded.iter();
    let what = match inputs.find(|(hash, input)| input.tables.iter().any(|table| contents.has_input(hash, table))) {
        Some((_, input)) => Escaped(&input.name).to_string(),
        None if added.receipts.keys().any(|id| contents.receipts.contains_key(id)) => "the same rejects".into(),
        None if contents.barred.iter().any(|id| id == run || added.receipts.contains_key(id)) => {
            return Err(overtaken(manifest));
        }
        None => return Ok(()),
    };
    Err(Error::stopped(format!("another run has just loaded {what}, so this one delivered nothing; run again")))
}

/// The path that each file is to have. None is taken, since whoever undoes the delivery removes all that are there.
fn free_paths(files: &[FileSink<'_>], contents: &Contents, root: &Location) -> Result<Vec<String>> {
    let abandoned = contents.abandoned.iter().flat_map(|list| &list.files);
    let mut reserved: HashSet<_> = abandoned.cloned().collect();
    let mut free_path = |file: &FileSink<'_>| -> io::Result<String> {
        let first = file.endpoint.location().expect("a manifest lies beside files");
        // Only the files of a lake are named exactly, and no other run has their names.
        if file.naming == Naming::Exact {
            return path_from(root, first);
        }
        for number in 1..=if file.naming == Naming::New { 1 } else { u64::MAX } {
            let location = first.renamed(|name| numbered(name, number));
            let path = path_from(root, &location)?;
            if !location.exists()? && reserved.insert(path.clone()) {
                return Ok(path);
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    };
    files.iter().map(|file| free_path(file).map_err(|cause| file.endpoint.cannot_write(cause))).collect()
}

fn path_from(root: &Location, file: &Location) -> io::Result<String> {
    let path = file.path().strip_prefix(root.path()).ok().and_then(|path| path.to_str());
    let path = path.filter(|path| leads_down(path)).map(|path| path.replace(MAIN_SEPARATOR, "/"));
    path.ok_or_else(|| io::Error::other("with a manifest, the path must be UTF-8, and have no `..` behind a {word}"))
}
