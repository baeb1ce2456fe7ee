//! Texts for standard output, and lines for standard error, none of which repeats a password from the command line.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use flatmill_core::url::passwords;

/// Each part of an argument that holds a password, and what is shown in its place.
static HIDDEN: OnceLock<Vec<(String, String)>> = OnceLock::new();

/// Notes the passwords in the arguments, so that [`say`] hides them. A URL that is given as the wrong argument would
/// otherwise be quoted in the error, like any other wrong value.
pub(crate) fn hide_passwords(arguments: &[OsString]) {
    let mut hidden = Vec::new();
    for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
        for password in passwords(&argument) {
            // The user's name before it and the `@` after it are matched too, so that a short password hides no other
            // text.
            let start = argument[..password.start - 1].trim_end_matches(char::is_alphanumeric).len();
            let before = &argument[start..password.start];
            let after = if password.end < argument.len() { "@" } else { "" };
            hidden.push((format!("{before}{}{after}", &argument[password]), format!("{before}****{after}")));
        }
    }
    _ = HIDDEN.set(hidden);
}

/// Unlike `eprintln!`, this does not panic when nobody listens.
pub(crate) fn say(line: impl Display) {
    let hidden = HIDDEN.get().into_iter().flatten();
    let line = hidden.fold(format!("{line}\n"), |line, (typed, shown)| line.replace(typed, shown));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Writes all that a command has to give.
pub(crate) fn print(text: &[u8]) -> ExitCode {
    match io::stdout().write_all(text) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            say(format_args!("error: cannot write standard output: {error}"));
            ExitCode::from(3)
        }
        _ => ExitCode::SUCCESS,
    }
}
