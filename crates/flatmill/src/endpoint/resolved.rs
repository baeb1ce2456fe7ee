//! A path as it is written, resolved to an endpoint.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use flatmill_core::error::{Error, Result};
use flatmill_io::pgp::Audience;
use flatmill_io::postgres;
use flatmill_io::store::{Context, Location, Staging};

use super::url;
use super::variables::expand;
use super::writer::EndpointWriter;
use crate::pgp::encrypted_as_named;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Endpoint {
    /// Standard input or output.
    Standard,
    File(Location),
    Postgres(postgres::Url),
}

impl Endpoint {
    /// `written`, with its `${NAME}`s read from the environment, relative to `folder`.
    pub(crate) fn new(folder: &Path, written: &Path, context: &Context<'_>) -> Result<Endpoint> {
        let (base, path) = Endpoint::split(folder, written, context)?;
        Ok(base.join(&path))
    }

    /// The same as two parts: the folder, server or database at which it starts, and the path from there.
    pub(crate) fn split(folder: &Path, written: &Path, context: &Context<'_>) -> Result<(Endpoint, PathBuf)> {
        if let Some((server, path)) = url::split(folder, written, context)? {
            return Ok((Endpoint::File(server), url::decode(&path)?.into()));
        }
        let path = expand(written)?;
        if let Some(url) = postgres::Url::parse(&path.to_string_lossy()) {
            return Ok((Endpoint::Postgres(url?), PathBuf::new()));
        }
        match path.to_string_lossy().split_once("://") {
            // The rest may hold a password.
            Some((scheme, _)) if scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
                Err(Error::invalid(format!(
                    "{scheme}:// URLs are not supported: name a local file, or an ftp://, ftps://, sftp:// or s3:// URL"
                )))
            }
            _ => Ok((Endpoint::local(folder), path)),
        }
    }

    pub(crate) fn local(path: impl Into<PathBuf>) -> Endpoint {
        Endpoint::File(Location::local(path))
    }

    /// What `path` names when it is taken as relative to this folder or server.
    pub(crate) fn join(&self, path: &Path) -> Endpoint {
        match self {
            Endpoint::File(folder) if folder.is_local() && path.as_os_str() == "-" => Endpoint::Standard,
            Endpoint::File(folder) => Endpoint::File(folder.join(path)),
            whole => whole.clone(),
        }
    }

    pub(crate) fn location(&self) -> Option<&Location> {
        if let Endpoint::File(location) = self { Some(location) } else { None }
    }

    /// Its location, if it is an ordinary file and not a pipe or a device.
    pub(crate) fn file(&self) -> Option<&Location> {
        self.location().filter(|location| !location.is_stream())
    }

    /// Also false if its server cannot be asked. That failure shows when the file is next used.
    pub(crate) fn exists(&self) -> bool {
        self.file().is_some_and(|file| file.exists().unwrap_or(false))
    }

    /// What its extension is read from.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Endpoint::Standard => Path::new("-"),
            Endpoint::File(location) => location.path(),
            Endpoint::Postgres(_) => Path::new("postgres://"),
        }
    }

    /// Whether it is a pipe or device.
    pub(crate) fn is_stream(&self) -> bool {
        match self {
            Endpoint::Standard => true,
            Endpoint::File(location) => location.is_stream(),
            Endpoint::Postgres(_) => false,
        }
    }

    /// The endpoint beside it whose name is `rename` of this one's.
    pub(crate) fn renamed(&self, rename: impl FnOnce(&str) -> String) -> Endpoint {
        self.file().map_or_else(|| self.clone(), |file| Endpoint::File(file.renamed(rename)))
    }

    /// If its name is that of a PGP message, what is written is encrypted for `audience`.
    pub(crate) fn create(&self, audience: Audience, context: &Context<'_>) -> io::Result<EndpointWriter> {
        self.create_by(Location::stage, audience, context)
    }

    /// The same for a file that is often published under another name.
    pub(crate) fn create_for_any_name(&self, audience: Audience, context: &Context<'_>) -> io::Result<EndpointWriter> {
        self.create_by(Location::stage_for_any_name, audience, context)
    }

    fn create_by(
        &self,
        stage: fn(&Location) -> io::Result<Box<dyn Staging>>,
        audience: Audience,
        context: &Context<'_>,
    ) -> io::Result<EndpointWriter> {
        match self {
            Endpoint::Standard => Ok(EndpointWriter::Standard(io::stdout())),
            Endpoint::File(location) => encrypted_as_named(stage(location)?, location.path(), audience, context)
                .map(|staging| EndpointWriter::Stored { staging, written: 0 }),
            Endpoint::Postgres(_) => Err(io::Error::other("a database holds no files")),
        }
    }

    /// A failure to write here. Only the reader of standard output may leave early, as `head` does.
    pub(crate) fn cannot_write(&self, cause: io::Error) -> Error {
        let is_standard = ["-", "/dev/stdout", "/dev/fd/1"].map(Path::new).contains(&self.path());
        match cause.kind() {
            io::ErrorKind::BrokenPipe if !is_standard => {
                Error::stopped(format!("cannot write {self}: its reader has gone"))
            }
            _ => Error::writing(self, cause),
        }
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Endpoint::Standard => f.write_str("standard output"),
            Endpoint::File(location) => location.fmt(f),
            Endpoint::Postgres(url) => url.fmt(f),
        }
    }
}
