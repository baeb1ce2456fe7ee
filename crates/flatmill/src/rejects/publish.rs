//! Gives finished reject files their names, and tells their reasons what became of the run.

use std::collections::{HashMap, HashSet};
use std::io;

use flatmill_core::error::Result;
use flatmill_io::store::{Context, Found, Location, Staging};

use super::older::{self, Destination};
use super::reasons::{REASONS, State, reasons_of};
use super::spool::Spool;
use super::{Finished, Rejects, failure};
use crate::locks::turn_at;
use crate::place::{Naming, Place, Target, Used, numbered};
use crate::receipts::{Load, random_id};

/// What holds for all of a run's reject files.
pub struct Publishing<'p> {
    pub state: State,
    pub run_id: &'p str,
    /// By the name of a resubmitted file: the identity that a successor would take over.
    pub heritable: HashMap<String, String>,
    /// See [`RunNote::load`](super::reasons::RunNote::load).
    pub load: Load,
    /// Whether inputs are moved, so that none that was delivered is read again.
    pub moves: bool,
    pub destination: Destination,
}

impl Rejects<'_> {
    /// Publishes every finished file, sets aside what is in their way, and says in `warnings` where that went.
    pub fn publish(&mut self, how: &Publishing<'_>, used: &mut Used, warnings: &mut Vec<String>) -> Result<()> {
        let mut same = HashMap::new();
        for file in self.finished.iter().filter(|file| file.route.naming == Naming::Exact) {
            let Some(location) = file.route.place.file() else { continue };
            let older = older::equal_at(location, file, &mut self.spool, self.context);
            same.extend(
                older.filter(|older| older.is_same(file, how)).map(|older| (location.shown(), older.note.state)),
            );
        }
        for place in &self.named {
            let Some(location) = place.file().filter(|location| !same.contains_key(&location.shown())) else {
                continue;
            };
            let aside = older::set_aside(location, used).map_err(|error| failure(place, error))?;
            warnings.extend(aside.map(|aside| format!("the older {location} is now {aside}")));
        }
        self.give_identities(how);
        for file in &mut self.finished {
            file.note.load = how.load.clone();
            file.set_state(how.state, how.run_id);
            let older = file.route.place.file().and_then(|location| same.remove(&location.shown()));
            let published = file.publish(older, how.moves, &mut self.spool, used, self.context);
            published.map_err(|error| failure(&file.route.place, error))?;
        }
        Ok(())
    }

    /// A file that holds all the rejects of one input, and no others, is its successor if that input allows one.
    fn give_identities(&mut self, how: &Publishing<'_>) {
        let mut counts = HashMap::<String, usize>::new();
        for (input, _) in self.finished.iter().flat_map(|file| &file.sources) {
            *counts.entry(input.clone()).or_default() += 1;
        }
        for file in &mut self.finished {
            if let Destination::Database { origin, .. } = &how.destination {
                (file.note.id, file.note.origin) = (Some(random_id()), Some(origin.clone()));
            }
            if let [(input, _)] = &file.sources[..]
                && let Some(identity) = how.heritable.get(input).filter(|_| counts[input] == 1)
            {
                (file.note.id, file.succeeds) = (Some(identity.clone()), Some(input.clone()));
            }
        }
    }

    /// Writes the reasons of the published files again, where they say something else of the run.
    pub fn conclude(&mut self, state: State) -> Result<()> {
        for file in &mut self.finished {
            let is_due = if file.is_waiting { state == State::Delivered } else { file.note.state != state };
            let Some(location) = file.published.as_ref().and_then(Place::file).filter(|_| is_due).cloned() else {
                continue;
            };
            file.set_state(state, "");
            let written = file.renew(&location, &mut self.spool, self.context);
            written.map_err(|error| failure(&Place::File(reasons_of(&location)), error))?;
        }
        Ok(())
    }

    /// Leaves the files at the named paths as they are, since another run is about to write there.
    pub fn spare_older(&mut self) {
        let written: HashSet<_> = self.finished.iter().map(|file| file.route.place.to_string()).collect();
        self.named.retain(|place| written.contains(&place.to_string()));
    }
}

