//! Lists files in a message.

use std::fmt::Display;

/// A message names this many at most.
const LISTED: usize = 10;

/// All of a few, or the first and the last of many.
pub(crate) fn listed(files: &[impl Display]) -> String {
    match files {
        [first, between @ .., last] if files.len() > LISTED => format!("{first}, {} more, {last}", between.len()),
        few => few.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
    }
}
