//! All the files and databases of a run's clean path: staged one after another, and published at the end.

use std::mem;
use std::time::SystemTime;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::pool::Pool;
use flatmill_core::sink::{Counts, OutputTable, Render, Settled, Sink};
use flatmill_io::ledger::Database;
use flatmill_io::postgres;
use flatmill_io::sqlite::{self, SqliteSink};
use flatmill_io::store::{Context, Location};

use super::Output;
use super::file::FileSink;
use crate::place::{Naming, Place, listed};

/// This many finished files stay open, and so nameless. The rest are closed, so that any number can wait.
const KEPT_OPEN: usize = 32;

pub struct Delivery<'r> {
    output: &'r Output,
    naming: Naming,
    pool: Pool,
    context: &'r Context<'r>,
    /// One for each group of tables.
    open: Vec<Part<'r>>,
    /// What the inputs of the open parts have given.
    tally: Tally,
    finished: Vec<Part<'r>>,
}

struct Part<'r> {
    place: Place,
    taker: Taker<'r>,
}

enum Taker<'r> {
    File(Box<FileSink<'r>>),
    Database(Box<dyn Database>),
}

#[derive(Default)]
struct Tally {
    rows: u64,
    discarded: u64,
    /// Whether they have had a text of each kind.
    has_empty: bool,
    has_unwanted: bool,
    has_wanted: bool,
}

/// What one text of an input held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Something,
    Nothing,
    /// `filter` in `[input]` skipped it.
    Unwanted,
}

impl<'r> Part<'r> {
    fn sink(&mut self) -> &mut dyn Sink {
        match &mut self.taker {
            Taker::File(file) => &mut **file,
            Taker::Database(database) => &mut **database,
        }
    }

    fn replaces_something(&self) -> Result<bool> {
        match &self.taker {
            Taker::File(file) => file.replaces_something(),
            Taker::Database(database) => Ok(database.deleted_rows() > 0),
        }
    }

    fn publish(self) -> Result<()> {
        match self.taker {
            Taker::File(file) => file.publish(),
            Taker::Database(database) => database.publish(),
        }
    }
}

