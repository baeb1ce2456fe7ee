//! Where a key stands in a job, and a refusal that points there.

use serde::Serialize;

/// The way from a job's top to one of its keys.
#[derive(Clone, Debug, Default, Serialize)]
pub struct At(Vec<KeyOrIndex>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub(super) enum KeyOrIndex {
    Key(&'static str),
    Index(usize),
}

/// Why a job is refused, and where.
#[derive(Debug)]
pub struct Refusal {
    pub(super) at: At,
    pub(super) message: String,
}

pub type Checked<T> = Result<T, Refusal>;

impl At {
    pub fn table(key: &'static str) -> At {
        At(vec![KeyOrIndex::Key(key)])
    }

    pub fn key(&self, key: &'static str) -> At {
        At([&self.0[..], &[KeyOrIndex::Key(key)]].concat())
    }

    pub fn item(&self, index: usize) -> At {
        At([&self.0[..], &[KeyOrIndex::Index(index)]].concat())
    }

    pub fn refusal(&self, message: impl Into<String>) -> Refusal {
        Refusal { at: self.clone(), message: message.into() }
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Checked<T> {
        Err(self.refusal(message))
    }

    /// The refusal of a key of this table, as one that does not apply to `what`.
    pub fn inapplicable(&self, key: &'static str, what: &str) -> Refusal {
        self.key(key).refusal(format!("`{key}` does not apply to {what}"))
    }

    pub(super) fn path(&self) -> &[KeyOrIndex] {
        &self.0
    }

    /// How often the way passes through a key of this name.
    pub(super) fn count(&self, key: &'static str) -> usize {
        self.0.iter().filter(|&&passed| passed == KeyOrIndex::Key(key)).count()
    }
}
