//! Runs a job's query on a database.

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_io::rows::ReadRows;
use flatmill_io::{postgres, sqlite};

use super::input::{Input, Source};

impl Input<'_> {
    pub(crate) fn query(&self, sql: &str, read: ReadRows<'_>) -> Result<()> {
        match &self.source {
            Source::File(file) if file.location.is_local() => sqlite::query(file.stored().path(), sql, read),
            Source::Postgres(url) => postgres::query(url, sql, read),
            _ => {
                let name = Escaped(&self.name);
                Err(Error::invalid(format!("{name} cannot be queried: name a SQLite file or a postgres:// URL")))
            }
        }
    }
}
