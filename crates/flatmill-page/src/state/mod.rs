//! What the server keeps between requests.

mod drafts;
mod job_file;
mod passwords;
mod session;

pub(crate) use drafts::Draft;
pub(crate) use job_file::{Replacing, SavedJob};
pub(crate) use session::{GivenList, Session};
