//! What the property tests share.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use flatmill_core::pool::Pool;
use proptest::prelude::RngExt;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// Pools of one, two and seven threads.
pub(crate) static POOLS: LazyLock<[Pool; 3]> =
    LazyLock::new(|| [1, 2, 7].map(|threads| Pool::new(NonZeroUsize::new(threads))));

/// Runs four times proptest's usual number of cases, which `PROPTEST_CASES` changes.
/// It does not shrink, as a case is a seed.
pub(crate) fn runner() -> TestRunner {
    let cases = Config::default().cases * 4;
    TestRunner::new(Config { max_shrink_iters: 0, ..flatmill_testing::config(cases) })
}

/// Random choices that depend only on a seed.
pub(crate) struct Dice(TestRng);

impl Dice {
    pub(crate) fn new(seed: u64) -> Dice {
        Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    /// One of the [`POOLS`].
    pub(crate) fn pool(&mut self) -> &'static Pool {
        &POOLS[self.below(POOLS.len())]
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of `choices` once in `odds` times, and otherwise the type's default.
    pub(crate) fn rarely<T: Copy + Default>(&mut self, odds: usize, choices: &[T]) -> T {
        if self.one_in(odds) { self.pick(choices) } else { T::default() }
    }

    pub(crate) fn text(&mut self, alphabet: &str, size: usize) -> String {
        let alphabet: Vec<char> = alphabet.chars().collect();
        (0..size).map(|_| self.pick(&alphabet)).collect()
    }
}
