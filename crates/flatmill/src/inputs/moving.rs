//! Moves delivered inputs to the `move_to` folder, in two steps.
//!
//! Just before delivery a run *takes* each input: it adds its own id to the file's name. Only one run can do that, the
//! sender's next file cannot replace it, and after a kill the name says which run to ask about. After delivery the file
//! goes on to the folder, under its own name.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_io::store::{Context, Location};

use super::input::{Input, InputFile};
use super::version::FileChange;
use crate::endpoint::{Endpoint, FileRoles, Template, listed, numbered, with_ending};
use crate::receipts::ID_DIGITS;

const TAKEN: &str = ".flatmill-";

/// A taken file's own name, and the id of the run that took it. A number follows that if it took several of one name.
pub(super) fn split_taken(name: &OsStr) -> Option<(&str, &str)> {
    let is_mark = |mark: &str| {
        let (id, number) = mark.split_once('-').unwrap_or((mark, "1"));
        id.len() == ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit()) && number.parse::<u64>().is_ok()
    };
    name.to_str()?.rsplit_once(TAKEN).filter(|(own, mark)| !own.is_empty() && is_mark(mark))
}

impl InputFile {
    /// Where it is now.
    pub(crate) fn stored(&self) -> Location {
        self.taken_by.as_ref().map_or_else(|| self.location.clone(), |run| self.taken_name(run))
    }

    /// The id of the run that has taken it.
    pub(crate) fn taker(&self) -> Option<&str> {
        self.taken_by.as_ref().map(|mark| &mark[..ID_DIGITS])
    }

    fn taken_name(&self, run: &str) -> Location {
        with_ending(&self.location, &format!("{TAKEN}{run}"))
    }

    /// True too for a file that this run has not opened.
    fn is_unchanged(&self) -> io::Result<bool> {
        self.version.as_ref().map_or(Ok(true), |version| version.is_at(&self.stored()))
    }

    fn give_back(&mut self, id: &str) {
        // If this fails, the next run finds it under its taken name.
        if self.taker() == Some(id) && self.stored().move_to(&self.location).unwrap_or(false) {
            self.taken_by = None;
        }
    }
}

