//! An output may refuse one value. Its record is then judged like any other that has a problem.

use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::RecordBatch;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::{Rendered, Renderer, UnfitValue};
use flatmill_core::value::column::value_at;

/// Writes the first column of each row in two characters, and a space.
struct NarrowOutput;

fn first_column(batch: &RecordBatch) -> impl Iterator<Item = String> {
    (0..batch.num_rows()).map(|row| value_at(batch.column(0), row).to_string())
}

impl Renderer for NarrowOutput {
    fn unfit_values(&self, _: usize, batch: &RecordBatch) -> Vec<UnfitValue> {
        let too_wide = first_column(batch).enumerate().filter(|(_, text)| text.len() > 2);
        too_wide.map(|(row, text)| UnfitValue { row, column: 0, why: format!("{text} is too wide") }).collect()
    }

    fn render(&self, batches: &[RecordBatch], _: &[u16]) -> Vec<Rendered> {
        let render = |batch: &RecordBatch| Rendered {
            bytes: first_column(batch).flat_map(|text| format!("{text:2} ").into_bytes()).collect(),
            rows: batch.num_rows(),
        };
        batches.iter().map(render).collect()
    }
}

#[derive(Debug, Default)]
struct Outcome {
    written: String,
    rejects: String,
    problems: Vec<String>,
    clean: u64,
    stop: Option<String>,
}

const DISCARD: &str = "errors.processing_error.action = 'discard'\n";
const NUMBERS: &str = "[[record]]
fields = [{ name = 'n', type = 'integer', width = 3 }, { name = 'group', width = 1, required = true }]
";

fn run(job: &str, input: &str) -> Outcome {
    let source = Source::new("job".into(), job.to_owned().into()).unwrap();
    let plan = Arc::new(source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|why| panic!("{why}")));
    let mut rejects = plan.reject_file();
    let options = Options { renderer: Some(Arc::new(NarrowOutput)), ..Options::new(Pool::new(NonZeroUsize::new(1))) };

    let mut outcome = Outcome::default();
    for settled in Reading::new(plan, "input", input.as_bytes(), options) {
        let settled = settled.unwrap();
        outcome.written.extend(settled.rendered.iter().map(|rows| String::from_utf8_lossy(&rows.bytes)));
        outcome.problems.extend(settled.problems.iter().map(ToString::to_string));
        outcome.clean += settled.counts.clean;
        outcome.stop = settled.stop.as_ref().map(ToString::to_string);
        rejects.write(&settled, || Ok(Vec::new())).unwrap();
    }
    outcome.rejects = String::from_utf8(rejects.close().unwrap().unwrap_or_default()).unwrap();
    outcome
}

#[test]
fn a_record_that_the_output_cannot_hold_is_rejected_with_its_line_and_field() {
    for action in ["discard", "null"] {
        let outcome = run(&format!("errors.processing_error.action = '{action}'\n{NUMBERS}"), "  1a\n200b\n 30c\n");
        assert_eq!(outcome.written, "1  30 ");
        assert_eq!(outcome.clean, 2);
        assert_eq!(outcome.rejects, "200b\n");
        assert_eq!(outcome.problems, ["input, line 2, columns 1-3, field \"n\": 200 is too wide"]);
    }
}

#[test]
fn its_document_goes_with_it() {
    let outcome = run(&format!("{DISCARD}cleanse.document.key = 'group'\n{NUMBERS}"), "  1a\n200a\n 30b\n");
    assert_eq!(outcome.written, "30 ");
    assert_eq!(outcome.rejects, "  1a\n200a\n");

    let outcome = run(&format!("{DISCARD}cleanse.document = 'file'\n{NUMBERS}"), "  1a\n200a\n 30b\n");
    assert_eq!(outcome.written, "");
    assert_eq!(outcome.rejects, "  1a\n200a\n 30b\n");
}

#[test]
fn a_record_that_is_not_delivered_anyway_has_no_such_problem() {
    let filtered = run(&format!("{NUMBERS}filter = 'n < 100'"), "  1a\n200b\n");
    assert_eq!(filtered.written, "1  ");
    assert_eq!(filtered.problems, [""; 0]);

    let discarded = run(NUMBERS, "  1a\n200 \n");
    assert_eq!(discarded.stop, None);
    assert_eq!(discarded.problems.len(), 1);
    assert!(discarded.problems[0].contains("group"), "{discarded:?}");
}

#[test]
fn the_job_may_stop_for_it() {
    let outcome = run(&format!("errors.processing_error.action = 'stop'\n{NUMBERS}"), "  1a\n200b\n 30c\n");
    assert_eq!(outcome.written, "1  ");
    assert!(outcome.stop.unwrap().contains("200 is too wide"));
}
