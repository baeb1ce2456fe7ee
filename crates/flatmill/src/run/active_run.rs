//! The run loop: reads every input, and sends its records down the clean and the rejected path.

use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flatmill_core::cleanse::too_many;
use flatmill_core::error::{Error, Result};
use flatmill_core::file::Spool;
use flatmill_core::plan::{MaxRejects, Mode, Plan};
use flatmill_core::problem::Problem;
use flatmill_core::problem::show::Escaped;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::{Counts, Report, Settled};
use flatmill_io::file::Packing;
use flatmill_io::store::Context;

use super::builder::{Progress, Run};
use super::consumer::JudgedRecords;
use super::deliveries::Deliveries;
use super::input_settings::InputSettings;
use crate::inputs::{Emptiness, Input, InputText, OpenedInput};
use crate::output::TextContent;
use crate::rejects::WholeInput;
use crate::repairs::Repairs;
use crate::resubmit::Resubmitted;

pub(super) struct ActiveRun<'a, 'r> {
    pub run: Run<'a>,
    pub context: &'r Context<'r>,
    /// The plan for inputs as their senders wrote them.
    pub first_plan: Arc<Plan>,
    /// The plan for this run's inputs. It differs from `first_plan` only in a resubmission.
    pub plan: Arc<Plan>,
    pub options: Options,
    pub repairs: Option<Repairs>,
    pub report: Report,
    /// None for a check.
    pub deliveries: Option<Deliveries<'r>>,
    /// How many stored bytes have been read.
    pub bytes: Arc<AtomicU64>,
    pub total_bytes: Option<u64>,
}

/// How the reading of one input ended.
pub(super) enum Ending {
    Read(TextContent),
    Failed(Error),
}

impl ActiveRun<'_, '_> {
    /// Whether inputs that the output has are skipped. A reject file is known by its identity instead.
    pub(super) fn is_once(&self) -> bool {
        self.plan.job.input.once && self.deliveries.is_some() && self.run.mode == Mode::First
    }

    pub(super) fn read_input(&mut self, input: &mut Input<'_>, resubmitted: Option<&Resubmitted>) -> Result<()> {
        let once = self.is_once();
        if let (Some(deliveries), Some(file)) = (&mut self.deliveries, input.file())
            && deliveries.was_delivered(file, once)?
        {
            self.skip(&input.name, input.size());
            return Ok(());
        }
        let mut settings = self.settings(input, resubmitted)?;
        let name = input.name.clone();
        if let Some(batches) = input.batches() {
            if self.context.keys().is_some_and(|keys| keys.has_signers()) {
                return Err(Error::invalid(format!(
                    "the job names a `signer`, and {name} is no file that could be signed"
                )));
            }
            return self.read_batches(&name, batches, &settings);
        }
        if let Some(sql) = settings.plan.job.input.query.as_ref().filter(|_| settings.plan.reads_tables()) {
            return input.query(sql, &mut |rows| self.read_table(&input.name, rows, &settings));
        }
        let size = input.size();
        let mut opened = input.open(self.context)?;
        self.total_bytes = self.total_bytes.map(|total| total.saturating_add_signed(opened.growth));
        let size = size.map(|size| size.saturating_add_signed(opened.growth));
        resubmitted.iter().try_for_each(|file| file.check_unchanged())?;
        settings.facts.arrived = opened.version().and_then(|version| version.arrived);
        match once {
            true => self.read_once(&mut opened, size, settings)?,
            false => self.read_texts(&mut opened, &settings, |active, text| active.read(text, &settings))?,
        }
        opened.close()
    }

    pub(super) fn skip(&mut self, name: &str, size: Option<u64>) {
        self.bytes.fetch_add(size.unwrap_or(0), Ordering::Relaxed);
        self.report.skipped.push(Escaped(name).to_string());
    }

    fn settings(&mut self, input: &Input<'_>, resubmitted: Option<&Resubmitted>) -> Result<InputSettings> {
        let mut settings = InputSettings::new(input, self.plan.clone(), self.options.clone());
        let Some(resubmitted) = resubmitted else { return Ok(settings) };
        resubmitted.check_totals(&self.plan, &self.first_plan)?;
        if !resubmitted.has_reasons() {
            let effect = "nothing says whether it went in before, or how long its lines were";
            self.report.warnings.push(format!("{} has no reasons file beside it, so {effect}", Escaped(&input.name)));
        }
        if resubmitted.is_unread() {
            settings.plan = self.first_plan.clone();
        }
        settings.leave_out(resubmitted.left_out().iter().map(|name| name.as_str().into()).collect());
        settings.options.earlier = resubmitted.earlier.clone();
        Ok(settings)
    }

