//! An input of bytes, which are pre-processed and then framed.

use std::io::Read;
use std::sync::Arc;

use super::input::{Input, PassStart};
use super::pick::pick;
use super::rewind::Rewind;
use crate::blocks::{Block, BlockSource};
use crate::cleanse::{Correction, PickedHeaders, Settings};
use crate::error::{Error, Result};
use crate::file::SharedFile;
use crate::format::{Framer, FramerSettings};
use crate::plan::{HeaderPlan, Plan};
use crate::preprocess::Prepared;

/// It is read and framed on the caller's thread, so it may be any [`Read`].
pub struct ByteInput<R> {
    plan: Arc<Plan>,
    name: Arc<str>,
    /// The bytes are either here, between passes, or in `pass`.
    raw: Option<Rewind<R>>,
    pass: Option<Box<BytePass<R>>>,
}

struct BytePass<R> {
    text: Prepared<Rewind<R>>,
    framer: Box<dyn Framer>,
    corrections: Arc<[Correction]>,
}

impl<R: Read> ByteInput<R> {
    pub(super) fn new(plan: Arc<Plan>, name: Arc<str>, input: R) -> ByteInput<R> {
        ByteInput { plan, name, raw: Some(Rewind::new(input)), pass: None }
    }

    pub(super) fn set_twin(&mut self, twin: Option<SharedFile>) {
        let mut raw = self.take_raw();
        raw.twin = twin;
        self.raw = Some(raw);
    }

    /// Ends any pass, and takes out the bytes as they came.
    pub(super) fn take_raw(&mut self) -> Rewind<R> {
        let from_pass = self.pass.take().map(|pass| pass.text.into_inner());
        from_pass.or_else(|| self.raw.take()).expect("the bytes are in a pass, or between two")
    }
}

impl<R: Read> Input for ByteInput<R> {
    fn pick_headers(&mut self, headers: &HeaderPlan, settings: &Settings, is_partial: bool) -> Result<PickedHeaders> {
        let raw = self.take_raw();
        pick(headers, &self.plan.preprocess, &self.name, self.raw.insert(raw), settings, is_partial)
    }

    fn start_pass(&mut self, PassStart { is_rehearsal, size, odd_lines, corrections }: PassStart<'_>) -> Result<()> {
        let mut raw = self.take_raw();
        let restarted = raw.restart(is_rehearsal);
        let framer = self.plan.format.clone().framer(FramerSettings { name: self.name.clone(), size, odd_lines });
        let text = self.plan.preprocess.for_reading().apply(raw);
        self.pass = Some(Box::new(BytePass { text, framer, corrections: corrections.clone() }));
        restarted.map_err(Error::spooling)
    }
}

impl<R: Read> BlockSource for ByteInput<R> {
    fn next_block(&mut self) -> Result<Option<Block>> {
        let pass = self.pass.as_mut().expect("a pass has been started");
        let mut block = pass.framer.next(&mut pass.text)?;
        block.iter_mut().for_each(|block| self.plan.cleanser.correct_lines(block, &pass.corrections));
        Ok(block)
    }

    fn judge_end(&self, taken: &[bool]) -> Result<Option<String>> {
        self.pass.as_ref().expect("a pass has been started").framer.judge_end(taken)
    }
}
