//! The names that a run gives its files.

use std::path;

use flatmill_io::store::Location;
use jiff::Timestamp;

/// What a new file does about one that has its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Naming {
    /// It takes exactly that name.
    Exact,
    /// It is an error.
    New,
    /// It takes the first name with a number that is free.
    NextFree,
}

/// What `{input}` and `{folder}` stand for.
#[derive(Clone, Default)]
pub(crate) struct InputWords {
    pub input: String,
    pub folder: String,
}

impl InputWords {
    /// `name` may come from an archive, so each word is one part of it, which cannot lead out of a folder.
    pub(crate) fn of(name: &str) -> InputWords {
        if name == "-" {
            return InputWords { input: "stdin".into(), folder: "stdin".into() };
        }
        // A file in the working folder has that for its folder, however it was typed.
        let whole = path::absolute(name).unwrap_or_default();
        let whole = if name.contains("://") { name.into() } else { whole.to_string_lossy() };
        let mut parts = Vec::new();
        for part in whole.split(['/', '\\']) {
            match part {
                ".." => _ = parts.pop(),
                part => parts.push(part),
            }
        }
        let mut words = parts.into_iter().rev().map(|part| match part.trim_matches(['.', ' ']) {
            "" => "_".to_owned(),
            _ => part.replace(|c: char| c.is_control() || c == ':', "_").replace("${", "_{"),
        });
        let mut next = || words.next().unwrap_or_else(|| "_".into());
        InputWords { input: next(), folder: next() }
    }
}

/// A time as it stands in a name, such as `20250131T093000250Z`.
pub(crate) fn time_in_name(time: Timestamp) -> String {
    time.strftime("%Y%m%dT%H%M%S%3fZ").to_string()
}

/// `rejected.txt` as `rejected-2.txt`. The first has no number.
pub(crate) fn numbered(name: &str, number: u64) -> String {
    if number == 1 { name.into() } else { suffixed(name, &number.to_string()) }
}

pub(crate) fn suffixed(name: &str, suffix: &str) -> String {
    let (stem, extensions) = name.split_at(name.find('.').filter(|&dot| dot > 0).unwrap_or(name.len()));
    format!("{stem}-{suffix}{extensions}")
}

/// The location whose name is that of `file` and then `ending`.
pub(crate) fn with_ending(file: &Location, ending: &str) -> Location {
    let mut path = file.path().as_os_str().to_owned();
    path.push(ending);
    file.at(path)
}
