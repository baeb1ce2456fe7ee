//! Finds a run's inputs.

mod moving;
mod open;
mod query;

use std::fs::Metadata;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flatmill_core::error::{Error, Result};
use flatmill_core::job::IfNone;
use flatmill_io::file::matches;
use flatmill_io::postgres;
use flatmill_io::remote::Remote;

use crate::place::{Place, expand};
pub use moving::{MoveTo, check_move, move_all};

/// An input as the caller gave it.
pub enum Given<'a> {
    Path(PathBuf),
    Alias(String, PathBuf),
    Reader(String, Box<dyn Read + 'a>),
}

pub enum Input<'a> {
    File(PathBuf),
    /// A local file that goes by another name, such as that of what it is a copy of.
    Alias(String, PathBuf),
    Postgres(postgres::Url),
    /// With the size that its server gave.
    Remote(Remote, Option<u64>),
    Reader(String, Box<dyn Read + 'a>),
}

/// The inputs that `given` names, relative to `folder`.
pub fn find<'a>(folder: &Path, given: Vec<Given<'a>>, if_none: IfNone) -> Result<Vec<Input<'a>>> {
    if given.is_empty() {
        return Err(Error::invalid("no input: name a file, give `-` for standard input, or set `path` in [input]"));
    }
    let mut inputs = Vec::new();
    for given in given {
        match given {
            Given::Reader(name, reader) => inputs.push(Input::Reader(name, reader)),
            Given::Alias(name, path) => inputs.push(Input::Alias(name, path)),
            Given::Path(path) => {
                let place = Place::new(folder, &path)?;
                let failed = |error| Error::reading(&place, error);
                let found = match &place {
                    Place::Standard => vec![Input::Reader("-".into(), Box::new(io::stdin()))],
                    Place::Postgres(url) => vec![Input::Postgres(url.clone())],
                    Place::File(_) => files(folder, &expand(&path)?).map_err(failed)?,
                    Place::Remote(glob) => glob
                        .matches()
                        .map_err(failed)?
                        .into_iter()
                        .map(|(file, size)| Input::Remote(file, size))
                        .collect(),
                };
                if found.is_empty() && if_none == IfNone::Stop {
                    return Err(Error::stopped(format!("no file matches {place}")));
                }
                inputs.extend(found);
            }
        }
    }
    Ok(inputs)
}

/// A file that is missing is found now, before any output is begun.
fn files<'a>(folder: &Path, pattern: &Path) -> io::Result<Vec<Input<'a>>> {
    let no_folder = |found: Metadata| if found.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(()) };
    let file = |path: PathBuf| path.metadata().and_then(no_folder).map(|()| Input::File(path));
    matches(folder, pattern)?.into_iter().map(file).collect()
}

impl Input<'_> {
    pub fn name(&self) -> String {
        match self {
            Input::File(path) => path.to_string_lossy().into(),
            Input::Postgres(url) => url.to_string(),
            Input::Remote(remote, _) => remote.to_string(),
            Input::Alias(name, _) | Input::Reader(name, _) => name.clone(),
        }
    }

    pub fn place(&self) -> Option<Place> {
        match self {
            Input::File(path) | Input::Alias(_, path) => Some(Place::File(path.clone())),
            Input::Remote(remote, _) => Some(Place::Remote(remote.clone())),
            Input::Postgres(_) | Input::Reader(..) => None,
        }
    }

    /// Its size as stored, if that is known.
    pub fn size(&self) -> Option<u64> {
        match self {
            Input::File(path) | Input::Alias(_, path) => {
                path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len())
            }
            Input::Remote(_, size) => *size,
            Input::Postgres(_) | Input::Reader(..) => None,
        }
    }

    /// Whether it holds texts with names of their own.
    pub fn is_archive(&self) -> bool {
        self.place()
            .is_some_and(|place| place.path().extension().is_some_and(|found| found.eq_ignore_ascii_case("zip")))
    }
}
