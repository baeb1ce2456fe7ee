//! One pass over an input: frame in order, settle in parallel, deliver in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use crate::blocks::{Block, BlockSource, Origin, Regrouper, Role};
use crate::cleanse::{Carryover, CarryoverLink, Settings};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::pool::{Pool, Task};
use crate::sink::{Reshape, Settled};
use crate::value::column::value_at;

/// No more blocks are started while those being settled take this much memory.
const BYTES_IN_FLIGHT: usize = 32 << 20;

pub(super) struct Pass {
    plan: Arc<Plan>,
    settings: Arc<Settings>,
    /// `None` once there is nothing more to frame.
    blocks: Option<Regrouper>,
    /// Why framing ended early. It is given after the blocks that came before it.
    failure: Option<Error>,
    in_flight: VecDeque<InFlight>,
    /// Brings the carryover to the next block, if blocks need one.
    next_carryover: Option<Receiver<Carryover>>,
    /// The input's origin with its header values, once that has been made.
    origin_with_headers: Option<Arc<Origin>>,
    /// Whether the clean rows are wanted, so that workers reshape and render them.
    delivers: bool,
    reshape: Option<Reshape>,
}

struct InFlight {
    task: Task<Settled>,
    size: usize,
}

impl Pass {
    /// `discarded` is how many records the run has discarded before this input.
    pub(super) fn new(plan: Arc<Plan>, settings: Settings, discarded: u64, blocks: Regrouper) -> Pass {
        let counts_discarded = settings.max_rejects.is_some() || settings.file_problem.is_some();
        let is_sequential = settings.composer.as_ref().is_some_and(|composer| composer.is_sequential());
        let needs_carryover = plan.cleanser.has_totals()
            || plan.cleanser.may_have_strays()
            || counts_discarded
            || is_sequential
            || settings.claimant.is_some();
        let next_carryover = needs_carryover.then(|| {
            let (sender, receiver) = channel();
            sender.send(Carryover::after(discarded)).expect("the receiver is here");
            receiver
        });
        Pass {
            plan,
            settings: Arc::new(settings),
            blocks: Some(blocks),
            failure: None,
            in_flight: VecDeque::new(),
            next_carryover,
            origin_with_headers: None,
            delivers: false,
            reshape: None,
        }
    }

    pub(super) fn delivering(self, reshape: Option<Reshape>) -> Pass {
        Pass { delivers: true, reshape, ..self }
    }

    /// The next block's result. There is none after a stop or a failure.
    pub(super) fn next(&mut self, input: &mut dyn BlockSource, pool: &Pool) -> Option<Result<Settled>> {
        while self.has_room(pool)
            && let Some(blocks) = &mut self.blocks
        {
            match blocks.next(input) {
                Ok(Some(block)) => self.start(block, pool),
                end => {
                    self.blocks = None;
                    self.failure = end.err();
                }
            }
        }
        let Some(InFlight { task, .. }) = self.in_flight.pop_front() else { return self.failure.take().map(Err) };
        let settled = task.wait();
        if settled.stop.is_some() {
            self.blocks = None;
            self.failure = None;
            self.in_flight.clear();
        }
        Some(Ok(settled))
    }

    fn has_room(&self, pool: &Pool) -> bool {
        // One thread takes a block at a time. Each further one has two more waiting, so that it never idles.
        let most_blocks = 3 * pool.threads() - 2;
        self.in_flight.len() < most_blocks && self.in_flight.iter().map(|it| it.size).sum::<usize>() < BYTES_IN_FLIGHT
    }

    fn start(&mut self, mut block: Block, pool: &Pool) {
        if !self.plan.used_headers.is_empty() {
            block.origin = self.origin_with_headers(&block.origin);
        }
        let size = block.size();
        let link = if block.role == Role::Records { self.next_link() } else { None };
        let plan = self.plan.clone();
        let settings = self.settings.clone();
        let reshape = self.reshape.clone();
        let delivers = self.delivers;
        let task = pool.spawn(move || {
            let mut settled = plan.cleanser.settle(block, &settings, link);
            if delivers {
                settled.reshape(reshape.as_ref());
                settled.render(settings.renderer.as_deref());
            }
            settled
        });
        self.in_flight.push_back(InFlight { task, size });
    }

    fn next_link(&mut self) -> Option<CarryoverLink> {
        let next_carryover = self.next_carryover.as_mut()?;
        let (to_next, from_this) = channel();
        Some(CarryoverLink { from_previous: std::mem::replace(next_carryover, from_this), to_next })
    }

    /// Records that use header values would get other values behind another input's header lines. So those values are
    /// made part of the input's dialect, which keeps its rejects out of a file that has such lines.
    fn origin_with_headers(&mut self, origin: &Origin) -> Arc<Origin> {
        let with_headers = self.origin_with_headers.get_or_insert_with(|| {
            let mut origin = origin.clone();
            for &field in &self.plan.used_headers {
                origin.dialect.extend(value_at(&self.settings.headers[field], 0).json().bytes());
                origin.dialect.push(b',');
            }
            Arc::new(origin)
        });
        with_headers.clone()
    }
}
