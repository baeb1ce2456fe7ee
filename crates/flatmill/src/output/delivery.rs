//! All the files and databases of a run's clean path: staged one after another, and published at the end.

use std::mem;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::job::Mode;
use flatmill_core::pool::Pool;
use flatmill_core::sink::{OutputTable, Render, Settled, Sink};
use flatmill_io::postgres;
use flatmill_io::sqlite::{self, SqliteSink};

use super::{Output, file};
use crate::place::{Place, listed};

/// This many finished files stay open, and so nameless. The rest are closed, so that any number can wait.
const KEPT_OPEN: usize = 32;

type Part = (Place, Box<dyn Sink>);

pub struct Delivery<'o> {
    output: &'o Output,
    pool: Pool,
    /// One for each group of tables.
    open: Vec<Part>,
    finished: Vec<Part>,
}

impl<'o> Delivery<'o> {
    pub fn new(output: &'o Output, pool: Pool) -> Delivery<'o> {
        Delivery { output, pool, open: Vec::new(), finished: Vec::new() }
    }

    /// Finishes what is open, and opens the places of `input`.
    pub fn open(&mut self, input: &str) -> Result<()> {
        self.finish()?;
        for (place, tables) in self.output.places(input).zip(self.output.groups()) {
            let sink = match self.output.format.is_database() {
                true => self.database(&place, tables),
                false => file::open(self.output, &place, tables, &self.pool, self.finished.len() >= KEPT_OPEN),
            }?;
            self.open.push((place, sink));
        }
        Ok(())
    }

    fn database(&self, place: &Place, tables: &[OutputTable]) -> Result<Box<dyn Sink>> {
        let job = &self.output.plan.job;
        let named = job.output.table.as_deref();
        let qualified = named.filter(|_| matches!(place, Place::Postgres(_))).and_then(|name| name.split_once('.'));
        let (schema, named) = qualified.map_or((None, named), |(schema, name)| (Some(schema), Some(name)));
        let name = |table: &OutputTable| named.map_or_else(|| table.name.clone(), Into::into);
        let tables: Vec<_> = tables.iter().map(|table| OutputTable { name: name(table), ..table.clone() }).collect();
        let replace = job.output.mode == Some(Mode::Replace) && !job.resubmit;
        if let Place::Postgres(url) = place {
            return postgres::open(url, &tables, postgres::Options { schema, replace, once: job.input.once });
        }
        Ok(Box::new(SqliteSink::open(place.path(), &tables, sqlite::Options { replace })?))
    }

    /// What an open sink wants its rows encoded with.
    pub fn render(&self) -> Option<Render> {
        self.open.first().and_then(|(_, sink)| sink.render())
    }

    /// False if the database has this input already.
    pub fn claim(&mut self, sha256: &str, name: &str) -> Result<bool> {
        self.open.first_mut().map_or(Ok(true), |(_, sink)| sink.claim(sha256, name))
    }

    pub fn write(&mut self, settled: &mut Settled) -> Result<()> {
        if let [(_, sink)] = &mut self.open[..] {
            return sink.write(settled);
        }
        let (mut batches, mut rendered) = (settled.batches.drain(..), settled.rendered.drain(..));
        self.open.iter_mut().try_for_each(|(_, sink)| {
            let mut share = Settled::new(settled.origin.clone());
            share.batches.extend(batches.next());
            share.rendered.extend(rendered.next());
            sink.write(&share)
        })
    }

    pub fn finish(&mut self) -> Result<()> {
        self.open.iter_mut().try_for_each(|(_, sink)| sink.finish())?;
        self.finished.append(&mut self.open);
        Ok(())
    }

    pub fn publish(&mut self) -> Result<()> {
        let (places, sinks): (Vec<_>, Vec<_>) = mem::take(&mut self.finished).into_iter().unzip();
        for (done, sink) in sinks.into_iter().enumerate() {
            match sink.publish() {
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
