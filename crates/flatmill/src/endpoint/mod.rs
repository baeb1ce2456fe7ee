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

pub(crate) use listing::listed;
pub(crate) use names::{InputWords, Naming, numbered, suffixed, time_in_name, with_ending};
pub(crate) use resolved::Endpoint;
pub(crate) use roles::FileRoles;
pub(crate) use starts::FileStarts;
pub(crate) use template::Template;
pub(crate) use variables::expand;
pub(crate) use writer::EndpointWriter;
