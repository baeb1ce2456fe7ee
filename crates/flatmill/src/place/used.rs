//! The places that a run reads and writes, no two of which may be one.

use std::collections::HashMap;
use std::io;

use flatmill_core::error::{Error, Result};
use flatmill_io::file::{Identity, standard_identities};
use flatmill_io::store::Location;

use super::names::seems_encrypted;
use super::{Place, numbered, with_ending};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Standard,
    File(Identity),
}

#[derive(Clone, Default)]
pub struct Used {
    roles: HashMap<Key, &'static str>,
    /// For each name that a number was sought for, the last one given. No search starts over.
    numbers: HashMap<String, u64>,
}

fn keys(place: &Place) -> Vec<Key> {
    match place {
        Place::Standard => standard_identities(1).into_iter().map(Key::File).chain([Key::Standard]).collect(),
        // One database can be read and written in a run.
        Place::Postgres(_) => Vec::new(),
        Place::File(location) => location.identities().into_iter().map(Key::File).collect(),
    }
}

impl Used {
    pub fn note(&mut self, role: &'static str, place: &Place) {
        self.roles.extend(keys(place).into_iter().map(|key| (key, role)));
    }

    /// Refuses a place that cannot be written, since it has a role already or is named like an encrypted file.
    pub fn check(&self, role: &'static str, place: &Place) -> Result<()> {
        if let Some(other) = self.role(place) {
            return Err(Error::invalid(format!("{place} is both {other} and {role}; they must be different files")));
        }
        if seems_encrypted(place.path()) {
            let why = "flatmill does not encrypt, and plain text must not pass for a PGP message";
            return Err(Error::invalid(format!("{place} cannot be {role}: {why}; use another extension")));
        }
        Ok(())
    }

    /// Checks and notes a place that will be written.
    pub fn claim(&mut self, role: &'static str, place: &Place) -> Result<()> {
        self.check(role, place)?;
        self.note(role, place);
        Ok(())
    }

    pub fn role(&self, place: &Place) -> Option<&'static str> {
        keys(place).iter().find_map(|key| self.roles.get(key).copied())
    }

    /// The next of `first` and its numbered names that nothing has, with each of the `endings`, and its number.
    pub fn next_free(&mut self, first: &Location, endings: &[&str]) -> io::Result<(Location, u64)> {
        let key = first.shown();
        let mut number = self.numbers.get(&key).copied().unwrap_or(0);
        'numbers: loop {
            number += 1;
            let candidate = first.renamed(|name| numbered(name, number));
            for file in endings.iter().map(|ending| with_ending(&candidate, ending)) {
                if self.role(&Place::File(file.clone())).is_some() || file.exists()? {
                    continue 'numbers;
                }
            }
            self.numbers.insert(key, number);
            return Ok((candidate, number));
        }
    }
}
