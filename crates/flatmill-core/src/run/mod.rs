//! Reads one input: its headers, then what must be known of it as a whole, then its records.

mod pass;
mod pick;
mod rewind;

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use pass::Pass;
use rewind::Rewind;

use crate::cleanse::{Document, Setting};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{BlockSize, Framer, Outliner, Standings};
use crate::plan::{MaxRejects, Mode, Plan};
use crate::pool::Pool;
use crate::preprocess::Prepared;
use crate::problem::show::Escaped;
use crate::resubmit::{Earlier, Placing};
use crate::sink::{Render, Reshape, Settled};

/// Small enough that a block, its columns and its text stay in a core's own cache.
const BLOCK_BYTES: usize = 256 << 10;
/// A bound on a block of very short lines, whose columns and problems would dwarf its bytes.
const BLOCK_RECORDS: usize = 8 << 10;
/// A bound on a block of very narrow fields, whose columns and problems would dwarf its bytes.
const BLOCK_CELLS: usize = 128 << 10;

#[derive(Clone)]
pub struct Options {
    pub pool: Pool,
    pub render: Option<Render>,
    pub reshape: Option<Reshape>,
    /// Whether the first problems carry their lines.
    pub excerpts: bool,
    /// Whether repairs are listed, and not only counted.
    pub repairs: bool,
    /// How many records the run has discarded before this input.
    pub discarded: u64,
    /// For a reject file: what its reasons say.
    pub earlier: Arc<Earlier>,
    /// The record types whose rows from this input the output has already.
    pub loaded: Vec<Arc<str>>,
    /// Whether results say where they came from, and each record's first problems carry its line.
    pub detailed: bool,
    /// Whether the input is only a file's start, and fails where that ends. Nothing then waits for the file's end.
    pub partial: bool,
    pub block_bytes: usize,
    pub block_records: usize,
}

impl Options {
    pub fn new(pool: Pool) -> Options {
        let (render, reshape, excerpts, repairs, discarded, earlier, detailed, partial) = Default::default();
        Options {
            pool,
            render,
            reshape,
            excerpts,
            repairs,
            discarded,
            earlier,
            loaded: Vec::new(),
            detailed,
            partial,
            block_bytes: BLOCK_BYTES,
            block_records: BLOCK_RECORDS,
        }
    }
}

/// The settled blocks of one input, in order. It ends after a stop or a failure, and dropping it cancels the rest.
///
/// The input is read and framed on the caller's thread, so it may be any [`Read`].
pub struct Reading<R> {
    plan: Arc<Plan>,
    name: Arc<str>,
    pub options: Options,
    setting: Setting,
    standings: Standings,
    stage: Stage<R>,
}

enum Stage<R> {
    Headers(Rewind<R>),
    Picked(Rewind<R>),
    Placed(Rewind<R>),
    /// A first pass, which delivers nothing and only finds whether the whole input is discarded.
    Judging(Box<Prepared<Rewind<R>>>, Box<Pass>),
    Reading(Box<Prepared<Rewind<R>>>, Box<Pass>),
    /// It cannot be divided into records, and is to be rejected as it is.
    Unreadable(Rewind<R>),
    Done,
}

impl<R: Read> Reading<R> {
    pub fn new(plan: Arc<Plan>, name: &str, input: R, options: Options) -> Reading<R> {
        Reading {
            plan,
            name: name.into(),
            options,
            setting: Setting::default(),
            standings: Standings::default(),
            stage: Stage::Headers(Rewind::new(input)),
        }
    }

    /// Before anything is read: another handle on the input's bytes, to look ahead in. Without one, they are spooled.
    pub fn with_twin(mut self, twin: Option<File>) -> Reading<R> {
        if let Stage::Headers(input) = &mut self.stage {
            input.twin = twin;
        }
        self
    }

    /// After a failure under `document = "file"` that came before any record: the whole input once more.
    pub fn into_unreadable(self) -> Option<impl Read> {
        let Stage::Unreadable(mut input) = self.stage else { return None };
        input.restart(false).ok()?;
        Some(input)
    }

    /// Notes that `input` failed before any of its records was given.
    fn fail_early(&mut self, input: Rewind<R>, failure: Error) -> Error {
        if self.may_be_unreadable() && failure.kind == ErrorKind::Stopped {
            self.stage = Stage::Unreadable(input);
        }
        failure
    }

    fn may_be_unreadable(&self) -> bool {
        self.plan.cleanser.document == Document::File && self.plan.query.is_none() && self.plan.mode == Mode::First
    }

    fn is_part(&self) -> bool {
        self.plan.mode == Mode::Resubmit && !self.options.earlier.is_whole
    }

    fn outliner(&self) -> Outliner {
        let cleanser = &self.plan.cleanser;
        let columns = cleanser.tables.iter().map(|table| table.fields.len()).max().unwrap_or(0);
        let records = (BLOCK_CELLS / columns.max(1)).max(32).min(self.options.block_records);
        let mut framer =
            self.plan.format.framer(self.name.clone(), BlockSize { bytes: self.options.block_bytes, records });
        framer.recall(&self.options.earlier.odd_lines);
        let mut outliner = Outliner::new(framer, cleanser.tree.clone(), cleanser.reckons());
        outliner.standings = self.standings.clone();
        outliner.open_ended = self.is_part();
        outliner
    }

