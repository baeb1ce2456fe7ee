//! The scheduler: frame in order, settle in parallel, deliver in order.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::format::{Block, BlockSize, Framer};
use crate::plan::Plan;
use crate::pool::{Pool, Task};
use crate::sink::{Render, Settled};

/// Small enough that a block, its columns and its text stay in a core's own cache.
const BLOCK_BYTES: usize = 256 << 10;
/// Bounds on a block of very short lines, whose columns and problems would dwarf its bytes.
const BLOCK_CELLS: usize = 128 << 10;
const BLOCK_RECORDS: usize = 8 << 10;
/// No more blocks are started while this many input bytes are being settled.
const BYTES_IN_FLIGHT: usize = 32 << 20;

#[derive(Clone)]
pub struct Options {
    pub pool: Pool,
    pub render: Option<Render>,
    /// Whether the first problems carry their lines.
    pub excerpts: bool,
    pub block_bytes: usize,
}

impl Options {
    pub fn new(pool: Pool) -> Options {
        Options { pool, render: None, excerpts: false, block_bytes: BLOCK_BYTES }
    }
}

/// The settled blocks of one input, in order. It ends after a stop or a failure, and dropping it cancels the rest.
///
/// The input is read and framed on the caller's thread, so it may be any [`Read`].
pub struct Reading<R> {
    plan: Arc<Plan>,
    pub options: Options,
    input: R,
    /// `None` once there is nothing more to frame.
    framer: Option<Box<dyn Framer>>,
    failure: Option<Error>,
    /// The blocks being settled, with their sizes.
    queue: VecDeque<(Task<Settled>, usize)>,
}

impl<R: Read> Reading<R> {
    pub fn new(plan: Arc<Plan>, name: &str, input: R, options: Options) -> Reading<R> {
        let columns = plan.cleanser.tables.iter().map(|table| table.fields.len()).max().unwrap_or(0);
        let records = (BLOCK_CELLS / columns.max(1)).clamp(32, BLOCK_RECORDS);
        let framer = plan.format.framer(name.into(), BlockSize { bytes: options.block_bytes, records });
        Reading { plan, options, input, framer: Some(framer), failure: None, queue: VecDeque::new() }
    }

    fn has_room(&self) -> bool {
        let depth = 3 * self.options.pool.threads() - 2;
        self.queue.len() < depth && self.queue.iter().map(|(_, size)| size).sum::<usize>() < BYTES_IN_FLIGHT
    }

    fn start(&mut self, block: Block) {
        let (plan, render, excerpts) = (self.plan.clone(), self.options.render.clone(), self.options.excerpts);
        let size = block.bytes.len();
        let task = self.options.pool.spawn(move || {
            let mut settled = plan.cleanser.settle(block, excerpts);
            if let Some(render) = render {
                settled.rendered = render(&settled);
                settled.batches.clear();
            }
            settled
        });
        self.queue.push_back((task, size));
    }
}

impl<R: Read> Iterator for Reading<R> {
    type Item = Result<Settled>;

    fn next(&mut self) -> Option<Result<Settled>> {
        while self.has_room()
            && let Some(framer) = &mut self.framer
        {
            match framer.next(&mut self.input) {
                Ok(Some(block)) => self.start(block),
                end => (self.framer, self.failure) = (None, end.err()),
            }
        }
        let Some((task, _)) = self.queue.pop_front() else { return self.failure.take().map(Err) };
        let settled = task.wait();
        if settled.stop.is_some() {
            (self.framer, self.failure) = (None, None);
            self.queue.clear();
        }
        Some(Ok(settled))
    }
}
