//! A run's inputs: finding them, reading them, and moving those that were delivered.

mod emptiness;
mod find;
mod input;
mod moving;
mod open;
mod own;
mod query;
mod sharing;
mod version;

pub use emptiness::Emptiness;
pub use find::{LeftBehind, Search, find};
pub use input::{GivenInput, Input, InputFile, shared_access};
pub use moving::{archive_all, check_move, check_unchanged, give_back, give_back_unchanged, take_all};
pub use open::{InputText, OpenedInput, Packing};
pub use own::OwnFiles;
pub use sharing::InputClaim;