impl<'r> Delivery<'r> {
    /// With any other `naming` than the exact one, no file and no table's rows are replaced.
    pub fn new(output: &'r Output, naming: Naming, pool: Pool, context: &'r Context<'r>) -> Delivery<'r> {
        Delivery { output, naming, pool, context, open: Vec::new(), tally: Tally::default(), finished: Vec::new() }
    }

    /// Finishes what is open, and opens a place for each group of tables.
    pub fn open(&mut self, places: Vec<Place>) -> Result<()> {
        self.finish()?;
        for (place, tables) in places.into_iter().zip(self.output.groups()) {
            let taker = if self.output.format.is_database() {
                Taker::Database(self.open_database(&place, tables)?)
            } else {
                let mut file = FileSink::open(self.output, &place, tables, self.naming, &self.pool, self.context)?;
                file.closes = self.finished.len() >= KEPT_OPEN;
                Taker::File(Box::new(file))
            };
            self.open.push(Part { place, taker });
        }
        Ok(())
    }

    fn open_database(&self, place: &Place, tables: &[OutputTable]) -> Result<Box<dyn Database>> {
        let named = |table: &OutputTable| OutputTable { name: self.output.table_name(table).into(), ..table.clone() };
        let tables: Vec<_> = tables.iter().map(named).collect();
        let replace = !self.output.appends() && self.naming == Naming::Exact;
        if let Place::Postgres(url) = place {
            let (schema, once) = (self.output.schema(), self.output.plan.job.input.once);
            return postgres::open(url, &tables, postgres::Options { schema, replace, once });
        }
        Ok(Box::new(SqliteSink::open(place.path(), &tables, sqlite::Options { replace })?))
    }

    /// The database that takes all of the run's rows, if there is one.
    pub fn database(&mut self) -> Option<&mut dyn Database> {
        let is_shared = !self.output.to.by_input() && !self.output.to.by_record();
        match &mut self.open.iter_mut().chain(&mut self.finished).next().filter(|_| is_shared)?.taker {
            Taker::Database(database) => Some(&mut **database),
            Taker::File(_) => None,
        }
    }

    /// What an open sink wants its rows encoded with.
    pub fn render(&mut self) -> Option<Render> {
        self.open.first_mut().and_then(|part| part.sink().render())
    }

    pub fn count(&mut self, counts: Counts) {
        self.tally.rows += counts.clean;
        self.tally.discarded += counts.discarded;
    }

    pub fn note_text(&mut self, content: Content) {
        self.tally.has_empty |= content == Content::Nothing;
        self.tally.has_unwanted |= content == Content::Unwanted;
        self.tally.has_wanted |= content != Content::Unwanted;
    }

    pub fn write(&mut self, settled: &mut Settled) -> Result<()> {
        if let [part] = &mut self.open[..] {
            return part.sink().write(settled);
        }
        let (mut batches, mut rendered) = (settled.batches.drain(..), settled.rendered.drain(..));
        self.open.iter_mut().try_for_each(|part| {
            let mut share = Settled::new(settled.origin.clone());
            share.batches.extend(batches.next());
            share.rendered.extend(rendered.next());
            part.sink().write(&share)
        })
    }

    pub fn finish(&mut self) -> Result<()> {
        self.protect_older()?;
        self.open.iter_mut().try_for_each(|part| part.sink().finish())?;
        self.finished.append(&mut self.open);
        Ok(())
    }

    /// An input that is skipped, or has failed to give any row, says nothing of what the output should hold.
    fn protect_older(&mut self) -> Result<()> {
        let why = match mem::take(&mut self.tally) {
            Tally { rows: 0, discarded: 1.., .. } => Some("every record was discarded"),
            Tally { rows: 0, has_empty: true, .. } => Some("the input is empty"),
            Tally { rows: 0, has_unwanted: true, has_wanted: false, .. } => None,
            _ => return Ok(()),
        };
        for (part, tables) in self.open.iter().zip(self.output.groups()) {
            let has_no_row =
                matches!(&part.taker, Taker::File(file) if file.older_has_no_row(self.output, tables, &self.pool));
            if has_no_row || !part.replaces_something()? {
                continue;
            }
            let Some(why) = why else {
                self.open.clear();
                break;
            };
            return Err(Error::stopped(format!("{why}, so what {} holds is not replaced", part.place)));
        }
        Ok(())
    }

    /// When the newest of the files that publishing replaces was published.
    pub fn newest_replaced(&self) -> Option<SystemTime> {
        let files = self.finished.iter().filter(|_| self.naming == Naming::Exact).filter_map(|part| part.place.file());
        files.filter_map(Location::published).max()
    }

    /// Leaves every place as it was.
    pub fn abandon(&mut self) {
        self.open.clear();
        self.finished.clear();
    }

    /// Whether publishing changes a file or a database.
    pub fn is_lasting(&self) -> bool {
        self.finished.iter().any(|part| !part.place.is_stream())
    }

    pub fn publish(&mut self) -> Result<()> {
        let places: Vec<_> = self.finished.iter().map(|part| part.place.clone()).collect();
        for (done, part) in mem::take(&mut self.finished).into_iter().enumerate() {
            match part.publish() {
                Ok(()) => {}
                Err(error) if done == 0 => return Err(error),
                Err(error) => {
                    let (delivered, missing) = (listed(&places[..done]), listed(&places[done..]));
                    let message = format!(
                        "only {done} of {} outputs were delivered: {delivered}, but not {missing} \
                         (look at the delivered ones before a retry, which writes them again)",
                        places.len()
                    );
                    return Err(Error::new(ErrorKind::Unconfirmed, message).because(error));
                }
            }
        }
        Ok(())
    }
}
