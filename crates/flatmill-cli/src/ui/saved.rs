//! The job named on the command line: the only file that is written.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use flatmill_core::error::{Error, Result};
use flatmill_core::job::{JOB_SIZE_LIMIT, Source};
use flatmill_io::file::Staged;
use flatmill_io::store::Staging;
use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::{Answer, Failure};
use super::passwords::Passwords;
use super::session::{Session, locked};

#[derive(Default)]
pub struct Saved {
    path: Option<PathBuf>,
    built_in: Option<&'static str>,
    /// The file as it was last read or written.
    known: Option<Vec<u8>>,
    pub passwords: Passwords,
}

impl Saved {
    pub fn new(job: Option<&Path>) -> Result<Saved> {
        let Some(path) = job else { return Ok(Saved::default()) };
        if path.to_string_lossy().contains("://") {
            return Err(Error::invalid("a job is a local file, not a URL"));
        }
        Ok(match flatmill::layouts().find(|(name, _)| !path.is_file() && path.as_os_str() == *name) {
            Some((_, text)) => Saved { built_in: Some(text), ..Saved::default() },
            None => Saved { path: Some(path.into()), ..Saved::default() },
        })
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The job's text as the page may see it.
    pub fn load(&mut self) -> Result<Option<String>> {
        let Some(path) = &self.path else { return Ok(self.built_in.map(String::from)) };
        self.known = on_disk(path)?;
        let source = self.known.clone().map(|bytes| Source::new(path.display().to_string(), bytes)).transpose()?;
        Ok(source.map(|source| self.passwords.hide(&source.text)))
    }
}

fn on_disk(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(JOB_SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)) {
        Ok(_) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::invalid(format!("cannot read the job {}", path.display())).because(cause)),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Save {
    toml: String,
    #[serde(default)]
    overwrite: bool,
}

pub fn save(session: &Session, Save { toml, overwrite }: Save) -> Answer<Value> {
    let mut saved = locked(&session.saved);
    let Some(path) = saved.path.clone() else {
        return Err(Failure::refused(
            "`flatmill ui` was started with no job file to save to; download the job instead",
        ));
    };
    let Source { name, text } = Source::new(path.display().to_string(), saved.passwords.restore(&toml).into())?;
    if !overwrite && on_disk(&path)? != saved.known {
        return Err(Failure(StatusCode::CONFLICT, format!("{name} has changed on disk since the page read it")));
    }
    Staged::create(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.publish()))
        .map_err(|cause| Error::writing(&name, cause))?;
    saved.known = Some(text.into());
    Ok(json!({ "path": name }))
}
