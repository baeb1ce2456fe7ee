//! The progress bar, shown only on a terminal and only once a run takes a while.

use std::cell::OnceCell;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use flatmill::Progress;
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use crate::log::say;

pub(crate) struct ProgressDisplay {
    /// When to appear, if ever.
    due: Option<Instant>,
    bar: OnceCell<ProgressBar>,
}

impl ProgressDisplay {
    pub(crate) fn hidden() -> ProgressDisplay {
        ProgressDisplay { due: None, bar: OnceCell::new() }
    }

    pub(crate) fn on_terminal() -> ProgressDisplay {
        let due = io::stderr().is_terminal().then(|| Instant::now() + Duration::from_millis(200));
        ProgressDisplay { due, bar: OnceCell::new() }
    }

    pub(crate) fn show(&self, progress: Progress) {
        if self.due.is_none_or(|due| Instant::now() < due) {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let template = match progress.total_bytes {
                Some(_) => "{bar:30} {percent:>3}%  {msg}  {decimal_bytes_per_sec}  {eta} left",
                None => "{spinner} {msg}  {elapsed}",
            };
            let style = ProgressStyle::with_template(template).expect("a valid template");
            ProgressBar::new(progress.total_bytes.unwrap_or(0)).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_position(progress.bytes);
        bar.set_message(format!("{} records", HumanCount(progress.records)));
    }

    /// Prints a line above the bar.
    pub(crate) fn say(&self, line: impl Display) {
        match self.bar.get() {
            Some(bar) => bar.suspend(|| say(line)),
            None => say(line),
        }
    }
}
