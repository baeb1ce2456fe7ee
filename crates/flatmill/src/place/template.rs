//! A path with `{word}`s, which stands for one place or many.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Piece, pieces};
use jiff::Timestamp;

use super::{Place, expand, numbered, url};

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
    pub fn new(folder: &Path, written: &Path, started: Timestamp) -> Result<Template> {
        // A URL is dealt with first, since a brace may be part of its password.
        if let Some((server, path)) = url::split(folder, written)? {
            let pieces = resolve(&path, |text| url::decode(text).map(OsString::from))?;
            return Ok(Template { base: Place::Remote(server), pieces, started });
        }
        if let database @ Place::Postgres(_) = Place::new(folder, written)? {
            return Ok(Template { base: database, pieces: Vec::new(), started });
        }
        let pieces = match written.to_str() {
            Some(text) => resolve(text, |text| expand(Path::new(text)).map(OsString::from))?,
            None => vec![Piece::Text(written.into())],
        };
        Ok(Template { base: Place::File(folder.into()), pieces, started })
    }

    /// The flag's path or else the job's.
    pub fn choose(flag: Option<&Path>, folder: &Path, key: Option<&str>, started: Timestamp) -> Result<Option<Self>> {
        let written = flag.map(|path| (Path::new(""), path)).or(key.map(|text| (folder, Path::new(text))));
        written.map(|(folder, path)| Template::new(folder, path, started)).transpose()
    }

    pub fn by_input(&self) -> bool {
        self.pieces.contains(&Piece::Input)
    }

    pub fn by_record(&self) -> bool {
        self.pieces.contains(&Piece::Record)
    }

    /// `input` is a name from [`InputNames`].
    pub fn fill(&self, input: &str, record: &str) -> Place {
        self.place(input, record, OsStr::to_owned)
    }

    /// The place with `{input}` and `{record}` left standing.
    pub fn pattern(&self) -> Place {
        self.fill("{input}", "{record}")
    }

    /// What names the same places in a flag of a later run.
    pub fn as_flag(&self) -> Place {
        let escape =
            |text: &OsStr| text.to_str().map_or_else(|| text.to_owned(), |text| text.replace('{', "{{").into());
        self.place("{input}", "{record}", escape)
    }

    fn place(&self, input: &str, record: &str, text: impl Fn(&OsStr) -> OsString) -> Place {
        let spell = |piece: &Piece<OsString>| match piece {
            Piece::Text(written) => text(written),
            Piece::Input => input.into(),
            Piece::Record => record.into(),
            Piece::Timestamp => self.started.strftime("%Y%m%dT%H%M%S%3fZ").to_string().into(),
        };
        let path: OsString = self.pieces.iter().map(spell).collect();
        match &self.base {
            Place::File(folder) => Place::local(Path::new(&text(folder.as_os_str())), Path::new(&path)),
            Place::Remote(server) => Place::Remote(server.at(path.to_string_lossy())),
            whole => whole.clone(),
        }
    }
}

/// The pieces of `written`, with `plain` of each text.
fn resolve(written: &str, plain: impl Fn(&str) -> Result<OsString>) -> Result<Vec<Piece<OsString>>> {
    let resolve = |piece| {
        Ok(match piece {
            Piece::Text(text) => Piece::Text(plain(text)?),
            Piece::Input => Piece::Input,
            Piece::Record => Piece::Record,
            Piece::Timestamp => Piece::Timestamp,
        })
    };
    pieces(written).map_err(Error::invalid)?.into_iter().map(resolve).collect()
}

/// What `{input}` stands for: for each input of a run, a file name that no other has, even in another letter case.
#[derive(Default)]
pub struct InputNames(HashMap<String, u64>);

impl InputNames {
    /// `path` may come from an archive, so only its last part is used, and that cannot lead out of a folder.
    pub fn next(&mut self, path: &str) -> String {
        let name = match path.rsplit(['/', '\\']).next().unwrap_or_default() {
            "-" => "stdin".to_owned(),
            dots if dots.trim_matches(['.', ' ']).is_empty() => "_".to_owned(),
            name => name.replace(|c: char| c.is_control() || c == ':', "_").replace("${", "_{"),
        };
        let key = name.to_lowercase();
        let mut number = self.0.get(&key).copied().unwrap_or(1);
        while self.0.contains_key(&numbered(&key, number)) {
            number += 1;
        }
        self.0.insert(numbered(&key, number), 1);
        self.0.insert(key, number);
        numbered(&name, number)
    }
}
