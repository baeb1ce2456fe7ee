//! The `source` output: clean records in their input's own format.

use std::io::{self, Write};

use flatmill_core::plan::Plan;
use flatmill_core::problem::show::Escaped;
use flatmill_core::sink::{CopyFile, CopyKind, Settled};

pub(super) struct SourceWriter<W> {
    file: CopyFile<W>,
    /// Until `file` takes it.
    out: Option<W>,
}

impl<W: Write> SourceWriter<W> {
    pub(super) fn new(out: W, plan: &Plan) -> Self {
        SourceWriter { file: plan.copy_file(CopyKind::Source), out: Some(out) }
    }

    pub(super) fn write(&mut self, settled: &Settled) -> io::Result<()> {
        if !settled.source.is_empty() && !self.file.suits(&settled.origin) {
            return Err(io::Error::other(format!(
                "{} differs from the input before it in its encoding, separators or headers, so they cannot share a \
                 `source` output; put {{input}} in the output's path",
                Escaped(&settled.origin.name)
            )));
        }
        if settled.unwanted {
            return Ok(());
        }
        self.file.write(settled, || Ok(self.out.take().expect("a file starts once"))).map(drop)
    }

    /// An input with no clean record still leaves its header and footer lines.
    pub(super) fn finish(mut self) -> io::Result<W> {
        self.file.open(|| Ok(self.out.take().expect("a file starts once")))?;
        Ok(self.file.close()?.expect("just opened"))
    }
}
