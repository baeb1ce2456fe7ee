//! What all record types of one file have in common.

use crate::encoding::Encoding;
use crate::job::{At, Checked, Defaults, Job, KeyCheck, Unit};
use crate::problem::show::{Quoted, suggestion};

/// Which keys say where a field is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// `width`, `start` and their kin.
    Positions,
    /// `column`. Without headings, a field with no `column` takes its place in the list: the third field reads the
    /// third cell, whatever `column` the others have.
    Columns { has_headings: bool },
    /// `element` and `component`.
    Elements,
    /// `path`, or the field's name.
    Paths,
}

/// All that laying out a record takes, besides the record itself.
#[derive(Clone, Copy)]
pub struct Conventions<'a> {
    pub addressing: Addressing,
    pub defaults: &'a Defaults,
    pub encoding: Encoding,
    pub unit: Unit,
    /// The length of every record, if they have one.
    pub record_length: Option<u32>,
    /// Whether rules change the file's bytes, so that it cannot hold stored numbers.
    pub is_preprocessed: bool,
    /// Refuses the keys that do not apply to a field.
    pub key_check: KeyCheck<'a>,
}

impl<'a> Conventions<'a> {
    /// The conventions of the file that a job describes, if its fields are found in this way.
    pub fn of(job: &'a Job, addressing: Addressing) -> Checked<Conventions<'a>> {
        Ok(Conventions {
            addressing,
            defaults: &job.defaults,
            encoding: encoding_of(job)?,
            unit: job.input.unit(),
            record_length: job.input.fixed_length(),
            is_preprocessed: job.preprocess.applies(),
            key_check: KeyCheck::of_job(job),
        })
    }
}

/// The encoding of this name, or the words that refuse it.
pub fn encoding(name: &str) -> Result<Encoding, String> {
    Encoding::named(name)
        .ok_or_else(|| format!("unknown `encoding` {}{}", Quoted(name), suggestion(name, Encoding::names())))
}

pub fn encoding_of(job: &Job) -> Checked<Encoding> {
    encoding(job.input.encoding()).map_err(|why| At::table("input").key("encoding").refusal(why))
}
