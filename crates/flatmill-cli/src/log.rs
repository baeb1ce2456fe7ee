//! Lines for standard error.

use std::fmt::Display;
use std::io::{self, Write};

/// Unlike `eprintln!`, this does not panic when nobody listens.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
