//! Checks a job whole, and builds from it all that a run needs. `build.rs` has the order of the steps.

mod bind;
mod build;
mod constants;
mod field;
mod header;
mod lake;
mod limit;
mod longest;
mod masking;
mod mode;
mod names;
mod output;
mod preprocess;
mod records;
mod rules;
mod secrecy;
pub mod sketch;
mod split;
mod total;
mod tree;
mod unique;
mod writing;

pub use build::{Plan, build};
pub use constants::value_of as param_value;
pub use header::HeaderPlan;
pub use limit::MaxRejects;
pub use mode::Mode;
pub use output::text_options;
