//! Keeps every problem of a run, in flat memory.

use std::io::{self, BufWriter, Read, Seek, Write};

use flatmill::Problem;
use flatmill_core::file::Spool;

/// Problems of more bytes than this wait on disk.
const HELD: usize = 1 << 20;

/// JSON Lines.
pub(crate) struct ProblemLog(BufWriter<Spool>);

impl ProblemLog {
    pub(crate) fn new() -> ProblemLog {
        ProblemLog(BufWriter::new(Spool::new(HELD)))
    }

    pub(crate) fn add(&mut self, problem: &Problem) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, problem)?;
        self.0.write_all(b"\n")
    }

    pub(crate) fn lines(&mut self) -> io::Result<Vec<u8>> {
        let mut lines = Vec::new();
        self.0.rewind()?;
        self.0.get_mut().read_to_end(&mut lines)?;
        Ok(lines)
    }
}
