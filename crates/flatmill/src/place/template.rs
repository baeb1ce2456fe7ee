//! A path with `{word}`s, which stands for one place or many.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Piece, pieces};
use jiff::Timestamp;

use super::{Place, expand, numbered};

/// What the environment and the job's folder bring in is plain text, braces and all.
#[derive(Clone)]
pub struct Template {
    folder: PathBuf,
    pieces: Vec<Piece<OsString>>,
    started: Timestamp,
    /// A database's URL is taken as it stands.
    database: Option<Place>,
}

impl Template {
    /// `written`, relative to `folder`, in a run that began at `started`.
    pub fn new(folder: &Path, written: &Path, started: Timestamp) -> Result<Template> {
        // A URL is refused first, since a brace may be part of its password.
        let database = Some(Place::new(folder, written)?).filter(|place| matches!(place, Place::Postgres(_)));
        let resolve = |piece| {
            Ok(match piece {
                Piece::Text(text) => Piece::Text(expand(Path::new(text))?.into()),
                Piece::Input => Piece::Input,
                Piece::Record => Piece::Record,
                Piece::Timestamp => Piece::Timestamp,
            })
        };
        let pieces = match written.to_str() {
            _ if database.is_some() => Vec::new(),
            Some(text) => pieces(text).map_err(Error::invalid)?.into_iter().map(resolve).collect::<Result<_>>()?,
            None => vec![Piece::Text(written.into())],
        };
        Ok(Template { folder: folder.into(), pieces, started, database })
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
        self.database.clone().unwrap_or_else(|| Place::local(&self.folder, &self.join(input, record, OsStr::to_owned)))
    }

    /// The place with `{input}` and `{record}` left standing.
    pub fn pattern(&self) -> Place {
        self.fill("{input}", "{record}")
    }

    /// What names the same places in a flag of a later run.
    pub fn as_flag(&self) -> Place {
        let escape =
            |text: &OsStr| text.to_str().map_or_else(|| text.to_owned(), |text| text.replace('{', "{{").into());
        let path = self.join("{input}", "{record}", escape);
        self.database.clone().unwrap_or_else(|| Place::local(Path::new(&escape(self.folder.as_os_str())), &path))
    }

    fn join(&self, input: &str, record: &str, text: impl Fn(&OsStr) -> OsString) -> PathBuf {
        let spell = |piece: &Piece<OsString>| match piece {
            Piece::Text(written) => text(written),
            Piece::Input => input.into(),
            Piece::Record => record.into(),
            Piece::Timestamp => self.started.strftime("%Y%m%dT%H%M%S%3fZ").to_string().into(),
        };
        self.pieces.iter().map(spell).collect::<OsString>().into()
    }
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
