//! Judges a line's length by its neighbours: the lines of the same record type at the file's start.
//!
//! A short line may only have lost its trailing spaces, or it may have lost a character, so that every later field has
//! shifted. The line alone does not tell which, but its neighbours do.
//!
//! | file | what it holds |
//! |---|---|
//! | `measured_line.rs` | one line, with its length and where its fields lie |
//! | `tally.rs` | finds the length that most sampled lines have |
//! | `expected.rs` | [`ExpectedLength`], which judges a line by such tallies |

mod expected;
mod measured_line;
mod tally;

pub(super) use expected::ExpectedLength;
pub(super) use measured_line::MeasuredLine;
pub(super) use tally::LengthSample;
