//! Where an input or output is: a path as written, resolved.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::{Escaped, Quoted};
use flatmill_io::file::{Staged, same_file};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// Standard input or output.
    Standard,
    File(PathBuf),
}

impl Place {
    /// `written`, with its `${NAME}`s read from the environment, relative to `folder`.
    pub fn new(folder: &Path, written: &Path) -> Result<Place> {
        let path = expand(written)?;
        Ok(if path.as_os_str() == "-" { Place::Standard } else { Place::File(folder.join(path)) })
    }

    /// The flag's place or else the job's.
    pub fn choose(flag: Option<&Path>, folder: &Path, key: Option<&str>) -> Result<Option<Place>> {
        let written = flag.map(|path| (Path::new(""), path)).or(key.map(|text| (folder, Path::new(text))));
        written.map(|(folder, path)| Place::new(folder, path)).transpose()
    }

    /// What its extension is read from.
    pub fn path(&self) -> &Path {
        match self {
            Place::Standard => Path::new("-"),
            Place::File(path) => path,
        }
    }

    pub fn is(&self, other: &Place) -> bool {
        match (self, other) {
            (Place::File(one), Place::File(other)) => same_file(one, other),
            _ => self == other,
        }
    }

    /// Whether it is a pipe or device, beside which no file belongs.
    pub fn is_stream(&self) -> bool {
        match self {
            Place::Standard => true,
            Place::File(path) => {
                path.starts_with("/dev/") && !path.starts_with("/dev/shm")
                    || path.metadata().is_ok_and(|found| !found.is_file())
            }
        }
    }

    /// The place beside it whose name is `rename` of this one's.
    pub fn renamed(&self, rename: impl FnOnce(&str) -> String) -> Place {
        match self {
            Place::Standard => Place::Standard,
            Place::File(path) => {
                Place::File(path.with_file_name(rename(&path.file_name().unwrap_or_default().to_string_lossy())))
            }
        }
    }

    pub fn create(&self) -> io::Result<Target> {
        Ok(match self {
            Place::Standard => Target::Standard(io::stdout()),
            Place::File(path) => Target::File(Staged::create(path)?),
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Standard => f.write_str("standard output"),
            Place::File(path) => Escaped(&path.to_string_lossy()).fmt(f),
        }
    }
}

/// Replaces each `${NAME}`.
pub fn expand(written: &Path) -> Result<PathBuf> {
    let Some(mut rest) = written.to_str() else { return Ok(written.into()) };
    if rest.is_empty() {
        return Err(Error::invalid("a path is empty"));
    }
    let mut path = std::ffi::OsString::new();
    while let Some((before, after)) = rest.split_once("${") {
        let (name, after) = after.split_once('}').ok_or_else(|| Error::invalid("a path has `${` with no `}`"))?;
        let unset =
            || Error::invalid(format!("a path uses the environment variable {}, which is not set", Quoted(name)));
        path.push(before);
        path.push(std::env::var_os(name).ok_or_else(unset)?);
        rest = after;
    }
    path.push(rest);
    Ok(path.into())
}

/// Bytes on their way to a [`Place`]. Dropping it leaves the place as it was, unless that is a pipe.
pub enum Target {
    Standard(io::Stdout),
    File(Staged),
}

impl Target {
    pub fn sync(&mut self) -> io::Result<()> {
        match self {
            Target::Standard(out) => out.flush(),
            Target::File(staged) => staged.sync(),
        }
    }

    pub fn publish(self) -> io::Result<()> {
        match self {
            Target::Standard(mut out) => out.flush(),
            Target::File(staged) => staged.publish(),
        }
    }

    /// Publishes under the name of `place`, unless that is taken.
    pub fn publish_as_new(&mut self, place: &Place) -> io::Result<bool> {
        match self {
            Target::Standard(out) => out.flush().map(|()| true),
            Target::File(staged) => staged.publish_as_new(place.path()),
        }
    }

    fn out(&mut self) -> &mut dyn Write {
        match self {
            Target::Standard(out) => out,
            Target::File(staged) => staged,
        }
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out().flush()
    }
}
