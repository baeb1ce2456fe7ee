//! Vector instructions, chosen when the program runs.

mod bitmaps;
mod level;
mod loops;
mod squeeze;
mod translate;

pub use bitmaps::{append_set_bits, bits, matching, matching_under, ones, pack};
pub use level::tuned;
pub use loops::{first_bytes, lanes, window};
pub use squeeze::{GAP, squeeze};
pub use translate::translate;
