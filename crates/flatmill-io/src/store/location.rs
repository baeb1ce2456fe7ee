//! A path in a store.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fmt, io};

use flatmill_core::file::SharedFile;
use flatmill_core::problem::show::Escaped;

use super::interface::{Found, Listed, Stamp, Store};
use super::local::Local;
use crate::context::Context;
use crate::file::{Access, Identity, Staging};

/// A path in a store. Most methods call the [`Store`]'s method of the same name.
/// No way of showing it reveals a password.
#[derive(Clone)]
pub struct Location {
    store: Arc<dyn Store>,
    path: PathBuf,
}

impl Location {
    pub fn new(store: Arc<dyn Store>, path: impl Into<PathBuf>) -> Location {
        Location { store, path: path.into() }
    }

    pub fn local(path: impl Into<PathBuf>) -> Location {
        Location::new(Arc::new(Local), path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Another path in the same store.
    pub fn at(&self, path: impl Into<PathBuf>) -> Location {
        Location::new(self.store.clone(), path)
    }

    /// The location of `name` inside this folder.
    pub fn join(&self, name: impl AsRef<Path>) -> Location {
        self.at(self.store.join(&self.path, name.as_ref()))
    }

    pub fn folder(&self) -> Location {
        self.at(self.path.parent().unwrap_or(&self.path))
    }

    pub fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }

    /// The location in the same folder whose name is what `rename` makes of this one's.
    pub fn renamed(&self, rename: impl FnOnce(&str) -> String) -> Location {
        let name = self.name().to_string_lossy();
        match rename(&name) {
            // A name that is not UTF-8 keeps its bytes.
            same if same == name => self.clone(),
            other => self.folder().join(other),
        }
    }

    pub fn is_local(&self) -> bool {
        self.store.account().is_none()
    }

    pub fn shares_account(&self, other: &Location) -> bool {
        self.store.account() == other.store.account()
    }

    pub fn find(&self) -> io::Result<Option<Found>> {
        self.store.find(&self.path)
    }

    pub fn exists(&self) -> io::Result<bool> {
        Ok(self.find()?.is_some())
    }

    pub fn stamp(&self) -> io::Result<Option<Stamp>> {
        self.store.stamp(&self.path)
    }

    pub fn list(&self) -> io::Result<Vec<OsString>> {
        self.store.list(&self.path)
    }

    pub fn search(&self, start: &str, context: &Context<'_>) -> io::Result<Vec<Listed>> {
        self.store.search(&self.path, start, context)
    }

    pub fn open(&self, context: &Context<'_>) -> io::Result<SharedFile> {
        self.store.open(&self.path, context)
    }

    pub fn stage(&self) -> io::Result<Box<dyn Staging>> {
        self.store.stage(&self.path)
    }

    pub fn stage_for_any_name(&self) -> io::Result<Box<dyn Staging>> {
        self.store.stage_for_any_name(&self.path)
    }

    /// `to` must be of the same account.
    pub fn move_to(&self, to: &Location) -> io::Result<bool> {
        self.store.move_to(&self.path, &to.path)
    }

    pub fn settle_moves(&self) -> io::Result<()> {
        self.store.settle_moves(&self.path)
    }

    pub fn is_bucket(&self) -> bool {
        self.store.is_bucket()
    }

    pub fn remove(&self) -> io::Result<()> {
        self.store.remove(&self.path)
    }

    /// `to` must be of the same account.
    pub fn link(&self, to: &Location) -> bool {
        self.store.link(&self.path, &to.path)
    }

    pub fn published(&self) -> Option<SystemTime> {
        self.store.published(&self.path)
    }

    pub fn canonical(&self) -> String {
        self.store.canonical(&self.path)
    }

    pub fn identities(&self) -> Vec<Identity> {
        self.store.identities(&self.path)
    }

    /// Its name in reports, which `Display` makes safe for a terminal.
    pub fn shown(&self) -> String {
        self.store.shown(&self.path)
    }

    pub fn shown_without_login(&self) -> String {
        self.store.shown_without_login(&self.path)
    }

    pub fn typed(&self) -> Option<String> {
        self.store.typed(&self.path)
    }

    pub fn is_stream(&self) -> bool {
        self.store.is_stream(&self.path)
    }

    pub fn access(&self) -> Access {
        self.store.access(&self.path)
    }
}

/// Locations are equal if they are spelled alike. [`Location::identities`] finds other spellings of one file.
impl PartialEq for Location {
    fn eq(&self, other: &Location) -> bool {
        self.shares_account(other) && self.path == other.path
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Escaped(&self.shown()).fmt(f)
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown().fmt(f)
    }
}
