//! The `source` output: clean records in their input's own format.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use flatmill_core::file::Spool;
use flatmill_core::plan::Plan;
use flatmill_core::problem::show::Escaped;
use flatmill_core::run::RestatedSource;
use flatmill_core::sink::{CopyFile, CopyKind, Settled};
use flatmill_io::store::Context;

pub(super) struct SourceWriter<W> {
    path: SourcePath<W>,
    /// Until a file takes it.
    out: Option<W>,
}

enum SourcePath<W> {
    Straight(CopyFile<W>),
    /// Through a temporary file, in which the totals are made right.
    Restated(CopyFile<BufWriter<Spool>>, RestatedSource),
}

impl<W: Write> SourceWriter<W> {
    pub(super) fn new(out: W, plan: &Arc<Plan>) -> Self {
        let path = match plan.cleanser.has_totals() {
            true => SourcePath::Restated(plan.copy_file(CopyKind::Source), RestatedSource::new(plan.clone())),
            false => SourcePath::Straight(plan.copy_file(CopyKind::Source)),
        };
        SourceWriter { path, out: Some(out) }
    }

    pub(super) fn write(&mut self, settled: &Settled) -> io::Result<()> {
        match &mut self.path {
            SourcePath::Straight(file) => append(file, settled, || Ok(self.out.take().expect("a file starts once"))),
            SourcePath::Restated(file, source) => {
                source.note(settled);
                append(file, settled, RestatedSource::spool)
            }
        }
    }

    pub(super) fn finish(mut self, context: &Context<'_>) -> io::Result<W> {
        let mut take_out = || self.out.take().expect("a file starts once");
        match self.path {
            SourcePath::Straight(file) => close(file, || Ok(take_out())),
            SourcePath::Restated(file, source) => {
                let mut out = take_out();
                source.deliver(close(file, RestatedSource::spool)?, &mut out, &|| context.check_cancelled())?;
                Ok(out)
            }
        }
    }
}

fn append<W: Write>(
    file: &mut CopyFile<W>,
    settled: &Settled,
    create: impl FnOnce() -> io::Result<W>,
) -> io::Result<()> {
    if !settled.source.is_empty() && !file.suits(&settled.origin) {
        return Err(io::Error::other(format!(
            "{} differs from the input before it in its encoding, separators or headers, so they cannot share a \
             `source` output; put {{input}} in the output's path",
            Escaped(&settled.origin.name)
        )));
    }
    if settled.unwanted {
        return Ok(());
    }
    file.write(settled, create).map(drop)
}

/// An input with no clean record still leaves its header and footer lines.
fn close<W: Write>(mut file: CopyFile<W>, create: impl FnOnce() -> io::Result<W>) -> io::Result<W> {
    file.open(create)?;
    Ok(file.close()?.expect("just opened"))
}
