//! Lines for standard error, and texts for standard output.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

/// Unlike `eprintln!`, this does not panic when nobody listens.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes all that a command has to give.
pub fn print(text: &[u8]) -> ExitCode {
    match io::stdout().write_all(text) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            say(format_args!("error: cannot write standard output: {error}"));
            ExitCode::from(3)
        }
        _ => ExitCode::SUCCESS,
    }
}
