//! Reads fixed-width and other flat files into typed records, and routes the clean ones on and the rejected ones back.
//!
//! Load a [`Job`]. Then either iterate Arrow batches over any reader:
//!
//! ```
//! use flatmill::arrow_array::{cast::AsArray, types::Int64Type};
//!
//! let job = flatmill::Job::parse(
//!     r#"
//!     [[record]]
//!     fields = [{ name = "item", width = 6 }, { name = "count", width = 3, type = "integer" }]
//!     "#,
//! )?;
//! let mut batches = job.batches(&b"bolts  12\nnuts  1x5\nrivets  7\n"[..])?.on_problem(|problem| eprintln!("{problem}"));
//! let mut total = 0;
//! for batch in &mut batches {
//!     total += batch?["count"].as_primitive::<Int64Type>().iter().flatten().sum::<i64>();
//! }
//! assert_eq!((total, batches.report().discarded), (19, 1));
//! # Ok::<(), flatmill::Error>(())
//! ```
//!
//! or run it whole, as the `flatmill` command does:
//!
//! ```no_run
//! let job = flatmill::Job::load("payments.toml")?;
//! let report = job.run().input("payments.txt").output("payments.parquet").execute()?;
//! println!("{} clean, {} rejected", report.clean, report.rejected);
//! # Ok::<(), flatmill::Error>(())
//! ```
//!
//! [`Job::write`] goes the other way, from a table to a file in the job's layout:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! use flatmill::arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchIterator, StringArray};
//! use std::sync::Arc;
//!
//! let job = flatmill::Job::parse(
//!     r#"
//!     [[record]]
//!     fields = [{ name = "depot", width = 2 }, { name = "item", width = 6 }, { name = "count", width = 3, type = "integer" }]
//!     "#,
//! )?;
//! let items: ArrayRef = Arc::new(StringArray::from(vec!["bolts", "rivets"]));
//! let counts: ArrayRef = Arc::new(Int64Array::from(vec![12, 7]));
//! let batch = RecordBatch::try_from_iter([("item", items), ("count", counts)])?;
//! let table = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
//! job.with_value("depot", "N1").write().batches("stock", table).output("stock.txt").execute()?;
//! assert_eq!(std::fs::read_to_string("stock.txt")?, "N1bolts  12\nN1rivets  7\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod batches;
mod endpoint;
mod error;
mod hashing;
mod inputs;
mod job;
mod layouts;
mod ledger;
mod locks;
mod output;
mod pgp;
mod receipts;
mod rejects;
mod repairs;
mod resubmit;
mod run;

pub use batches::Batches;
pub use error::Error;
pub use flatmill_core::error::ErrorKind;
pub use flatmill_core::problem::{Kind as ProblemKind, Problem};
pub use flatmill_core::sink::{FileReport, Headers, Report, Status};
#[doc(hidden)]
pub use hashing::sha256_of;
pub use job::Job;
pub use layouts::{layout_title, layouts};
#[doc(hidden)]
pub use rejects::REASONS;
#[doc(hidden)]
pub use run::{FilePart, JudgedRecords, RecalledRejects, Vetted, report_refusal};
pub use run::{Progress, Run};
pub use {arrow_array, arrow_schema};
