//! The `source` output of a job that has totals or trailers.
//!
//! Its records wait in a temporary file. Unless they are one whole input, that file is read with the job, and copied with
//! right totals, until a reading finds nothing to change. So what is delivered has passed the job's own checks.

use std::io::{self, BufWriter, Read, Seek, Write};
use std::sync::Arc;

use super::filler::Filler;
use super::options::{BLOCK_BYTES, BLOCK_RECORDS};
use super::pick::pick;
use super::reading::most_records;
use super::rewind::Rewind;
use crate::blocks::{Block, BlockSize, BlockSource, CopyKind, Origin, Regrouper, Role, Selection, Unwritable};
use crate::cleanse::{NewText, Rejoiner, Round, Settings, Shape};
use crate::error::{Error, Result};
use crate::file::{SharedFile, Spool};
use crate::format::lines::OddLines;
use crate::format::{Framer, FramerSettings};
use crate::plan::{self, Mode, Plan};
use crate::problem::Problem;
use crate::sink::{CopyFile, Counts, Edge, Settled};

/// What is known of the records in a `source` output, from the blocks that gave them.
pub struct RestatedSource {
    plan: Arc<Plan>,
    /// The first input that gave any, and the last one.
    inputs: Option<(Arc<Origin>, Arc<Origin>)>,
    /// Whether any record was not discarded.
    has_records: bool,
    lacks_records: bool,
    /// Whether any value may differ from what a total counted, or any total was wrong.
    has_faults: bool,
    is_partial: bool,
}

/// The readings of one output.
struct Rereading<'a> {
    plan: &'a Plan,
    /// What `_file` is.
    name: Arc<str>,
    /// Fails if the run is to end.
    go_on: &'a dyn Fn() -> Result<()>,
}

/// What a copy takes of a block's records, and the new texts in them.
struct Changes {
    chosen: Vec<bool>,
    texts: Vec<NewText>,
}

impl RestatedSource {
    pub fn new(plan: Arc<Plan>) -> RestatedSource {
        RestatedSource {
            plan,
            inputs: None,
            has_records: false,
            lacks_records: false,
            has_faults: false,
            is_partial: false,
        }
    }

    /// A temporary file for the records.
    pub fn spool() -> io::Result<BufWriter<Spool>> {
        Ok(BufWriter::new(Spool::default()))
    }

    /// Takes note of a block whose records go to that file.
    pub fn note(&mut self, settled: &Settled) {
        if !settled.source.is_empty() {
            self.inputs.get_or_insert_with(|| (settled.origin.clone(), settled.origin.clone())).1 =
                settled.origin.clone();
        }
        let Counts { read, clean, discarded, repaired, .. } = settled.counts;
        self.has_records |= discarded < read;
        self.lacks_records |= clean < read;
        self.has_faults |= repaired > 0 || !settled.problems.is_empty();
        self.is_partial |= settled.is_partial;
    }

    /// Writes the file's records to `out`, with right totals. `go_on` is asked at each block, and fails to cancel.
    pub fn deliver(
        self,
        spool: BufWriter<Spool>,
        out: &mut dyn Write,
        go_on: &dyn Fn() -> Result<()>,
    ) -> io::Result<()> {
        let mut file = self.restated(SharedFile::new(spool.into_inner()?), go_on).map_err(io::Error::other)?;
        file.rewind()?;
        io::copy(&mut file, out).map(drop)
    }

