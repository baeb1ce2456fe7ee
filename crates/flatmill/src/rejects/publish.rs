//! Gives finished reject files their names, and tells their reasons what became of the run.

use std::collections::{HashMap, HashSet};
use std::io;

use flatmill_core::error::Result;
use flatmill_io::pgp::Audience;
use flatmill_io::store::{Context, Found, Location, Staging};

use super::collector::{Rejects, failure};
use super::finished::{FinishedRejects, RejectedInput};
use super::older;
use super::publishing::{Destination, Publishing};
use super::reasons::{RunState, reasons_of};
use super::spool::ReasonSpool;
use crate::endpoint::{Endpoint, EndpointWriter, FileRoles, Naming, numbered};
use crate::locks::lock_reasons;
use crate::receipts::random_id;

impl Rejects<'_> {
    /// Publishes every finished file, sets aside what is in their way, and says in `warnings` where that went.
    pub(crate) fn publish(
        &mut self,
        how: &Publishing<'_>,
        roles: &mut FileRoles,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let mut same = self.same_older_files(how);
        for endpoint in &self.named {
            let Some(location) = endpoint.file().filter(|location| !same.contains_key(&location.shown())) else {
                continue;
            };
            older::clear_path(location, roles, warnings).map_err(|error| failure(endpoint, error))?;
        }
        self.give_identities(how);
        for file in &mut self.finished {
            file.note.load = how.load.clone();
            file.set_state(how.state, how.run_id);
            let older = file.route.endpoint.file().and_then(|location| same.remove(&location.shown()));
            let published = file.publish(older, how.moves, &mut self.spool, roles, self.context);
            published.map_err(|error| failure(&file.route.endpoint, error))?;
        }
        Ok(())
    }

    /// By path: the state of each older file that holds the very records which this run would put there.
    fn same_older_files(&mut self, how: &Publishing<'_>) -> HashMap<String, RunState> {
        let mut same = HashMap::new();
        for file in self.finished.iter().filter(|file| file.route.naming == Naming::Exact) {
            if let Some(location) = file.route.endpoint.file()
                && let Some(older) = older::equal_at(location, file, &mut self.spool, self.context)
                && older.is_same(file, how)
            {
                same.insert(location.shown(), older.note.state);
            }
        }
        same
    }

    /// A file that holds all the rejects of one input, and no others, is its successor if that input allows one.
    fn give_identities(&mut self, how: &Publishing<'_>) {
        let mut counts = HashMap::<String, usize>::new();
        for RejectedInput { name: input, .. } in self.finished.iter().flat_map(|file| &file.sources) {
            *counts.entry(input.clone()).or_default() += 1;
        }
        for file in &mut self.finished {
            if let Destination::Tables { origin, .. } = &how.destination {
                file.note.id = Some(random_id());
                file.note.origin = Some(origin.clone());
            }
            if let [RejectedInput { name: input, .. }] = &file.sources[..]
                && let Some(identity) = how.heritable.get(input).filter(|_| counts[input] == 1)
            {
                file.note.id = Some(identity.clone());
                file.succeeds = Some(input.clone());
            }
        }
    }

    /// Rewrites the reasons of each published file that does not yet say that the run ended in `state`.
    pub(crate) fn conclude(&mut self, state: RunState) -> Result<()> {
        for file in &mut self.finished {
            let is_due = if file.is_waiting { state == RunState::Delivered } else { file.note.state != state };
            let Some(location) = file.published.as_ref().and_then(Endpoint::file).filter(|_| is_due).cloned() else {
                continue;
            };
            file.set_state(state, "");
            let written = file.renew(&location, &mut self.spool, self.context);
            written.map_err(|error| failure(&Endpoint::File(reasons_of(&location)), error))?;
        }
        Ok(())
    }

    /// Drops the finished files, so that none is published.
    pub(crate) fn abandon(&mut self) {
        self.finished.clear();
    }

    /// Leaves the files at the named paths as they are, since another run is about to write there.
    pub(crate) fn spare_older(&mut self) {
        let written: HashSet<_> = self.finished.iter().map(|file| file.route.endpoint.to_string()).collect();
        self.named.retain(|endpoint| written.contains(&endpoint.to_string()));
    }
}

impl FinishedRejects {
    fn set_state(&mut self, state: RunState, run_id: &str) {
        self.note.state = state;
        self.note.by = (state == RunState::Delivering).then(|| run_id.into());
    }

