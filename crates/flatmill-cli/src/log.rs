//! Texts for standard output, and lines for standard error, none of which repeats a password from the command line.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

/// Each part of an argument that holds a password, and what is shown in its place.
static HIDDEN: OnceLock<Vec<(String, String)>> = OnceLock::new();

/// A URL in the wrong place is quoted like any other wrong value, by code that cannot know it for one.
pub fn hide_passwords(arguments: &[OsString]) {
    let mut hidden = Vec::new();
    for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
        let Some((_, url)) = argument.split_once(":/") else { continue };
        let login = url.rsplit_once('@').and_then(|(login, _)| login.split_once(':'));
        // The resubmit command keeps a `${NAME}`.
        if let Some((user, password)) = login.filter(|(_, text)| !(text.starts_with("${") && text.ends_with('}'))) {
            hidden.push((format!("{user}:{password}@"), format!("{user}:****@")));
        }
        if let Some((_, password)) = url.split_once("password=") {
            hidden.push((format!("password={password}"), "password=****".into()));
        }
    }
    _ = HIDDEN.set(hidden);
}

/// Unlike `eprintln!`, this does not panic when nobody listens.
pub fn say(line: impl Display) {
    let hidden = HIDDEN.get().into_iter().flatten();
    let line = hidden.fold(format!("{line}\n"), |line, (typed, shown)| line.replace(typed, shown));
    let _ = io::stderr().write_all(line.as_bytes());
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
