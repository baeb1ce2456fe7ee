//! A job's text: read into a [`Job`], and pointed into when the job is refused.

use std::ops::Range;

use serde::Serialize;
use toml::de::{DeTable, DeValue};

use super::Job;
use crate::error::{Error, Result};
use crate::problem::show::{self, Escaped};
use crate::url::without_passwords;

pub const JOB_SIZE_LIMIT: usize = 8 << 20;

/// The way from a job's top to one of its keys.
#[derive(Clone, Debug, Default, Serialize)]
pub struct At(Vec<Step>);

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
enum Step {
    Key(&'static str),
    Item(usize),
}

/// Why a job is refused, and where.
#[derive(Debug)]
pub struct Refusal {
    at: At,
    message: String,
}

/// A refusal, found in the job's text.
pub struct Blame {
    /// `None` where the text could not be read as a job.
    pub at: Option<At>,
    pub span: Option<Range<usize>>,
    pub message: String,
}

pub type Checked<T> = Result<T, Refusal>;

impl At {
    pub fn table(key: &'static str) -> At {
        At(vec![Step::Key(key)])
    }

    pub fn key(&self, key: &'static str) -> At {
        At([&self.0[..], &[Step::Key(key)]].concat())
    }

    pub fn item(&self, index: usize) -> At {
        At([&self.0[..], &[Step::Item(index)]].concat())
    }

    pub fn refusal(&self, message: impl Into<String>) -> Refusal {
        Refusal { at: self.clone(), message: message.into() }
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Checked<T> {
        Err(self.refusal(message))
    }

    /// Refuses the first of `keys` that is set, as one that does not apply to `what`.
    pub fn forbid(&self, keys: &[(&'static str, bool)], what: &str) -> Checked<()> {
        match keys.iter().find(|(_, set)| *set) {
            Some((key, _)) => self.key(key).refuse(format!("`{key}` does not apply to {what}")),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    /// What messages call the job.
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(name: String, bytes: Vec<u8>) -> Result<Source> {
        if bytes.len() > JOB_SIZE_LIMIT {
            return Err(Error::invalid(format!("{name} is larger than 8 MiB, the limit for a job")));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Source { name, text }),
            Err(error) => Err(Error::invalid(format!("{name} is not saved as UTF-8, as a job must be")).because(error)),
        }
    }

    pub fn parse(&self) -> Result<Job> {
        self.read().map_err(|blame| self.error(blame))
    }

    pub fn read(&self) -> Result<Job, Blame> {
        toml::from_str(&self.text).map_err(|error| Blame {
            at: None,
            span: error.span(),
            message: plain_words(error.message()),
        })
    }

    pub fn refuse(&self, refusal: Refusal) -> Error {
        self.error(self.blame(refusal))
    }

    pub fn blame(&self, Refusal { at, message }: Refusal) -> Blame {
        Blame { span: self.span(&at), at: Some(at), message }
    }

    /// The place of the key, or of the nearest thing around it that was written.
    fn span(&self, at: &At) -> Option<Range<usize>> {
        let top = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let (mut value, mut span) = (&top, None);
        for step in &at.0 {
            let inner = match *step {
                Step::Key(key) => value.get(key),
                Step::Item(0) if !value.is_array() => continue,
                Step::Item(index) => value.get(index),
            };
            let Some(inner) = inner else { break };
            (value, span) = (inner.get_ref(), Some(inner.span()));
        }
        span
    }

    fn error(&self, Blame { span, message, .. }: Blame) -> Error {
        let Some(span) = span else {
            return Error::invalid(format!("{}: {}", self.name, Escaped(&message)));
        };
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let number = before.matches('\n').count() as u64 + 1;
        let line = without_passwords(self.text[start..].lines().next().unwrap_or_default());
        let excerpt = show::marked(number, &line, before.len() - start..span.end - start);
        Error::invalid(format!("{}, line {number}: {}\n{excerpt}", self.name, Escaped(&without_passwords(&message))))
    }
}

/// Serde's message in the words of a job, with the nearest right word for a misspelt one.
pub(super) fn plain_words(message: &str) -> String {
    for (prefix, noun) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((word, known)) = message.strip_prefix(prefix).and_then(|rest| rest.rsplit_once("`, expected ")) {
            let advice = show::suggestion(word, known.split('`').skip(1).step_by(2));
            let advice = if advice.is_empty() { format!("; expected {known}") } else { advice };
            return format!("unknown {noun} `{}`{advice}", show::first_chars(word, 80));
        }
    }
    let words = [
        ("expected u32", "expected a whole number from 0 to 4294967295"),
        ("expected u64", "expected a whole number, 0 or more"),
        ("expected i32", "expected a whole number"),
        ("expected a string", "expected a text in quotes"),
        ("expected a sequence", "expected a list"),
        ("missing field", "missing key"),
        ("cannot recurse further; max recursion depth met", "tables and lists nest deeper than 80, which is the limit"),
    ];
    words.iter().fold(message.to_owned(), |message, (theirs, ours)| message.replace(theirs, ours))
}