    /// Its reasons, finished, for a reject file at `location`.
    fn reasons(
        &self,
        location: &Location,
        spool: &mut ReasonSpool,
        context: &Context<'_>,
    ) -> io::Result<EndpointWriter> {
        let mut target = Endpoint::File(reasons_of(location))
            .create(Audience::RecipientsAndSelf, context)?
            .restricted(self.route.access)?;
        spool.write(&self.reasons, &self.note, &mut target)?;
        target.finish(context)?;
        Ok(target)
    }

    /// `older` is the state of the same file, if that is at its path already.
    fn publish(
        &mut self,
        older: Option<RunState>,
        moves: bool,
        spool: &mut ReasonSpool,
        roles: &mut FileRoles,
        context: &Context<'_>,
    ) -> io::Result<()> {
        let Some(first) = self.route.endpoint.file().cloned() else {
            self.published = Some(self.route.endpoint.clone());
            return self.target.publish();
        };
        self.is_waiting = older == Some(RunState::Delivered);
        let is_exact = self.route.naming == Naming::Exact;
        let location = match older {
            Some(RunState::Delivered) => first,
            Some(RunState::Stopped | RunState::Delivering) => self.publish_in_place(first, spool, context)?,
            // A link that leads nowhere yet is followed.
            None if is_exact && first.find()? == Some(Found::Other) => self.publish_in_place(first, spool, context)?,
            // Another run may have taken even a name that was cleared for this one.
            None if is_exact && self.publish_as_new(&first, spool, context)? => first,
            None => self.publish_numbered(&first, moves, spool, roles, context)?,
        };
        roles.note("a reject file", &Endpoint::File(location.clone()));
        self.published = Some(Endpoint::File(location.clone()));
        self.stamp = reasons_of(&location).stamp()?;
        Ok(())
    }

    fn publish_in_place(
        &mut self,
        location: Location,
        spool: &mut ReasonSpool,
        context: &Context<'_>,
    ) -> io::Result<Location> {
        self.reasons(&location, spool, context)?.publish()?;
        self.target.publish().map(|()| location)
    }

    fn publish_numbered(
        &mut self,
        first: &Location,
        moves: bool,
        spool: &mut ReasonSpool,
        roles: &mut FileRoles,
        context: &Context<'_>,
    ) -> io::Result<Location> {
        loop {
            let (free, number) = roles.next_free(first, Some(reasons_of))?;
            // An input that stops every run would leave one more copy of its rejects each time, so the last is used
            // again.
            let last = (moves && number > 1).then(|| first.renamed(|name| numbered(name, number - 1)));
            if let Some(last) = last.filter(|last| roles.role(&Endpoint::File(last.clone())).is_none())
                && older::equal_at(&last, self, spool, context)
                    .is_some_and(|older| older.note.state == RunState::Stopped)
            {
                return self.reasons(&last, spool, context)?.publish().map(|()| last);
            }
            if self.publish_as_new(&free, spool, context)? {
                return Ok(free);
            }
        }
    }

    /// The reasons come first, so that no reject file is ever there without them.
    fn publish_as_new(
        &mut self,
        location: &Location,
        spool: &mut ReasonSpool,
        context: &Context<'_>,
    ) -> io::Result<bool> {
        let mut reasons = self.reasons(location, spool, context)?;
        // Between the two steps, another run would take the reasons for a leftover and set them aside.
        let _lock = (self.route.naming == Naming::Exact).then(|| lock_reasons(&reasons_of(location)));
        if !reasons.publish_as_new(reasons_of(location).path())? {
            return Ok(false);
        }
        match self.target.publish_as_new(location.path())? {
            true => Ok(true),
            false => Err(io::Error::other(format!("{location} was just taken by another program"))),
        }
    }

    /// Writes its reasons again, unless another run has set them aside or marked them since.
    fn renew(&mut self, location: &Location, spool: &mut ReasonSpool, context: &Context<'_>) -> io::Result<()> {
        let mut renewed = self.reasons(location, spool, context)?;
        let _lock = lock_reasons(&reasons_of(location));
        if reasons_of(location).stamp()? != self.stamp {
            return Ok(());
        }
        renewed.publish()?;
        if self.is_waiting { self.target.publish() } else { Ok(()) }
    }
}
