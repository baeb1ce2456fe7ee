//! Finds a run's inputs, and opens each in turn.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{matches, unpack};

use crate::place::{Place, expand};

/// An input as the caller gave it.
pub enum Given<'a> {
    Path(PathBuf),
    Reader(String, Box<dyn Read + 'a>),
}

pub enum Input<'a> {
    File(PathBuf),
    Reader(String, Box<dyn Read + 'a>),
}

/// The inputs that `given` names, relative to `folder`.
pub fn find<'a>(folder: &Path, given: Vec<Given<'a>>) -> Result<Vec<Input<'a>>> {
    if given.is_empty() {
        return Err(Error::invalid("no input: name a file, give `-` for standard input, or set `path` in [input]"));
    }
    let mut inputs = Vec::new();
    for given in given {
        match given {
            Given::Reader(name, reader) => inputs.push(Input::Reader(name, reader)),
            Given::Path(path) if path.as_os_str() == "-" => {
                inputs.push(Input::Reader("-".into(), Box::new(io::stdin())))
            }
            Given::Path(path) => {
                let path = expand(&path)?;
                let name = Place::File(folder.join(&path));
                let found = matches(folder, &path).map_err(|error| Error::reading(&name, error))?;
                if found.is_empty() {
                    return Err(Error::stopped(format!("no file matches {name}")));
                }
                for path in found {
                    // Found now, before any output is begun.
                    let is_folder =
                        |found: Metadata| if found.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(()) };
                    path.metadata().and_then(is_folder).map_err(|error| Error::reading(&name, error))?;
                    inputs.push(Input::File(path));
                }
            }
        }
    }
    Ok(inputs)
}

impl Input<'_> {
    pub fn place(&self) -> Option<Place> {
        match self {
            Input::File(path) => Some(Place::File(path.clone())),
            Input::Reader(..) => None,
        }
    }

    /// Its size as stored, if that is known.
    pub fn size(&self) -> Option<u64> {
        match self {
            Input::File(path) => path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len()),
            Input::Reader(..) => None,
        }
    }

    /// Calls `read` with the name and bytes of each text in the input. Stored bytes are counted in `progress`.
    pub fn each_text(
        &mut self,
        progress: &Arc<AtomicU64>,
        mut read: impl FnMut(&str, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        match self {
            Input::Reader(name, reader) => read(name, reader),
            Input::File(path) => {
                let name = path.to_string_lossy();
                let fail = |error| Error::reading(Escaped(&name), error);
                for entry in File::open(&path).and_then(|file| unpack(file, path, progress.clone())).map_err(fail)? {
                    let mut entry = entry.map_err(fail)?;
                    let name = entry.name.map_or_else(|| name.to_string(), |inner| format!("{name}/{inner}"));
                    read(&name, &mut entry.reader)?;
                }
                Ok(())
            }
        }
    }
}
