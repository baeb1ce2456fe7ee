//! Compares the fixed-width engine with a plain twin, on random layouts and damaged inputs.
//!
//! `generate.rs` makes the jobs of `job.rs` and their inputs. `reader.rs` is the twin, and the other files serve it.

mod charset;
mod generate;
mod job;
mod neighbours;
mod reader;
mod values;

use std::cell::RefCell;
use std::collections::HashSet;
use std::mem::discriminant;
use std::sync::Arc;

use flatmill_core::job::{Action, Source};
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::Report;
use flatmill_core::value::column::value_at;
use proptest::prelude::*;

use crate::common::{Dice, POOLS, runner};
use job::{Job, KINDS};
use reader::{NotedProblem, Outcome};

fn engine(job: &Job, input: &[u8], pool: &Pool, block_bytes: Option<usize>) -> Outcome {
    let source = Source::new("job".into(), job.toml().into()).unwrap();
    let plan = source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|error| panic!("{error}"));
    let usual = Options::new(pool.clone());
    let options = Options { block_bytes: block_bytes.unwrap_or(usual.block_bytes), excerpts: true, ..usual };
    let mut outcome = Outcome::default();
    let mut report = Report::default();
    let mut rejects = plan.reject_file();
    for settled in Reading::new(Arc::new(plan), "input", input, options) {
        let Ok(settled) = settled else {
            outcome.stopped = true;
            break;
        };
        report.add(&settled);
        rejects.write(&settled, || Ok(Vec::new())).unwrap();
        outcome.stopped |= settled.stop.is_some();
        for batch in &settled.batches {
            let row = |row| batch.columns().iter().map(|column| value_at(column, row).into_owned()).collect();
            outcome.rows.extend((0..batch.num_rows()).map(row));
        }
        for problem in &settled.problems {
            assert!(problem.to_string().starts_with(&format!("input, line {}", problem.line())));
            assert_ne!(problem.excerpt().as_deref(), Some(""));
            outcome.problems.push(NotedProblem {
                line: problem.line(),
                field: problem.field().map(String::from),
                kind: problem.kind(),
            });
        }
    }
    let Report { read, clean, discarded, rejected, padded, .. } = report;
    let reject_file = rejects.close().unwrap().unwrap_or_default();
    Outcome { read, clean, discarded, rejected, padded, reject_file, ..outcome }
}

/// The first place in which two outcomes differ.
fn difference(job: &Job, engine: &Outcome, twin: &Outcome) -> Option<String> {
    fn first<T: PartialEq + std::fmt::Debug>(what: &str, engine: &[T], twin: &[T]) -> Option<String> {
        let at = (0..engine.len().max(twin.len())).find(|&at| engine.get(at) != twin.get(at))?;
        Some(format!("{what} {at}: engine {:?}, twin {:?}", engine.get(at), twin.get(at)))
    }
    let counts = |of: &Outcome| [[of.read, of.clean, of.discarded, of.rejected, of.padded, of.stopped.into()]];
    let rejects = |of: &Outcome| [job.charset.decode(&of.reject_file)];
    first("problem", &engine.problems, &twin.problems)
        .or_else(|| first("row", &engine.rows, &twin.rows))
        .or_else(|| first("counts", &counts(engine), &counts(twin)))
        .or_else(|| {
            (engine != twin).then(|| format!("rejects: engine {:?}, twin {:?}", rejects(engine), rejects(twin)))
        })
}

#[test]
fn the_engine_reads_as_its_twin_does() {
    // What the cases have covered: each kind of problem with its action, and each encoding with a type of value.
    let problems = RefCell::new(HashSet::new());
    let types = RefCell::new(HashSet::new());
    let compare = |seed| {
        let dice = &mut Dice::new(seed);
        let job = generate::job(dice);
        let input = generate::input(dice, &job);
        let twin = reader::read(&job, &input);
        let most = dice.pick(&[4, 60, 400]);
        for block_bytes in [None, Some(1 + dice.below(most))] {
            let engine = engine(&job, &input, dice.pool(), block_bytes);
            if let Some(difference) = difference(&job, &engine, &twin) {
                let toml = job.toml();
                let text = job.charset.decode(&input);
                return Err(TestCaseError::fail(format!("{difference}\nblocks of {block_bytes:?}\n{toml}{text:?}")));
            }
        }
        problems
            .borrow_mut()
            .extend(twin.problems.iter().map(|&NotedProblem { kind, .. }| (kind, job.action(kind) as u8)));
        types.borrow_mut().extend(twin.rows.iter().flatten().map(|value| (job.charset.name(), discriminant(value))));
        Ok(())
    };
    runner().run(&any::<u64>(), compare).unwrap_or_else(|failure| panic!("{failure}"));
    for kind in KINDS {
        for action in [Action::ReadPossible, Action::Null, Action::Discard, Action::Stop] {
            assert!(problems.borrow().contains(&(kind, action as u8)), "no {kind} met {action:?}");
        }
    }
    assert_eq!(types.borrow().len(), 6 * 9, "each encoding gives nulls and values of all eight types");
}

#[test]
fn any_bytes_are_read_alike_in_any_blocks_without_a_panic() {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"\n\r\0 019-.\x1a\x15\x40\xd8\xff\xfe\x82\xe2"[..])];
    let survive = |(seed, input): (u64, Vec<u8>)| {
        let dice = &mut Dice::new(seed);
        let mut job = generate::job(dice);
        job.by_bytes = dice.one_in(3);
        let whole = engine(&job, &input, &POOLS[0], None);
        prop_assert_eq!(whole.read, whole.clean + whole.discarded);
        prop_assert_eq!(whole.clean, whole.rows.len() as u64);
        let pieces = engine(&job, &input, dice.pool(), Some(1 + dice.below(40)));
        prop_assert!(whole == pieces, "{}{whole:?}\n{pieces:?}", job.toml());
        Ok(())
    };
    let cases = (any::<u64>(), prop::collection::vec(byte, 0..200));
    runner().run(&cases, survive).unwrap_or_else(|failure| panic!("{failure}"));
}
