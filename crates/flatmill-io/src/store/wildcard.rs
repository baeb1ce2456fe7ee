//! Which names in a folder one part of a glob matches.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};

use flatmill_core::problem::show::Quoted;
use glob::{MatchOptions, Pattern};

use super::interface::{Found, Listed};
use super::location::Location;
use crate::context::Context;
use crate::file::is_temporary;

pub(super) const WILDCARDS: [char; 3] = ['*', '?', '['];

/// What a part of a glob looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sought {
    Files,
    Folders,
}

/// A location that matches, and what is there if its listing has told that.
pub(super) type Match = (Location, Option<Found>);

/// One part of a glob. As in a shell, its wildcards pass over hidden names, and also over the lock file that Excel
/// keeps beside an open workbook.
#[derive(Clone)]
pub struct Wildcard {
    pattern: Pattern,
    /// The one name that it matches, if it has no wildcard.
    pub(super) exact: Option<Box<OsStr>>,
}

impl Wildcard {
    pub(super) fn new(part: &str) -> io::Result<Wildcard> {
        match Pattern::new(part) {
            Ok(pattern) => Ok(Wildcard { pattern, exact: None }),
            Err(error) => Err(io::Error::new(ErrorKind::InvalidInput, format!("not a valid glob: {}", error.msg))),
        }
    }

    pub(super) fn exactly(name: &OsStr) -> Wildcard {
        Wildcard { pattern: Pattern::default(), exact: Some(name.into()) }
    }

    pub fn matches(&self, name: &OsStr) -> bool {
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        match &self.exact {
            Some(exact) => **exact == *name,
            None => {
                let name = name.to_string_lossy();
                let is_lock_file = name.starts_with("~$") && name.to_lowercase().contains(".xls");
                self.pattern.matches_with(&name, options) && (!is_lock_file || self.pattern.as_str().starts_with('~'))
            }
        }
    }

    /// The locations in `folder` that match. An exact name is given without checking that it exists.
    pub(super) fn within(&self, folder: &Location, sought: Sought, context: &Context<'_>) -> io::Result<Vec<Match>> {
        if let Some(name) = &self.exact {
            return Ok(vec![(folder.join(&**name), None)]);
        }
        context.check_transfer()?;
        let start = self.pattern.as_str().split(WILDCARDS).next().unwrap_or_default();
        let mut listed = folder.search(start, context).map_err(|error| with_location(folder, error))?;
        listed.retain(|Listed { name, found }| {
            let may_be_sought = found.is_none_or(|found| (found == Found::Folder) == (sought == Sought::Folders));
            may_be_sought && self.matches(name) && !is_temporary(&name.to_string_lossy())
        });
        if !folder.is_local() {
            listed.iter().try_for_each(|listed| check_listed(&listed.name.to_string_lossy(), folder))?;
        }
        Ok(listed.into_iter().map(|Listed { name, found }| (folder.join(name), found)).collect())
    }
}

/// Refuses a name from a server's listing that could lead out of its folder, or add a command to an FTP request.
fn check_listed(name: &str, folder: &Location) -> io::Result<()> {
    // Only a bucket can have these, in keys such as `in//a.txt`.
    if matches!(name, "" | "." | "..") {
        let name = Quoted(name);
        return Err(io::Error::other(format!(
            "{folder} has a key with the part {name}, which no path can name: rename it"
        )));
    }
    if !name.contains(|c: char| c.is_control() || c == '/' || c == '\\') {
        return Ok(());
    }
    let name = Quoted(name);
    Err(io::Error::other(format!(
        "the listed name {name} holds a slash or a control character: rename it on the server"
    )))
}

pub(super) fn with_location(location: &Location, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{location}: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_lists_only_plain_names() {
        let folder = &Location::local("in");
        assert!(check_listed("a b.txt", folder).is_ok());
        for name in ["", "..", "a/b", "/a", "a\\..\\..\\b", "a\rb"] {
            assert!(check_listed(name, folder).unwrap_err().to_string().contains("rename it"));
        }
    }
}
