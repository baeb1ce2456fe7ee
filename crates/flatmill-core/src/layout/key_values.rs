//! Checks of a key's text that several tables need.

use crate::job::{At, Checked};
use crate::problem::show::Quoted;
use crate::value::{Pattern, Reach};

/// The one character of a key's text. `at` is the table that holds the key.
pub fn one_char(text: &str, key: &'static str, at: &At) -> Checked<char> {
    text.parse().map_err(|_| at.key(key).refusal(format!("`{key}` is one character, not {}", Quoted(text))))
}

/// A key's regular expression. `at` is the table that holds the key.
pub fn compile_pattern(pattern: &str, reach: Reach, key: &'static str, at: &At) -> Checked<Pattern> {
    Pattern::new(pattern, reach).map_err(|why| at.key(key).refusal(format!("`{key}` {why}")))
}
