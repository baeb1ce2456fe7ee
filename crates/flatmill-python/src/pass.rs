//! One reading of the sources, as its consumer sees it. The run has a thread of its own, which nobody joins, so the
//! consumer may be any thread, with the GIL or without, and may leave at any time.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Instant;

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;
use pyo3::prelude::*;

use crate::failure::Failure;
use crate::producer::{Account, Message, ReadSettings};
use crate::source::Source;
use crate::threads::{TICK, spawn};

/// How many messages the run may be ahead of its consumer.
const AHEAD: usize = 8;
/// How many batches are taken for one release of the GIL, which a busy program is slow to give back.
const AT_ONCE: usize = 32;

/// The account of a reader's last pass that came to its end. The reader and all its passes share it.
#[derive(Clone, Default)]
pub(crate) struct LastAccount(Arc<Mutex<Option<Account>>>);

impl LastAccount {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Option<Account>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

enum PassState {
    /// The run starts only at the first read. DuckDB asks for streams that it never reads, and a file object can be
    /// read only once.
    Unread,
    Running(Running),
    /// A failure stays, so that no later call looks like a clean end.
    Ended(Result<(), Failure>),
}

/// Dropping it ends the run.
struct Running {
    messages: Receiver<Message>,
    cancel: Arc<AtomicBool>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

pub(crate) struct Pass {
    settings: ReadSettings,
    last_account: LastAccount,
    /// The Python thread that asked for it.
    home: ThreadId,
    state: PassState,
    ready: VecDeque<RecordBatch>,
    discarded: u64,
    first_problem: Option<String>,
    /// How many discards a warning has told of.
    told: u64,
    warnings: Vec<String>,
}

impl Pass {
    pub(crate) fn new(settings: ReadSettings, last_account: LastAccount) -> Pass {
        Pass {
            settings,
            last_account,
            home: thread::current().id(),
            state: PassState::Unread,
            ready: VecDeque::new(),
            discarded: 0,
            first_problem: None,
            told: 0,
            warnings: Vec::new(),
        }
    }

    /// Batches of `rows` rows or more, unless the input ends first.
    pub(crate) fn gather(&mut self, py: Python<'_>, rows: usize) -> PyResult<Vec<RecordBatch>> {
        let mut batches = Vec::new();
        let mut count = 0;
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
            PassState::Ended(outcome) => outcome.clone().map(|()| true),
            _ => Ok(false),
        }
    }

    pub(crate) fn give_up(&mut self, why: impl Display) {
        self.state = PassState::Ended(Err(Failure::stopped(why)));
    }

    fn start(&self) -> PassState {
        let settings = self.settings.clone();
        let cancel = Arc::default();
        let (sender, messages) = sync_channel(AHEAD);
        let running = Running { messages, cancel: Arc::clone(&cancel) };
        match spawn(move || drop(sender.send(settings.produce(&sender, &cancel)))) {
            Ok(()) => PassState::Running(running),
            Err(failure) => PassState::Ended(Err(failure)),
        }
    }

    /// Takes what the run sends in one tick, at most.
    fn wait(&mut self) {
        if matches!(self.state, PassState::Unread) {
            self.state = self.start();
        }
        let until = Instant::now() + TICK;
        while self.ready.len() < AT_ONCE
            && let PassState::Running(running) = &self.state
            && let Some(left) = until.checked_duration_since(Instant::now())
        {
            match running.messages.recv_timeout(left) {
                Ok(Message::Batch(batch)) => self.ready.push_back(batch),
                Ok(Message::Discarded { count, first_problem }) => {
                    self.discarded += count;
                    self.first_problem = self.first_problem.take().or(first_problem);
                }
                Ok(Message::End { account, warnings }) => {
                    if account.is_some() {
                        *self.last_account.lock() = account;
                    }
                    self.state = PassState::Ended(warnings.map(|warnings| self.warnings = warnings));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => self.state = PassState::Ended(Err(Failure::panic())),
            }
        }
    }

    /// The first discards are told at once, and the whole count at the end.
    fn owes_discards(&self) -> bool {
        self.discarded > self.told && (self.told == 0 || matches!(self.state, PassState::Ended(Ok(()))))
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
        let is_all = self.has_ended()?;
        let warnings = std::mem::take(&mut self.warnings);
        py.import("flatmill._errors")?
            .call_method1("tell", (discarded, is_all, &self.first_problem, warnings))
            .map(drop)
    }

    /// Does `action` with the GIL. A reader of an Arrow stream cannot take a Python exception, so one ends the pass.
    fn attached(&mut self, action: impl FnOnce(&mut Pass, Python<'_>) -> PyResult<()>) {
        match Python::try_attach(|py| action(self, py).map_err(|error| error.to_string())) {
            Some(Ok(())) => {}
            Some(Err(error)) => self.give_up(error),
            None => self.give_up("Python is shutting down"),
        }
    }

    fn pull(&mut self) -> Result<Option<RecordBatch>, Failure> {
        // The consumer may hold the GIL, and the run needs it to read a file object, so it is released during the wait.
        // On another library's thread, and with no file object to read, the GIL is not touched at all.
        let yields_gil = thread::current().id() == self.home || self.settings.sources.iter().any(Source::needs_gil);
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
