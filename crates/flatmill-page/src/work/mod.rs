//! What the server does with a job and a file. Nothing here knows of the routes or the session.

pub mod catalogue;
pub mod check;
pub mod download;
pub mod edit;
mod file_start;
pub mod infer;
pub mod input_file;
pub mod preview;
mod sample;
mod sketch;
pub mod starts;
mod survey;
pub mod test;
mod text;
pub mod tree;
