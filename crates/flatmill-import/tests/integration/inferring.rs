//! Whatever the text, the job that is inferred from it is strict, and rejects just as many records as it says.

use std::num::NonZeroUsize;
use std::sync::Arc;

use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const CELLS: [&[&str]; 9] = [
    &["1", "-20", "300", "0", ""],
    &["007", "12", "-0", "+44", "65+", "(1)"],
    &["1.50", "-0.25", "1,234.00", ".5", "3.", "12.5-"],
    &["1,5", "1.234,50", "0,123", "1,234", "1.234"],
    &["9223372036854775807", "9223372036854775808", "999999999999999999999999999999999999999", "1.5e300", "1.0e999"],
    &["2021-03-04", "2021-02-30", "20210304", "03/04/2021", "13/04/2021", "4 Mar 2021"],
    &["12:30", "23:59:59", "2021-03-04 12:30:00", "2021-03-04T12:30:00.1234567"],
    &["Ann", "San Juan", "Plzeň", "東京", "true", "N/A", ""],
    &[
        "\"",
        "\"a\"\"b\"",
        "\"a\nb\"",
        "a\"b",
        "\"a\"b",
        "\\",
        "a\tb",
        "a,b",
        "a|b",
        "\0",
        "\r",
        "\x1a",
        "----",
        "Total",
    ],
];

fn pick<T: Copy>(dice: &mut TestRng, choices: &[T]) -> T {
    choices[dice.random_range(0..choices.len())]
}

/// For each column, the few cells that it may hold.
fn random_columns(dice: &mut TestRng, count: usize) -> Vec<[&'static str; 3]> {
    let column = |_| {
        let cells = pick(dice, &CELLS);
        let usual = pick(dice, cells);
        let other = pick(dice, cells);
        [usual, pick(dice, &[usual, other]), pick(dice, cells)]
    };
    (0..count).map(column).collect()
}

fn random_text(dice: &mut TestRng) -> String {
    let count = dice.random_range(1..=6);
    let is_left = dice.random_bool(0.5);
    let columns = random_columns(dice, count);
    let mark = pick(dice, &[" ", " ", "", ",", ";", "\t", "|"]);
    let end = pick(dice, &["\n", "\n", "\r\n", "\r", ""]);
    let mut lines = Vec::new();
    // A few are longer than the sample that suggests a shape.
    for _ in 0..if dice.random_bool(0.03) { 600 } else { pick(dice, &[1, 2, 5, 12, 30]) } {
        let odd = dice.random_bool(0.02).then(|| dice.random_range(0..=8)).map(|count| random_columns(dice, count));
        let cell = |cells: &[&str; 3]| {
            let widest = cells.iter().map(|cell| cell.chars().count()).max().unwrap();
            let cell = pick(dice, cells);
            let width = if " ".contains(mark) && odd.is_none() { widest } else { 0 };
            if is_left { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        };
        let line = odd.as_ref().unwrap_or(&columns).iter().map(cell).collect::<Vec<_>>().join(mark);
        lines.push(if end.is_empty() { line } else { line.trim_end_matches(' ').into() });
    }
    format!("x{}{}", lines.join(end), pick(dice, &[end, ""]))
}

#[test]
fn any_text_is_read_with_the_rejects_that_are_stated() {
    let pool = Pool::new(NonZeroUsize::new(1));
    let mut refused = 0;
    for seed in flatmill_testing::seeds(200) {
        let text = random_text(&mut TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)));
        let inferred = flatmill_import::infer("in.txt", text.as_bytes(), None);
        // A quote that is never closed among others that are is damage which no job can read past.
        if inferred.as_ref().is_err_and(|error| error.to_string().contains("quote")) {
            refused += 1;
            continue;
        }
        let job = inferred.unwrap_or_else(|error| panic!("{error}\n{text:?}")).job;
        assert!(!job.contains("[errors]"), "{job}");
        let stated = job.split_once("the job rejects ").map_or("0", |(_, rest)| rest.split(' ').next().unwrap());
        let mut discarded = 0;
        let source = Source::new("job.toml".into(), job.clone().into_bytes()).unwrap();
        let plan = Arc::new(Plan::new(&source, source.parse().unwrap()).unwrap());
        for settled in Reading::new(plan, "in.txt", text.as_bytes(), Options::new(pool.clone())) {
            let settled = settled.unwrap_or_else(|error| panic!("{error}\n{job}\n{text:?}"));
            assert!(settled.stop.is_none(), "{job}\n{text:?}");
            discarded += settled.counts.discarded;
        }
        assert_eq!(discarded.to_string(), stated, "{job}\n{text:?}");
    }
    assert!(refused <= 5, "{refused}");
}
