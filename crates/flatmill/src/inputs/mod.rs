//! A run's inputs: finding them, reading them, and moving those that were delivered.

mod emptiness;
mod find;
mod input;
mod moving;
mod open;
mod own;
mod query;
mod sharing;
mod table_columns;
mod version;

pub(crate) use emptiness::Emptiness;
pub(crate) use find::{LeftBehind, Search, find};
pub(crate) use input::{GivenInput, Input, InputFile, Source, shared_access};
pub(crate) use moving::{archive_all, check_move, check_unchanged, give_back, give_back_unchanged, take_all};
pub(crate) use open::{InputText, OpenedInput, spooled};
pub(crate) use own::OwnFiles;
pub(crate) use sharing::InputClaim;
pub(crate) use table_columns::{refuse_record_above, schema_columns, table_columns};
