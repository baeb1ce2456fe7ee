//! One reading of the sources, as its consumer sees it. The run has a thread of its own, which nobody joins, so the
//! consumer may be any thread, with the GIL or without, and may leave at any time.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::{self, ThreadId};
use std::time::Instant;

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;
use pyo3::prelude::*;

use crate::failure::Failure;
use crate::reader::{Account, Reader};
use crate::run::{TICK, spawn};
use crate::source::Source;

/// How many steps the run may be ahead of its consumer.
const AHEAD: usize = 8;
/// How many batches are taken for one release of the GIL, which a busy program is slow to give back.
const AT_ONCE: usize = 32;

pub enum Step {
    Batch(RecordBatch),
    /// How many records a block lost, and its first problem.
    Discarded(u64, Option<String>),
    /// With the report's warnings.
    End(Option<Account>, Result<Vec<String>, Failure>),
}

enum State {
    /// DuckDB asks for streams that it never reads, and those must not spend a file object.
    Unread,
    Running(Running),
    /// A failure stays, so that no later call looks like a clean end.
    Ended(Result<(), Failure>),
}

/// Dropping it ends the run.
struct Running {
    steps: Receiver<Step>,
    cancel: Arc<AtomicBool>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

pub struct Pass {
    reader: Reader,
    /// The Python thread that asked for it.
    home: ThreadId,
    state: State,
    ready: VecDeque<RecordBatch>,
    discarded: u64,
    first_problem: Option<String>,
    /// How many discards a warning has told of.
    told: u64,
    warnings: Vec<String>,
}

impl Pass {
    pub fn new(reader: Reader) -> Pass {
        let (ready, discarded, first_problem, told, warnings) = Default::default();
        Pass {
            reader,
            home: thread::current().id(),
            state: State::Unread,
            ready,
            discarded,
            first_problem,
            told,
            warnings,
        }
    }

    /// Batches of `rows` rows or more, unless the input ends first.
    pub fn gather(&mut self, py: Python<'_>, rows: usize) -> PyResult<Vec<RecordBatch>> {
        let (mut batches, mut count) = (Vec::new(), 0);
        while count < rows && !self.has_ended()? {
            py.detach(|| self.wait());
            py.check_signals().inspect_err(|error| self.give_up(error))?;
            count += self.ready.iter().map(RecordBatch::num_rows).sum::<usize>();
            batches.extend(self.ready.drain(..));
        }
        self.has_ended()?;
        self.warn(py).inspect_err(|error| self.give_up(error))?;
        Ok(batches)
    }

    fn has_ended(&self) -> Result<bool, Failure> {
        match &self.state {
            State::Ended(outcome) => outcome.clone().map(|()| true),
            _ => Ok(false),
        }
    }

    pub fn give_up(&mut self, why: impl Display) {
        self.state = State::Ended(Err(Failure::stopped(why)));
    }

    fn start(&self) -> State {
        let (reader, cancel, (sender, steps)) = (self.reader.clone(), Arc::default(), sync_channel(AHEAD));
        let running = Running { steps, cancel: Arc::clone(&cancel) };
        match spawn(move || drop(sender.send(reader.read(&sender, &cancel)))) {
            Ok(()) => State::Running(running),
            Err(failure) => State::Ended(Err(failure)),
        }
    }

    /// Takes what the run sends in one tick, at most.
    fn wait(&mut self) {
        if matches!(self.state, State::Unread) {
            self.state = self.start();
        }
        let until = Instant::now() + TICK;
        while self.ready.len() < AT_ONCE
            && let State::Running(running) = &self.state
            && let Some(left) = until.checked_duration_since(Instant::now())
        {
            match running.steps.recv_timeout(left) {
                Ok(Step::Batch(batch)) => self.ready.push_back(batch),
                Ok(Step::Discarded(count, problem)) => {
                    self.discarded += count;
                    self.first_problem = self.first_problem.take().or(problem);
                }
                Ok(Step::End(account, outcome)) => {
                    if account.is_some() {
                        *self.reader.account() = account;
                    }
                    self.state = State::Ended(outcome.map(|warnings| self.warnings = warnings));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => self.state = State::Ended(Err(Failure::panic())),
            }
        }
    }

    /// The first discards are told at once, and the whole count at the end.
    fn owes_discards(&self) -> bool {
        self.discarded > self.told && (self.told == 0 || matches!(self.state, State::Ended(Ok(()))))
    }

    fn has_news(&self) -> bool {
        self.owes_discards() || !self.warnings.is_empty()
    }

    /// Discards are told before the rows that follow them are given, since a consumer need not read to the end.
    fn warn(&mut self, py: Python<'_>) -> PyResult<()> {
        if !self.has_news() {
            return Ok(());
        }
        let discarded = if self.owes_discards() { self.discarded } else { 0 };
        self.told = self.told.max(discarded);
        let news = (discarded, self.has_ended()?, self.first_problem.clone(), std::mem::take(&mut self.warnings));
        py.import("flatmill._errors")?.call_method1("tell", news).map(drop)
    }

    /// Does something that needs the GIL for a consumer that takes no Python exception.
    fn attached(&mut self, action: impl FnOnce(&mut Pass, Python<'_>) -> PyResult<()>) {
        match Python::try_attach(|py| action(self, py).map_err(|error| error.to_string())) {
            Some(Ok(())) => {}
            Some(Err(error)) => self.give_up(error),
            None => self.give_up("Python is shutting down"),
        }
    }

    fn pull(&mut self) -> Result<Option<RecordBatch>, Failure> {
        // A consumer may hold the GIL, which a file object's reader needs. Other libraries' threads are spared it.
        let yields_gil = thread::current().id() == self.home || self.reader.sources.iter().any(Source::needs_gil);
        while !self.has_ended()? && self.ready.is_empty() {
            match yields_gil {
                true => self.attached(|pass, py| {
                    py.detach(|| pass.wait());
                    py.check_signals()
                }),
                false => self.wait(),
            }
        }
        if self.has_news() {
            self.attached(Pass::warn);
        }
        self.has_ended().map(|_| self.ready.pop_front())
    }
}

impl Iterator for Pass {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        // The message leaves as a C string.
        self.pull()
            .map_err(|failure| ArrowError::ExternalError(failure.message.replace('\0', "\\0").into()))
            .transpose()
    }
}
