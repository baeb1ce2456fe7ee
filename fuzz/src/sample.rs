//! A sample is a text, such as a job or a layout, then the byte FF, which no UTF-8 has, then an input.

use std::ops::Range;

use libfuzzer_sys::fuzzer_mutate;

pub fn parts(sample: &[u8]) -> (&[u8], &[u8]) {
    sample.iter().position(|&byte| byte == 0xFF).map_or((sample, &[]), |at| (&sample[..at], &sample[at + 1..]))
}

/// Few changes at random leave a job valid, so this mostly changes only the input, or one of the job's values.
pub fn mutate(buffer: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let ((job, input), pick) = (parts(&buffer[..size]), seed as usize / 8);
    let (part, is_number) = match seed % 8 {
        0..4 => (size - input.len()..size, false),
        4 | 5 => (run(job, pick, |byte| !b"\"'\n".contains(byte), b"\"'"), false),
        6 => (run(job, pick, u8::is_ascii_digit, b" "), true),
        _ => (0..size, false),
    };
    let room = most.saturating_sub(size - part.len());
    if part.is_empty() || room < part.len().max(10) {
        return fuzzer_mutate(buffer, size, most);
    }
    let mut new = buffer[part.clone()].to_vec();
    if is_number {
        let edges = [0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 18, 19, 20, 33, 38, 39, 65, 256, 65_536, u32::MAX];
        new = edges[pick / 256 % edges.len()].to_string().into();
    } else {
        new.resize(room, 0);
        let len = fuzzer_mutate(&mut new, part.len(), room);
        new.truncate(len);
    }
    buffer.copy_within(part.end..size, part.start + new.len());
    buffer[part.start..][..new.len()].copy_from_slice(&new);
    size - part.len() + new.len()
}

/// One of the runs of bytes that are `inside` and follow one of `before`.
fn run(job: &[u8], pick: usize, inside: fn(&u8) -> bool, before: &[u8]) -> Range<usize> {
    let starts: Vec<_> = (1..job.len()).filter(|&at| before.contains(&job[at - 1]) && inside(&job[at])).collect();
    let Some(&start) = starts.get(pick % starts.len().max(1)) else { return 0..0 };
    start..start + job[start..].iter().take_while(|byte| inside(byte)).count()
}