/// The inputs that were opened as files, and still have their names.
fn opened<'i>(inputs: &'i mut [Input<'_>]) -> impl Iterator<Item = &'i mut InputFile> {
    inputs.iter_mut().filter_map(Input::file_mut).filter(|file| file.version.is_some() && !file.is_replaced)
}

fn folder_for(input: &Location, move_to: &Template) -> Endpoint {
    move_to.beside(input).pattern()
}

/// Refuses a move that would cross from one machine or account to another.
pub(crate) fn check_move(inputs: &[Input<'_>], move_to: &Template) -> Result<()> {
    let is_near = |input: &&Location| {
        input.is_stream()
            || matches!(folder_for(input, move_to), Endpoint::File(folder) if folder.shares_account(input))
    };
    let mut locations = inputs.iter().filter_map(Input::file).map(|file| &file.location);
    let Some(input) = locations.find(|input| !is_near(input)) else { return Ok(()) };
    let rule = "`move_to` is a local folder for local inputs, and for remote ones a relative path, or a URL with the same server and user, or any s3:// URL for those in a bucket";
    Err(Error::invalid(format!("{input} cannot be moved to {}: {rule}", move_to.pattern())))
}

/// Stops the run if its rows would be delivered again with a later version of their file, or by another run.
pub(crate) fn check_unchanged(inputs: &mut [Input<'_>], moves: bool, context: &Context<'_>) -> Result<()> {
    for file in opened(inputs) {
        let stored = file.stored();
        let version = file.version.as_ref().expect("it was opened");
        match version.change(&stored, context).map_err(|error| Error::reading(&stored, error))? {
            FileChange::Grown => return Err(changed(file)),
            FileChange::Gone if moves => return Err(gone(file)),
            FileChange::Replaced => file.is_replaced = true,
            FileChange::None | FileChange::Gone => {}
        }
    }
    Ok(())
}

fn changed(file: &InputFile) -> Error {
    let advice = "it stays for the next run; have its sender give it its name only when it is whole";
    Error::stopped(format!("{} changed during this run, so nothing was delivered: {advice}", file.location))
}

fn gone(file: &InputFile) -> Error {
    Error::stopped(format!("{} was taken away during this run, so nothing was delivered; run again", file.location))
}

/// Takes each input that was read, for the run `id`.
pub(crate) fn take_all(inputs: &mut [Input<'_>], id: &str) -> Result<()> {
    let mut counts = HashMap::<String, u64>::new();
    for file in opened(inputs) {
        let count = counts.entry(file.location.shown()).or_default();
        *count += 1;
        let mark = numbered(id, *count);
        let stored = file.stored();
        let taken = file.taken_name(&mark);
        // A name that is not UTF-8 could not be read back.
        if split_taken(taken.name()).is_none() {
            continue;
        }
        let failed = |error| Error::reading(&stored, error);
        let is_taken = match stored.move_to(&taken) {
            Ok(is_taken) => is_taken,
            Err(error) if stored.is_bucket() && error.kind() == io::ErrorKind::NotFound => return Err(gone(file)),
            // The move may be halfway, or have lost to another run's, so the file must not be delivered as it is.
            Err(error) if stored.is_bucket() && error.kind() != io::ErrorKind::InvalidFilename => {
                file.taken_by = taken.exists().unwrap_or(false).then_some(mark).or(file.taken_by.take());
                return Err(
                    Error::stopped(format!("{stored} cannot be moved, so nothing was delivered")).because(error)
                );
            }
            // A server may have done what it failed to confirm.
            Err(_) => taken.exists().unwrap_or(false),
        };
        if !is_taken {
            // Its name may be too long, or its folder read-only. Whether it can be moved at all shows after delivery.
            match stored.exists().map_err(failed)? {
                true => continue,
                false => return Err(gone(file)),
            }
        }
        file.taken_by = Some(mark);
        if !file.is_unchanged().map_err(failed)? {
            return Err(if taken.exists().map_err(failed)? { changed(file) } else { gone(file) });
        }
    }
    Ok(())
}

/// Gives the inputs that the run `id` took their own names back, where those are free.
pub(crate) fn give_back(inputs: &mut [Input<'_>], id: &str) {
    opened(inputs).for_each(|file| file.give_back(id));
}

/// The same after delivery. A file that has grown keeps its taken name, so that its delivered rows are not read again.
pub(crate) fn give_back_unchanged(inputs: &mut [Input<'_>], id: &str) {
    opened(inputs).filter(|file| file.is_unchanged().unwrap_or(false)).for_each(|file| file.give_back(id));
}

/// Moves every input that it can. Streams stay, and a name that is taken gets a number.
pub(crate) fn archive_all(inputs: &mut [Input<'_>], move_to: &Template, roles: &mut FileRoles) -> Result<()> {
    let mut left = Vec::new();
    let mut cause = None;
    for file in
        inputs.iter_mut().filter_map(Input::file_mut).filter(|file| !file.is_replaced && !file.location.is_stream())
    {
        let Endpoint::File(folder) = folder_for(&file.location, move_to) else { continue };
        match archive(file, &folder, roles) {
            Ok(()) => file.taken_by = None,
            // Another run has seen from the receipt that it was delivered, and moved it.
            Err(_) if file.taken_by.is_some() && !file.stored().exists().unwrap_or(true) => file.taken_by = None,
            Err(error) => {
                left.push(file.location.clone());
                cause.get_or_insert((folder, error));
            }
        }
    }
    let Some((folder, cause)) = cause else { return Ok(()) };
    let left = listed(&left);
    let advice = "move by hand before a retry; a name may now end in `.flatmill-` and digits";
    let message = format!("the output was delivered, but {left} cannot be moved to {folder} ({advice})");
    Err(Error::new(ErrorKind::Unconfirmed, message).because(cause))
}

fn archive(file: &InputFile, folder: &Location, roles: &mut FileRoles) -> io::Result<()> {
    let stored = file.stored();
    if !file.is_unchanged()? {
        return Err(io::Error::other("it changed during delivery, and what is new in it has not been read"));
    }
    let first = folder.join(file.location.name());
    if first.folder().canonical() == file.location.folder().canonical()
        && (stored == file.location || stored.move_to(&first)?)
    {
        return Ok(());
    }
    while !stored.move_to(&roles.next_free(&first, None)?.0)? {}
    Ok(())
}
