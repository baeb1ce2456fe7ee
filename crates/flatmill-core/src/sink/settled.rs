//! What became of one block.

use std::sync::Arc;

use arrow_array::RecordBatch;
use serde::Serialize;

use super::{Composition, Counts, Headers, Rendered, Renderer, Reshape, SheetRows};
use crate::blocks::{Extract, Origin, Role};
use crate::error::Error;
use crate::problem::{Problem, Repair};

pub struct Settled {
    pub origin: Arc<Origin>,
    /// The clean rows of each record type; none at all for header and footer lines.
    pub batches: Vec<RecordBatch>,
    /// Where there are several tables: which one each clean row is in, in input order.
    pub order: Vec<u16>,
    /// For each table, the line of each clean row, if the output's [`Renderer`] wants those.
    pub lines: Vec<Vec<u64>>,
    /// The clean rows as the output's [`Renderer`] has encoded them. They then take the place of `batches`.
    pub rendered: Vec<Rendered>,
    /// The clean rows as the output's [`Composer`](super::Composer) has encoded them, in the place of `batches`.
    pub composition: Option<Composition>,
    /// For a `source` output: the clean records, repaired.
    pub source: Extract,
    /// For that output too: whether the input is a reject file that lacks some of its original's records.
    pub is_partial: bool,
    /// The input's header values. They come with its first result.
    pub headers: Option<Headers>,
    /// Whether `filter` in `[input]` leaves out the whole input.
    pub unwanted: bool,
    pub edge: Option<Edge>,
    pub rejects: Extract,
    /// Lines for the reasons file.
    pub reasons: Vec<u8>,
    /// Rows for the reject sheet, if one is asked for.
    pub sheet: SheetRows,
    /// The `unique` keys of the rejected records.
    pub rejected_keys: Vec<u8>,
    /// Whether its input is discarded with all the records that it ever had.
    pub rejects_all: bool,
    pub problems: Vec<Problem>,
    /// The repairs in clean records, if they are asked for.
    pub repairs: Vec<Repair>,
    pub counts: Counts,
    pub detail: Detail,
    pub warnings: Vec<String>,
    /// The problem that discards the whole input, if this block has it.
    pub(crate) file_problem: Option<Problem>,
    /// Ends the run after this block, which holds nothing from past the stop.
    pub stop: Option<Error>,
}

/// Where a block's results came from. Empty unless it is asked for.
#[derive(Default)]
pub struct Detail {
    /// The line and the type of each record, or of each header or footer line.
    pub types: Vec<LineType>,
    /// The `_index` of the first of those records.
    pub first_index: u64,
    /// The verdict on each of them, up to any stop.
    pub verdicts: Vec<Verdict>,
    /// For each batch, the record of each row.
    pub rows: Vec<Vec<RowSource>>,
}

impl Detail {
    /// The verdict on the record with this `_index`, if that is one of the block's.
    pub fn verdict(&self, index: u64) -> Option<Verdict> {
        self.verdicts.get(usize::try_from(index.checked_sub(self.first_index)?).ok()?).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Clean,
    Filtered,
    /// It gives no row, and is not in the reject file either.
    Discarded,
    Rejected,
    /// It gives a row, and is in the reject file too.
    Kept,
}

#[derive(Clone, Copy)]
pub struct RowSource {
    pub line: u64,
    /// The record's `_index`.
    pub index: u64,
}

#[derive(Clone, Copy)]
pub struct LineType {
    pub line: u64,
    pub record_type: u16,
}

/// Header or footer lines.
pub struct Edge {
    pub role: Role,
    pub lines: Extract,
    /// The numbers of the lines that read as records.
    pub lookalikes: Vec<u64>,
}

impl Settled {
    /// Encodes the clean rows, if the output has a renderer that does, and lets go of their columns.
    pub fn render(&mut self, renderer: Option<&dyn Renderer>) {
        if let Some(renderer) = renderer {
            self.rendered = renderer.render(&self.batches, &self.order);
        }
        if !self.rendered.is_empty() {
            self.batches.clear();
        }
    }

    pub fn reshape(&mut self, reshape: Option<&Reshape>) {
        if let Some(reshape) = reshape {
            self.batches.iter_mut().for_each(|batch| *batch = reshape(batch));
        }
    }

    pub fn new(origin: Arc<Origin>) -> Settled {
        Settled {
            origin,
            batches: Vec::new(),
            order: Vec::new(),
            lines: Vec::new(),
            rendered: Vec::new(),
            composition: None,
            source: Extract::default(),
            is_partial: false,
            headers: None,
            unwanted: false,
            edge: None,
            rejects: Extract::default(),
            reasons: Vec::new(),
            sheet: SheetRows::default(),
            rejected_keys: Vec::new(),
            rejects_all: false,
            problems: Vec::new(),
            repairs: Vec::new(),
            counts: Counts::default(),
            detail: Detail::default(),
            warnings: Vec::new(),
            file_problem: None,
            stop: None,
        }
    }
}
