//! The stages of reading one input.

use std::io::{self, Read};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::batches::BatchInput;
use super::bytes::ByteInput;
use super::input::{Input, PassStart};
use super::options::Options;
use super::pass::Pass;
use crate::blocks::{BlockSize, Regrouper, Standings};
use crate::cleanse::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::file::SharedFile;
use crate::job::Feature;
use crate::plan::{MaxRejects, Mode, Plan};
use crate::problem::show::Escaped;
use crate::resubmit::StandingFinder;
use crate::sink::Settled;
use crate::unique::Claimant;

/// A bound on a block of very narrow fields, whose columns and problems would dwarf its bytes.
const BLOCK_CELLS: usize = 128 << 10;

/// The settled blocks of one input, in order. It ends after a stop or a failure, and dropping it cancels the rest.
pub struct Reading<I> {
    plan: Arc<Plan>,
    name: Arc<str>,
    input: I,
    pub options: Options,
    /// What the stages so far have found out about the input.
    found: Settings,
    standings: Standings,
    /// How many of its records have been read for delivery, and how many of those are discarded.
    read: u64,
    discarded: u64,
    stage: Stage,
}

/// What a reading does next.
enum Stage {
    PickHeaders,
    /// In a reject file, find the records that were delivered already.
    FindStandings,
    StartPasses,
    /// Go on with a first pass, which delivers nothing and only finds out whether the whole input is discarded.
    JudgeFile(Box<Pass>),
    Deliver(Box<Pass>),
    /// Nothing. The input cannot be divided into records, and is to be rejected as it is.
    Unreadable,
    Done,
}

impl<R: Read> Reading<ByteInput<R>> {
    /// Reads an input of bytes. `name` is what messages call it.
    pub fn new(plan: Arc<Plan>, name: &str, input: R, options: Options) -> Self {
        let name: Arc<str> = name.into();
        Reading::of(plan.clone(), name.clone(), ByteInput::new(plan, name, input), options)
    }

    /// Gives it another handle on the input's bytes, to look ahead in. Without one, what is looked at is spooled.
    pub fn with_twin(mut self, twin: Option<SharedFile>) -> Self {
        self.input.set_twin(twin);
        self
    }

    /// After a failure under `document = "file"` that came before any record: the whole input once more.
    pub fn into_unreadable(mut self) -> Option<impl Read> {
        if !self.is_unreadable() {
            return None;
        }
        let mut input = self.input.take_raw();
        input.restart(false).ok()?;
        Some(input)
    }
}

impl<B: Iterator<Item = io::Result<RecordBatch>>> Reading<BatchInput<B>> {
    /// Reads a table, whose columns may have any usual Arrow type. It fails at once if they do not suit the job.
    pub fn of_batches(plan: Arc<Plan>, name: &str, schema: SchemaRef, batches: B, options: Options) -> Result<Self> {
        let name: Arc<str> = name.into();
        let input = BatchInput::new(&plan, name.clone(), schema, batches)?;
        Ok(Reading::of(plan, name, input, options))
    }
}

impl<I: Input> Reading<I> {
    fn of(plan: Arc<Plan>, name: Arc<str>, input: I, options: Options) -> Reading<I> {
        let (found, standings) = (Settings::default(), Standings::default());
        Reading { plan, name, input, options, found, standings, read: 0, discarded: 0, stage: Stage::PickHeaders }
    }

    /// Whether it failed under `document = "file"` before any record, so that the input is to be rejected as it is.
    pub fn is_unreadable(&self) -> bool {
        matches!(self.stage, Stage::Unreadable)
    }

    /// Does what the stage says, which may give a result. A stage that sets no next one ends the reading.
    fn advance(&mut self) -> Result<Option<Settled>> {
        match std::mem::replace(&mut self.stage, Stage::Done) {
            Stage::PickHeaders => self.pick_headers(),
            Stage::FindStandings => self.find_standings(),
            Stage::StartPasses if self.plan.cleanser.judges_files() => self.start_judging().map(|()| None),
            Stage::StartPasses => self.start_delivering().map(|()| None),
            Stage::JudgeFile(pass) => self.judge_file(pass),
            Stage::Deliver(pass) => self.deliver(pass),
            Stage::Unreadable | Stage::Done => Ok(None),
        }
    }

