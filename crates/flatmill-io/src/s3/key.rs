//! The full name of an object.

use std::io::{self, ErrorKind};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

/// What a signature wants escaped.
pub(super) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const RESERVED_IN_PATH: &AsciiSet = &RESERVED.remove(b'/');

/// An object or a folder. An empty name stands for the bucket itself.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Key {
    pub bucket: String,
    pub name: String,
}

impl Key {
    /// The first part of a path is its bucket. The rest is read as on a disk, where `a//b` and `a/c/../b` are `a/b`.
    pub(super) fn of(path: &Path) -> io::Result<Key> {
        let path = path.to_string_lossy();
        let (bucket, rest) = path.split_once('/').unwrap_or((&path, ""));
        let mut parts = Vec::new();
        for part in rest.split('/').filter(|part| !matches!(*part, "" | ".")) {
            if part != ".." {
                parts.push(part);
            } else if parts.pop().is_none() {
                return Err(io::Error::new(ErrorKind::InvalidInput, "`..` leads out of the bucket"));
            }
        }
        Ok(Key { bucket: bucket.into(), name: parts.join("/") })
    }

    pub(super) fn root(&self) -> Key {
        Key { bucket: self.bucket.clone(), name: String::new() }
    }

    pub(super) fn folder(&self) -> Key {
        let name = self.name.rsplit_once('/').map_or("", |(folder, _)| folder);
        Key { bucket: self.bucket.clone(), name: name.into() }
    }

    /// What has this name inside the folder.
    pub(super) fn join(&self, name: &str) -> Key {
        let slash = if self.name.is_empty() { "" } else { "/" };
        Key { bucket: self.bucket.clone(), name: format!("{}{slash}{name}", self.name) }
    }

    pub(super) fn encoded_name(&self) -> String {
        utf8_percent_encode(&self.name, RESERVED_IN_PATH).to_string()
    }
}
