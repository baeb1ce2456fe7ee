//! What a job makes of the start of a file.

use std::num::NonZeroUsize;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::format::{Record, Role};
use flatmill_core::job::{Field, Job};
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::{Report, Settled};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failure::Answer;
use super::files::{Cut, InputFile, Start};
use super::found::found;
use super::job::{self, JobError};
use super::sample::{First, Sample};
use super::session::Session;
use super::sketch::Sketch;
use super::text::{LINES, Text, Window};

/// No more of a file is read.
const BYTES: usize = 1 << 20;
/// Reading ends with the block that passes this many cells, if it has not passed [`LINES`] records before.
const CELLS: u64 = 40_000;

#[derive(Deserialize)]
pub struct Request {
    toml: String,
    file: u64,
    rule: Option<usize>,
}

#[derive(Serialize)]
pub struct Preview {
    error: Option<JobError>,
    stop: Option<String>,
    whole: bool,
    raw: Text,
    rule: Option<Change>,
    prepared: Text,
    records: Vec<Value>,
    headers: Vec<Value>,
    #[serde(flatten)]
    sample: Sample,
    problems: First<Value>,
    counts: Value,
    found: Option<Value>,
}

#[derive(Serialize)]
struct Change {
    before: Text,
    after: Text,
}

pub fn answer(session: &Session, Request { toml, file, rule }: Request) -> Answer<Preview> {
    let file = session.file(file)?;
    let start = file.start(BYTES)?;
    let sketch = Sketch::new(&toml, &start.bytes);
    let after = |count| Window::new(&start, &sketch.lines, &sketch.rules.first(count));
    let prepared = after(if sketch.enabled { usize::MAX } else { 0 });
    let mut preview = Preview {
        error: None,
        stop: prepared.failure.clone(),
        whole: false,
        raw: after(0).text(),
        rule: rule.map(|index| Change {
            before: after(index).characters(),
            after: after(index.saturating_add(1)).characters(),
        }),
        prepared: prepared.text(),
        records: sketch.layouts("record"),
        headers: sketch.layouts("header"),
        sample: Sample::default(),
        problems: First::default(),
        counts: Value::Null,
        found: found(&sketch.input, &prepared),
    };
    let mut report = Report::default();
    match job::plan(&toml, |job| start.is_cut && spare_the_end(job)) {
        Ok(plan) => {
            let read = preview.read(&Arc::new(plan), &file, &start, &mut report);
            preview.stop = read.err().map(|stop| format!("{stop:#}"));
        }
        Err(error) => preview.error = Some(error),
    }
    preview.counts = json!({
        "rawLines": preview.raw.lines.len(),
        "preparedLines": preview.prepared.lines.len(),
        "headers": preview.sample.header_values.len(),
        "read": report.read,
        "clean": report.clean,
        "discarded": report.discarded,
        "filtered": report.filtered,
        "rejected": report.rejected,
        "repaired": report.repaired,
    });
    Ok(preview)
}

fn is_from_end(field: &Field) -> bool {
    field.line.is_some_and(|line| line < 0)
}

/// A file's last lines may be out of reach, so nothing may depend on their having a value. Says whether it did.
fn spare_the_end(job: &mut Job) -> bool {
    let mut any = false;
    for header in &mut job.header.0 {
        // A field with no `line` is on the line before, or may be computed from it.
        for field in header.fields.iter_mut().skip_while(|field| !is_from_end(field)) {
            (field.required, field.if_empty, job.input.filter, any) = (false, None, None, true);
        }
    }
    any
}

impl Preview {
    fn read(&mut self, plan: &Arc<Plan>, file: &InputFile, start: &Start, report: &mut Report) -> Result<()> {
        self.sample = Sample::new(plan);
        let options = Options {
            excerpts: true,
            repairs: true,
            detailed: true,
            partial: start.is_cut,
            block_bytes: 64 << 10,
            block_records: LINES / 8,
            ..Options::new(Pool::new(Some(NonZeroUsize::MIN)))
        };
        let twin = file.twin()?.filter(|_| start.is_cut && plan.picker.is_some());
        let columns = plan.outputs.iter().map(|table| table.schema.fields().len() as u64).max().unwrap_or(0);
        report.open(&start.name);
        for settled in Reading::new(plan.clone(), &start.name, start.reader(), options).with_twin(twin) {
            let settled = match settled {
                Err(error) if Cut::caused(&error) => return if report.read > 0 { Ok(()) } else { Err(unended(start)) },
                settled => settled?,
            };
            if report.read >= LINES as u64 && settled.counts.read > 0 || report.read * columns > CELLS {
                return Ok(());
            }
            self.sample.add(&settled, report);
            self.problems.add_problems(settled.problems.iter());
            self.give_roles(&settled);
            if start.is_cut && settled.headers.is_some() {
                self.leave_out_unseen(&plan.job);
            }
            settled.stop.map_or(Ok(()), Err)?;
        }
        self.whole = !start.is_cut && !start.has_others;
        if self.whole { plan.judge(report) } else { Ok(()) }
    }

    fn give_roles(&mut self, settled: &Settled) {
        for &(number, table) in &settled.detail.types {
            let line = (number as usize).checked_sub(1).and_then(|index| self.prepared.lines.get_mut(index));
            let Some(line) = line.filter(|line| line.role.is_none()) else { continue };
            (line.role, line.record) = match settled.edge.as_ref().map(|edge| edge.role) {
                Some(Role::Header) => (Some("header"), None),
                Some(_) => (Some("footer"), None),
                None if table == Record::UNKNOWN => (Some("unknown"), None),
                None => (Some("record"), Some(table)),
            };
        }
    }

    /// A null from the file's end may only mean that the end was not read.
    fn leave_out_unseen(&mut self, job: &Job) {
        self.sample.header_values.retain(|picked| {
            let headers = job.header.iter().filter(|header| header.name == picked.header);
            let mut late = headers.flat_map(|header| header.fields.iter().skip_while(|field| !is_from_end(field)));
            picked.value.is_some() || !late.any(|field| field.name.as_ref() == Some(&picked.field))
        });
    }
}

fn unended(start: &Start) -> Error {
    Error::stopped(format!(
        "no record ends in the first MiB of {}, and a preview reads no further; if the file has no line ends, set \
         `record_length` or add the rule `slice`",
        start.name
    ))
}
