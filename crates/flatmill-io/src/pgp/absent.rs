//! What a build without the `pgp` feature has in place of keys.

use std::io::{self, Read, Write};

use flatmill_core::error::{Error, Result};
use flatmill_core::file::SharedFile;

use super::settings::{Audience, KeyFiles, Signature};

/// There can be none.
pub enum Keys {}

impl Keys {
    pub fn load(_: &KeyFiles) -> Result<Keys> {
        Err(Error::invalid("this flatmill was built without its `pgp` feature"))
    }

    pub fn opens_inputs(&self) -> bool {
        match *self {}
    }

    pub fn has_signers(&self) -> bool {
        match *self {}
    }

    pub fn decrypt(&self, _: &SharedFile, _: Signature, _: &dyn Fn() -> io::Result<()>) -> io::Result<SharedFile> {
        match *self {}
    }

    pub(crate) fn can_encrypt_for(&self, _: Audience) -> bool {
        match *self {}
    }

    pub(crate) fn encrypt(&self, _: impl Read, _: impl Write, _: Audience, _: bool) -> io::Result<()> {
        match *self {}
    }
}
