//! The keys of `unique` that a run's clean records have claimed.
//!
//! | file | what it holds |
//! |---|---|
//! | `key_columns.rs` | the values of one `unique` in a block, and the digest by which a resubmission knows a key |
//! | `entry.rs` | one key as bytes, with the place of its record |
//! | `block_keys.rs` | a block's keys, which its worker encodes alone |
//! | `log.rs` | every claimed entry in order, on disk |
//! | `index.rs` | a few bits of each key's hash, and where its entry is in the log |
//! | `key_set.rs` | the exact set that those two make |
//! | `claims.rs` | that set as a run's inputs and passes share it |

mod block_keys;
mod claims;
mod entry;
mod index;
mod key_columns;
mod key_set;
mod log;

pub use block_keys::{BlockKey, BlockKeys};
pub use claims::{Claimant, ClaimedKey, Claims, FirstPlace, Turn, duplicate_words};
pub use key_columns::{Digest, KeyColumns};
pub use key_set::Mark;
