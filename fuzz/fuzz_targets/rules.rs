//! A job with pre-processing rules, and its input.
#![no_main]

use std::io::Read;

use flatmill_fuzz::{load, mutate, parts, read};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

/// Padding can make a few bytes into gigabytes.
const MOST: usize = 1 << 16;

fuzz_target!(|sample: &[u8]| {
    let (job, input) = parts(sample);
    let Some(plan) = load(job).filter(|plan| !plan.preprocess.is_empty()) else { return };
    let [whole, bytewise, between] = [MOST, 1, 2 + input.len() % 13].map(|bytes| {
        let (mut prepared, mut text) = (plan.preprocess.apply_in_buffers(input, bytes).take(MOST as u64), Vec::new());
        prepared.read_to_end(&mut text).map(|_| text).map_err(|error| error.to_string())
    });
    assert_eq!(whole, bytewise);
    assert_eq!(whole, between);
    if whole.is_ok_and(|text| text.len() < MOST) && !plan.outputs.is_empty() {
        let _ = read(&plan, input);
    }
});
fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| { mutate(buffer, size, most, seed) });