    /// Finds the records of a reject file that were delivered already. It may give a warning.
    fn place(&mut self, input: &mut Rewind<R>) -> Result<Option<Settled>> {
        let is_in_question = self.is_part();
        let placing = Placing::new(&self.plan.cleanser, &self.options.earlier.records);
        let Some(mut placing) = placing.filter(|_| is_in_question) else { return Ok(None) };
        input.restart(true).map_err(Error::spooling)?;
        let mut text = self.plan.preprocess.for_reading().apply(input);
        let (mut outliner, mut origin) = (self.outliner(), None);
        while let Some(block) = outliner.next(&mut text)? {
            placing.add(&block);
            origin = Some(block.origin);
        }
        let (standings, warning) = placing.finish(&self.name)?;
        self.standings = standings;
        Ok(origin.zip(warning).map(|(origin, warning)| Settled { warnings: vec![warning], ..Settled::new(origin) }))
    }

    fn begin(&self, mut input: Rewind<R>, judging: bool) -> Result<Stage<R>> {
        input.restart(judging).map_err(Error::spooling)?;
        let Options { excerpts, repairs, detailed, discarded, .. } = self.options;
        let max_rejects = match self.plan.max_rejects {
            Some(MaxRejects::Count(most)) if !judging => Some(most),
            _ => None,
        };
        let (is_part, loaded) = (self.is_part(), self.options.loaded.clone());
        let setting = Setting { excerpts, repairs, detailed, max_rejects, is_part, loaded, ..self.setting.clone() };
        let mut pass = Pass::new(self.plan.clone(), setting, discarded, self.outliner());
        pass.reshape = self.options.reshape.clone().filter(|_| !judging);
        let (input, pass) = (Box::new(self.plan.preprocess.for_reading().apply(input)), Box::new(pass));
        Ok(if judging { Stage::Judging(input, pass) } else { Stage::Reading(input, pass) })
    }

    /// Goes one step on, which may give a result.
    fn step(&mut self) -> Result<Option<Settled>> {
        let (pool, render) = (&self.options.pool, self.options.render.as_ref());
        match std::mem::replace(&mut self.stage, Stage::Done) {
            Stage::Headers(mut input) => {
                let Some(picker) = &self.plan.picker else {
                    self.stage = Stage::Picked(input);
                    return Ok(None);
                };
                let mut picked = match pick::pick(picker, &self.plan.preprocess, &self.name, &mut input, &self.options)
                {
                    Ok(picked) => picked,
                    Err(failure) => return Err(self.fail_early(input, failure)),
                };
                if picked.wanted {
                    (self.setting.headers, self.setting.header_lines, self.stage) =
                        (picked.columns, picked.lines, Stage::Picked(input));
                }
                picked.settled.reshape(self.options.reshape.as_ref());
                picked.settled.render(render);
                return Ok(Some(picked.settled));
            }
            Stage::Picked(mut input) => {
                let warning = self.place(&mut input)?;
                self.stage = Stage::Placed(input);
                return Ok(warning);
            }
            Stage::Placed(input) => self.stage = self.begin(input, self.plan.cleanser.judges_files())?,
            Stage::Judging(mut input, mut pass) => {
                let settled = match pass.next(&mut input, pool, None) {
                    Some(Err(failure)) if !self.options.partial => {
                        return Err(self.fail_early(input.into_inner(), failure));
                    }
                    next => next.and_then(Result::ok),
                };
                let Some(mut settled) = settled else {
                    self.stage = self.begin(input.into_inner(), false)?;
                    return Ok(None);
                };
                self.setting.condemned = self.setting.condemned.take().or(settled.condemns.take());
                // Where a file is one document, it must be known too whether all of it can be read.
                let is_settled = self.setting.condemned.is_some() && !self.may_be_unreadable();
                self.stage = match is_settled || settled.stop.is_some() {
                    true => self.begin(input.into_inner(), false)?,
                    false => Stage::Judging(input, pass),
                };
                // Lets the caller cancel.
                return Ok(Some(Settled::new(settled.origin)));
            }
            Stage::Reading(mut input, mut pass) => {
                let settled = pass.next(&mut input, pool, render).transpose()?;
                if settled.as_ref().is_some_and(|settled| settled.condemns.is_some()) {
                    return Err(Error::stopped(format!("{} changed while it was read", Escaped(&self.name))));
                }
                if settled.is_some() {
                    self.stage = Stage::Reading(input, pass);
                }
                return Ok(settled);
            }
            Stage::Unreadable(_) | Stage::Done => {}
        }
        Ok(None)
    }
}

impl<R: Read> Iterator for Reading<R> {
    type Item = Result<Settled>;

    fn next(&mut self) -> Option<Result<Settled>> {
        while !matches!(self.stage, Stage::Done | Stage::Unreadable(_)) {
            if let Some(result) = self.step().transpose() {
                return Some(result);
            }
        }
        None
    }
}
