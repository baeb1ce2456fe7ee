//! Where an input or output is: a path as written, resolved.

mod names;
mod target;
mod template;
mod url;
mod used;

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Quoted;
use flatmill_io::postgres;
use flatmill_io::store::{Context, Location};

pub use names::{Naming, Turns, Words, numbered, suffixed, with_ending};
pub use target::Target;
pub use template::Template;
pub use used::Used;

/// A message names this many places at most.
const LISTED: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// Standard input or output.
    Standard,
    File(Location),
    Postgres(postgres::Url),
}

impl Place {
    /// `written`, with its `${NAME}`s read from the environment, relative to `folder`.
    pub fn new(folder: &Path, written: &Path, context: &Context<'_>) -> Result<Place> {
        let (base, path) = Place::split(folder, written, context)?;
        Ok(base.join(&path))
    }

    /// The same as two parts: the folder, server or database at which it starts, and the path from there.
    pub fn split(folder: &Path, written: &Path, context: &Context<'_>) -> Result<(Place, PathBuf)> {
        if let Some((server, path)) = url::split(folder, written, context)? {
            return Ok((Place::File(server), url::decode(&path)?.into()));
        }
        let path = expand(written)?;
        if let Some(url) = postgres::Url::parse(&path.to_string_lossy()) {
            return Ok((Place::Postgres(url?), PathBuf::new()));
        }
        match path.to_string_lossy().split_once("://") {
            // The rest may hold a password.
            Some((scheme, _)) if scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
                Err(Error::invalid(format!(
                    "{scheme}:// URLs are not supported: name a local file, or an ftp://, ftps:// or sftp:// URL"
                )))
            }
            _ => Ok((Place::local(folder), path)),
        }
    }

    pub fn local(path: impl Into<PathBuf>) -> Place {
        Place::File(Location::local(path))
    }

    /// What `path` names, if this is where it starts.
    pub fn join(&self, path: &Path) -> Place {
        match self {
            Place::File(folder) if folder.is_local() && path.as_os_str() == "-" => Place::Standard,
            Place::File(folder) => Place::File(folder.join(path)),
            whole => whole.clone(),
        }
    }

    pub fn location(&self) -> Option<&Location> {
        if let Place::File(location) = self { Some(location) } else { None }
    }

    /// Its location, if it is a file that stays, beside which others may stand.
    pub fn file(&self) -> Option<&Location> {
        self.location().filter(|location| !location.is_stream())
    }

    /// False too if its server cannot be asked, which the next step finds out.
    pub fn exists(&self) -> bool {
        self.file().is_some_and(|file| file.exists().unwrap_or(false))
    }

    /// What its extension is read from.
    pub fn path(&self) -> &Path {
        match self {
            Place::Standard => Path::new("-"),
            Place::File(location) => location.path(),
            Place::Postgres(_) => Path::new("postgres://"),
        }
    }

    /// Whether it is a pipe or device.
    pub fn is_stream(&self) -> bool {
        match self {
            Place::Standard => true,
            Place::File(location) => location.is_stream(),
            Place::Postgres(_) => false,
        }
    }

    /// The place beside it whose name is `rename` of this one's.
    pub fn renamed(&self, rename: impl FnOnce(&str) -> String) -> Place {
        self.file().map_or_else(|| self.clone(), |file| Place::File(file.renamed(rename)))
    }

    pub fn create(&self) -> io::Result<Target> {
        match self {
            Place::Standard => Ok(Target::Standard(io::stdout())),
            Place::File(location) => location.stage().map(Target::Stored),
            Place::Postgres(_) => Err(io::Error::other("a database holds no files")),
        }
    }

    /// A failure to write here. Only the reader of standard output may leave early, as `head` does.
    pub fn cannot_write(&self, cause: io::Error) -> Error {
        let is_standard = ["-", "/dev/stdout", "/dev/fd/1"].map(Path::new).contains(&self.path());
        match cause.kind() {
            io::ErrorKind::BrokenPipe if !is_standard => {
                Error::stopped(format!("cannot write {self}: its reader has gone"))
            }
            _ => Error::writing(self, cause),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Standard => f.write_str("standard output"),
            Place::File(location) => location.fmt(f),
            Place::Postgres(url) => url.fmt(f),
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

/// Places for a message: all of a few, or the first and the last of many.
pub fn listed(places: &[impl Display]) -> String {
    match places {
        [first, between @ .., last] if places.len() > LISTED => format!("{first}, {} more, {last}", between.len()),
        few => few.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
    }
}
