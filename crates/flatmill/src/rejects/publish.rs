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
            let older = older::same_as(location, file, &mut self.spool, self.context);
            if older.is_some_and(|older| !how.moves || older == State::Stopped) {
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
            let written = file.renew_reasons(&location, &mut self.spool, self.context);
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

    /// With `replaces`, the same file is at its path already, and only gets new reasons.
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
        let mut same = replaces.then(|| first.clone());
        // Another run may have taken even a name that was cleared for this one.
        let mut wanted = (self.route.naming == Naming::Exact).then(|| first.clone());
        let location = loop {
            if let Some(same) = same {
                self.reasons(&same, spool, context)?.publish()?;
                break same;
            }
            if let Some(location) = wanted.take()
                && self.publish_as_new(&location, spool, context)?
            {
                break location;
            }
            let (free, number) = used.next_free(&first, &["", REASONS])?;
            // An input that stops every run would leave one more copy of its rejects each time.
            let last = (moves && number > 1).then(|| first.renamed(|name| numbered(name, number - 1)));
            let last = last.filter(|last| used.role(&Place::File(last.clone())).is_none());
            same = last.filter(|last| older::same_as(last, self, spool, context) == Some(State::Stopped));
            wanted = Some(free);
        };
        used.note("a reject file", &Place::File(location.clone()));
        self.published = Some(Place::File(location.clone()));
        self.stamp = reasons_of(&location).stamp()?;
        Ok(())
    }

    /// The reasons come first, so that no reject file is ever there without them.
    fn publish_as_new(&mut self, location: &Location, spool: &mut Spool, context: &Context<'_>) -> io::Result<bool> {
        if !self.reasons(location, spool, context)?.publish_as_new(reasons_of(location).path())? {
            return Ok(false);
        }
        match self.target.publish_as_new(location.path())? {
            true => Ok(true),
            false => Err(io::Error::other(format!("{location} was just taken by another program"))),
        }
    }

    /// Writes its reasons again, unless another run has set them aside or marked them since.
    fn renew_reasons(&self, location: &Location, spool: &mut Spool, context: &Context<'_>) -> io::Result<()> {
        let mut renewed = self.reasons(location, spool, context)?;
        if reasons_of(location).stamp()? == self.stamp { renewed.publish() } else { Ok(()) }
    }
}
