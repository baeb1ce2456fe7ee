//! What a build without the `pgp` feature has in place of keys.

use std::io;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::file::SharedFile;

use super::settings::{Audience, KeyFiles, Signature};
use crate::file::Staging;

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

    pub fn encrypting(self: Arc<Self>, _: Box<dyn Staging>, _: Audience, _: bool) -> io::Result<Box<dyn Staging>> {
        match *self {}
    }
}
