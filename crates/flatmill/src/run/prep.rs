//! Writes an input as its pre-processing rules leave it.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{Compression, Compressor};
use flatmill_io::remote::cancel_on;

use super::Run;
use super::execute::find_inputs;
use crate::place::Place;

const BUFFER_BYTES: u64 = 256 << 10;

impl Run<'_> {
    /// Writes one input after the job's pre-processing rules, in its own encoding and with its BOM, and reads no record.
    ///
    /// It goes to [`output`](Run::output), or else to standard output: never to the job's output.
    pub fn prep(self) -> Result<(), crate::Error> {
        cancel_on(self.cancel, || prep(self)).map_err(crate::Error::new)
    }
}

fn prep(mut run: Run<'_>) -> Result<()> {
    let job = run.job;
    let place = Place::new(Path::new(""), run.output.as_deref().unwrap_or(Path::new("-")))?;
    let mut inputs = find_inputs(&mut run)?;
    let [input] = &mut inputs[..] else {
        return Err(Error::invalid(format!("prep takes one input, and there are {}; name one", inputs.len())));
    };
    for (role, used) in [("the input", input.place()), ("the job", job.file.clone().map(Place::File))] {
        if used.is_some_and(|used| used.is(&place)) {
            return Err(Error::invalid(format!("{place} is both {role} and the output; they must be different files")));
        }
    }
    let failed = |error| Error::writing(&place, error);
    let packing = Compression::of(place.path());
    let mut out = place.create().and_then(|target| Compressor::new(target, packing)).map_err(failed)?;
    let (mut buffer, mut is_first) = (Vec::new(), true);
    input.open()?.each_text(&Arc::default(), |name, text, _| {
        if !std::mem::take(&mut is_first) {
            return Err(Error::stopped(format!("prep takes one input, and {} is a second; unpack it", Escaped(name))));
        }
        let mut text = job.plan.preprocess.apply(text);
        loop {
            buffer.clear();
            let read = text.by_ref().take(BUFFER_BYTES).read_to_end(&mut buffer);
            // An interrupted pipe looks like the end of its input.
            if run.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
                return Err(Error::new(ErrorKind::Cancelled, "interrupted; nothing was delivered"));
            }
            if read.map_err(|error| Error::reading(Escaped(name), error))? == 0 {
                return Ok(());
            }
            out.write_all(&buffer).map_err(failed)?;
        }
    })?;
    out.finish().and_then(|target| target.publish()).map_err(failed)
}
