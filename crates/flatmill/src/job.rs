//! A loaded job.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill_core::error::Error as Inner;
use flatmill_core::job::{self, Compression, JOB_SIZE_LIMIT, OutputFormat, Source};
use flatmill_core::layout;
use flatmill_core::plan::{MaxRejects, Mode, Plan};
use flatmill_core::problem::show::suggestion;
use flatmill_core::write::{Request, Writer};

use crate::error::Error;
use crate::layouts::layouts;

/// A job, checked whole. It is cheap to clone, and may be run any number of times.
#[derive(Clone)]
pub struct Job {
    pub(crate) source: Arc<Source>,
    /// What the job's own paths are relative to.
    pub(crate) folder: PathBuf,
    /// The file that it came from.
    pub(crate) file: Option<PathBuf>,
    pub(crate) plan: Arc<Plan>,
    /// The mode in which its runs start.
    pub(crate) mode: Mode,
    pub(crate) asked: Asked,
    /// The layout that its rows are written in, if that is read already, as it is for the table of a [`Job::write`].
    pub(crate) written_layout: Option<Layout>,
    /// Whether it has its parameters, its lists and the date, as one run has them.
    pub(crate) is_prepared: bool,
    /// The job that its `layout` names, once that has been prepared with it.
    pub(crate) layout_job: Option<Arc<Job>>,
}

/// A layout to write, with what is said of the rows besides their columns.
#[derive(Clone)]
pub(crate) struct Layout {
    pub writer: Arc<Writer>,
    pub request: Request,
}

/// What the caller has changed. Writing goes by these, and not by what the job says of reading.
#[derive(Clone, Default)]
pub(crate) struct Asked {
    pub max_rejects: Option<String>,
    pub records: Vec<String>,
    pub set: Vec<(String, String)>,
}