impl Finished {
    fn set_state(&mut self, state: State, run_id: &str) {
        self.note.state = state;
        self.note.by = (state == State::Delivering).then(|| run_id.into());
    }

    /// Its reasons, finished, for a reject file at `location`.
    fn reasons(&self, location: &Location, spool: &mut Spool, context: &Context<'_>) -> io::Result<Target> {
        let mut target = Place::File(reasons_of(location)).create()?.restricted(self.route.access)?;
        spool.write(&self.reasons, &self.note, &mut target)?;
        target.finish(context)?;
        Ok(target)
    }

    /// `older` is the state of the same file, if that is at its path already.
    fn publish(
        &mut self,
        older: Option<State>,
        moves: bool,
        spool: &mut Spool,
        used: &mut Used,
        context: &Context<'_>,
    ) -> io::Result<()> {
        let Some(first) = self.route.place.file().cloned() else {
            self.published = Some(self.route.place.clone());
            return self.target.publish();
        };
        self.is_waiting = older == Some(State::Delivered);
        let is_exact = self.route.naming == Naming::Exact;
        let location = match older {
            Some(State::Delivered) => first,
            Some(State::Stopped | State::Delivering) => self.publish_in_place(first, spool, context)?,
            // A link that leads nowhere yet is followed.
            None if is_exact && first.find()? == Some(Found::Other) => self.publish_in_place(first, spool, context)?,
            // Another run may have taken even a name that was cleared for this one.
            None if is_exact && self.publish_as_new(&first, spool, context)? => first,
            None => self.publish_numbered(&first, moves, spool, used, context)?,
        };
        used.note("a reject file", &Place::File(location.clone()));
        self.published = Some(Place::File(location.clone()));
        self.stamp = reasons_of(&location).stamp()?;
        Ok(())
    }

    fn publish_in_place(
        &mut self,
        location: Location,
        spool: &mut Spool,
        context: &Context<'_>,
    ) -> io::Result<Location> {
        self.reasons(&location, spool, context)?.publish()?;
        self.target.publish().map(|()| location)
    }

    fn publish_numbered(
        &mut self,
        first: &Location,
        moves: bool,
        spool: &mut Spool,
        used: &mut Used,
        context: &Context<'_>,
    ) -> io::Result<Location> {
        loop {
            let (free, number) = used.next_free(first, &["", REASONS])?;
            // An input that stops every run would leave one more copy of its rejects each time.
            let last = (moves && number > 1).then(|| first.renamed(|name| numbered(name, number - 1)));
            if let Some(last) = last.filter(|last| used.role(&Place::File(last.clone())).is_none())
                && older::equal_at(&last, self, spool, context).is_some_and(|older| older.note.state == State::Stopped)
            {
                return self.reasons(&last, spool, context)?.publish().map(|()| last);
            }
            if self.publish_as_new(&free, spool, context)? {
                return Ok(free);
            }
        }
    }

    /// The reasons come first, so that no reject file is ever there without them.
    fn publish_as_new(&mut self, location: &Location, spool: &mut Spool, context: &Context<'_>) -> io::Result<bool> {
        let mut reasons = self.reasons(location, spool, context)?;
        // Reasons that stand alone at a named path would be set aside.
        let _turn = (self.route.naming == Naming::Exact).then(|| turn_at(&reasons_of(location)));
        if !reasons.publish_as_new(reasons_of(location).path())? {
            return Ok(false);
        }
        match self.target.publish_as_new(location.path())? {
            true => Ok(true),
            false => Err(io::Error::other(format!("{location} was just taken by another program"))),
        }
    }

    /// Writes its reasons again, unless another run has set them aside or marked them since.
    fn renew(&mut self, location: &Location, spool: &mut Spool, context: &Context<'_>) -> io::Result<()> {
        let mut renewed = self.reasons(location, spool, context)?;
        let _turn = turn_at(&reasons_of(location));
        if reasons_of(location).stamp()? != self.stamp {
            return Ok(());
        }
        renewed.publish()?;
        if self.is_waiting { self.target.publish() } else { Ok(()) }
    }
}
