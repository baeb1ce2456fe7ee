//! Stops at a rejected row that has gained a key, for a job with `extra_columns = "stop"`.

use std::io::Read;
use std::sync::Arc;

use super::reject_lines::RejectLines;
use crate::blocks::Block;
use crate::error::{Error, Result};
use crate::format::Framer;
use crate::format::extra_columns::{ExtraColumnStop, unnamed_headings};
use crate::format::json::top_keys;
use crate::format::lines::LineFramer;
use crate::problem::show::Escaped;

pub(super) struct KeyCheckingFramer {
    pub lines: LineFramer,
    pub rejects: Arc<RejectLines>,
    pub stop: Arc<ExtraColumnStop>,
}

impl Framer for KeyCheckingFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        let Some(block) = self.lines.next(input)? else { return Ok(None) };
        for record in &block.records {
            let mut keys = top_keys(&mut block.text(record).as_bytes()).expect("reading from memory does not fail");
            keys.retain(|key| !self.rejects.reads(key) && !self.stop.ignores(key));
            // A column that is ignored by its number has the query's name for its key, which the job does not know.
            if keys.len() > self.stop.ignored_indexes().len() {
                let why = unnamed_headings(keys.iter().map(String::as_str));
                return Err(Error::stopped(format!("{}, line {}: {why}", Escaped(&block.origin.name), record.line)));
            }
        }
        Ok(Some(block))
    }
}
