//! The rejected path: gathers a run's rejects into files, each with its reasons, and publishes them.

mod collector;
mod finished;
mod older;
mod publish;
mod publishing;
pub mod reasons;
mod spool;

pub use collector::{InputFacts, Rejects, WholeInput};
pub use finished::RejectRoute;
pub use publishing::{Destination, Publishing};
pub use reasons::{REASONS, reasons_of};
