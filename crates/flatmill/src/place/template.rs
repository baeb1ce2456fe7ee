//! A path with `{word}`s, which stands for one place or many.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Piece, pieces};
use flatmill_io::store::{Context, Location};
use jiff::Timestamp;

use super::names::seems_encrypted;
use super::{Place, Words, expand, url};

/// What the environment and the job's folder bring in is plain text, braces and all.
#[derive(Clone)]
pub struct Template {
    /// The folder or the server at which the pieces start, or a database's URL as it stands.
    base: Place,
    pieces: Vec<Piece<OsString>>,
    started: Timestamp,
}

impl Template {
    /// `written`, relative to `folder`, in a run that began at `started`.
    pub fn new(folder: &Path, written: &Path, started: Timestamp, context: &Context<'_>) -> Result<Template> {
        // A URL is dealt with first, since a brace may be part of its password.
        if let Some((server, path)) = url::split(folder, written, context)? {
            let pieces = resolve(&path, |text| url::decode(text).map(OsString::from))?;
            return Ok(Template { base: Place::File(server), pieces, started });
        }
        let (base, _) = Place::split(folder, written, context)?;
        let pieces = match written.to_str() {
            _ if matches!(base, Place::Postgres(_)) => Vec::new(),
            Some(text) => resolve(text, |text| expand(Path::new(text)).map(OsString::from))?,
            None => vec![Piece::Text(written.into())],
        };
        Ok(Template { base, pieces, started })
    }

    /// The flag's path or else the job's.
    pub fn choose(
        flag: Option<&Path>,
        folder: &Path,
        key: Option<&str>,
        started: Timestamp,
        context: &Context<'_>,
    ) -> Result<Option<Template>> {
        let written = flag.map(|path| (Path::new(""), path)).or(key.map(|text| (folder, Path::new(text))));
        written.map(|(folder, path)| Template::new(folder, path, started, context)).transpose()
    }

    pub fn has(&self, word: Piece<OsString>) -> bool {
        self.pieces.contains(&word)
    }

    /// Whether its place depends on the input.
    pub fn by_input(&self) -> bool {
        self.has(Piece::Input) || self.has(Piece::Folder)
    }

    pub fn by_record(&self) -> bool {
        self.has(Piece::Record)
    }

    /// The same path from each input's folder on its server, if it is a relative local one.
    pub fn beside(&self, input: &Location) -> Template {
        let is_relative = matches!(&self.pieces[..], [Piece::Text(first), ..] if Path::new(first).is_relative())
            || self.pieces.first() == Some(&Piece::Timestamp);
        match &self.base {
            Place::File(base) if base.is_local() && is_relative && !input.is_local() => {
                Template { base: Place::File(input.folder()), ..self.clone() }
            }
            _ => self.clone(),
        }
    }

    pub fn fill(&self, words: &Words, record: &str) -> Place {
        self.fill_all(words, record, &self.started.strftime("%Y%m%dT%H%M%S%3fZ").to_string())
    }

    pub fn fill_all(&self, words: &Words, record: &str, timestamp: &str) -> Place {
        let spell = |piece: &Piece<OsString>| match piece {
            Piece::Text(written) => written.clone(),
            Piece::Input => (&words.input).into(),
            Piece::Folder => (&words.folder).into(),
            Piece::Record => record.into(),
            Piece::Timestamp => timestamp.into(),
        };
        let mut path: OsString = self.pieces.iter().map(spell).collect();
        // A plain input may be named `.asc`, but what is written from it must not seem to be encrypted.
        if self.pieces.last() == Some(&Piece::Input) && seems_encrypted(Path::new(&path)) {
            path.push(".txt");
        }
        self.base.join(Path::new(&path))
    }

    /// The place with `{input}`, `{folder}` and `{record}` left standing.
    pub fn pattern(&self) -> Place {
        self.fill(&Words { input: "{input}".into(), folder: "{folder}".into() }, "{record}")
    }

    /// What names the same places in a flag of a later run.
    pub fn as_flag(&self) -> Place {
        let escape =
            |text: &OsStr| text.to_str().map_or_else(|| text.to_owned(), |text| text.replace('{', "{{").into());
        let base = match &self.base {
            Place::File(folder) => Place::File(folder.at(escape(folder.path().as_os_str()))),
            whole => whole.clone(),
        };
        let pieces = self.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => Piece::Text(escape(text)),
            word => word.clone(),
        });
        Template { base, pieces: pieces.collect(), started: self.started }.pattern()
    }
}

/// The pieces of `written`, with `plain` of each text.
fn resolve(written: &str, plain: impl Fn(&str) -> Result<OsString>) -> Result<Vec<Piece<OsString>>> {
    let resolve = |piece| {
        Ok(match piece {
            Piece::Text(text) => Piece::Text(plain(text)?),
            Piece::Input => Piece::Input,
            Piece::Folder => Piece::Folder,
            Piece::Record => Piece::Record,
            Piece::Timestamp => Piece::Timestamp,
        })
    };
    pieces(written).map_err(Error::invalid)?.into_iter().map(resolve).collect()
}
