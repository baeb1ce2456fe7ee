//! A loaded job.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill_core::error::Error as Inner;
use flatmill_core::job::{self, JOB_SIZE_LIMIT, Source};
use flatmill_core::plan::{self, Plan};

use crate::{Batches, Error, Run};

/// A job, checked whole. It is cheap to clone, and may be run any number of times.
#[derive(Clone)]
pub struct Job {
    source: Arc<Source>,
    /// What the job's own paths are relative to.
    pub(crate) folder: PathBuf,
    /// The file that it came from.
    pub(crate) file: Option<PathBuf>,
    pub(crate) plan: Arc<Plan>,
}

impl Job {
    /// Reads and checks a job file. Its paths are relative to its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Job, Error> {
        let path = path.as_ref();
        let refuse =
            |cause| Error::new(Inner::invalid(format!("cannot read the job {}", path.display())).because(cause));
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(JOB_SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes))
            .map_err(refuse)?;
        let source = Source::new(path.display().to_string(), bytes).map_err(Error::new)?;
        let job = Job::of(source)?;
        Ok(Job { folder: path.parent().unwrap_or(Path::new("")).into(), file: Some(path.into()), ..job })
    }

    /// Checks a job given as TOML text. Its paths are relative to the working folder.
    pub fn parse(toml: &str) -> Result<Job, Error> {
        Job::of(Source::new("the job".into(), toml.into()).map_err(Error::new)?)
    }

    fn of(source: Source) -> Result<Job, Error> {
        let plan = source.parse().and_then(|job| Plan::new(&source, job)).map_err(Error::new)?;
        Ok(Job { source: Arc::new(source), folder: PathBuf::new(), file: None, plan: Arc::new(plan) })
    }

    /// The same job with another `encoding`.
    pub fn with_encoding(&self, name: &str) -> Result<Job, Error> {
        plan::encoding(name).map_err(|why| Error::new(Inner::invalid(why)))?;
        self.changed(|job| job.input.encoding = Some(name.into()))
    }

    /// The same job, delivering only these record types.
    pub fn with_records(&self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Job, Error> {
        self.changed(|job| job.output.record = job::List(names.into_iter().map(Into::into).collect()))
    }

    /// The same job, for reading a corrected reject file: its runs replace no file, and move no input.
    pub fn for_resubmit(&self) -> Result<Job, Error> {
        self.changed(|job| job.resubmit = true)
    }

    fn changed(&self, change: impl FnOnce(&mut job::Job)) -> Result<Job, Error> {
        let mut job = self.plan.job.clone();
        change(&mut job);
        Ok(Job { plan: Arc::new(Plan::new(&self.source, job).map_err(Error::new)?), ..self.clone() })
    }

    /// Starts to describe a whole run: inputs, clean output, rejects and report.
    pub fn run(&self) -> Run<'_> {
        Run::new(self)
    }

    /// The clean records of `input` as Arrow batches. Nothing is written, so no reject file either.
    pub fn batches<'a, R: Read>(&self, input: R) -> Result<Batches<'a, R>, Error> {
        Batches::new(self, input).map_err(Error::new)
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Job").field(&self.source.name).finish()
    }
}
