//! What became of one block.

use std::sync::Arc;

use arrow_array::RecordBatch;

use super::{Counts, Extract};
use crate::error::Error;
use crate::format::{Origin, Role};
use crate::problem::Problem;

pub struct Settled {
    pub origin: Arc<Origin>,
    /// The clean rows of each record type; none at all for header and footer lines.
    pub batches: Vec<RecordBatch>,
    /// Where there are several tables: which one each clean row is in, in input order.
    pub order: Vec<u16>,
    pub rendered: Vec<Vec<u8>>,
    pub edge: Option<Edge>,
    pub rejects: Extract,
    /// Lines for the reasons file.
    pub reasons: Vec<u8>,
    pub problems: Vec<Problem>,
    pub counts: Counts,
    /// Ends the run after this block, which holds nothing from past the stop.
    pub stop: Option<Error>,
}

/// Header or footer lines.
pub struct Edge {
    pub role: Role,
    pub lines: Extract,
    /// Those that may be records.
    pub lookalikes: Vec<u64>,
}

impl Settled {
    pub fn new(origin: Arc<Origin>) -> Settled {
        Settled {
            origin,
            batches: Vec::new(),
            order: Vec::new(),
            rendered: Vec::new(),
            edge: None,
            rejects: Extract::default(),
            reasons: Vec::new(),
            problems: Vec::new(),
            counts: Counts::default(),
            stop: None,
        }
    }
}
