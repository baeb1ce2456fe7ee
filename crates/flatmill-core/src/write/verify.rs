//! Reads a whole written file with its own job, so that no file goes out which that job would refuse or misread.

use std::io::{self, Read, Seek};
use std::sync::Arc;

use super::composer::ComposedBlock;
use super::writer::Writer;
use crate::blocks::BlockSize;
use crate::error::{Error, Result};
use crate::file::Spool;
use crate::format::FramerSettings;
use crate::format::lines::OddLines;
use crate::job::Action;
use crate::plan::Plan;
use crate::pool::Pool;
use crate::problem::show::{Quoted, counted};
use crate::run::{BLOCK_BYTES, BLOCK_RECORDS, Options, Reading};

/// What messages call the file.
const NAME: &str = "the written file";

/// The head, the records and the tail of a file.
type Parts<'p> = [&'p mut Spool; 3];

pub(super) fn verify(writer: &Writer, end: &ComposedBlock, parts: &mut Parts<'_>, pool: &Pool) -> io::Result<()> {
    let refused = |why: Error| io::Error::other(format!("the job would not read it back: {why:#}"));
    if writer.whole_plan.job.preprocess.applies() {
        let as_written = line_hashes(&writer.plan, whole(parts)?).map_err(refused)?;
        if line_hashes(&writer.whole_plan, whole(parts)?).map_err(refused)? != as_written {
            return Err(refused(Error::stopped("its [preprocess] rules would change the lines")));
        }
    }
    read(writer, end, whole(parts)?, pool).map_err(refused)
}

fn whole<'p>(parts: &'p mut Parts<'_>) -> io::Result<impl Read + 'p> {
    parts.iter_mut().try_for_each(|part| part.rewind())?;
    let [head, records, tail] = parts;
    Ok((&mut **head).chain(&mut **records).chain(&mut **tail))
}

/// A hash of all lines after a plan's rules, less their trailing spaces.
fn line_hashes(plan: &Plan, file: impl Read) -> Result<u64> {
    let size = BlockSize { bytes: BLOCK_BYTES, records: BLOCK_RECORDS };
    let mut framer =
        plan.format.clone().framer(FramerSettings { name: NAME.into(), size, odd_lines: &OddLines::default() });
    let mut text = plan.preprocess.apply(file);
    let mut hash = 0u64;
    while let Some(block) = framer.next(&mut text)? {
        hash = (0..block.records.len() as u32)
            .fold(hash, |hash, line| hash.wrapping_mul(31).wrapping_add(block.fingerprint(line)));
    }
    Ok(hash)
}

fn read(writer: &Writer, end: &ComposedBlock, file: impl Read, pool: &Pool) -> Result<()> {
    let plan: &Arc<Plan> = &writer.whole_plan;
    let mut records = 0;
    for settled in Reading::new(plan.clone(), NAME, file, Options::new(pool.clone())) {
        let settled = settled?;
        settled.stop.map_or(Ok(()), Err)?;
        let is_refused = |kind| {
            kind == crate::problem::Kind::ControlTotal || plan.cleanser.policies.of(kind).action >= Action::Discard
        };
        if let Some(problem) = settled.problems.iter().find(|problem| is_refused(problem.kind())) {
            return Err(Error::stopped(problem.to_string()));
        }
        for (header, field, found) in settled.headers.iter().flat_map(|headers| headers.iter()) {
            let name = format!("{header}.{field}");
            let meant = end.edges.values.iter().find(|(own, meant)| *own == name && Some(meant) != found.as_ref());
            if let Some((_, meant)) = meant {
                let why = format!("`{name}` would be {}, not {}", Quoted(&found.unwrap_or_default()), Quoted(meant));
                return Err(Error::stopped(
                    why + "; a header's line is written only if it is one of the `header_lines` or `footer_lines`",
                ));
            }
        }
        records += settled.counts.read;
    }
    match end.carried.progress.records {
        written if written == records => Ok(()),
        written => Err(Error::stopped(format!("it would find {}, not {written}", counted(records, "record")))),
    }
}
