//! The places that a run reads and writes, no two of which may be one.

use std::collections::HashMap;

use flatmill_core::error::{Error, Result};
use flatmill_io::file::{Identity, identities};

use super::Place;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Standard,
    File(Identity),
    Remote(String),
}

/// Each place's role.
#[derive(Clone, Default)]
pub struct Used(HashMap<Key, &'static str>);

fn keys(place: &Place) -> Vec<Key> {
    match place {
        Place::Standard => vec![Key::Standard],
        // One database can be read and written in a run.
        Place::Postgres(_) => Vec::new(),
        Place::File(path) => identities(path).into_iter().map(Key::File).collect(),
        Place::Remote(remote) => vec![Key::Remote(remote.identity())],
    }
}

impl Used {
    pub fn note(&mut self, role: &'static str, place: &Place) {
        self.0.extend(keys(place).into_iter().map(|key| (key, role)));
    }

    /// Notes a place that will be written, and refuses one that has a role already.
    pub fn claim(&mut self, role: &'static str, place: &Place) -> Result<()> {
        if let Some(other) = self.role(place) {
            return Err(Error::invalid(format!("{place} is both {other} and {role}; they must be different files")));
        }
        self.note(role, place);
        Ok(())
    }

    /// Whether nothing is there, and this run is not about to put anything there.
    pub fn is_free(&self, place: &Place) -> bool {
        !place.exists() && self.role(place).is_none()
    }

    pub fn role(&self, place: &Place) -> Option<&'static str> {
        keys(place).iter().find_map(|key| self.0.get(key).copied())
    }
}
