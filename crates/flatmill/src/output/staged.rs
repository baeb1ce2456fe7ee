//! One file, lake or database, which nobody sees until it is published.

use std::sync::Arc;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::sink::{Renderer, Settled};
use flatmill_io::database::Database;

use super::file::FileSink;
use super::lake::LakeSink;
use crate::endpoint::{Endpoint, listed};

pub(super) struct StagedOutput<'r> {
    pub endpoint: Endpoint,
    pub sink: OutputSink<'r>,
    /// Whether `once` has loaded an input into one of its tables.
    pub has_new_input: bool,
}

pub(super) enum OutputSink<'r> {
    File(Box<FileSink<'r>>),
    /// It becomes files when it is finished.
    Lake(Box<LakeSink<'r>>),
    Database(Box<dyn Database>),
}

impl<'r> StagedOutput<'r> {
    pub(super) fn new(endpoint: Endpoint, sink: OutputSink<'r>) -> StagedOutput<'r> {
        StagedOutput { endpoint, sink, has_new_input: false }
    }

    pub(super) fn renderer(&self) -> Option<Arc<dyn Renderer>> {
        if let OutputSink::Database(database) = &self.sink { database.renderer() } else { None }
    }

    pub(super) fn write(&mut self, settled: &Settled) -> Result<()> {
        match &mut self.sink {
            OutputSink::File(file) => file.write(settled),
            OutputSink::Lake(lake) => lake.write(settled),
            OutputSink::Database(database) => database.write(settled),
        }
    }

    pub(super) fn replaces_something(&self) -> Result<bool> {
        match &self.sink {
            OutputSink::File(file) => file.replaces_something(),
            OutputSink::Lake(_) => Ok(false),
            OutputSink::Database(database) => Ok(database.deleted_rows() > 0),
        }
    }

    fn publish(self) -> Result<()> {
        match self.sink {
            OutputSink::File(file) => file.publish(),
            OutputSink::Lake(_) => unreachable!("a lake's files are published through its manifest"),
            OutputSink::Database(database) => database.publish(),
        }
    }
}

pub(super) fn publish_in_turn(finished: Vec<StagedOutput<'_>>) -> Result<()> {
    let endpoints: Vec<_> = finished.iter().map(|staged| staged.endpoint.clone()).collect();
    for (done, staged) in finished.into_iter().enumerate() {
        match staged.publish() {
            Ok(()) => {}
            Err(error) if done == 0 => return Err(error),
            Err(error) => {
                let delivered = listed(&endpoints[..done]);
                let missing = listed(&endpoints[done..]);
                let message = format!(
                    "only {done} of {} outputs were delivered: {delivered}, but not {missing} \
                     (look at the delivered ones before a retry, which writes them again)",
                    endpoints.len()
                );
                return Err(Error::new(ErrorKind::Unconfirmed, message).because(error));
            }
        }
    }
    Ok(())
}
