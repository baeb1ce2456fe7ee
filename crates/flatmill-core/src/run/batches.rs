//! An input of Arrow batches, which need no decoding, pre-processing or framing.

use std::io::{self, Seek};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, SchemaRef};

use super::input::{Input, PassStart};
use super::pick::whole_input_block;
use crate::blocks::{Block, BlockSize, BlockSource};
use crate::cleanse::{PickedHeaders, Settings};
use crate::error::{Error, Result};
use crate::file::Spool;
use crate::format::table::TableBlocks;
use crate::plan::{HeaderPlan, Plan};
use crate::problem::show::Escaped;

/// The batches of a rehearsal wait in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;

pub struct BatchInput<B> {
    blocks: TableBlocks,
    size: BlockSize,
    batches: Replay<B>,
}

impl<B: Iterator<Item = io::Result<RecordBatch>>> BatchInput<B> {
    pub(super) fn new(plan: &Plan, name: Arc<str>, schema: SchemaRef, batches: B) -> Result<BatchInput<B>> {
        let Some(layout) = plan.format.table() else {
            return Err(Error::invalid(format!(
                "{} is a table, so the job needs `format = \"arrow\"` in [input]",
                Escaped(&name)
            )));
        };
        Ok(BatchInput {
            blocks: TableBlocks::new(layout.clone(), name.clone(), &schema)?,
            size: BlockSize { bytes: 0, records: 0 },
            batches: Replay { name, schema, source: batches.fuse(), spool: None, spooled: Vec::new() },
        })
    }
}

impl<B: Iterator<Item = io::Result<RecordBatch>>> Input for BatchInput<B> {
    /// A table has no header lines, but `filter` in `[input]` may ask for its name.
    fn pick_headers(&mut self, headers: &HeaderPlan, settings: &Settings, _: bool) -> Result<PickedHeaders> {
        Ok(headers.picker.read(whole_input_block(self.blocks.origin().clone()), settings))
    }

    fn start_pass(&mut self, pass: PassStart<'_>) -> Result<()> {
        self.size = pass.size;
        self.blocks.restart();
        self.batches.restart(pass.is_rehearsal).map_err(spooling)
    }
}

impl<B: Iterator<Item = io::Result<RecordBatch>>> BlockSource for BatchInput<B> {
    fn next_block(&mut self) -> Result<Option<Block>> {
        self.blocks.next(self.size, || self.batches.next())
    }
}

/// Batches that can be gone through again, though their source gives each only once.
struct Replay<B> {
    name: Arc<str>,
    schema: SchemaRef,
    source: std::iter::Fuse<B>,
    /// Keeps the batches of this pass, if another will follow.
    spool: Option<StreamWriter<Spool>>,
    /// The batches that earlier passes took from the source. The last of these has the first of them.
    spooled: Vec<StreamReader<Spool>>,
}

impl<B: Iterator<Item = io::Result<RecordBatch>>> Replay<B> {
    fn restart(&mut self, is_rehearsal: bool) -> Result<(), ArrowError> {
        if let Some(spool) = self.spool.take() {
            let mut file = spool.into_inner()?;
            file.rewind()?;
            self.spooled.push(StreamReader::try_new(file, None)?);
        }
        if is_rehearsal {
            self.spool = Some(StreamWriter::try_new(Spool::new(IN_MEMORY), &self.schema)?);
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<RecordBatch>> {
        let batch = match self.next_spooled().map_err(spooling)? {
            Some(batch) => Some(batch),
            None => self.next_from_source()?,
        };
        if let (Some(batch), Some(spool)) = (&batch, &mut self.spool) {
            spool.write(batch).map_err(spooling)?;
        }
        Ok(batch)
    }

    fn next_spooled(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        while let Some(reader) = self.spooled.last_mut() {
            match reader.next() {
                Some(batch) => return batch.map(Some),
                None => drop(self.spooled.pop()),
            }
        }
        Ok(None)
    }

    fn next_from_source(&mut self) -> Result<Option<RecordBatch>> {
        let batch = self.source.next().transpose().map_err(|cause| Error::reading(Escaped(&self.name), cause))?;
        if batch.as_ref().is_some_and(|batch| batch.schema_ref().fields() != self.schema.fields()) {
            return Err(Error::stopped(format!(
                "{}: the columns change from one batch to the next",
                Escaped(&self.name)
            )));
        }
        Ok(batch)
    }
}

fn spooling(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, cause) => Error::spooling(cause),
        other => Error::spooling(io::Error::other(other)),
    }
}
