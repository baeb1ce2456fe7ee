//! Writes an input as its pre-processing rules leave it.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::Feature;
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{Compression, Compressor};
use flatmill_io::pgp::Audience;

use super::builder::Run;
use super::encryption::check_encryptable;
use super::intake::find_inputs;
use crate::endpoint::{Endpoint, FileRoles};
use crate::inputs::{InputText, LeftBehind};

const BUFFER_BYTES: u64 = 256 << 10;

impl Run<'_> {
    /// Writes one input after the job's pre-processing rules, in its own encoding and with its BOM, and reads no
    /// record.
    ///
    /// It goes to [`output`](Run::output), or else to standard output: never to the job's output.
    pub fn prep(self) -> Result<(), crate::error::Error> {
        prep(self).map_err(crate::error::Error::new)
    }
}

fn prep(mut run: Run<'_>) -> Result<()> {
    let job = run.job;
    if job.plan.job.input.format.has(Feature::TableFile) {
        return Err(Error::invalid(format!("prep writes text, and {} input is a table", job.plan.job.input.format)));
    }
    let context = run.context()?;
    let endpoint = Endpoint::new(Path::new(""), run.output.as_deref().unwrap_or(Path::new("-")), &context)?;
    let mut inputs = find_inputs(&mut run, LeftBehind::Ignore, &context)?;
    let [input] = &mut inputs[..] else {
        return Err(Error::invalid(format!("prep takes one input, and there are {}; name one", inputs.len())));
    };
    let mut roles = FileRoles::default();
    input.endpoint().iter().for_each(|input| roles.note("the input", input));
    job.file.iter().for_each(|file| roles.note("the job", &Endpoint::local(file)));
    roles.check("the output", &endpoint)?;
    check_encryptable("the output", &endpoint, job.plan.job.pgp.has_recipients())?;
    let failed = |error| endpoint.cannot_write(error);
    let packing = Compression::of(endpoint.path());
    let mut out = Compressor::new(endpoint.create(Audience::Recipients, &context).map_err(failed)?, packing);
    let mut buffer = Vec::new();
    let mut is_first = true;
    input.open(&context)?.each_text(&Arc::default(), |InputText { name, bytes, .. }| {
        if !std::mem::take(&mut is_first) {
            return Err(Error::stopped(format!("prep takes one input, and {} is a second; unpack it", Escaped(name))));
        }
        let mut text = job.plan.preprocess.apply(bytes);
        loop {
            buffer.clear();
            let read = text.by_ref().take(BUFFER_BYTES).read_to_end(&mut buffer);
            // An interrupted pipe looks like the end of its input.
            context.check_cancelled()?;
            if read.map_err(|error| Error::reading(Escaped(name), error))? == 0 {
                return Ok(());
            }
            out.write_all(&buffer).map_err(failed)?;
        }
    })?;
    out.finish().and_then(|target| target.deliver(&context)).map_err(failed)
}