    fn restated(self, mut file: SharedFile, go_on: &dyn Fn() -> Result<()>) -> Result<SharedFile> {
        let is_joined = self.inputs.as_ref().is_some_and(|(first, last)| !Arc::ptr_eq(first, last));
        let has_other_lines = is_joined || self.lacks_records;
        let is_as_read = !has_other_lines && !self.has_faults && !self.is_partial;
        if is_as_read || file.size().map_err(Error::spooling)? == 0 {
            return Ok(file);
        }
        // A reject file may lack some of the lines that headers read, and only its own plan knows which.
        let lacks_lines = self.is_partial && self.plan.headers.is_some();
        let for_rejects = lacks_lines.then(|| plan::build(self.plan.job.clone(), Mode::Resubmit).ok()).flatten();
        let plan = for_rejects.as_ref().unwrap_or(&self.plan);
        let name = self.inputs.as_ref().map_or("the output".into(), |(first, _)| first.name.clone());
        let rereading = Rereading { plan, name, go_on };

        let rejoiner = (is_joined && plan.cleanser.tree.records_stand_alone()).then(|| Rejoiner::new(&plan.cleanser));
        let filler = Filler::of(&plan.job).filter(|_| has_other_lines && !self.is_partial);
        let mut shape = None;
        if rejoiner.is_some() || filler.is_some() {
            file = rereading.arrange(&file, rejoiner, filler, shape.insert(Shape::default()))?;
        }
        rereading.restate(file, shape, self.is_partial || !self.has_records)
    }
}

impl Rereading<'_> {
    /// Copies the file with one header, one trailer and a full last block. `shape` takes the records that stay.
    fn arrange(
        &self,
        file: &SharedFile,
        mut rejoiner: Option<Rejoiner<'_>>,
        mut filler: Option<Filler>,
        shape: &mut Shape,
    ) -> Result<SharedFile> {
        let settings = self.settings(file)?;
        let mut blocks = self.regrouper();
        blocks.expect_partial_rejects(Arc::default());
        self.copy(file, blocks, &mut |block| {
            let mut chosen = own_records(block);
            if let Some(rejoiner) = rejoiner.as_mut().filter(|_| block.role == Role::Records) {
                rejoiner.leave_out(block, &settings, &mut chosen).map_err(Error::stopped)?;
            }
            filler.iter_mut().try_for_each(|filler| filler.refill(block, &chosen)).map_err(Error::stopped)?;
            if block.role == Role::Records {
                (0..).zip(&chosen).filter(|(_, chosen)| **chosen).for_each(|(record, _)| shape.add(block, record));
            }
            Rejoiner::detach(block);
            Ok(Changes { chosen, texts: Vec::new() })
        })
    }

    /// Copies the file until its totals are right. `shape` is what its records must still have, if some were taken out.
    fn restate(&self, mut file: SharedFile, shape: Option<Shape>, is_fragment: bool) -> Result<SharedFile> {
        let cleanser = &self.plan.cleanser;
        let mut round = Round::default();
        // Each total may have to wait for another, and then be found in one round and written in the next.
        for _ in 0..2 * cleanser.totals.len() + 8 {
            round = Round::after(round.late_figures, is_fragment);
            let settings = self.settings(&file)?;
            let copy = self.copy(&file, self.regrouper(), &mut |block| {
                let is_of_records = block.role == Role::Records;
                let texts = if is_of_records { cleanser.restate(block, &settings, &mut round) } else { Vec::new() };
                if let Some(headers) = &self.plan.headers {
                    let lines = (&headers.picker, headers.lines.clone() as _);
                    cleanser.restate_headers(block, lines, &settings, &mut round).map_err(unwritable)?;
                }
                Ok(Changes { chosen: own_records(block), texts })
            })?;
            let is_wrong = round.wrong_total.is_some() || round.too_wide.is_some();
            if round.has_changed {
                file = copy;
            } else if !is_wrong || round.late_figures == round.earlier_figures {
                return judge(round, shape).map(|()| file);
            }
        }
        Err(Error::stopped("its totals cannot be made right, since they depend on each other"))
    }

    /// What the file's headers say.
    fn settings(&self, file: &SharedFile) -> Result<Settings> {
        let Some(headers) = &self.plan.headers else { return Ok(Settings::default()) };
        let mut input = Rewind::new(io::empty());
        input.twin = Some(file.clone());
        let (rules, is_partial) = (self.plan.preprocess.for_rejects(), false);
        let mut picked = pick(headers, &rules, &self.name, &mut input, &Settings::default(), is_partial)?;
        match picked.settled.problems.pop() {
            Some(problem) => Err(refused(problem)),
            None => Ok(Settings { headers: picked.columns, header_lines: picked.lines, ..Settings::default() }),
        }
    }

    fn regrouper(&self) -> Regrouper {
        let mut blocks = Regrouper::new(self.plan.cleanser.tree.clone(), self.plan.format.clone().outliner());
        blocks.mark_last_block();
        blocks
    }

    /// Copies a file to a new one, with the changes that `change` gives for each block.
    fn copy(
        &self,
        mut file: &SharedFile,
        mut blocks: Regrouper,
        change: &mut dyn FnMut(&mut Block) -> Result<Changes>,
    ) -> Result<SharedFile> {
        file.rewind().map_err(Error::spooling)?;
        let size = BlockSize { bytes: BLOCK_BYTES, records: most_records(self.plan).min(BLOCK_RECORDS) };
        let settings = FramerSettings { name: self.name.clone(), size, odd_lines: &OddLines::default() };
        let mut source = Spooled { framer: self.plan.format.clone().framer(settings), text: &mut file };
        let mut copy: CopyFile<_> = self.plan.copy_file(CopyKind::Source);
        let unreadable = |error| Error::stopped("the job could not read it").because(error);
        while let Some(mut block) = blocks.next(&mut source).map_err(unreadable)? {
            (self.go_on)()?;
            let changes = change(&mut block)?;
            copy.write(&share(&block, &changes).map_err(unwritable)?, RestatedSource::spool)
                .map_err(Error::spooling)?;
        }
        copy.open(RestatedSource::spool).map_err(Error::spooling)?;
        let written = copy.close().map_err(Error::spooling)?.expect("just opened");
        written.into_inner().map(SharedFile::new).map_err(|error| Error::spooling(error.into_error()))
    }
}

