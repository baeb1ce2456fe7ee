//! Where an input or output is: a path as written, resolved.

mod target;
mod template;
mod url;
mod used;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::{Escaped, Quoted};
use flatmill_io::file::{Staged, is_stream, same_file};
use flatmill_io::postgres;
use flatmill_io::remote::{Remote, Upload};

pub use target::{Ready, Target};
pub use template::{InputNames, Template};
pub use used::Used;

/// A message names this many places at most.
const LISTED: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// Standard input or output.
    Standard,
    File(PathBuf),
    Postgres(postgres::Url),
    Remote(Remote),
}

impl Place {
    /// `written`, with its `${NAME}`s read from the environment, relative to `folder`.
    pub fn new(folder: &Path, written: &Path) -> Result<Place> {
        match url::split(folder, written)? {
            Some((server, path)) => Ok(Place::Remote(server.at(url::decode(&path)?))),
            None => Place::at(folder, &expand(written)?),
        }
    }

    /// The place that an expanded path names, if it is not on a file server.
    fn at(folder: &Path, path: &Path) -> Result<Place> {
        if let Some(url) = postgres::Url::parse(&path.to_string_lossy()) {
            return url.map(Place::Postgres);
        }
        match path.to_string_lossy().split_once("://") {
            // The rest may hold a password.
            Some((scheme, _)) if scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
                Err(Error::invalid(format!(
                    "{scheme}:// URLs are not supported: name a local file, or an ftp://, ftps:// or sftp:// URL"
                )))
            }
            _ => Ok(Place::local(folder, path)),
        }
    }

    fn local(folder: &Path, path: &Path) -> Place {
        if path.as_os_str() == "-" { Place::Standard } else { Place::File(folder.join(path)) }
    }

    /// False too if its server cannot be asked.
    pub fn exists(&self) -> bool {
        self.presence() == Some(true)
    }

    /// True too if its server cannot be asked, so that the next step fails with the cause.
    pub fn may_exist(&self) -> bool {
        self.presence() != Some(false)
    }

    fn presence(&self) -> Option<bool> {
        match self {
            Place::File(path) => Some(path.symlink_metadata().is_ok()),
            Place::Remote(remote) => remote.exists().ok(),
            _ => Some(false),
        }
    }

    pub fn open(&self) -> io::Result<File> {
        match self {
            Place::Remote(remote) => remote.download(),
            local => File::open(local.path()),
        }
    }

    /// What its extension is read from.
    pub fn path(&self) -> &Path {
        match self {
            Place::Standard => Path::new("-"),
            Place::File(path) => path,
            Place::Postgres(_) => Path::new("postgres://"),
            Place::Remote(remote) => Path::new(remote.path()),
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
            Place::Postgres(_) | Place::Remote(_) => false,
            Place::File(path) => is_stream(path),
        }
    }

    /// The place beside it whose name is `rename` of this one's.
    pub fn renamed(&self, rename: impl FnOnce(&str) -> String) -> Place {
        match self {
            Place::Standard | Place::Postgres(_) => self.clone(),
            Place::File(path) => {
                Place::File(path.with_file_name(rename(&path.file_name().unwrap_or_default().to_string_lossy())))
            }
            Place::Remote(remote) => Place::Remote(remote.folder().join(&rename(remote.name()))),
        }
    }

    pub fn create(&self) -> io::Result<Target> {
        Ok(match self {
            Place::Standard => Target::Standard(io::stdout()),
            Place::File(path) => Target::File(Staged::create(path)?),
            Place::Postgres(_) => return Err(io::Error::other("a database holds no files")),
            Place::Remote(remote) => Target::Remote(Upload::create(remote)?),
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Standard => f.write_str("standard output"),
            Place::File(path) => Escaped(&path.to_string_lossy()).fmt(f),
            Place::Postgres(url) => url.fmt(f),
            Place::Remote(remote) => Escaped(&remote.to_string()).fmt(f),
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

/// `rejected.txt` as `rejected-2.txt`. The first has no number.
pub fn numbered(name: &str, number: u64) -> String {
    if number == 1 { name.into() } else { suffixed(name, &number.to_string()) }
}

pub fn suffixed(name: &str, suffix: &str) -> String {
    let (stem, extensions) = name.split_at(name.find('.').filter(|&dot| dot > 0).unwrap_or(name.len()));
    format!("{stem}-{suffix}{extensions}")
}

/// Places for a message: all of a few, or the first and the last of many.
pub fn listed(places: &[Place]) -> String {
    match places {
        [first, between @ .., last] if places.len() > LISTED => format!("{first}, {} more, {last}", between.len()),
        few => few.iter().map(Place::to_string).collect::<Vec<_>>().join(", "),
    }
}
