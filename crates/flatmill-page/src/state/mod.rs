//! What the server keeps between requests.

mod job_file;
mod passwords;
mod session;

pub(crate) use job_file::IfChanged;
pub(crate) use session::Session;
