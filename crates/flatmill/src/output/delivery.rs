//! All the files and databases of a run's clean path: staged one after another, and published at the end.

use std::mem;
use std::sync::Arc;
use std::time::SystemTime;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::pool::Pool;
use flatmill_core::sink::{Counts, Renderer, Settled, Sink};
use flatmill_io::database::{Database, Upserted};
use flatmill_io::store::{Context, Location};

use super::database::{joined, open_database};
use super::file::FileSink;
use super::settings::Output;
use crate::endpoint::{Endpoint, Naming, listed};

pub(crate) struct Delivery<'r> {
    output: &'r Output,
    naming: Naming,
    pool: Pool,
    context: &'r Context<'r>,
    /// One for each group of tables.
    open: Vec<StagedOutput<'r>>,
    /// What has been read for the open outputs.
    tally: Tally,
    finished: Vec<StagedOutput<'r>>,
}

/// One file or database, which nobody sees until it is published.
struct StagedOutput<'r> {
    endpoint: Endpoint,
    sink: OutputSink<'r>,
}

enum OutputSink<'r> {
    File(Box<FileSink<'r>>),
    Database(Box<dyn Database>),
}

#[derive(Default)]
struct Tally {
    rows: u64,
    discarded: u64,
    /// Whether any text was empty, was skipped by `filter`, or was not skipped.
    has_empty: bool,
    has_unwanted: bool,
    has_wanted: bool,
}

/// What one text of an input held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TextContent {
    Something,
    Nothing,
    /// `filter` in `[input]` skipped it.
    Unwanted,
}

impl<'r> StagedOutput<'r> {
    fn sink(&mut self) -> &mut dyn Sink {
        match &mut self.sink {
            OutputSink::File(file) => &mut **file,
            OutputSink::Database(database) => &mut **database,
        }
    }

    fn replaces_something(&self) -> Result<bool> {
        match &self.sink {
            OutputSink::File(file) => file.replaces_something(),
            OutputSink::Database(database) => Ok(database.deleted_rows() > 0),
        }
    }

    fn publish(self) -> Result<()> {
        match self.sink {
            OutputSink::File(file) => file.publish(),
            OutputSink::Database(database) => database.publish(),
        }
    }
}

impl<'r> Delivery<'r> {
    /// Only with [`Naming::Exact`] can it replace a file or a table's rows.
    pub(crate) fn new(output: &'r Output, naming: Naming, pool: Pool, context: &'r Context<'r>) -> Delivery<'r> {
        Delivery { output, naming, pool, context, open: Vec::new(), tally: Tally::default(), finished: Vec::new() }
    }

    /// Finishes what is open, and opens an endpoint for each group of tables.
    pub(crate) fn open(&mut self, endpoints: Vec<Endpoint>) -> Result<()> {
        self.finish()?;
        for (endpoint, tables) in endpoints.into_iter().zip(self.output.groups()) {
            let sink = if self.output.format.is_database() {
                OutputSink::Database(open_database(self.output, &endpoint, tables, self.naming)?)
            } else {
                let mut file = FileSink::open(self.output, &endpoint, tables, self.naming, &self.pool, self.context)?;
                file.already_waiting = self.finished.len();
                OutputSink::File(Box::new(file))
            };
            self.open.push(StagedOutput { endpoint, sink });
        }
        Ok(())
    }

    /// The database that takes all of the run's rows, if there is one.
    pub(crate) fn database(&mut self) -> Option<&mut dyn Database> {
        let is_shared = !self.output.to.by_input() && !self.output.to.by_record();
        match &mut self.open.iter_mut().chain(&mut self.finished).next().filter(|_| is_shared)?.sink {
            OutputSink::Database(database) => Some(&mut **database),
            OutputSink::File(_) => None,
        }
    }

    /// What an open sink wants its rows encoded with.
    pub(crate) fn renderer(&mut self) -> Option<Arc<dyn Renderer>> {
        joined(self.open.iter_mut().filter_map(|staged| staged.sink().renderer()).collect())
    }

    /// What the finished outputs will have done, if they are upserts.
    pub(crate) fn upserted(&self) -> Option<Upserted> {
        let mut all = Upserted::default();
        for staged in &self.finished {
            if let OutputSink::Database(database) = &staged.sink {
                all += database.upserted();
            }
        }
        self.output.upserts().then_some(all)
    }

    pub(crate) fn count(&mut self, counts: Counts) {
        self.tally.rows += counts.clean;
        self.tally.discarded += counts.discarded;
    }

    pub(crate) fn note_text(&mut self, content: TextContent) {
        self.tally.has_empty |= content == TextContent::Nothing;
        self.tally.has_unwanted |= content == TextContent::Unwanted;
        self.tally.has_wanted |= content != TextContent::Unwanted;
    }

    pub(crate) fn write(&mut self, settled: &mut Settled) -> Result<()> {
        if let [staged] = &mut self.open[..] {
            return staged.sink().write(settled);
        }
        let mut batches = settled.batches.drain(..);
        let mut rendered = settled.rendered.drain(..);
        let mut lines = settled.lines.drain(..);
        self.open.iter_mut().try_for_each(|staged| {
            let mut share = Settled::new(settled.origin.clone());
            share.batches.extend(batches.next());
            share.rendered.extend(rendered.next());
            share.lines.extend(lines.next());
            staged.sink().write(&share)
        })
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.protect_older()?;
        self.open.iter_mut().try_for_each(|staged| staged.sink().finish())?;
        self.finished.append(&mut self.open);
        Ok(())
    }

    /// Keeps an output with no row from replacing one that has rows. If `filter` skipped every input, the older output
    /// just stays. If the input was empty or every record was discarded, the run stops.
    fn protect_older(&mut self) -> Result<()> {
        let why = match mem::take(&mut self.tally) {
            Tally { rows: 0, discarded: 1.., .. } => Some("every record was discarded"),
            Tally { rows: 0, has_empty: true, .. } => Some("the input is empty"),
            Tally { rows: 0, has_unwanted: true, has_wanted: false, .. } => None,
            _ => return Ok(()),
        };
        for (staged, tables) in self.open.iter().zip(self.output.groups()) {
            let has_no_row = matches!(&staged.sink, OutputSink::File(file) if file.older_has_no_row(self.output, tables, &self.pool));
            if has_no_row || !staged.replaces_something()? {
                continue;
            }
            let Some(why) = why else {
                self.open.clear();
                break;
            };
            return Err(Error::stopped(format!("{why}, so what {} holds is not replaced", staged.endpoint)));
        }
        Ok(())
    }

    /// When the newest of the files that publishing replaces was published.
    pub(crate) fn newest_replaced(&self) -> Option<SystemTime> {
        let files =
            self.finished.iter().filter(|_| self.naming == Naming::Exact).filter_map(|staged| staged.endpoint.file());
        files.filter_map(Location::published).max()
    }

    /// Leaves every endpoint as it was.
    pub(crate) fn abandon(&mut self) {
        self.open.clear();
        self.finished.clear();
    }

    /// Whether publishing changes a file or a database.
    pub(crate) fn is_lasting(&self) -> bool {
        self.finished.iter().any(|staged| !staged.endpoint.is_stream())
    }

    pub(crate) fn publish(&mut self) -> Result<()> {
        let endpoints: Vec<_> = self.finished.iter().map(|staged| staged.endpoint.clone()).collect();
        for (done, staged) in mem::take(&mut self.finished).into_iter().enumerate() {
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
}
