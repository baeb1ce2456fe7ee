//! What the server keeps between requests.

mod job_file;
mod passwords;
mod session;

pub use job_file::IfChanged;
pub use session::Session;