    /// Gives each text of an input to `read`, unless the input is rejected whole.
    pub(super) fn read_texts(
        &mut self,
        opened: &mut OpenedInput<'_>,
        settings: &InputSettings,
        mut read: impl FnMut(&mut Self, InputText<'_>) -> Result<()>,
    ) -> Result<()> {
        // Damaged packing leaves no text to reject, so the file goes as it is stored.
        if opened.packing != Packing::NONE
            && settings.plan.rejects_unreadable_inputs()
            && let Some((damage, stored)) = opened.damage(self.context)?
        {
            self.begin(&settings.facts.name, settings)?;
            return self.reject_whole(&settings.facts.name, WholeInput::Packed(stored), &damage);
        }
        let texts_before = self.report.files.len();
        opened.each_text(&self.bytes.clone(), |text| read(self, text))?;
        let has_none = self.report.files.len() == texts_before;
        if let Some(deliveries) =
            self.deliveries.as_mut().filter(|deliveries| has_none && !deliveries.routes.output.to.by_input())
        {
            deliveries.clean.note_text(TextContent::Nothing);
        }
        Ok(())
    }

    pub(super) fn begin(&mut self, name: &str, settings: &InputSettings) -> Result<()> {
        if let Some(deliveries) = &mut self.deliveries {
            deliveries.begin_text(name, settings.access)?;
            self.options.renderer = deliveries.clean.renderer().or(self.options.renderer.take());
            deliveries.rejects.begin_text(settings.facts.clone());
            deliveries.sheets.begin_text(settings.facts.clone());
        }
        self.report.open(name);
        Ok(())
    }

    /// Reads one text, and sends each of its blocks on.
    pub(super) fn read(&mut self, text: InputText<'_>, settings: &InputSettings) -> Result<()> {
        if settings.plan.reads_tables() {
            return self.read_table_file(text, settings);
        }
        let InputText { name, bytes, second } = text;
        self.begin(name, settings)?;
        let mut watched = Emptiness::of(bytes);
        let mut reading =
            Reading::new(settings.plan.clone(), name, &mut watched, self.options_for(settings)).with_twin(second);
        match self.route_all(&mut reading)? {
            Ending::Failed(failure) => match reading.into_unreadable() {
                Some(mut text) => self.reject_unreadable(name, &mut text, failure),
                None => Err(failure),
            },
            Ending::Read(content) => {
                drop(reading);
                let is_empty = watched.is_empty && content != TextContent::Unwanted;
                self.note_content(if is_empty { TextContent::Nothing } else { content });
                Ok(())
            }
        }
    }

    pub(super) fn options_for(&self, settings: &InputSettings) -> Options {
        Options {
            discarded: self.report.discarded,
            renderer: self.options.renderer.clone(),
            ..settings.options.clone()
        }
    }

    /// Sends on every block of one input. It fails if the run stops, but not if the input cannot be read.
    pub(super) fn route_all(&mut self, reading: &mut dyn Iterator<Item = Result<Settled>>) -> Result<Ending> {
        let filtered_before = self.report.filtered_files.len();
        for settled in reading {
            self.context.check_cancelled()?;
            match settled {
                Ok(settled) => self.route(settled)?,
                Err(failure) => return Ok(Ending::Failed(failure)),
            }
        }
        let is_unwanted = self.report.filtered_files.len() > filtered_before;
        Ok(Ending::Read(if is_unwanted { TextContent::Unwanted } else { TextContent::Something }))
    }

    pub(super) fn note_content(&mut self, content: TextContent) {
        if let Some(deliveries) = &mut self.deliveries {
            deliveries.clean.note_text(content);
        }
    }

    /// Rejects a whole text because of `failure`. If it cannot even be copied, its contents are not to blame, and the
    /// failure stops the run.
    fn reject_unreadable(&mut self, name: &str, text: &mut dyn Read, failure: Error) -> Result<()> {
        let mut copy = Spool::default();
        if io::copy(text, &mut copy).and_then(|_| copy.rewind()).is_err() {
            return Err(failure);
        }
        self.reject_whole(name, WholeInput::Text(&mut copy), &failure)
    }

    /// Counts one block, and sends its rejects, clean records and repairs where they go.
    fn route(&mut self, mut settled: Settled) -> Result<()> {
        self.report.add(&settled);
        settled.problems.iter().for_each(&mut self.run.on_problem);
        let mut written = Ok(());
        if let Some(deliveries) = &mut self.deliveries {
            deliveries.reject(&mut settled)?;
            deliveries.clean.count(settled.counts);
            if let Some(consume) = &mut self.run.consumer {
                written = consume(JudgedRecords::Block(&mut settled));
            }
            if !deliveries.routes.has_consumer {
                written = written.and_then(|()| deliveries.clean.write(&mut settled));
            }
        }
        self.repairs.iter_mut().try_for_each(|repairs| repairs.write(&settled.repairs))?;
        settled.stop.map_or(written, Err)?;
        self.show_progress();
        Ok(())
    }

    pub(super) fn show_progress(&mut self) {
        let bytes = self.bytes.load(Ordering::Relaxed);
        (self.run.on_progress)(Progress { bytes, total_bytes: self.total_bytes, records: self.report.read });
    }

    /// Rejects an input that cannot be read at all. It counts as one record.
    pub(super) fn reject_whole(&mut self, name: &str, input: WholeInput<'_>, failure: &Error) -> Result<()> {
        let problem = Problem::unreadable(name, &format!("{failure:#}"));
        let counts = Counts { read: 1, discarded: 1, rejected: 1, ..Counts::default() };
        self.report += counts;
        *self.report.errors.entry(problem.kind()).or_default() += 1;
        (self.run.on_problem)(&problem);
        if let Some(deliveries) = &mut self.deliveries {
            deliveries.clean.count(counts);
            deliveries.reject_whole(input, &problem)?;
        }
        if let Some(consume) = &mut self.run.consumer {
            consume(JudgedRecords::Unreadable(&problem))?;
        }
        match self.plan.max_rejects {
            Some(MaxRejects::Count(most)) if self.report.discarded > most => Err(too_many(self.report.discarded, most)),
            _ => Ok(()),
        }
    }
}
