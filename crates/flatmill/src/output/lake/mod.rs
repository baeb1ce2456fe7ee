//! A lake: a folder in which each row's file lies under Hive folders, such as `region=north/day=2025-01-31`.
//!
//! | file | what it does |
//! |---|---|
//! | `partitioning` | finds each row's folder and encodes the rest of it, on the workers |
//! | `names` | spells the names of folders and files |
//! | `packed` | packs rows into bytes, for the formats that are written from columns |
//! | `sorter` | gathers the rows of each folder, in a temporary file if they are many |
//! | `sink` | writes one file for each folder, once all rows are in |
//! | `folders` | looks at what the lake holds already |

mod folders;
mod names;
mod packed;
mod partitioning;
mod sink;
mod sorter;

pub(super) use folders::remove_unpublished;
pub(crate) use names::lake_of;
pub(super) use partitioning::Partitioning;
pub(super) use sink::{LakeFiles, LakeSink};
