//! Writes an input as its pre-processing rules leave it.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{Compression, Compressor};

use super::Run;
use super::intake::find_inputs;
use crate::inputs::Text;
use crate::place::{Place, Used};

const BUFFER_BYTES: u64 = 256 << 10;

impl Run<'_> {
    /// Writes one input after the job's pre-processing rules, in its own encoding and with its BOM, and reads no record.
    ///
    /// It goes to [`output`](Run::output), or else to standard output: never to the job's output.
    pub fn prep(self) -> Result<(), crate::Error> {
        prep(self).map_err(crate::Error::new)
    }
}

fn prep(mut run: Run<'_>) -> Result<()> {
    let (job, context) = (run.job, run.context());
    let place = Place::new(Path::new(""), run.output.as_deref().unwrap_or(Path::new("-")), &context)?;
    let mut inputs = find_inputs(&mut run, false, &context)?;
    let [input] = &mut inputs[..] else {
        return Err(Error::invalid(format!("prep takes one input, and there are {}; name one", inputs.len())));
    };
    let mut used = Used::default();
    input.place().iter().for_each(|input| used.note("the input", input));
    job.file.iter().for_each(|file| used.note("the job", &Place::local(file)));
    used.check("the output", &place)?;
    let failed = |error| place.cannot_write(error);
    let packing = Compression::of(place.path());
    let mut out = Compressor::new(place.create().map_err(failed)?, packing);
    let (mut buffer, mut is_first) = (Vec::new(), true);
    input.open(&context)?.each_text(&Arc::default(), |Text { name, bytes, .. }| {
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
