//! Reads a database as the JSON Lines of a query's rows.

use flatmill_core::error::{Error, Result};
use flatmill_core::plan::Query;
use flatmill_core::problem::show::Escaped;
use flatmill_io::rows::Take;
use flatmill_io::{postgres, sqlite};

use super::{Input, Source};

impl Input<'_> {
    pub fn query(&self, query: &Query, take: Take<'_>) -> Result<()> {
        let name = &self.name;
        let keys =
            |names: &[&str]| query.keys(names).map_err(|why| Error::stopped(format!("{}: {why}", Escaped(name))));
        match &self.source {
            Source::File(file) if file.location.is_local() => {
                sqlite::query(file.stored().path(), &query.sql, &keys, take)
            }
            Source::Postgres(url) => postgres::query(url, &query.sql, &keys, take),
            _ => Err(Error::invalid(format!(
                "{} cannot be queried: name a SQLite file or a postgres:// URL",
                Escaped(name)
            ))),
        }
    }
}
