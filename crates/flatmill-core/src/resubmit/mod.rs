//! Tells which records of a corrected reject file were delivered by the run that wrote it.

mod align;
mod earlier;
mod standings;

pub use earlier::{EarlierRun, KnownRecords};
pub use standings::StandingFinder;
