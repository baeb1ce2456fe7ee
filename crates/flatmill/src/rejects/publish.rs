//! Gives finished reject files their names, and tells their reasons what became of the run.

use std::collections::HashSet;
use std::io;

use flatmill_core::error::Result;
use flatmill_io::store::{Context, Location, Staging};

use super::reasons::{REASONS, State, reasons_of};
use super::spool::Spool;
use super::{Finished, Rejects, failure, older};
use crate::place::{Naming, Place, Target, Used, numbered};

/// What holds for all of a run's reject files.
pub struct Publishing<'p> {
    pub state: State,
    pub run_id: &'p str,
    /// Gives a file its identity, if it needs one.
    pub identity: &'p dyn Fn() -> Option<String>,
    /// Whether inputs are moved, so that none that was delivered is read again.
    pub moves: bool,
}

impl Rejects<'_> {
    /// Publishes every finished file, sets aside what is in their way, and says in `warnings` where that went.
    pub fn publish(&mut self, how: &Publishing<'_>, used: &mut Used, warnings: &mut Vec<String>) -> Result<()> {
        let mut kept = HashSet::new();
        for file in self.finished.iter().filter(|file| file.route.naming == Naming::Exact) {
            let Some(location) = file.route.place.file() else { continue };
            let older = older::same_as(location, &file.sha256, &file.note.source, self.context);
            if older.is_some_and(|older| !how.moves || older.state == State::Stopped) {
                kept.insert(location.shown());
            }
        }
        for place in &self.named {
            let Some(location) = place.file().filter(|location| !kept.contains(&location.shown())) else { continue };
            let aside = older::set_aside(location, used).map_err(|error| failure(place, error))?;
            warnings.extend(aside.map(|aside| format!("the older {location} is now {aside}")));
        }
        for file in &mut self.finished {
            file.note.id = (how.identity)();
            file.set_state(how.state, how.run_id);
            let replaces = file.route.place.file().is_some_and(|location| kept.remove(&location.shown()));
            let published = file.publish(replaces, how.moves, &mut self.spool, used, self.context);
            published.map_err(|error| failure(&file.route.place, error))?;
        }
        Ok(())
    }

    /// Writes the reasons of the published files again, where they say something else of the run.
    pub fn conclude(&mut self, state: State) -> Result<()> {
        for file in self.finished.iter_mut().filter(|file| file.note.state != state) {
            let Some(location) = file.published.as_ref().and_then(Place::file).cloned() else { continue };
            file.set_state(state, "");
            let written =
                file.reasons(&location, &mut self.spool, self.context).and_then(|mut reasons| reasons.publish());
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

    /// The reasons come first, so that no reject file is ever there without them.
    fn publish(
        &mut self,
        replaces: bool,
        moves: bool,
        spool: &mut Spool,
        used: &mut Used,
        context: &Context<'_>,
    ) -> io::Result<()> {
        let Some(first) = self.route.place.file().cloned() else {
            self.published = Some(self.route.place.clone());
            return self.target.publish();
        };
        if self.route.naming == Naming::Exact {
            self.reasons(&first, spool, context)?.publish()?;
            if !replaces {
                self.target.publish()?;
            }
            self.published = Some(self.route.place.clone());
            return Ok(());
        }
        loop {
            let (location, number) = used.next_free(&first, &["", REASONS])?;
            // An input that stops every run would leave one more copy of its rejects each time.
            let last = (moves && number > 1).then(|| first.renamed(|name| numbered(name, number - 1)));
            let is_repeat = |last: &Location| {
                let older = older::same_as(last, &self.sha256, &self.note.source, context);
                used.role(&Place::File(last.clone())).is_none()
                    && older.is_some_and(|older| older.state == State::Stopped)
            };
            let location = match last.filter(is_repeat) {
                Some(last) => self.reasons(&last, spool, context)?.publish().map(|()| last)?,
                None if !self.reasons(&location, spool, context)?.publish_as_new(reasons_of(&location).path())? => {
                    continue;
                }
                None if self.target.publish_as_new(location.path())? => location,
                None => return Err(io::Error::other(format!("{location} was just taken by another program"))),
            };
            used.note("a reject file", &Place::File(location.clone()));
            self.published = Some(Place::File(location));
            return Ok(());
        }
    }
}
