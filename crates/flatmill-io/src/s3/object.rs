//! What the store says of one object, and how one is deleted.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::SystemTime;

use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::client::Client;
use super::failure::{Cause, Failure, unless_missing};
use super::key::Key;
use super::request::Request;
use crate::store::Stamp;

/// The header that names the upload which made an object, if that was flatmill's.
pub(super) const UPLOAD_MARK: &str = "x-amz-meta-flatmill-upload";
/// The header of a copy that holds the ETag of its original, since its own is another.
const ORIGINAL_ETAG: &str = "x-amz-meta-flatmill-etag";
/// The starts of the names of the headers that a copy takes over.
const INHERITED: [&str; 9] = [
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-type",
    "x-amz-meta-",
    "x-amz-server-side-encryption",
    "x-amz-storage-class",
    "x-amz-website-redirect-location",
];

/// Tells an object from a later one of its name, even if that has the same bytes.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Version {
    pub etag: String,
    modified: Option<String>,
    /// Only a bucket that keeps versions gives one.
    id: Option<String>,
}

pub(super) struct Object {
    pub key: Key,
    pub size: u64,
    pub version: Version,
    /// See [`UPLOAD_MARK`].
    pub mark: Option<String>,
    /// The headers that a copy of it is given.
    pub inherited: Vec<(String, String)>,
    first_etag: String,
}

impl Object {
    pub(super) fn find(client: &Client, key: &Key) -> Result<Option<Object>, Failure> {
        if key.name.is_empty() {
            return Ok(None);
        }
        let answer = match unless_missing(client.send(Request::new(Method::HEAD, key))) {
            Ok(Some(answer)) => answer,
            Ok(None) => return Ok(None),
            // The answer to HEAD has no body to say why.
            Err(failure) if failure.cause == Cause::Refused => {
                let again = client.send(Request::new(Method::GET, key).header("range", "bytes=0-0"));
                return Err(again.err().unwrap_or(failure));
            }
            Err(failure) => return Err(failure),
        };
        let text = |name: &str| answer.header(name).map(String::from);
        let size = answer.needed_header("content-length")?.parse();
        let etag = answer.needed_header("etag")?;
        let first_etag = text(ORIGINAL_ETAG).unwrap_or_else(|| etag.trim_matches('"').into());
        let names = answer.headers.keys().map(|name| name.as_str());
        let names = names.filter(|name| INHERITED.iter().any(|start| name.starts_with(start)));
        let mut inherited: Vec<_> = names.filter_map(|name| Some((name.into(), text(name)?))).collect();
        inherited.push((ORIGINAL_ETAG.into(), first_etag.clone()));
        Ok(Some(Object {
            key: key.clone(),
            size: size.map_err(|_| Failure::unusable("the store gives no size for it"))?,
            version: Version { etag: etag.into(), modified: text("last-modified"), id: text("x-amz-version-id") },
            mark: text(UPLOAD_MARK),
            inherited,
            first_etag,
        }))
    }

    /// Like [`Object::find`], for one that must be there.
    pub(super) fn get(client: &Client, key: &Key) -> Result<Object, Failure> {
        Object::find(client, key)?.ok_or_else(|| Failure::new(Cause::Missing, "the bucket has no such object"))
    }

    pub(super) fn stamp(&self) -> Stamp {
        let modified = self.version.modified.as_ref().and_then(|text| DateTimeParser::new().parse_timestamp(text).ok());
        let modified = modified.and_then(|time| SystemTime::try_from(time).ok());
        let mut tag = DefaultHasher::new();
        self.first_etag.hash(&mut tag);
        Stamp { size: Some(self.size), modified, node: None, tag: Some(tag.finish()) }
    }
}

impl Version {
    pub(super) fn is_at(&self, client: &Client, key: &Key) -> Result<bool, Failure> {
        Ok(Object::find(client, key)?.is_some_and(|found| found.version == *self))
    }

    /// Deletes the object at `key`, unless that is another by now.
    pub(super) fn delete_at(&self, client: &Client, key: &Key) -> Result<(), Failure> {
        // Some stores pass over the condition below, so this check comes just before it.
        if !self.is_at(client, key)? {
            return Ok(());
        }
        match client.send(Request::new(Method::DELETE, key).header("if-match", &self.etag)) {
            Err(failure) if failure.cause == Cause::Unsupported => delete(client, key),
            Err(failure) if matches!(failure.cause, Cause::Unmet | Cause::Missing) => Ok(()),
            outcome => outcome.map(drop),
        }
    }
}

/// It is no failure if nothing is there.
pub(super) fn delete(client: &Client, key: &Key) -> Result<(), Failure> {
    unless_missing(client.send(Request::new(Method::DELETE, key))).map(drop)
}
