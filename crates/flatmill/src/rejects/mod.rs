//! The rejected path: gathers a run's rejects into files, each with its reasons, and publishes them.

mod collector;
mod finished;
mod older;
mod publish;
mod publishing;
pub(crate) mod reasons;
mod sheet;
mod spool;

pub(crate) use collector::{InputFacts, Rejects, WholeInput};
pub(crate) use finished::RejectRoute;
pub(crate) use publishing::{Destination, Publishing};
pub use reasons::REASONS;
pub(crate) use reasons::{encrypted_namesake, reasons_beside, reasons_of, rejects_of};
pub(crate) use sheet::{Sheets, is_sheet};
