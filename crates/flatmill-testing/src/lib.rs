//! The seed that all property tests share.
//!
//! `FLATMILL_SEED` is a number or `random`. Without it the seed is 1, so that every run tries the same cases.

use std::env;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};

const USUAL_SEED: u32 = 1;

static SEED: LazyLock<u32> = LazyLock::new(|| match env::var("FLATMILL_SEED").as_deref() {
    Err(_) | Ok("") => USUAL_SEED,
    Ok("random") => RandomState::new().hash_one(0) as u32,
    Ok(number) => number.parse().expect("FLATMILL_SEED must be `random` or a number below 2^32"),
});

/// Returns the seed and prints it. The test harness shows what a test printed only if the test fails.
pub fn seed() -> u32 {
    eprintln!("FLATMILL_SEED={} repeats this test's cases.", *SEED);
    *SEED
}

/// The settings for a proptest that tries this many cases.
pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(seed().into()), failure_persistence: None, ..Config::default() }
}

/// One seed for each round of a test that makes its own cases. With the usual seed, they are `0..rounds`.
pub fn seeds(rounds: u32) -> Range<u64> {
    let rounds = u64::from(rounds);
    let first = u64::from(seed().wrapping_sub(USUAL_SEED)) * rounds;
    first..first + rounds
}
