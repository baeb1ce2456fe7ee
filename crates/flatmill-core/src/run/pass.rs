//! One pass over an input: frame in order, settle in parallel, deliver in order.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use crate::cleanse::{Baton, Ledger, Setting};
use crate::error::{Error, Result};
use crate::format::{Block, Framer, Origin, Outliner, Role};
use crate::plan::Plan;
use crate::pool::{Pool, Task};
use crate::sink::{Render, Reshape, Settled};
use crate::value::column::value_at;

/// No more blocks are started while this many input bytes are being settled.
const BYTES_IN_FLIGHT: usize = 32 << 20;

pub struct Pass {
    plan: Arc<Plan>,
    setting: Arc<Setting>,
    /// `None` once there is nothing more to frame.
    framer: Option<Outliner>,
    failure: Option<Error>,
    /// The blocks being settled, with their sizes.
    queue: VecDeque<(Task<Settled>, usize)>,
    /// Brings the ledger to the next block, if blocks need it.
    ledger: Option<Receiver<Ledger>>,
    /// The input's origin, where its header values are part of its dialect.
    origin: Option<Arc<Origin>>,
    pub reshape: Option<Reshape>,
}

impl Pass {
    pub fn new(plan: Arc<Plan>, setting: Setting, discarded: u64, outliner: Outliner) -> Pass {
        let cleanser = &plan.cleanser;
        let counts = setting.max_rejects.is_some() || setting.condemned.is_some();
        let ledger = (cleanser.reckons() || cleanser.has_strays() || counts).then(|| {
            let (first, receiver) = channel();
            first.send(Ledger::after(discarded)).expect("the receiver is here");
            receiver
        });
        let framer = Some(outliner);
        let (failure, queue, origin, reshape) = Default::default();
        Pass { plan, setting: Arc::new(setting), framer, failure, queue, ledger, origin, reshape }
    }

    /// The next block's result. There is none after a stop or a failure.
    pub fn next(&mut self, input: &mut dyn Read, pool: &Pool, render: Option<&Render>) -> Option<Result<Settled>> {
        while self.has_room(pool)
            && let Some(framer) = &mut self.framer
        {
            match framer.next(input) {
                Ok(Some(block)) => self.start(block, pool, render.cloned()),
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

    fn has_room(&self, pool: &Pool) -> bool {
        let depth = 3 * pool.threads() - 2;
        self.queue.len() < depth && self.queue.iter().map(|(_, size)| size).sum::<usize>() < BYTES_IN_FLIGHT
    }

    fn start(&mut self, mut block: Block, pool: &Pool, render: Option<Render>) {
        let (plan, setting, size) = (self.plan.clone(), self.setting.clone(), block.bytes.len());
        if !plan.used_headers.is_empty() {
            // Behind another input's header lines, these records would get other values.
            let origin = self.origin.get_or_insert_with(|| {
                let mut origin = Origin::clone(&block.origin);
                let values = plan.used_headers.iter().map(|&field| value_at(&setting.headers[field], 0).json());
                values.for_each(|value| origin.dialect.extend(value.bytes().chain([b','])));
                Arc::new(origin)
            });
            block.origin = origin.clone();
        }
        let baton = self.ledger.as_mut().filter(|_| block.role == Role::Records).map(|ledger| {
            let (to, next) = channel();
            Baton { from: std::mem::replace(ledger, next), to }
        });
        let reshape = self.reshape.clone();
        let task = pool.spawn(move || {
            let mut settled = plan.cleanser.settle(block, &setting, baton);
            settled.reshape(reshape.as_ref());
            settled.render(render.as_ref());
            settled
        });
        self.queue.push_back((task, size));
    }
}
