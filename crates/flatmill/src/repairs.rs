//! The repairs file.

use std::io::Write;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::Repair;
use flatmill_io::file::{Access, Compression, Compressor};
use flatmill_io::pgp::Audience;
use flatmill_io::store::Context;

use crate::endpoint::{Endpoint, EndpointWriter};

pub(crate) struct Repairs {
    endpoint: Endpoint,
    /// `None` once it is published, or once a write to it has failed.
    file: Option<Compressor<EndpointWriter>>,
}

impl Repairs {
    pub(crate) fn create(endpoint: Endpoint, access: Access, context: &Context<'_>) -> Result<Repairs> {
        let target = endpoint.create(Audience::RecipientsAndSelf, context).and_then(|target| target.restricted(access));
        let target = target.map_err(|error| failure(&endpoint, error))?;
        Ok(Repairs { file: Some(Compressor::new(target, Compression::of(endpoint.path()))), endpoint })
    }

    pub(crate) fn write(&mut self, repairs: &[Repair]) -> Result<()> {
        let mut lines = Vec::new();
        for repair in repairs {
            serde_json::to_writer(&mut lines, repair).expect("a repair is plain data");
            lines.push(b'\n');
        }
        self.file.iter_mut().try_for_each(|file| file.write_all(&lines)).map_err(|error| {
            self.file = None;
            failure(&self.endpoint, error)
        })
    }

    pub(crate) fn publish(&mut self, context: &Context<'_>) -> Result<()> {
        self.file
            .take()
            .map_or(Ok(()), |file| file.finish()?.deliver(context))
            .map_err(|error| failure(&self.endpoint, error))
    }
}

/// Even a closed pipe stops the run, since values would change with no record of it.
fn failure(endpoint: &Endpoint, cause: std::io::Error) -> Error {
    Error::stopped(format!("cannot write the repairs to {endpoint}")).because(cause)
}
