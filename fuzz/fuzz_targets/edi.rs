//! A job and its X12 or EDIFACT input.
#![no_main]

use flatmill_core::job::InputFormat::{Edifact, X12};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|sample: &[u8]| flatmill_fuzz::read_sample(sample, &[Edifact, X12]));
fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    flatmill_fuzz::mutate(buffer, size, most, seed)
});