/// The blocks of a temporary file, which has been pre-processed already and may have no records.
struct Spooled<'a> {
    framer: Box<dyn Framer>,
    text: &'a mut dyn Read,
}

impl BlockSource for Spooled<'_> {
    fn next_block(&mut self) -> Result<Option<Block>> {
        self.framer.next(self.text)
    }
}

fn own_records(block: &Block) -> Vec<bool> {
    (0..block.records.len()).map(|record| record >= block.own_records().start).collect()
}

/// A block's share of the copy.
fn share(block: &Block, Changes { chosen, texts }: &Changes) -> Result<Settled, Unwritable> {
    let empty = Settled::new(block.origin.clone());
    if block.role != Role::Records {
        let lines = block.copier().copy(block, &Selection::only(chosen))?;
        return Ok(Settled { edge: Some(Edge { role: block.role, lines, lookalikes: Vec::new() }), ..empty });
    }
    let repairs = |record: u32| {
        let from_record = &texts[texts.partition_point(|text| text.record < record)..];
        from_record.iter().take_while(|text| text.record == record).map(|text| (text.field, &*text.text)).collect()
    };
    let selection = Selection {
        kind: CopyKind::Source,
        repairs: &repairs,
        takes_empty_section: &|_| true,
        ..Selection::only(chosen)
    };
    Ok(Settled { source: block.copier().copy(block, &selection)?, ..empty })
}

/// The verdict on a file in which nothing more can be changed.
fn judge(round: Round, shape: Option<Shape>) -> Result<()> {
    if let Some(why) = round.too_wide {
        return Err(Error::stopped(format!("a total cannot be restated: {why}")));
    }
    if let Some(problem) = round.wrong_total {
        let problem = in_output(problem);
        return Err(Error::stopped(format!(
            "a total cannot be restated, since no cell is known to hold it: {problem}"
        )));
    }
    if let Some(problem) = round.refusal {
        return Err(refused(problem));
    }
    if shape.is_some_and(|shape| shape.differs_from(&round.shape)) {
        let why = "a record of one input would join a parent in the input before it; put {input} in the output's path";
        return Err(Error::stopped(why));
    }
    Ok(())
}

fn refused(problem: Problem) -> Error {
    Error::stopped(format!("the job would refuse it: {}", in_output(problem)))
}

fn in_output(problem: Problem) -> Problem {
    Problem { file: "the output".into(), ..problem }
}

fn unwritable(Unwritable { line, why }: Unwritable) -> Error {
    Error::stopped(format!("a total cannot be restated on line {line} of the output: {why}"))
}
