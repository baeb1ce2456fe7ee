//! Finds the layout in which a run's clean rows are written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::plan::Plan;
use flatmill_core::write::{LayoutComposer, Request, Writer};

use crate::job::{Job, Layout};
use crate::layouts::layouts;

impl Layout {
    /// `line_separator` wins over that of the layout's own job.
    pub(crate) fn new(layout: &Job, line_separator: Option<&String>, request: Request) -> Result<Layout> {
        let mut keys = layout.plan.job.clone();
        keys.output.line_separator = line_separator.cloned().or(keys.output.line_separator);
        Ok(Layout { writer: Arc::new(Writer::new(&layout.source, keys)?), request })
    }

    /// Makes what writes the rows of `plan`, which is one of the job's, if that has a `layout` in `[output]`.
    pub(crate) fn composer(job: &Job, plan: &Plan) -> Result<Option<Arc<LayoutComposer>>> {
        let layout = match (&job.written_layout, job.layout_path().filter(|_| plan.job.output.layout.is_some())) {
            (Some(layout), _) => layout.clone(),
            (None, Some(path)) => Layout::load(job, &path)?,
            (None, None) if job.asked.set.is_empty() => return Ok(None),
            (None, None) => return Err(Error::invalid("`--set` needs an output with a `layout`")),
        };
        Ok(Some(Arc::new(LayoutComposer::new(layout.writer, &plan.outputs, &layout.request)?)))
    }

    pub(crate) fn load(job: &Job, path: &Path) -> Result<Layout> {
        let output = &job.plan.job.output;
        let layout = job.layout_job.as_deref().cloned().map_or_else(|| job.load_layout(path), Ok);
        let mut layout =
            layout.map_err(|error| Error::invalid(format!("the `layout` in [output]: {error:#}")))?.with_params()?;
        if job.plan.cleanser.has_sensitive_fields {
            layout.plan = layout.plan_with(|keys| keys.make_sensitive(&|name| job.plan.is_sensitive(name)))?;
        }
        Layout::new(&layout, output.line_separator.as_ref(), Request { record: None, set: layout.asked.set.clone() })
    }
}

impl Job {
    /// Loads the job of its `layout`, with the values that this job and its caller set for it.
    pub(crate) fn load_layout(&self, path: &Path) -> Result<Job, crate::Error> {
        let mut layout = Job::load(path)?;
        let own =
            self.plan.job.output.set.0.iter().filter(|(name, _)| self.asked.set.iter().all(|(asked, _)| asked != name));
        layout.asked.set = own.chain(&self.asked.set).cloned().collect();
        Ok(layout)
    }

    /// What its `layout` names: a file beside the job or, if there is none, a built-in layout.
    pub(crate) fn layout_path(&self) -> Option<PathBuf> {
        let name = self.plan.job.output.layout.as_ref().filter(|_| self.written_layout.is_none())?;
        let beside = self.folder.join(name);
        Some(if !beside.is_file() && layouts().any(|(own, _)| own == name) { name.into() } else { beside })
    }
}
