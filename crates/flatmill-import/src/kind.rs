//! The kinds of layout, and how a file's contents tell them apart.

use std::str::FromStr;

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;
use regex::Regex;

use crate::layout::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ataccama,
    Boomi,
    Copybook,
    Csv,
    Sas,
    Stata,
}

impl Kind {
    pub const ALL: [Kind; 6] = [Kind::Ataccama, Kind::Boomi, Kind::Copybook, Kind::Csv, Kind::Sas, Kind::Stata];

    /// The word that `--from` takes.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Ataccama => "ataccama",
            Kind::Boomi => "boomi",
            Kind::Copybook => "copybook",
            Kind::Csv => "csv",
            Kind::Sas => "sas",
            Kind::Stata => "stata",
        }
    }

    pub(crate) fn described(self) -> &'static str {
        match self {
            Kind::Ataccama => "an Ataccama reader step",
            Kind::Boomi => "a Boomi flat file profile",
            Kind::Copybook => "a COBOL copybook",
            Kind::Csv => "a layout sheet",
            Kind::Sas => "a SAS setup file",
            Kind::Stata => "a Stata dictionary",
        }
    }

    pub(crate) fn of(layout: &Layout) -> Result<Kind> {
        let has = |pattern| Regex::new(pattern).expect("a valid pattern").is_match(&layout.text);
        if has(r"(?i)\s(pic(ture)?\s+(is\s+)?[-+*$.,(sxa9zvpbng0]|comp(utational)?-[12]\s*\.)") {
            return Ok(Kind::Copybook);
        }
        let kinds = Kind::ALL.map(Kind::name).join(", ");
        Err(layout.refusal(None, format!("cannot tell what kind of layout this is; say it with `--from`: {kinds}")))
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(word: &str) -> Result<Kind, String> {
        Kind::ALL.into_iter().find(|kind| kind.name() == word).ok_or_else(|| {
            format!("{} is no kind of layout; the kinds are {}", Quoted(word), Kind::ALL.map(Kind::name).join(", "))
        })
    }
}
