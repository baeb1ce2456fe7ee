//! The manifest beside some output files, which lets them be delivered together and remembers what they hold.
//!
//! A store cannot publish many files in one step. So a run first lists its files in the manifest as `delivering`, then
//! publishes them, and then takes the list out again in the same change that records its inputs and receipts. Whoever
//! finds the list of a run that has died removes those files.
//!
//! | file | what it does |
//! |---|---|
//! | `contents` | says what a manifest holds |
//! | `versions` | changes it in one step, by publishing its next version under a name that only one run can get |
//! | `turn` | makes the runs of one machine wait for each other, and tells whether the last one was killed |
//! | `recovery` | waits for a run that is delivering, or removes the files of one that has died |
//! | `session` | answers a run's questions, and gathers what it adds |
//! | `publishing` | delivers a run's files |

mod contents;
mod publishing;
mod recovery;
mod session;
mod turn;
mod versions;

pub(super) use session::Manifest;
pub(crate) use versions::{has_manifest, is_manifest};
