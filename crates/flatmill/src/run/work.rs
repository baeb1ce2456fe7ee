//! Reads every input, and sends its records down their paths.

use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flatmill_core::cleanse::{Document, too_many};
use flatmill_core::error::{Error, Result};
use flatmill_core::plan::{MaxRejects, Mode, Plan};
use flatmill_core::problem::Problem;
use flatmill_core::problem::show::Escaped;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::{Counts, Report, Settled};
use flatmill_io::store::Context;

use super::binding::Taken;
use super::manner::Manner;
use super::paths::Paths;
use super::{Progress, Run};
use crate::inputs::{Emptiness, Input, Opened, Packing, Text};
use crate::output::Content;
use crate::repairs::Repairs;
use crate::resubmit::Resubmitted;

pub struct Work<'a, 'r> {
    pub run: Run<'a>,
    pub context: &'r Context<'r>,
    /// For inputs as their senders wrote them, and for the run's own kind of input.
    pub first_plan: Arc<Plan>,
    pub plan: Arc<Plan>,
    pub options: Options,
    pub repairs: Option<Repairs>,
    pub report: Report,
    /// None for a check.
    pub paths: Option<Paths<'r>>,
    pub bytes: Arc<AtomicU64>,
    pub total_bytes: Option<u64>,
}

impl Work<'_, '_> {
    /// Whether inputs that the database has are skipped. A reject file is known by its identity instead.
    pub fn is_once(&self) -> bool {
        self.plan.job.input.once && self.paths.is_some() && self.run.mode == Mode::First
    }

    pub fn take(&mut self, input: &mut Input<'_>, resubmitted: Option<&Resubmitted>) -> Result<()> {
        let once = self.is_once();
        if let (Some(paths), Some(file)) = (&mut self.paths, input.file())
            && paths.was_delivered(file, once)?
        {
            self.skip(&input.name, input.size());
            return Ok(());
        }
        let mut manner = self.manner(input, resubmitted)?;
        if let Some(query) = &manner.plan.query {
            return input
                .query(query, &mut |bytes| self.read(Text { name: &input.name, bytes, second: None }, &manner));
        }
        let (size, packing) = (input.size(), input.packing());
        let mut opened = input.open(self.context)?;
        resubmitted.iter().try_for_each(|file| file.check_unchanged())?;
        manner.about.arrived = opened.version().and_then(|version| version.arrived);
        match once {
            true => self.read_once(&mut opened, packing, size, manner)?,
            false => self.read_texts(&mut opened, packing, &manner, |work, text| work.read(text, &manner))?,
        }
        opened.close()
    }

    pub fn skip(&mut self, name: &str, size: Option<u64>) {
        self.bytes.fetch_add(size.unwrap_or(0), Ordering::Relaxed);
        self.report.skipped.push(Escaped(name).to_string());
    }

    fn manner(&mut self, input: &Input<'_>, resubmitted: Option<&Resubmitted>) -> Result<Manner> {
        let mut manner = Manner::new(input, self.plan.clone(), self.options.clone());
        let Some(resubmitted) = resubmitted else { return Ok(manner) };
        resubmitted.check_totals(&self.plan, &self.first_plan)?;
        if !resubmitted.has_reasons() {
            let effect = "nothing says whether it went in before, or how long its lines were";
            self.report.warnings.push(format!("{} has no reasons file beside it, so {effect}", Escaped(&input.name)));
        }
        if resubmitted.is_unread() {
            manner.plan = self.first_plan.clone();
        }
        manner.leave_out(resubmitted.left_out().iter().map(|name| name.as_str().into()).collect());
        manner.options.earlier = resubmitted.earlier.clone();
        Ok(manner)
    }

