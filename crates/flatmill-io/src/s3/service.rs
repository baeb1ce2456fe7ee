//! All the buckets behind one endpoint as a store. A path is what follows `s3://`, decoded.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use flatmill_core::file::SharedFile;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::client::Client;
use super::copy::prepare_copy;
use super::download::Download;
use super::failure::Failure;
use super::key::Key;
use super::listing::{is_folder, list};
use super::moves::{move_object, settle_all};
use super::multipart::IfTaken;
use super::object::{Object, delete};
use super::settings::Settings;
use super::upload::Upload;
use crate::context::Context;
use crate::store::{Found, Listed, Staging, Stamp, Store, join_with_slash};

/// What would have a meaning of its own if a key were typed as it is.
const SPECIAL: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'$');

pub(super) struct Service {
    settings: Settings,
    /// It is made when it is first needed.
    client: OnceLock<Result<Arc<Client>, Failure>>,
}

impl Service {
    pub(super) fn new(settings: Settings) -> Service {
        Service { settings, client: OnceLock::new() }
    }

    fn client(&self) -> Result<Arc<Client>, Failure> {
        self.client.get_or_init(|| Client::new(self.settings.clone()).map(Arc::new)).clone()
    }

    /// The key of a file that is to be written.
    fn target(&self, path: &Path) -> io::Result<Key> {
        let key = Key::of(path)?;
        // Asking takes a request, and a name with an extension is seldom a folder's.
        let is_known_folder = || self.client().and_then(|client| is_folder(&client, &key)).unwrap_or(false);
        let is_meant_as_folder = key.name.is_empty() || path.to_string_lossy().ends_with('/');
        match is_meant_as_folder || path.extension().is_none() && is_known_folder() {
            true => Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file")),
            false => Ok(key),
        }
    }

    fn copy_as_new(&self, from: &Path, to: &Path) -> io::Result<bool> {
        let client = self.client()?;
        let original = Object::get(&client, &Key::of(from)?)?;
        Ok(prepare_copy(&client, &original, &Key::of(to)?)?.complete(IfTaken::GiveWay)?)
    }
}

impl PartialEq for Service {
    fn eq(&self, other: &Service) -> bool {
        self.settings == other.settings
    }
}

impl Store for Service {
    fn find(&self, path: &Path) -> io::Result<Option<Found>> {
        match self.stamp(path)? {
            Some(stamp) => Ok(Some(Found::File(stamp.size))),
            // This also tells a missing bucket from a missing object.
            None => Ok(is_folder(&*self.client()?, &Key::of(path)?)?.then_some(Found::Folder)),
        }
    }

    fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        Ok(Object::find(&*self.client()?, &Key::of(path)?)?.as_ref().map(Object::stamp))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(self.search(folder, "", &Context::default())?.into_iter().map(|listed| listed.name).collect())
    }

    fn search(&self, folder: &Path, start: &str, context: &Context<'_>) -> io::Result<Vec<Listed>> {
        list(&*self.client()?, &Key::of(folder)?, start, context)
    }

    fn open(&self, path: &Path, _context: &Context<'_>) -> io::Result<SharedFile> {
        let client = self.client()?;
        let object = Object::get(&client, &Key::of(path)?)?;
        Ok(SharedFile::new(Download::new(client, object)))
    }

    fn stage(&self, path: &Path) -> io::Result<Box<dyn Staging>> {
        Ok(Box::new(Upload::to(self.client()?, self.target(path)?)?))
    }

    fn stage_for_any_name(&self, path: &Path) -> io::Result<Box<dyn Staging>> {
        Ok(Box::new(Upload::near(self.client()?, self.target(path)?)?))
    }

    fn move_to(&self, from: &Path, to: &Path) -> io::Result<bool> {
        move_object(&self.client()?, &Key::of(from)?, &Key::of(to)?)
    }

    fn settle_moves(&self, folder: &Path) -> io::Result<()> {
        settle_all(&*self.client()?, &Key::of(folder)?)
    }

    fn is_bucket(&self) -> bool {
        true
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        Ok(delete(&*self.client()?, &Key::of(path)?)?)
    }

    fn link(&self, from: &Path, to: &Path) -> bool {
        self.copy_as_new(from, to).unwrap_or(false)
    }

    fn account(&self) -> Option<String> {
        Some(self.settings.endpoint.clone())
    }

    fn canonical(&self, path: &Path) -> String {
        let Ok(Key { bucket, name }) = Key::of(path) else { return self.shown(path) };
        format!("{}/{bucket}/{name}", self.settings.endpoint).trim_end_matches('/').into()
    }

    fn shown(&self, path: &Path) -> String {
        format!("s3://{}", path.display())
    }

    fn typed(&self, path: &Path) -> Option<String> {
        Some(format!("s3://{}", utf8_percent_encode(path.to_str()?, SPECIAL)))
    }

    fn join(&self, folder: &Path, name: &Path) -> PathBuf {
        join_with_slash(folder, name)
    }
}
