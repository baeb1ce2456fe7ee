//! Where a run reads and writes. An *endpoint* is a standard stream, a file on a disk or a server, or a database.

mod listing;
mod names;
mod resolved;
mod roles;
mod starts;
mod template;
mod url;
mod variables;
mod writer;

pub use listing::listed;
pub use names::{InputWords, Naming, numbered, suffixed, with_ending};
pub use resolved::Endpoint;
pub use roles::FileRoles;
pub use starts::FileStarts;
pub use template::Template;
pub use writer::EndpointWriter;
