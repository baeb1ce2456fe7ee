//! A server as a store. A path is what follows the first slash of its URL, decoded.

use std::ffi::OsString;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill_core::file::{SharedFile, Spool};

use super::connection::Connection;
use super::login::Login;
use super::session::{file_size, make_folder, split};
use super::upload::{Upload, rename_as_new};
use crate::context::{Cancellable, Context};
use crate::store::{Found, Staging, Stamp, Store, join_with_slash};

struct Server(Arc<Connection>);

impl Context<'_> {
    /// The server of a login. A run's URLs share one connection for each login, since partners limit their number.
    pub fn server(&self, login: Login) -> Arc<dyn Store> {
        self.share_connection(Server(Arc::new(Connection::new(login))))
    }
}

impl Server {
    fn login(&self) -> &Login {
        &self.0.login
    }
}

impl PartialEq for Server {
    fn eq(&self, other: &Server) -> bool {
        self.login() == other.login()
    }
}

impl Store for Server {
    fn find(&self, path: &Path) -> io::Result<Option<Found>> {
        self.0.with(|session| session.find(&self.login().server_path(path)))
    }

    fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        let path = self.login().server_path(path);
        self.0.with(|session| match session.find(&path)? {
            Some(Found::File(size)) => {
                Ok(Some(Stamp { size, modified: session.modified(&path)?, node: None, tag: None }))
            }
            _ => Ok(None),
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let names = self.0.with(|session| session.list(&self.login().server_path(folder)))?;
        Ok(names.into_iter().filter(|name| !matches!(&**name, "" | "." | "..")).map(OsString::from).collect())
    }

    fn open(&self, path: &Path, context: &Context<'_>) -> io::Result<SharedFile> {
        let path = self.login().server_path(path);
        let mut spool = Spool::default();
        self.0.with(|session| {
            let size = file_size(session.find(&path)?)?;
            session.download(&path, &mut Cancellable { inner: &mut spool, context })?;
            match (size, spool.stream_position()?) {
                (Some(size), got) if size != got => Err(io::Error::other(format!(
                    "the server gave its size as {size} bytes, but {got} arrived: the transfer was cut, or the file changed"
                ))),
                _ => Ok(()),
            }
        })?;
        Ok(SharedFile::new(spool))
    }

    fn stage(&self, path: &Path) -> io::Result<Box<dyn Staging>> {
        Ok(Box::new(Upload::create(self.0.clone(), self.login().server_path(path))?))
    }

    fn move_to(&self, from: &Path, to: &Path) -> io::Result<bool> {
        let from = self.login().server_path(from);
        let to = self.login().server_path(to);
        self.0.with(|session| {
            if split(&from).0 != split(&to).0 {
                make_folder(session, split(&to).0)?;
            }
            rename_as_new(session, &from, &to)
        })
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.0.with(|session| session.remove(&self.login().server_path(path)))
    }

    fn account(&self) -> Option<String> {
        Some(self.login().account())
    }

    /// Resolves `.` and `..`, but not links, which would mean asking the server.
    fn canonical(&self, path: &Path) -> String {
        let path = self.login().server_path(path);
        let mut parts = Vec::new();
        for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
            if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
                parts.push(part);
            }
        }
        let start = format!("{}/{}", self.login().account(), if path.starts_with('/') { "root" } else { "home" });
        parts.into_iter().fold(start, |path, part| path + "/" + part)
    }

    fn shown(&self, path: &Path) -> String {
        format!("{}/{}", self.login().shown, path.display())
    }

    fn shown_without_login(&self, path: &Path) -> String {
        format!("{}/{}", self.login().shown_without_user, path.display())
    }

    fn typed(&self, path: &Path) -> Option<String> {
        Some(self.login().typed(&path.to_string_lossy()))
    }

    fn join(&self, folder: &Path, name: &Path) -> PathBuf {
        join_with_slash(folder, name)
    }
}
