//! What the command, the page and the Python package need of a run. None of it is promised.

use std::io::{Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow_schema::SchemaRef;
use flatmill_core::cleanse::Correction;
use flatmill_core::error::{Error as Inner, Result};
use flatmill_core::file::SharedFile;
use flatmill_core::job::{At, Lookup, Output, OutputFormat, Pgp, Refusal};
use flatmill_core::lookup::{ListRows, ReferenceList};
use flatmill_core::plan::{Mode, Plan, build};
use flatmill_core::problem::show::{Escaped, Quoted};
use flatmill_core::resubmit::EarlierRun;
use flatmill_core::sink::{Report, Reshape};
use flatmill_core::write::LayoutComposer;
use flatmill_io::file::Packing;
use flatmill_io::store::{Context, Location};

use super::builder::Run;
use super::consumer::JudgedRecords;
use super::intake::find_inputs;
use super::lists::read_list;
use crate::batches::only_schema;
use crate::error::Error;
use crate::inputs::{GivenInput, Input, LeftBehind};
use crate::job::{Job, Layout};
use crate::resubmit::Resubmitted;

/// Gives one of a job's lists with its rows, or says why it does not.
type ListReader<'r> = &'r dyn Fn(&Job, &Lookup) -> Result<Arc<ReferenceList>, String>;

/// Some of a file's lines, which can be judged without the rest.
pub struct FilePart {
    /// The job that reads them as it would in the whole file.
    pub job: Job,
    /// What messages call them.
    pub name: String,
    /// The bytes to read first: the file's BOM and header lines.
    pub lead: Vec<u8>,
    /// Where the lines are in the file.
    pub range: Range<u64>,
}

/// What the reasons of a reject file say about how to read it.
pub struct RecalledRejects {
    /// Which of its records were delivered, and how long its lines were.
    pub earlier: Arc<EarlierRun>,
    /// Whether it is an input that could not be read, and so is read like any input.
    pub is_unread: bool,
    /// The record types that give no rows.
    pub left_out: Vec<Arc<str>>,
}

impl RecalledRejects {
    /// Reads the reasons beside the reject file at `path`. It fails if they say that the file must not go in.
    pub fn of(name: &str, path: &Path, plan: &Plan) -> Result<RecalledRejects> {
        let input = Input { name: name.into(), ..Input::of_file(Location::local(path), None) };
        let file = Resubmitted::admit(&input, plan, &Context::new(None, None))?;
        let left_out = file.left_out().iter().map(|name| name.as_str().into()).collect();
        Ok(RecalledRejects { is_unread: file.is_unread(), left_out, earlier: file.earlier })
    }
}

#[doc(hidden)]
impl Job {
    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The same job for [`Run::stream`]: it has no output, reject file or sheet of its own, and moves or skips no input.
    ///
    /// It keeps a `layout` only if [`Job::with_layout_from`] has read that.
    pub fn without_deliveries(&self) -> Result<Job, Error> {
        self.changed(|job| {
            let record = job.output.record.clone();
            job.output = match self.written_layout {
                Some(_) => Output { layout: job.output.layout.take(), record, ..Output::default() },
                None => Output { format: Some(OutputFormat::Arrow), record, ..Output::default() },
            };
            job.rejects.to = None;
            job.rejects.sheet = None;
            job.input.move_to = None;
            job.input.once = false;
        })
    }

    /// The same job without its `[pgp]`, so that its runs open no key and encrypt nothing.
    pub fn without_keys(&self) -> Result<Job, Error> {
        self.changed(|job| job.pgp = Pgp::default())
    }

    /// What the job's own paths are relative to.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The same job, as if its file lay in `folder`.
    pub fn in_folder(&self, folder: &Path) -> Job {
        Job { folder: folder.into(), ..self.clone() }
    }

    /// Whether a value that is set under this name is for a sensitive field, of the job or of its `layout`.
    pub fn is_sensitive(&self, name: &str) -> bool {
        let layout = self.layout_path().and_then(|path| Job::load(path).ok());
        layout.iter().chain([self]).any(|job| job.plan.is_sensitive(name))
    }

    /// Whether it is one of the [`layouts`](crate::layouts), and so has no file that its user could change.
    pub fn is_built_in(&self) -> bool {
        self.file.is_none() && crate::layouts::layouts().any(|(name, _)| name == self.source.name)
    }

    /// The job as one run has it, for a caller that decides which lists are read, and keeps them. No `layout` is looked at.
    pub fn with_lists_from(&self, read: ListReader<'_>) -> Result<Job, Refusal> {
        let mut job = self.with_params().map_err(|error| At::table("params").refusal(format!("{error:#}")))?;
        job.note_uses_of_strict_rules();
        // The lists go in one by one, so that a key which stands twice is blamed on its own list.
        for (index, lookup) in self.plan.job.lookup.iter().enumerate() {
            let at = At::table("lookup").item(index).key("path");
            let mut keys = job.plan.job.clone();
            keys.lookup.0[index].list =
                read(self, lookup).map_err(|why| at.refusal(format!("the list {}: {why}", Quoted(&lookup.name))))?;
            job.plan =
                Arc::new(build(keys, Mode::First).map_err(|refusal| at.refusal(self.source.blame(refusal).message))?);
        }
        job.with_outside_values(Vec::new(), self.today()).map_err(|error| At::default().refusal(format!("{error:#}")))
    }

    /// Reads one of its lists from the local file at `path`, which messages call `name`. No `query` is run.
    pub fn read_list_at(&self, lookup: &Lookup, name: &str, path: &Path) -> Result<Arc<ReferenceList>, String> {
        let beside = self
            .without_keys()
            .map_err(|error| format!("{error:#}"))?
            .in_folder(path.parent().unwrap_or(Path::new("")));
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into();
        let renamed = |error: Inner| {
            format!("{error:#}").replace(&Escaped(&path.to_string_lossy()).to_string(), &Escaped(name).to_string())
        };
        let rows =
            read_list(&beside, &Lookup { path: file_name, query: None, ..lookup.clone() }, None).map_err(renamed)?;
        Ok(Arc::new(lookup.list.with_rows(ListRows { file: name.into(), ..rows })))
    }

    /// Whether its own output is written in a layout.
    pub fn has_layout(&self) -> bool {
        self.layout_name().is_some()
    }

    /// The `layout` in its `[output]`, as it is written.
    pub fn layout_name(&self) -> Option<&str> {
        self.plan.job.output.layout.as_deref()
    }

    /// The same job with any `layout` read now, as if the job lay in `folder`. Its runs do not read that again.
    ///
    /// The layout's lists come from `read`.
    pub fn with_layout_from(&self, folder: &Path, read: ListReader<'_>) -> Result<Job, Error> {
        let Some(path) = self.in_folder(folder).layout_path() else { return Ok(self.clone()) };
        let mut job = self.clone();
        // If the layout cannot be loaded, `Layout::load` says why.
        if let Ok(layout) = self.load_layout(&path) {
            let refused =
                |refusal| Inner::invalid(format!("the `layout` in [output]: {}", layout.source.blame(refusal).message));
            job = layout
                .with_lists_from(read)
                .map_err(refused)
                .and_then(|it| job.with_layout_job(it))
                .map_err(Error::new)?;
        }
        Ok(Job { written_layout: Some(Layout::load(&job, &path).map_err(Error::new)?), ..job })
    }

    /// What writes the rows of one reading in its `layout`, if it has one.
    pub fn composer(&self) -> Result<Option<Arc<LayoutComposer>>> {
        Layout::composer(self, &self.plan)
    }

    /// The schema of the job's table. It is an error if there are several.
    pub fn only_schema(&self) -> Result<SchemaRef, Error> {
        only_schema(&self.plan, "`record`").map_err(Error::new)
    }

    /// Whether a file of this name can be read in parts.
    pub fn splits(&self, path: &Path) -> bool {
        self.plan.split.is_some() && !Location::local(path).is_stream() && Packing::of(path) == Packing::NONE
    }

    /// The part of a file whose lines start in `wanted`.
    pub fn part(
        &self,
        name: &str,
        file: &mut (impl Read + Seek),
        size: u64,
        wanted: Range<u64>,
    ) -> Result<FilePart, Error> {
        let lines = self.plan.split.as_ref().ok_or_else(|| Error::new(Inner::invalid("the job reads whole files")))?;
        let part =
            lines.part(name, file, size, wanted).map_err(|cause| Error::new(Inner::reading(Escaped(name), cause)))?;
        let job = self.changed(|job| job.whole = Some(part.whole.clone()))?;
        Ok(FilePart { job, name: part.name(lines), lead: part.lead, range: part.range })
    }
}

#[doc(hidden)]
impl<'a> Run<'a> {
    /// Adds exactly this local file to the inputs, under another name.
    pub fn alias(mut self, name: &str, path: &Path) -> Self {
        self.inputs.push(GivenInput::Alias(name.into(), path.into()));
        self
    }

    /// Sets `flag` when delivery may begin. A caller that has cancelled the run and then sees it set must wait.
    pub fn announce_delivery(self, flag: &'a AtomicBool) -> Self {
        Run { announcement: Some(flag), ..self }
    }

    /// For a caller that shows the problems itself: if the run stops, there is a reject file only if one is named.
    pub fn without_unnamed_rejects_after_stop(self) -> Self {
        Run { leaves_unnamed_rejects: false, ..self }
    }

    /// Has each batch changed by `reshape`, on the thread that made it.
    pub fn reshape(self, reshape: Reshape) -> Self {
        Run { reshape: Some(reshape), ..self }
    }

    /// Has each block list its repairs, the lines of its rows and the text of its rejects, to be shown to a person.
    pub fn detailed(self) -> Self {
        Run { is_detailed: true, ..self }
    }

    /// Reads the inputs as if they had these corrections.
    pub fn corrected(self, corrections: Arc<[Correction]>) -> Self {
        Run { corrections, ..self }
    }

    /// Executes the run with `consume` as its output. There is a reject file only if one is named.
    ///
    /// An output that is named with [`Run::output`] is written too, so `consume` must then leave the blocks as they are.
    pub fn stream(self, consume: impl FnMut(JudgedRecords<'_>) -> Result<()> + 'a) -> Result<Report, Error> {
        Run { consumer: Some(Box::new(consume)), ..self }.execute()
    }

    /// Calls `read` with the name and unpacked bytes of each text in the inputs, and its file if that is plain.
    pub fn texts(mut self, mut read: impl FnMut(&str, &mut dyn Read, Option<SharedFile>) -> Result<()>) -> Result<()> {
        let context = self.context()?;
        find_inputs(&mut self, LeftBehind::Ignore, &context)?.iter_mut().try_for_each(|input| {
            input.open(&context)?.each_text(&Arc::default(), |text| read(text.name, text.bytes, text.second))
        })
    }
}
