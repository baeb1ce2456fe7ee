//! A copybook, and an input for the job made from it.
#![no_main]

use flatmill_fuzz::{load, parts, read};
use flatmill_import::{Kind, import};

libfuzzer_sys::fuzz_target!(|sample: &[u8]| {
    let (copybook, input) = parts(sample);
    let encoding = [None, Some("cp037"), Some("latin1")][input.len() % 3];
    if let Ok(imported) = import("copybook", copybook, Some(Kind::Copybook), encoding) {
        let _ = read(&load(imported.job.as_bytes()).expect("an imported job loads"), input);
    }
});