impl Job {
    /// Reads and checks a job file. Its paths are relative to its folder.
    ///
    /// Where there is no such file, the name of one of the [`layouts`] gives that job.
    pub fn load(path: impl AsRef<Path>) -> Result<Job, Error> {
        let path = path.as_ref();
        let is_file = path.symlink_metadata().is_ok() && !path.is_dir();
        if let Some((name, text)) = layouts().find(|(name, _)| !is_file && path.as_os_str() == *name) {
            return Job::of(Source { name: name.into(), text: text.into() });
        }
        if !is_file && path.to_string_lossy().contains("://") {
            // It is not quoted, since it may hold a password.
            return Err(Error::new(Inner::invalid("a job is a local file, not a URL: name the job before its inputs")));
        }
        let refuse = |cause: io::Error| {
            let advice = suggestion(&path.to_string_lossy(), layouts().map(|(name, _)| name).filter(|_| !is_file));
            let cause =
                if advice.is_empty() { cause } else { io::Error::other(format!("no such file or layout{advice}")) };
            Error::new(Inner::invalid(format!("cannot read the job {}", path.display())).because(cause))
        };
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(JOB_SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes))
            .map_err(refuse)?;
        let source = Source::new(path.display().to_string(), bytes).map_err(Error::new)?;
        let job = Job::of(source)?.with_strict_rules_checked()?;
        Ok(Job { folder: path.parent().unwrap_or(Path::new("")).into(), file: Some(path.into()), ..job })
    }

    /// Checks a job given as TOML text. Its paths are relative to the working folder.
    pub fn parse(toml: &str) -> Result<Job, Error> {
        Job::of(Source::new("the job".into(), toml.into()).map_err(Error::new)?)?.with_strict_rules_checked()
    }

    fn of(source: Source) -> Result<Job, Error> {
        let plan = source.parse().and_then(|job| Plan::new(&source, job)).map_err(Error::new)?;
        Ok(Job::of_plan(source, plan))
    }

    /// A mistake in a strict rule is told at once, and not on the day when the rule is first applied.
    fn with_strict_rules_checked(self) -> Result<Job, Error> {
        self.with_strict_rules().map(|_| self)
    }

    pub(crate) fn of_plan(source: Source, plan: Plan) -> Job {
        Job {
            source: Arc::new(source),
            folder: PathBuf::new(),
            file: None,
            plan: Arc::new(plan),
            mode: Mode::First,
            asked: Asked::default(),
            written_layout: None,
            is_prepared: false,
            layout_job: None,
        }
    }

    /// The same job with another `encoding`.
    pub fn with_encoding(&self, name: &str) -> Result<Job, Error> {
        layout::encoding(name).map_err(|why| Error::new(Inner::invalid(why)))?;
        self.changed(|job| job.input.encoding = Some(name.into()))
    }

    /// The same job, holding its inputs to its `strict` rules too. [`Job::write`] always applies those.
    pub fn with_strict_rules(&self) -> Result<Job, Error> {
        if self.plan.job.has_strict_rules() { self.changed(|job| job.is_strict = true) } else { Ok(self.clone()) }
    }

    /// The same job, delivering only these record types. In [`Job::write`], the one type is that of the table's rows.
    pub fn with_records(&self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Job, Error> {
        let records: Vec<String> = names.into_iter().map(Into::into).collect();
        let job = self.changed(|job| job.output.record = job::List(records.clone()))?;
        Ok(Job { asked: Asked { records, ..job.asked }, ..job })
    }

    /// The same job, with a value for one of its `[params]`, or for a field of the layout that it writes, such as `batch.company_name`.
    ///
    /// The value is spelled as in CSV output. It is checked when a run starts.
    pub fn with_value(&self, field: &str, value: &str) -> Job {
        let mut job = self.clone();
        job.asked.set.push((field.into(), value.into()));
        job
    }

    /// The same job with another `max_rejects`: a count such as `"10"`, or a share such as `"5%"`.
    pub fn with_max_rejects(&self, limit: &str) -> Result<Job, Error> {
        limit.parse::<MaxRejects>().map_err(|why| Error::new(Inner::invalid(format!("`--max-rejects`: {why}"))))?;
        let job = self.changed(|job| job.cleanse.max_rejects = Some(job::Literal(limit.into())))?;
        Ok(Job { asked: Asked { max_rejects: Some(limit.into()), ..job.asked }, ..job })
    }

    /// The same job, whose runs and batches all read corrected reject files. See
    /// [`Run::resubmit`](crate::Run::resubmit).
    pub fn for_resubmit(&self) -> Result<Job, Error> {
        self.in_mode(&self.plan, Mode::Resubmit).map_err(Error::new)?;
        Ok(Job { mode: Mode::Resubmit, ..self.clone() })
    }

    /// `plan`, which is one of this job's, as it is for the kind of input that `mode` names.
    pub(crate) fn in_mode(&self, plan: &Arc<Plan>, mode: Mode) -> Result<Arc<Plan>, Inner> {
        if mode == plan.mode {
            Ok(plan.clone())
        } else {
            Plan::in_mode(&self.source, plan.job.clone(), mode).map(Arc::new)
        }
    }

    pub(crate) fn changed(&self, change: impl FnOnce(&mut job::Job)) -> Result<Job, Error> {
        Ok(Job { plan: self.plan_with(change).map_err(Error::new)?, ..self.clone() })
    }

    pub(crate) fn plan_with(&self, change: impl FnOnce(&mut job::Job)) -> Result<Arc<Plan>, Inner> {
        let mut job = self.plan.job.clone();
        change(&mut job);
        Plan::new(&self.source, job).map(Arc::new)
    }

    /// The plan for an output in `format`. A plan gives either columns or `source` text, so the job's own may not do.
    pub(crate) fn plan_for(&self, format: OutputFormat, compression: Option<Compression>) -> Result<Arc<Plan>, Inner> {
        let own = &self.plan.job.output;
        // Another format has no use for the job's `layout`, under which no record may be discarded.
        let drops_layout = own.layout.is_some() && format != OutputFormat::Fixed;
        if own.is_source() == (format == OutputFormat::Source) && !drops_layout {
            return Ok(self.plan.clone());
        }
        // The other keys were meant for the job's own format.
        self.plan_with(|job| {
            let record = job.output.record.clone();
            job.output = job::Output { format: Some(format), compression, record, ..Default::default() };
        })
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Job").field(&self.source.name).finish()
    }
}