    /// Gives each text of an input to `read`, unless the input is rejected whole.
    pub fn read_texts(
        &mut self,
        opened: &mut Opened<'_>,
        packing: Packing,
        manner: &Manner,
        mut read: impl FnMut(&mut Self, Text<'_>) -> Result<()>,
    ) -> Result<()> {
        // Damaged packing leaves no text to reject, so the file goes as it is stored.
        let is_document = manner.plan.cleanser.document == Document::File && manner.plan.mode == Mode::First;
        if packing != Packing::None
            && is_document
            && let Some((damage, stored)) = opened.damage(self.context)?
        {
            self.begin(&manner.about.name, manner)?;
            return self.reject_whole(&manner.about.name, stored, true, &damage);
        }
        let texts_before = self.report.files.len();
        opened.each_text(&self.bytes.clone(), |text| read(self, text))?;
        let has_none = self.report.files.len() == texts_before;
        if let Some(paths) = self.paths.as_mut().filter(|paths| has_none && !paths.routes.output.to.by_input()) {
            paths.clean.note_text(Content::Nothing);
        }
        Ok(())
    }

    fn begin(&mut self, name: &str, manner: &Manner) -> Result<()> {
        if let Some(paths) = &mut self.paths {
            paths.begin_text(name, manner.access)?;
            paths.rejects.begin_text(manner.about.clone());
        }
        self.report.open(name);
        Ok(())
    }

    pub fn read(&mut self, Text { name, bytes, second }: Text<'_>, manner: &Manner) -> Result<()> {
        self.begin(name, manner)?;
        let options = Options { discarded: self.report.discarded, ..manner.options.clone() };
        let (mut watched, unwanted) = (Emptiness::of(bytes), self.report.filtered_files.len());
        let mut reading = Reading::new(manner.plan.clone(), name, &mut watched, options).with_twin(second);
        while let Some(settled) = reading.next() {
            self.context.check_cancelled()?;
            match settled {
                Ok(settled) => self.route(settled)?,
                Err(failure) => {
                    let Some(mut whole) = reading.into_unreadable() else { return Err(failure) };
                    // If it cannot even be copied, the fault is not in its text.
                    let mut copy = tempfile::tempfile().map_err(Error::spooling)?;
                    if io::copy(&mut whole, &mut copy).and_then(|_| copy.rewind()).is_err() {
                        return Err(failure);
                    }
                    return self.reject_whole(name, &mut copy, false, &failure);
                }
            }
        }
        drop(reading);
        let content = match self.report.filtered_files.len() > unwanted {
            true => Content::Unwanted,
            false if watched.is_empty && manner.plan.query.is_none() => Content::Nothing,
            false => Content::Something,
        };
        self.paths.iter_mut().for_each(|paths| paths.clean.note_text(content));
        Ok(())
    }

    fn route(&mut self, mut settled: Settled) -> Result<()> {
        self.report.add(&settled);
        settled.problems.iter().for_each(&mut self.run.on_problem);
        let mut written = Ok(());
        if let Some(paths) = &mut self.paths {
            if paths.routes.keeps_rejects() {
                paths.rejects.write(&settled)?;
            }
            paths.clean.count(settled.counts);
            written = match &mut self.run.taker {
                Some(taker) => (taker.take)(Taken {
                    batches: settled.batches,
                    problems: &settled.problems,
                    discarded: settled.counts.discarded,
                }),
                None => paths.clean.write(&mut settled),
            };
        }
        self.repairs.iter_mut().try_for_each(|repairs| repairs.write(&settled.repairs))?;
        settled.stop.take().map_or(written, Err)?;
        let bytes = self.bytes.load(Ordering::Relaxed);
        (self.run.on_progress)(Progress { bytes, total_bytes: self.total_bytes, records: self.report.read });
        Ok(())
    }

    /// Rejects an input that cannot be read at all. It counts as one record.
    fn reject_whole(&mut self, name: &str, bytes: &mut dyn Read, is_packed: bool, failure: &Error) -> Result<()> {
        let problem = Problem::unreadable(name, &format!("{failure:#}"));
        let counts = Counts { read: 1, discarded: 1, rejected: 1, ..Counts::default() };
        self.report += counts;
        *self.report.errors.entry(problem.kind()).or_default() += 1;
        (self.run.on_problem)(&problem);
        if let Some(paths) = &mut self.paths {
            paths.clean.count(counts);
            if paths.routes.keeps_rejects() {
                paths.rejects.write_whole(bytes, is_packed, &problem)?;
            }
        }
        if let Some(taker) = &mut self.run.taker {
            (taker.take)(Taken { batches: Vec::new(), problems: &[problem], discarded: 1 })?;
        }
        match self.plan.max_rejects {
            Some(MaxRejects::Count(most)) if self.report.discarded > most => Err(too_many(self.report.discarded, most)),
            _ => Ok(()),
        }
    }
}
