//! Compares record types, documents and totals with a plain twin, on random jobs and damaged inputs.
//!
//! `generate.rs` makes the jobs of `job.rs` and their inputs, and `twin.rs` is the twin.

mod generate;
mod job;
mod twin;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;

use flatmill_core::blocks::ListedRecord;
use flatmill_core::job::Source;
use flatmill_core::plan::{Mode, Plan};
use flatmill_core::resubmit::{EarlierRun, KnownRecords};
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::Report;
use flatmill_core::value::column::value_at;
use proptest::prelude::*;

use crate::common::{Dice, runner};
use job::{Document, Job};
use twin::{Counts, Outcome, Outline, Row};

struct Run {
    /// `None` if it stopped.
    outcome: Option<Outcome>,
    problems: Vec<String>,
    entries: Vec<ListedRecord>,
    reasons: Vec<serde_json::Value>,
}

/// Reads with a random number of threads. With the `entries` of a reject file, it is a resubmission.
fn engine(dice: &mut Dice, job: &Job, input: &str, block_bytes: usize, entries: Option<Vec<ListedRecord>>) -> Run {
    let source = Source::new("job".into(), job.toml().into()).unwrap();
    let mode = if entries.is_some() { Mode::Resubmit } else { Mode::First };
    let earlier = EarlierRun { records: KnownRecords::Places(entries.unwrap_or_default()), ..EarlierRun::default() };
    let mut entries = Vec::new();
    let plan =
        Arc::new(Plan::in_mode(&source, source.parse().unwrap(), mode).unwrap_or_else(|error| panic!("{error}")));
    let usual = Options::new(dice.pool().clone());
    let options = Options { block_bytes, excerpts: true, earlier: Arc::new(earlier), ..usual };
    let mut rows = Vec::new();
    let mut problems = Vec::new();
    let mut reasons = Vec::new();
    let mut stopped = false;
    let mut report = Report::default();
    let mut rejects = plan.reject_file();
    for settled in Reading::new(plan.clone(), "input", input.as_bytes(), options).map(Result::unwrap) {
        report.add(&settled);
        entries
            .extend(rejects.write(&settled, || Ok(Vec::new())).unwrap().into_iter().filter_map(|copied| copied.listed));
        stopped |= settled.stop.is_some();
        problems.extend(settled.problems.iter().map(ToString::to_string));
        reasons.extend(serde_json::Deserializer::from_slice(&settled.reasons).into_iter().map(Result::unwrap));
        let order = match &settled.batches[..] {
            [only] => vec![0; only.num_rows()],
            _ => settled.order.clone(),
        };
        let mut next = vec![0; settled.batches.len()];
        for table in order.into_iter().map(usize::from) {
            let values = settled.batches[table].columns().iter().map(|column| value_at(column, next[table]).digits());
            let name = plan.outputs[table].name.parse().unwrap();
            rows.push((name, values.map(|digits| Some(digits?.0 as i64)).collect()));
            next[table] += 1;
        }
    }
    let Report { read, clean, discarded, filtered, rejected, repaired, .. } = report;
    let counts = Counts { read, clean, discarded, filtered, rejected, repaired };
    let rejects = String::from_utf8(rejects.close().unwrap().unwrap_or_default()).unwrap();
    Run { outcome: (!stopped).then_some(Outcome { rows, counts, rejects }), problems, reasons, entries }
}

fn sorted(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort();
    rows
}

#[test]
fn documents_are_judged_as_the_twin_judges_them() {
    let met = RefCell::new(HashSet::new());
    let compare = |seed| {
        let dice = &mut Dice::new(seed);
        let job = generate::job(dice);
        let input = generate::input(dice, &job);
        let text = input.text(&job, input.lines.iter());
        let twin = twin::read(&job, &input);
        let runs = [1 << 18, 1 + dice.below(20), 1 + dice.below(200)]
            .map(|bytes| (bytes, engine(dice, &job, &text, bytes, None)));
        for (bytes, run) in &runs {
            let case = format!("blocks of {bytes}\n{}{text}{:#?}", job.toml(), run.problems);
            prop_assert_eq!(&run.outcome, &twin, "{}", case);
            if let Some(twin) = &twin {
                prop_assert_eq!(run.reasons.is_empty(), twin.rejects.is_empty(), "{}", case);
                prop_assert_eq!(&run.problems, &runs[0].1.problems, "{}", case);
                prop_assert_eq!(&run.entries, &runs[0].1.entries, "{}", case);
            }
        }
        let document = if let Document::Type(_) = job.document { Document::Type(0) } else { job.document };
        let mix = twin.map(|twin| (!twin.rows.is_empty(), !twin.rejects.is_empty()));
        met.borrow_mut().insert(format!("{document:?} {mix:?}"));
        Ok(())
    };
    runner().run(&any::<u64>(), compare).unwrap_or_else(|failure| panic!("{failure}"));
    assert_eq!(met.borrow().len(), 4 * 5 - 1, "each document meets each outcome, but no file is half clean: {met:?}");
}

#[test]
fn resubmitted_rejects_complete_the_output_with_nothing_lost_or_doubled() {
    let resubmitted = Cell::new(0);
    let compare = |seed| {
        let dice = &mut Dice::new(seed);
        let job = Job { indexed: false, max_rejects: None, ..generate::job(dice) };
        let input = generate::input(dice, &job);
        let text = input.text(&job, input.lines.iter());
        let bytes = dice.pick(&[1, 50, 1 << 18]);
        let first = engine(dice, &job, &text, bytes, None);
        let Some(before) = first.outcome.filter(|outcome| !outcome.rejects.is_empty()) else { return Ok(()) };
        // Instead of correcting the rejects, the second run forgives bad values and totals.
        // No job can forgive a line that is out of place, so such inputs are left out.
        let forgiving = Job { repairs_code: true, on_amount: "null", on_total: "read_possible", ..job.clone() };
        let outline = Outline::new(&forgiving, &input.lines);
        if outline.is_malformed() || job.has_nested_parents() {
            return Ok(());
        }
        let second = engine(dice, &forgiving, &before.rejects, bytes, Some(first.entries));
        let case = format!("{}{text}rejects:\n{}{:#?}", job.toml(), before.rejects, second.problems);
        let both = second.outcome.map(|after| sorted([before.rows, after.rows].concat()));
        prop_assert_eq!(both, Some(sorted(outline.rows(|_| true))), "{}", case);
        resubmitted.set(resubmitted.get() + 1);
        Ok(())
    };
    runner().run(&any::<u64>(), compare).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(resubmitted.get() > 100);
}
