//! A job and its lines, fixed-length records, described records or delimited rows.
#![no_main]

use flatmill_core::job::InputFormat::{Delimited, Fixed};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|sample: &[u8]| flatmill_fuzz::read_sample(sample, &[Delimited, Fixed]));
fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    flatmill_fuzz::mutate(buffer, size, most, seed)
});
