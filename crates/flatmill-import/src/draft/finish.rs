//! Prints a draft, and proves that the engine accepts it.

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Blame, Source};
use flatmill_core::plan::{self, Mode};
use flatmill_core::url::without_passwords;

use super::job::Draft;
use super::print::print;
use crate::layout::FileNames;

/// A job that loads, and what its user should know about it. The warnings are comments in the job too.
#[derive(Clone, Debug)]
pub struct Imported {
    pub job: String,
    pub warnings: Vec<String>,
}

impl Draft {
    /// Prints the job, and proves that it loads. `files` are what it was made from.
    pub fn finish(mut self, files: &FileNames) -> Result<Imported> {
        // Every job gets an [input] table, even an empty one.
        self.input();
        self.notes.sort_by_key(|note| note.line);
        self.notes.dedup();
        let printed = print(&self, files);
        let source = Source::new("the job made from the layout".into(), printed.text.into_bytes())?;
        if let Err(blame) = check(&source) {
            let line = blame.span.and_then(|span| layout_line(&source.text, span.start, &printed.origins));
            let message = format!("this gives no valid job: {}", without_passwords(&blame.message));
            return Err(Error::invalid(files.message_at(line, &message)));
        }
        let warnings = self.notes.iter().map(|note| files.message_at(note.line, &note.text)).collect();
        Ok(Imported { job: source.text, warnings })
    }
}

fn check(source: &Source) -> Result<(), Blame> {
    let job = source.read()?;
    plan::build(job, Mode::First).map(drop).map_err(|refusal| source.blame(refusal))
}

/// The line of the layout from which the byte at `offset` in the job's text came.
fn layout_line(job: &str, offset: usize, origins: &[Option<usize>]) -> Option<usize> {
    let lines_before = job.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    *origins.get(lines_before)?
}
