//! The role of each file in a run, such as input or output. No file may have two.

use std::collections::HashMap;
use std::io;

use flatmill_core::error::{Error, Result};
use flatmill_io::file::{Identity, standard_identities};
use flatmill_io::store::Location;

use super::names::numbered;
use super::resolved::Endpoint;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Standard,
    File(Identity),
}

#[derive(Clone, Default)]
pub(crate) struct FileRoles {
    roles: HashMap<Key, &'static str>,
    /// For each name, the last number that `next_free` gave it, so that the next search goes on from there.
    numbers: HashMap<String, u64>,
}

fn keys(endpoint: &Endpoint) -> Vec<Key> {
    match endpoint {
        Endpoint::Standard => standard_identities(1).into_iter().map(Key::File).chain([Key::Standard]).collect(),
        // One database can be read and written in a run.
        Endpoint::Postgres(_) => Vec::new(),
        Endpoint::File(location) => location.identities().into_iter().map(Key::File).collect(),
    }
}

impl FileRoles {
    pub(crate) fn note(&mut self, role: &'static str, endpoint: &Endpoint) {
        self.roles.extend(keys(endpoint).into_iter().map(|key| (key, role)));
    }

    /// Refuses an endpoint that cannot be written, since it has a role already.
    pub(crate) fn check(&self, role: &'static str, endpoint: &Endpoint) -> Result<()> {
        if let Some(other) = self.role(endpoint) {
            return Err(Error::invalid(format!("{endpoint} is both {other} and {role}; they must be different files")));
        }
        Ok(())
    }

    /// Checks and notes an endpoint that will be written.
    pub(crate) fn claim(&mut self, role: &'static str, endpoint: &Endpoint) -> Result<()> {
        self.check(role, endpoint)?;
        self.note(role, endpoint);
        Ok(())
    }

    pub(crate) fn role(&self, endpoint: &Endpoint) -> Option<&'static str> {
        keys(endpoint).iter().find_map(|key| self.roles.get(key).copied())
    }

    /// The first free name among `first` and its numbered forms, and its number. The name that `companion` gives for it
    /// must be free too.
    pub(crate) fn next_free(
        &mut self,
        first: &Location,
        companion: Option<fn(&Location) -> Location>,
    ) -> io::Result<(Location, u64)> {
        let key = first.shown();
        let mut number = self.numbers.get(&key).copied().unwrap_or(0);
        'numbers: loop {
            number += 1;
            let candidate = first.renamed(|name| numbered(name, number));
            for file in [candidate.clone()].into_iter().chain(companion.map(|beside| beside(&candidate))) {
                if self.role(&Endpoint::File(file.clone())).is_some() || file.exists()? {
                    continue 'numbers;
                }
            }
            self.numbers.insert(key, number);
            return Ok((candidate, number));
        }
    }
}