    fn pick_headers(&mut self) -> Result<Option<Settled>> {
        self.plan.job.check_lists_are_read().map_err(Error::invalid)?;
        let has_rows = [Feature::TableFile, Feature::Query].into_iter().any(|it| self.plan.job.input.format.has(it));
        self.found.sheet_unit = self.options.sheet.then_some(if has_rows { "row" } else { "line" });
        let Some(headers) = &self.plan.headers else {
            self.stage = Stage::FindStandings;
            return Ok(None);
        };
        let picked = self.input.pick_headers(headers, &self.settings(), self.options.partial);
        let mut picked = picked.map_err(|failure| self.fail_early(failure))?;
        if picked.is_wanted {
            self.found.headers = picked.columns;
            self.found.header_offsets = picked.offsets;
            self.found.header_lines = picked.lines;
            self.stage = Stage::FindStandings;
        }
        picked.settled.reshape(self.options.reshape.as_ref());
        picked.settled.render(self.options.renderer.as_deref());
        Ok(Some(picked.settled))
    }

    /// It may give a result that has only a warning.
    fn find_standings(&mut self) -> Result<Option<Settled>> {
        let (plan, earlier) = (self.plan.clone(), self.options.earlier.clone());
        let finder = StandingFinder::new(&plan.cleanser, &earlier.records).filter(|_| self.is_partial_rejects());
        let mut warning = None;
        if let Some(mut finder) = finder {
            let mut blocks = self.start_pass(Purpose::Rehearsal)?;
            let mut origin = None;
            while let Some(block) = blocks.next(&mut self.input)? {
                finder.add(&block);
                origin = Some(block.origin);
            }
            let (standings, words) = finder.finish(&self.name, self.options.updates_rows)?;
            self.standings = standings;
            warning =
                origin.zip(words).map(|(origin, words)| Settled { warnings: vec![words], ..Settled::new(origin) });
        }
        self.stage = Stage::StartPasses;
        Ok(warning)
    }

    fn start_judging(&mut self) -> Result<()> {
        let blocks = self.start_pass(Purpose::Rehearsal)?;
        let claimant = self.claimant(Purpose::Rehearsal)?;
        let settings = Settings { max_rejects: None, claimant, sheet_unit: None, ..self.settings() };
        self.stage = Stage::JudgeFile(Box::new(Pass::new(self.plan.clone(), settings, self.options.discarded, blocks)));
        Ok(())
    }

    fn judge_file(&mut self, mut pass: Box<Pass>) -> Result<Option<Settled>> {
        let mut settled = match pass.next(&mut self.input, &self.options.pool) {
            Some(Ok(settled)) => settled,
            Some(Err(failure)) if !self.options.partial => return Err(self.fail_early(failure)),
            Some(Err(_)) | None => return self.start_delivering().map(|()| None),
        };
        self.found.file_problem = self.found.file_problem.take().or(settled.file_problem.take());
        // Where a file is one document, the pass goes on to the end, since an unreadable file is rejected in another way.
        let is_decided = self.found.file_problem.is_some() && !self.plan.rejects_unreadable_inputs();
        if is_decided || settled.stop.is_some() {
            self.start_delivering()?;
        } else {
            self.stage = Stage::JudgeFile(pass);
        }
        // An empty result gives the caller a chance to cancel.
        Ok(Some(Settled::new(settled.origin)))
    }

    fn start_delivering(&mut self) -> Result<()> {
        let blocks = self.start_pass(Purpose::Delivery)?;
        let settings = Settings { claimant: self.claimant(Purpose::Delivery)?, ..self.settings() };
        let pass = Pass::new(self.plan.clone(), settings, self.options.discarded, blocks);
        self.stage = Stage::Deliver(Box::new(pass.delivering(self.options.reshape.clone())));
        Ok(())
    }

