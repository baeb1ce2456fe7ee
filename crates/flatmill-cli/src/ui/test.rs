//! A run over a whole file, in the background.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use flatmill_core::error::{Error, Result};
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::{Copies, CopyFile, Report, Settled, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::failure::Answer;
use super::files::InputFile;
use super::job;
use super::sample::{First, Sample};
use super::session::Session;

pub struct Test {
    pub id: u64,
    pub toml: String,
    pub plan: Arc<Plan>,
    pub file: Arc<InputFile>,
    pub rejects: NamedTempFile,
    started: Instant,
    bytes: Arc<AtomicU64>,
    records: AtomicU64,
    cancelled: AtomicBool,
    /// The outcome, unless it was cancelled first, and the time taken.
    end: OnceLock<(Option<Outcome>, Duration)>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub report: Report,
    pub stop: Option<String>,
    #[serde(flatten)]
    sample: Sample,
    fields: Vec<Value>,
    rejects: First<Value>,
    /// The problems and the repairs of each record type's fields.
    #[serde(skip)]
    by_field: BTreeMap<[Option<String>; 2], [u64; 2]>,
}

#[derive(Deserialize)]
pub struct Request {
    toml: String,
    file: u64,
}

pub fn start(session: &Session, Request { toml, file }: Request) -> Answer<Value> {
    let test = Arc::new(Test {
        id: session.new_id(),
        plan: Arc::new(job::plan(&toml, |_| false)?),
        toml,
        file: session.file(file)?,
        rejects: session.temporary()?,
        started: Instant::now(),
        bytes: Arc::default(),
        records: AtomicU64::default(),
        cancelled: AtomicBool::default(),
        end: OnceLock::new(),
    });
    session.begin(test.clone());
    let begun = test.describe();
    std::thread::spawn(move || _ = test.end.set((Some(test.run()), test.started.elapsed())));
    Ok(begun)
}

impl Test {
    pub fn cancel(&self) {
        _ = self.end.set((None, self.started.elapsed()));
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        self.end.get()?.0.as_ref()
    }

    pub fn describe(&self) -> Value {
        let (state, result, taken) = match self.end.get() {
            None => ("running", None, self.started.elapsed()),
            Some((None, taken)) => ("cancelled", None, *taken),
            Some((Some(outcome), taken)) => ("done", Some(outcome), *taken),
        };
        json!({
            "id": self.id,
            "state": state,
            "done": self.bytes.load(Ordering::Relaxed).min(self.file.size),
            "size": self.file.size,
            "read": self.records.load(Ordering::Relaxed),
            "seconds": taken.as_secs_f64(),
            "result": result,
        })
    }

    fn run(&self) -> Outcome {
        let (report, stop, fields, rejects, by_field) = Default::default();
        let mut outcome = Outcome { report, stop, sample: Sample::new(&self.plan), fields, rejects, by_field };
        let mut rejects = CopyFile::new(Copies::Rejects { context: self.plan.job.rejects.context.unwrap_or(true) });
        let read = self.read(&mut outcome, &mut rejects).and_then(|()| self.plan.judge(&outcome.report));
        let written = rejects.close().and_then(|file| file.map_or(Ok(()), |mut file| file.flush()));
        if let Err(stop) = read.and(written.map_err(Error::spooling)) {
            (outcome.report.status, outcome.stop) = (Status::Stopped, Some(format!("{stop:#}")));
        }
        let counted = outcome.by_field.iter().map(|([record, field], [problems, repairs])| {
            json!({ "record": record, "field": field, "problems": problems, "repairs": repairs })
        });
        Outcome { fields: counted.collect(), ..outcome }
    }

    fn read<'a>(&'a self, outcome: &mut Outcome, rejects: &mut CopyFile<BufWriter<&'a File>>) -> Result<()> {
        let options = Options { excerpts: true, repairs: true, detailed: true, ..Options::new(Pool::new(None)) };
        for entry in self.file.entries(self.bytes.clone())? {
            let (entry, options) = (entry?, Options { discarded: outcome.report.discarded, ..options.clone() });
            outcome.report.open(&entry.name);
            let reading = Reading::new(self.plan.clone(), &entry.name, entry.reader, options);
            for settled in reading.with_twin(self.file.twin()?) {
                if self.cancelled.load(Ordering::Relaxed) {
                    return Err(Error::stopped("cancelled"));
                }
                let settled = settled?;
                if !settled.rejects.is_empty() && !rejects.suits(&settled.origin) {
                    let why = "the files in the archive need a reject file each, and the page has one: test them apart";
                    return Err(Error::stopped(why));
                }
                outcome.add(&settled);
                self.records.store(outcome.report.read, Ordering::Relaxed);
                rejects.write(&settled, || Ok(BufWriter::new(self.rejects.as_file()))).map_err(Error::spooling)?;
                settled.stop.map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }
}

impl Outcome {
    fn add(&mut self, settled: &Settled) {
        self.sample.add(settled, &mut self.report);
        self.rejects.add_problems(settled.detail.reasons.iter().map(|&place| &settled.problems[place]));
        let problems = settled.problems.iter().map(|problem| ([problem.record(), problem.field()], 0));
        let repairs = settled.repairs.iter().map(|repair| ([Some(&*repair.record), Some(&*repair.field.name)], 1));
        // Counted by block first, so that a name is copied once.
        let mut counts = BTreeMap::<_, u64>::new();
        problems.chain(repairs).for_each(|key| *counts.entry(key).or_default() += 1);
        for ((names, column), count) in counts {
            self.by_field.entry(names.map(|name| name.map(String::from))).or_default()[column] += count;
        }
    }
}
