//! What the server does with a job and a file. Nothing here knows of the routes or the session.

pub(crate) mod catalogue;
pub(crate) mod check;
pub(crate) mod download;
pub(crate) mod edit;
mod file_start;
pub(crate) mod infer;
pub(crate) mod input_file;
pub(crate) mod preview;
mod sample;
mod sketch;
pub(crate) mod starts;
mod survey;
pub(crate) mod test;
mod text;
pub(crate) mod tree;
