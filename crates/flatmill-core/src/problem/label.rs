//! How messages name a field.

use std::fmt;

use super::kind::Kind;
use super::secrecy::Secrecy;
use super::show::{Escaped, Quoted};

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    /// Such as "columns 3-5"; empty for a field that has no position.
    pub position: String,
    /// Such as "an integer".
    pub expected: String,
    /// The job's own words for the problems of its values.
    pub message: Option<String>,
    pub secrecy: Secrecy,
}

impl Label {
    /// The job's own words for a problem with this text, if it has any. They do not apply to a line's shape.
    pub(crate) fn own_words(&self, kind: Kind, text: &str) -> Option<impl fmt::Display> {
        let message = self.message.as_deref().filter(|_| !kind.is_structural() && kind != Kind::ControlTotal)?;
        Some(fmt::from_fn(move |f| match text {
            "" => write!(f, "{}", Escaped(message)),
            _ => write!(f, "{} (found {})", Escaped(message), Quoted(text)),
        }))
    }
}
