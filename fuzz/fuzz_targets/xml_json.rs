//! A job and its XML or JSON input.
#![no_main]

use flatmill_core::job::InputFormat::{Json, Xml};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|sample: &[u8]| flatmill_fuzz::read_sample(sample, &[Json, Xml]));
fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    flatmill_fuzz::mutate(buffer, size, most, seed)
});
