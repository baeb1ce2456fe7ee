//! A whole run, which the command, the page and the Python package all make through this one path.
//!
//! `builder` describes it and `execute` carries it out: `stages` begins, reads and concludes, `active_run` is the loop
//! over inputs and blocks, and `conclude` delivers.

mod active_run;
mod binding;
mod builder;
mod conclude;
mod consumer;
mod delimited_table;
mod deliveries;
mod encryption;
mod execute;
mod input_settings;
mod intake;
mod lists;
mod once;
mod prep;
mod preparation;
mod reporting;
mod resubmit_command;
mod routes;
mod shipping;
mod stages;
mod table_job;
mod table_survey;
mod tables;
mod vet;

pub use binding::{FilePart, RecalledRejects};
pub use builder::{Progress, Run};
pub use consumer::JudgedRecords;
pub use reporting::report_refusal;
pub use vet::Vetted;
