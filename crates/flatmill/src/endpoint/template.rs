//! A path with `{word}`s, which stands for one endpoint or many.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::file::{PGP_EXTENSIONS, has_pgp_extension, without_pgp_extension};
use flatmill_core::job::{PathToken, Pgp, path_tokens};
use flatmill_io::store::{Context, Location};
use jiff::Timestamp;

use super::names::{InputWords, time_in_name};
use super::resolved::Endpoint;
use super::url;
use super::variables::expand;

/// Only the path as it is written can hold words. A brace in an environment variable or in the job's folder is plain
/// text.
#[derive(Clone)]
pub(crate) struct Template {
    /// The folder or the server at which the tokens start, or a database's URL as it stands.
    base: Endpoint,
    tokens: Vec<PathToken<OsString>>,
    started: Timestamp,
    /// Whether each of its files is encrypted, and so gets the extension `.pgp` if it has none of that kind.
    is_encrypted: bool,
}

impl Template {
    /// `written`, relative to `folder`, in a run that began at `started`.
    pub(crate) fn new(folder: &Path, written: &Path, started: Timestamp, context: &Context<'_>) -> Result<Template> {
        // A URL is dealt with first, since a brace may be part of its password.
        if let Some((server, path)) = url::split(folder, written, context)? {
            let tokens = resolve(&path, |text| url::decode(text).map(OsString::from))?;
            return Ok(Template { base: Endpoint::File(server), tokens, started, is_encrypted: false });
        }
        let (base, _) = Endpoint::split(folder, written, context)?;
        let tokens = match written.to_str() {
            _ if matches!(base, Endpoint::Postgres(_)) => Vec::new(),
            Some(text) => resolve(text, |text| expand(Path::new(text)).map(OsString::from))?,
            None => vec![PathToken::Text(written.into())],
        };
        Ok(Template { base, tokens, started, is_encrypted: false })
    }

    /// The flag's path or else the job's.
    pub(crate) fn choose(
        flag: Option<&Path>,
        folder: &Path,
        key: Option<&str>,
        started: Timestamp,
        context: &Context<'_>,
    ) -> Result<Option<Template>> {
        let written = flag.map(|path| (Path::new(""), path)).or(key.map(|text| (folder, Path::new(text))));
        written.map(|(folder, path)| Template::new(folder, path, started, context)).transpose()
    }

    /// The path as it is for files that hold rejected or repaired values, which `keys` may protect. `is_named` is false
    /// for a default.
    ///
    /// Only a job without recipients writes such a file in plain text, and only under a name that its user chose whole.
    pub(crate) fn protected_by(self, keys: &Pgp, is_named: bool) -> Template {
        let is_chosen = is_named && self.tokens.last() != Some(&PathToken::Input);
        let is_encrypted = keys.has_recipients() || keys.can_encrypt() && !is_chosen;
        Template { is_encrypted: is_encrypted && !self.pattern().is_stream(), ..self }
    }

    pub(crate) fn has(&self, word: PathToken<OsString>) -> bool {
        self.tokens.contains(&word)
    }

    /// Whether its endpoint depends on the input.
    pub(crate) fn by_input(&self) -> bool {
        self.has(PathToken::Input) || self.has(PathToken::Folder)
    }

    pub(crate) fn by_record(&self) -> bool {
        self.has(PathToken::Record)
    }

    /// For an input on a server, a relative local path starts from that input's folder. Any other path stays as it is.
    pub(crate) fn beside(&self, input: &Location) -> Template {
        let is_relative = matches!(&self.tokens[..], [PathToken::Text(first), ..] if Path::new(first).is_relative())
            || self.tokens.first() == Some(&PathToken::Timestamp);
        match &self.base {
            Endpoint::File(base) if base.is_local() && is_relative && !input.is_local() => {
                Template { base: Endpoint::File(input.folder()), ..self.clone() }
            }
            _ => self.clone(),
        }
    }

    pub(crate) fn fill(&self, words: &InputWords, record: &str) -> Endpoint {
        self.fill_all(words, record, &time_in_name(self.started))
    }

    pub(crate) fn fill_all(&self, words: &InputWords, record: &str, timestamp: &str) -> Endpoint {
        // For `day.txt.pgp`, `{input}.pgp` gives the extension once.
        let input = match &self.tokens[..] {
            [.., PathToken::Input, PathToken::Text(last)] if is_pgp_ending(last) => {
                without_pgp_extension(words.input.as_ref())
            }
            _ => words.input.clone().into(),
        };
        let spell = |token: &PathToken<OsString>| match token {
            PathToken::Text(written) => written.clone(),
            PathToken::Input => input.clone().into(),
            PathToken::Folder => (&words.folder).into(),
            PathToken::Record => record.into(),
            PathToken::Timestamp => timestamp.into(),
        };
        let mut path: OsString = self.tokens.iter().map(spell).collect();
        match (self.is_encrypted, has_pgp_extension(Path::new(&path))) {
            (true, false) => path.push(".pgp"),
            // A plain input may be named `.asc`, but what is written from it must not seem to be encrypted.
            (false, true) if self.tokens.last() == Some(&PathToken::Input) => path.push(".txt"),
            _ => {}
        }
        self.base.join(Path::new(&path))
    }

    /// The endpoint with `{input}`, `{folder}` and `{record}` left standing.
    pub(crate) fn pattern(&self) -> Endpoint {
        self.fill(&InputWords { input: "{input}".into(), folder: "{folder}".into() }, "{record}")
    }

    /// What names the same endpoints in a flag of a later run.
    pub(crate) fn as_flag(&self) -> Endpoint {
        let escape =
            |text: &OsStr| text.to_str().map_or_else(|| text.to_owned(), |text| text.replace('{', "{{").into());
        let base = match &self.base {
            Endpoint::File(folder) => Endpoint::File(folder.at(escape(folder.path().as_os_str()))),
            whole => whole.clone(),
        };
        let tokens = self.tokens.iter().map(|token| match token {
            PathToken::Text(text) => PathToken::Text(escape(text)),
            word => word.clone(),
        });
        Template { base, tokens: tokens.collect(), started: self.started, is_encrypted: false }.pattern()
    }
}

fn is_pgp_ending(text: &OsStr) -> bool {
    PGP_EXTENSIONS.iter().any(|extension| text.eq_ignore_ascii_case(format!(".{extension}")))
}

/// Divides `written` into words and texts, and passes each text through `plain`.
fn resolve(written: &str, plain: impl Fn(&str) -> Result<OsString>) -> Result<Vec<PathToken<OsString>>> {
    let resolve = |token| {
        Ok(match token {
            PathToken::Text(text) => PathToken::Text(plain(text)?),
            PathToken::Input => PathToken::Input,
            PathToken::Folder => PathToken::Folder,
            PathToken::Record => PathToken::Record,
            PathToken::Timestamp => PathToken::Timestamp,
        })
    };
    path_tokens(written).map_err(Error::invalid)?.into_iter().map(resolve).collect()
}
