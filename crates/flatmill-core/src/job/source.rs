//! A job's text: read into a [`Job`], and pointed into when the job is refused.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::at::{At, KeyOrIndex, Refusal};
use super::top_level::Job;
use super::wording::plain_words;
use crate::error::{Error, Result};
use crate::problem::show::{self, Escaped};
use crate::url::without_passwords;

pub const JOB_SIZE_LIMIT: usize = 8 << 20;

/// A refusal, with the bytes of the job's text that it points to.
pub struct Blame {
    /// `None` where the text could not be read as a job.
    pub at: Option<At>,
    pub span: Option<Range<usize>>,
    pub message: String,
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

    /// The number of the line that a refusal points to, from 1. `None` where it points to nothing that was written.
    pub fn line_of(&self, blame: &Blame) -> Option<u64> {
        blame.span.as_ref().map(|span| line_after(self.text_before(span)))
    }

    /// The error that shows a refusal with its line.
    pub fn error(&self, Blame { span, message, .. }: Blame) -> Error {
        let Some(span) = span else {
            return Error::invalid(format!("{}: {}", self.name, Escaped(&message)));
        };
        let before = self.text_before(&span);
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let number = line_after(before);
        let line = without_passwords(self.text[start..].lines().next().unwrap_or_default());
        let refusal = format!("{}, line {number}: {}", self.name, Escaped(&without_passwords(&message)));
        // A passphrase that was written out in [pgp] must not reach a log.
        if [&*line, &message].iter().any(|text| text.to_lowercase().contains("passphrase")) {
            return Error::invalid(refusal);
        }
        Error::invalid(format!("{refusal}\n{}", show::marked(number, &line, before.len() - start..span.end - start)))
    }

    fn text_before(&self, span: &Range<usize>) -> &str {
        &self.text[..self.text.floor_char_boundary(span.start)]
    }

    /// The bytes of the key's value or, if the key is left out, of the nearest table or list around it.
    fn span(&self, at: &At) -> Option<Range<usize>> {
        let top_level = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let mut value = &top_level;
        let mut span = None;
        for key_or_index in at.path() {
            let inner = match *key_or_index {
                KeyOrIndex::Key(key) => value.get(key),
                // A single value may stand for a list of one.
                KeyOrIndex::Index(0) if !value.is_array() => continue,
                KeyOrIndex::Index(index) => value.get(index),
            };
            let Some(inner) = inner else { break };
            value = inner.get_ref();
            span = Some(inner.span());
        }
        span
    }
}

/// The number of the line on which the text after `before` starts.
fn line_after(before: &str) -> u64 {
    before.matches('\n').count() as u64 + 1
}
