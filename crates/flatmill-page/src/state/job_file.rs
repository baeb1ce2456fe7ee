//! The job named on the command line: the only file that is written.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{JOB_SIZE_LIMIT, Source};
use flatmill_io::file::Staged;
use flatmill_io::store::Staging;

use super::passwords::Passwords;
use crate::failure::{Answer, Failure};

#[derive(Default)]
pub(crate) struct JobFile {
    path: Option<PathBuf>,
    built_in: Option<&'static str>,
    /// The file as it was last read or written.
    known: Option<Vec<u8>>,
    passwords: Passwords,
}

/// What saving does if the file has changed on disk since it was last read or written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfChanged {
    Refuse,
    Overwrite,
}

impl JobFile {
    pub(crate) fn new(job: Option<&Path>) -> Result<JobFile> {
        let Some(path) = job else { return Ok(JobFile::default()) };
        if path.to_string_lossy().contains("://") {
            return Err(Error::invalid("a job is a local file, not a URL"));
        }
        Ok(match flatmill::layouts().find(|(name, _)| !path.is_file() && path.as_os_str() == *name) {
            Some((_, text)) => JobFile { built_in: Some(text), ..JobFile::default() },
            None => JobFile { path: Some(path.into()), ..JobFile::default() },
        })
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The job's text as the page may see it.
    pub(crate) fn load(&mut self) -> Result<Option<String>> {
        let Some(path) = &self.path else { return Ok(self.built_in.map(String::from)) };
        self.known = on_disk(path)?;
        let source = self.known.clone().map(|bytes| Source::new(path.display().to_string(), bytes)).transpose()?;
        Ok(source.map(|source| self.passwords.hide(&source.text)))
    }

    /// The name under which the job is downloaded.
    pub(crate) fn file_name(&self) -> String {
        self.path().and_then(Path::file_name).map_or("job.toml".into(), |name| name.to_string_lossy().into())
    }

    /// The page's text, with the passwords that `load` hid put back.
    pub(crate) fn with_passwords(&self, toml: &str) -> String {
        self.passwords.restore(toml)
    }

    /// Writes the page's text to the file, and gives the file's path as it is shown.
    pub(crate) fn save(&mut self, toml: &str, if_changed: IfChanged) -> Answer<String> {
        let Some(path) = &self.path else {
            let why = "`flatmill ui` was started with no job file to save to; download the job instead";
            return Err(Failure::refused(why));
        };
        let Source { name, text } = Source::new(path.display().to_string(), self.with_passwords(toml).into())?;
        if if_changed == IfChanged::Refuse && on_disk(path)? != self.known {
            return Err(Failure::conflict(format!("{name} has changed on disk since the page read it")));
        }
        Staged::create(path)
            .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.publish()))
            .map_err(|cause| Error::writing(&name, cause))?;
        self.known = Some(text.into());
        Ok(name)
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
