//! The kinds of layout, and how a file's contents tell them apart.

use std::str::FromStr;

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;

use crate::layout::LayoutText;
use crate::sheet;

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

    pub(crate) fn of(layout: &LayoutText) -> Result<Kind> {
        let text = layout.text.trim_start();
        let is_xml = text.starts_with('<');
        let entry = pattern!(
            r"(?i)(^|\s)[0-9]{1,2}\s[^;]*?\s(pic(ture)?\s+(is\s+)?[-+*$.,(sxa9zvpbng0]|comp(utational)?-[12]\b)"
        );
        let copy = pattern!(
            r#"(?i)(^|\s)(copy\s+["'\w]\S*(\.(\s|$)|\s+(of|in|replacing|suppress)\s)|exec\s+sql\s+include\s|(\+\+include|-inc)\s)"#
        );
        let names_dictionary = pattern!(r"(?m)^\s*(qui\w*\s+)?infile\s+using\s");
        let stata =
            pattern!(r"(?m)^\s*((infile|infix)\s+)?dictionary\s*(using\b|\{)|^\s*(qui\w*\s+)?infix(\s+[^\s,;|]|\s*$)");
        let sas = pattern!(r"(?im)(^|;|\*/)\s*input\s+[^;]*[0-9][^;]*;|(^|;)\s*infile\s[^;]*;");
        let found = match () {
            _ if is_xml && text.contains("FlatFileProfile") => Some(Kind::Boomi),
            _ if is_xml && pattern!(r"<(step|purity-config)\b").is_match(text) => Some(Kind::Ataccama),
            _ if is_xml => None,
            _ if stata.is_match(text) || names_dictionary.is_match(text) => Some(Kind::Stata),
            _ if sheet::is_sheet(layout) => Some(Kind::Csv),
            _ if sas.is_match(text) => Some(Kind::Sas),
            _ => (entry.is_match(text) || copy.is_match(text)).then_some(Kind::Copybook),
        };
        if let Some(kind) = found {
            return Ok(kind);
        }
        let kinds = Kind::ALL.map(Kind::name).join(", ");
        let advice = format!("say it with `--from` ({kinds}), or, if it is the data itself, try `flatmill infer`");
        layout.refuse(None, format!("cannot tell what kind of layout this is; {advice}"))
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
