//! The page that `flatmill ui` opens, and its server. This library may change in any release.
//!
//! Imports go one way, from `routes` to `state` to `work`:
//!
//! - `routes` speaks HTTP. `ui/src/api/types.ts` describes each request and each answer.
//! - `state` is what the server keeps between requests.
//! - `work` edits, checks, previews and tests a job. It is handed all that it needs.

mod digest;
mod failure;
mod routes;
mod server;
mod state;
mod work;

pub use server::Server;
pub use work::infer::infer_stored_file;
