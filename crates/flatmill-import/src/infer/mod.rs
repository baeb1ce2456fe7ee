//! Guesses a job from a file. The file's two ends suggest a shape; the engine then reads all of it in that shape, so
//! that boundaries and types hold for every line, and for the very cells that the job will see.

mod delimited;
mod edges;
mod fixed;
mod footer;
mod input;
mod known;
mod label;
mod period;
mod prefix;
mod profile;
mod sample;
mod sheet;
mod spans;
mod table;
mod tally;

use std::io::{self, Read};

use flatmill_core::encoding::Encoding;
use flatmill_core::error::{Error, Result};
use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::foreign::HEAD_BYTES;
use flatmill_core::job::InputFormat;
use flatmill_core::layout;
use flatmill_core::problem::show::{Escaped, counted};
use flatmill_io::table::table_format_of;

use crate::draft::{Draft, Imported};
use crate::layout::FileNames;
use input::{InputFile, Rejects};
pub use known::Known;
use sample::Sample;

/// A job that reads `input`, which messages call `name`. The input is copied to a temporary file.
pub fn infer(name: &str, mut input: impl Read, encoding: Option<&str>) -> Result<Imported> {
    charset(encoding)?;
    let mut file = Spool::default();
    let failure = |cause| Error::stopped(format!("cannot copy {} to a temporary file", Escaped(name))).because(cause);
    io::copy(&mut input, &mut file).map_err(failure)?;
    infer_file(name, &SharedFile::new(file), encoding, None)
}

/// Like [`infer`], but for a regular file, which is read in place.
pub fn infer_file(name: &str, file: &SharedFile, encoding: Option<&str>, known: Option<&Known>) -> Result<Imported> {
    let input = InputFile::new(name, file, charset(encoding)?);
    let mut draft = Draft::default();
    draft.title(format!("Inferred from {name}."));
    let mut draft = match table_format_of(&input.bytes(0, HEAD_BYTES)?).filter(|_| known.is_none()) {
        Some(InputFormat::Xlsx) => sheet::job(&input, draft)?,
        Some(format) => table::job(&input, format, draft)?,
        None => job_for_text(&input, encoding, known, draft)?,
    };
    // Only the finished job can tell, since a field's type bears on which short lines are whole.
    if let Rejects { count, read, first: Some(first), .. } = input.scan(&draft, |_, _| {})? {
        let all = counted(read, "record");
        draft.note(None, format!("the job rejects {count} of the file's {all}; the first: {first}"));
    }
    draft.finish(&FileNames::one(name))
}

fn job_for_text(
    input: &InputFile<'_>,
    encoding: Option<&str>,
    known: Option<&Known>,
    mut draft: Draft,
) -> Result<Draft> {
    let sample = Sample::of(input)?;
    if let Some(encoding) = encoding {
        draft.input().set("encoding", encoding);
    }
    match known {
        Some(known) => known.job(input, &sample, draft),
        None => match delimited::DelimiterGuess::of(&sample) {
            Some(guess) => guess.job(input, &sample, draft),
            None => fixed::job(input, &sample, draft),
        },
    }
}

fn charset(encoding: Option<&str>) -> Result<Encoding> {
    encoding.map_or(Ok(Encoding::UTF_8), layout::encoding).map_err(Error::invalid)
}
