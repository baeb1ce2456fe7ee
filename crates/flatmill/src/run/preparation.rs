//! Gives a job what it gets from outside when a run starts: its parameters, the date, and the rows of its lists.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use flatmill_core::error::{Error, Result};
use flatmill_core::lookup::ListRows;
use flatmill_core::plan::param_value;
use flatmill_core::problem::show::{Escaped, Quoted, suggestion};
use jiff::Timestamp;
use jiff::civil::date;
use jiff::tz::TimeZone;

use super::lists::read_list;
use crate::job::Job;

impl Job {
    /// The job as one run has it. `writes` says that it is the layout of a table, whose fields may be set too.
    pub(crate) fn for_run(&self, writes: bool, cancel: Option<&AtomicBool>) -> Result<Job> {
        if self.is_prepared {
            return Ok(self.clone());
        }
        let mut job = self.with_params()?;
        if writes {
            job.note_uses_of_strict_rules();
        }
        if !writes && !job.has_layout() {
            job.refuse_other_values("the job has no such name in [params], and its output has no `layout`")?;
        }
        // If the layout cannot be loaded, that is told when it is needed.
        if let Some(layout) = job.layout_path().filter(|_| !writes).and_then(|path| job.load_layout(&path).ok()) {
            job = job.with_layout_job(layout.for_run(true, cancel)?)?;
        }
        let lists = job.plan.job.lookup.iter().map(|lookup| {
            read_list(&job, lookup, cancel)
                .map_err(|error| Error::new(error.kind, format!("the list {}: {error:#}", Quoted(&lookup.name))))
        });
        job.with_outside_values(lists.collect::<Result<_>>()?, job.today())
    }

    /// Writing applies the strict rules later, and only checking them notes whether they use the date or a list's column.
    pub(super) fn note_uses_of_strict_rules(&self) {
        // If they are invalid, that is told when they are applied.
        _ = self.with_strict_rules();
    }

    /// The job with the prepared job of its `layout`. What that calls sensitive is so in the rows that are read too.
    pub(super) fn with_layout_job(mut self, layout: Job) -> Result<Job> {
        if layout.plan.cleanser.has_sensitive_fields {
            self.plan = self.plan_with(|keys| keys.make_sensitive(&|name| layout.plan.is_sensitive(name)))?;
        }
        Ok(Job { layout_job: Some(Arc::new(layout)), ..self })
    }

    /// The date in the machine's time zone, in days since 1970. To find that zone takes longer than a small run does,
    /// so a job that does not use the date gets none.
    pub(super) fn today(&self) -> Option<i32> {
        let today = || (TimeZone::system().to_datetime(Timestamp::now()).date() - date(1970, 1, 1)).get_days();
        self.plan.job.uses_today.load(Ordering::Relaxed).then(today)
    }

    /// The job with the rows of each of its lists and the date, in days since 1970. Its runs read neither again.
    pub(crate) fn with_outside_values(&self, lists: Vec<ListRows>, today: Option<i32>) -> Result<Job> {
        let mut job = Job { is_prepared: true, ..self.clone() };
        if !lists.is_empty() || today.is_some() {
            job.plan = self.plan_with(|keys| {
                keys.today = today.unwrap_or_default();
                for (lookup, rows) in keys.lookup.0.iter_mut().zip(lists) {
                    lookup.list = Arc::new(lookup.list.with_rows(rows));
                }
            })?;
        }
        Ok(job)
    }

    /// The files of its lists and of its layout's, as they were found.
    pub(super) fn list_files(&self) -> impl Iterator<Item = &Path> {
        let lookups =
            self.layout_job.iter().map(|layout| &**layout).chain([self]).flat_map(|job| job.plan.job.lookup.iter());
        lookups.filter_map(|lookup| lookup.list.rows()).map(|rows| Path::new(&rows.file)).filter(|file| file.is_file())
    }

    /// Moves the values that the caller has set for parameters into the job's keys.
    pub(crate) fn with_params(&self) -> Result<Job> {
        let mut job = self.clone();
        let mut params = job.plan.job.params.clone();
        job.asked.set.retain(|(name, text)| {
            let name = name.strip_prefix("params.").unwrap_or(name);
            let param = params.0.iter_mut().find(|param| param.name == name);
            param.map(|param| param.text.clone_from(text)).is_none()
        });
        if job.asked.set.len() < self.asked.set.len() {
            params.0.iter().try_for_each(|param| param_value(param).map(drop)).map_err(Error::invalid)?;
            job.plan = self.plan_with(|keys| keys.params = params)?;
        }
        Ok(job)
    }

    /// The job with the values that are set, which must all be for parameters. Its columns have the types of its runs,
    /// since those depend on neither the lists nor the date.
    #[doc(hidden)]
    pub fn with_only_params(&self) -> Result<Job> {
        let job = self.with_params()?;
        job.refuse_other_values("the job has no such name in [params]").map(|()| job)
    }

    /// Fails if a value is still set once the parameters have taken theirs.
    fn refuse_other_values(&self, why: &str) -> Result<()> {
        let Some((name, _)) = self.asked.set.first() else { return Ok(()) };
        let advice = suggestion(name, self.param_names());
        Err(Error::invalid(format!("cannot set `{}`: {why}{advice}", Escaped(name))))
    }

    #[doc(hidden)]
    pub fn param_names(&self) -> impl Iterator<Item = &str> {
        self.plan.job.params.0.iter().map(|param| param.name.as_str())
    }
}