    fn deliver(&mut self, mut pass: Box<Pass>) -> Result<Option<Settled>> {
        let Some(settled) = pass.next(&mut self.input, &self.options.pool).transpose()? else {
            return self.plan.file_limits.judge(&self.name, self.read, self.discarded).map(|()| None);
        };
        self.read += settled.counts.read;
        self.discarded += settled.counts.discarded;
        if settled.file_problem.is_some() {
            // The first pass would have found this problem in the same bytes.
            return Err(Error::stopped(format!("{} changed while it was read", Escaped(&self.name))));
        }
        if settled.stop.is_none() {
            self.stage = Stage::Deliver(pass);
        }
        Ok(Some(settled))
    }

    /// Takes the input back to its start, and gives what makes blocks of it.
    fn start_pass(&mut self, purpose: Purpose) -> Result<Regrouper> {
        let cleanser = &self.plan.cleanser;
        let records = most_records(&self.plan).min(self.options.block_records);
        let records = self.options.composer.as_ref().map_or(records, |composer| records.min(composer.most_rows()));
        self.input.start_pass(PassStart {
            is_rehearsal: purpose == Purpose::Rehearsal,
            size: BlockSize { bytes: self.options.block_bytes, records },
            odd_lines: &self.options.earlier.odd_lines,
            corrections: &self.options.corrections,
        })?;
        let mut blocks = Regrouper::new(cleanser.tree.clone(), self.plan.format.clone().outliner());
        if cleanser.has_totals() {
            blocks.mark_last_block();
        }
        if self.is_partial_rejects() {
            blocks.expect_partial_rejects(self.standings.clone());
        }
        Ok(blocks)
    }

    /// `None` if there are no unique keys.
    fn claimant(&self, purpose: Purpose) -> Result<Option<Claimant>> {
        let Options { claims, earlier, .. } = &self.options;
        let has_keys = self.options.has_unique_keys(&self.plan);
        has_keys.then(|| claims.begin(&self.name, &earlier.claimed, purpose == Purpose::Rehearsal)).transpose()
    }

    fn settings(&self) -> Settings {
        Settings {
            excerpts: self.options.excerpts,
            repairs: self.options.repairs,
            detailed: self.options.detailed,
            corrections: self.options.corrections.clone(),
            max_rejects: if let Some(MaxRejects::Count(most)) = self.plan.max_rejects { Some(most) } else { None },
            is_partial: self.is_partial_rejects(),
            loaded: self.options.loaded.clone(),
            updates_rows: self.options.updates_rows,
            renderer: self.options.renderer.clone(),
            composer: self.options.composer.clone(),
            ..self.found.clone()
        }
    }

    /// Notes that the input failed before any of its records was given.
    fn fail_early(&mut self, failure: Error) -> Error {
        if self.plan.rejects_unreadable_inputs() && failure.kind == ErrorKind::Stopped {
            self.stage = Stage::Unreadable;
        }
        failure
    }

    /// Whether the input is a reject file that lacks some of its original's records.
    fn is_partial_rejects(&self) -> bool {
        self.plan.mode == Mode::Resubmit && !self.options.earlier.is_whole
    }
}

/// How many records a block may have for the sake of their cells.
pub(super) fn most_records(plan: &Plan) -> usize {
    let most_fields = plan.cleanser.rules.iter().map(|rules| rules.fields.len()).max().unwrap_or(0);
    (BLOCK_CELLS / most_fields.max(1)).max(32)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// Another pass will follow.
    Rehearsal,
    Delivery,
}

impl<I: Input> Iterator for Reading<I> {
    type Item = Result<Settled>;

    fn next(&mut self) -> Option<Result<Settled>> {
        while !matches!(self.stage, Stage::Done | Stage::Unreadable) {
            if let Some(result) = self.advance().transpose() {
                return Some(result.map_err(|failure| self.plan.masked(failure)));
            }
        }
        None
    }
}
