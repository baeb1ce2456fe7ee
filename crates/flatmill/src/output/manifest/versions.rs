//! Keeps a manifest as numbered files, of which the newest counts.
//!
//! A change is published under the next number, which fails if another run has taken that. So no change is lost, on any
//! store that can refuse a taken name.

use std::io::{self, Read, Write};

use flatmill_core::error::{Error, Result};
use flatmill_io::store::{Context, Location};

use super::contents::Contents;

/// Readers of a lake pass over a name that starts with `_`.
const FOLDER: &str = "_flatmill";
/// No reader's glob for data files matches it.
const ENDING: &str = ".manifest";
/// An empty file with this after a version's name says that the version is empty on purpose, and has not lost its text.
const EMPTY: &str = ".empty";

pub(crate) fn has_manifest(root: &Location) -> bool {
    root.join(FOLDER).exists().unwrap_or(true)
}

pub(crate) fn is_manifest(file: &Location) -> bool {
    file.folder().name() == FOLDER
        && file.name().to_str().and_then(|name| number_in(name.trim_end_matches(EMPTY))).is_some()
}

fn number_in(name: &str) -> Option<u64> {
    let digits = name.strip_suffix(ENDING)?;
    digits.parse().ok().filter(|number: &u64| number.to_string() == digits && *number < u64::MAX)
}

pub(super) struct Versions<'r> {
    /// The folder of the outputs.
    pub root: Location,
    pub context: &'r Context<'r>,
    /// The number of the version that was last read or written. It is 0 if there is none.
    pub number: u64,
    pub contents: Contents,
}

impl<'r> Versions<'r> {
    pub(super) fn new(root: Location, context: &'r Context<'r>) -> Versions<'r> {
        Versions { root, context, number: 0, contents: Contents::default() }
    }

    pub(super) fn folder(&self) -> Location {
        self.root.join(FOLDER)
    }

    fn file(&self, number: u64) -> Location {
        self.folder().join(format!("{number}{ENDING}"))
    }

    fn mark_of_empty(&self, number: u64) -> Location {
        self.folder().join(format!("{number}{ENDING}{EMPTY}"))
    }

    fn numbers(&self) -> Result<Vec<u64>> {
        let names = self.folder().list().map_err(|cause| Error::reading(self.folder(), cause))?;
        Ok(names.iter().filter_map(|name| number_in(name.to_str()?)).collect())
    }

    fn newest(&self) -> Result<u64> {
        Ok(self.numbers()?.into_iter().max().unwrap_or(0))
    }

    /// Reads the newest version, unless it has that already.
    pub(super) fn refresh(&mut self) -> Result<()> {
        loop {
            let newest = self.newest()?;
            if newest == self.number {
                return Ok(());
            }
            if newest < self.number {
                return Err(Error::stopped(format!("{} was removed during this run", self.file(self.number))));
            }
            match self.read(newest) {
                Ok(contents) => {
                    self.number = newest;
                    self.contents = contents;
                    return Ok(());
                }
                // Another run has just replaced it.
                Err(_) if self.newest()? > newest => {}
                Err(cause) => return Err(Error::reading(self.file(newest), cause)),
            }
        }
    }

    fn read(&self, number: u64) -> io::Result<Contents> {
        let mut bytes = Vec::new();
        self.file(number).open(self.context)?.read_to_end(&mut bytes)?;
        match bytes.is_empty() && self.mark_of_empty(number).exists()? {
            true => Ok(Contents::default()),
            false => Contents::from_bytes(&bytes),
        }
    }

    /// Has `edit` change the newest contents, and publishes the result if it differs from them.
    ///
    /// If another run has been at work meanwhile, `edit` is asked again. It may then find its own change made already.
    pub(super) fn change<T>(&mut self, mut edit: impl FnMut(&mut Contents) -> Result<T>) -> Result<T> {
        loop {
            self.refresh()?;
            let mut changed = self.contents.clone();
            let answer = edit(&mut changed)?;
            if changed == self.contents || self.publish_next(changed)? {
                return Ok(answer);
            }
        }
    }

    /// Whether `contents` are now the newest version.
    fn publish_next(&mut self, contents: Contents) -> Result<bool> {
        let number = self.number + 1;
        let file = self.file(number);
        let publish = |file: &Location, bytes: &[u8]| {
            let mut staged = file.stage()?;
            staged.write_all(bytes)?;
            staged.finish(self.context)?;
            staged.publish_as_new(file.path())
        };
        let bytes = contents.to_bytes();
        let marked = if bytes.is_empty() { publish(&self.mark_of_empty(number), &[]) } else { Ok(true) };
        let published = marked.and_then(|_| publish(&file, &bytes));
        let numbers = self.numbers()?;
        let newest = numbers.iter().copied().max().unwrap_or(0);
        match published {
            // The number may also have been free because a version with it has come and gone.
            Ok(true) if newest == number => {}
            // Some servers refuse a taken name with an error.
            _ if newest >= number => return Ok(false),
            Ok(_) => return Err(Error::writing(file, io::Error::other("the listing of its folder does not show it"))),
            Err(cause) => return Err(Error::writing(file, cause)),
        }
        let was_empty = self.number > 0 && self.contents == Contents::default();
        self.number = number;
        self.contents = contents;
        // An older version that stays does no harm, and the next change tries again.
        numbers.into_iter().filter(|&older| older < number).for_each(|older| _ = self.file(older).remove());
        if was_empty {
            _ = self.mark_of_empty(number - 1).remove();
        }
        Ok(true)
    }
}
