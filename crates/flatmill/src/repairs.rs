//! The repairs file.

use std::io::Write;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::Repair;
use flatmill_io::file::{Access, Compression, Compressor};
use flatmill_io::store::Context;

use crate::place::{Place, Target};

pub struct Repairs {
    place: Place,
    /// Gone once it is published, or has a hole in it.
    file: Option<Compressor<Target>>,
}

impl Repairs {
    pub fn create(place: Place, access: Access) -> Result<Repairs> {
        let target = place.create().and_then(|target| target.restricted(access));
        let target = target.map_err(|error| failure(&place, error))?;
        Ok(Repairs { file: Some(Compressor::new(target, Compression::of(place.path()))), place })
    }

    pub fn write(&mut self, repairs: &[Repair]) -> Result<()> {
        let mut lines = Vec::new();
        for repair in repairs {
            serde_json::to_writer(&mut lines, repair).expect("a repair is plain data");
            lines.push(b'\n');
        }
        self.file.iter_mut().try_for_each(|file| file.write_all(&lines)).map_err(|error| {
            self.file = None;
            failure(&self.place, error)
        })
    }

    pub fn publish(&mut self, context: &Context<'_>) -> Result<()> {
        self.file
            .take()
            .map_or(Ok(()), |file| file.finish()?.deliver(context))
            .map_err(|error| failure(&self.place, error))
    }
}

/// Even a closed pipe stops the run, since values would change with no record of it.
fn failure(place: &Place, cause: std::io::Error) -> Error {
    Error::stopped(format!("cannot write the repairs to {place}")).because(cause)
}
