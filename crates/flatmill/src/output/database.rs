//! Opens the databases of a run's clean path.

use std::sync::Arc;

use arrow_array::RecordBatch;
use flatmill_core::error::Result;
use flatmill_core::sink::{OutputTable, Renderer, UnfitValue};
use flatmill_io::database::Database;
use flatmill_io::postgres;
use flatmill_io::sqlite::{self, SqliteSink};

use super::settings::Output;
use crate::endpoint::{Endpoint, Naming};

/// Only with [`Naming::Exact`] can it replace a table's rows.
pub(super) fn open_database(
    output: &Output,
    endpoint: &Endpoint,
    tables: &[OutputTable],
    naming: Naming,
) -> Result<Box<dyn Database>> {
    let named = |table: &OutputTable| OutputTable { name: output.table_name(table).into(), ..table.clone() };
    let tables: Vec<_> = tables.iter().map(named).collect();
    let job = &output.plan.job;
    let replace = !output.appends() && naming == Naming::Exact;
    let hides_values = job.has_sensitive_fields();
    if let Endpoint::Postgres(url) = endpoint {
        let (schema, once, time_zone) = (output.schema(), job.input.once, job.output.time_zone.as_deref());
        return postgres::open(url, &tables, postgres::Options { schema, replace, once, hides_values, time_zone });
    }
    Ok(Box::new(SqliteSink::open(endpoint.path(), &tables, sqlite::Options { replace, hides_values })?))
}

/// One renderer for those of all the open outputs. Where there are several, each is a SQLite file with one table.
pub(super) fn joined(mut renderers: Vec<Arc<dyn Renderer>>) -> Option<Arc<dyn Renderer>> {
    if renderers.len() > 1 { Some(Arc::new(DatabaseForEachTable(renderers))) } else { renderers.pop() }
}

struct DatabaseForEachTable(Vec<Arc<dyn Renderer>>);

impl Renderer for DatabaseForEachTable {
    fn unfit_values(&self, table: usize, batch: &RecordBatch) -> Vec<UnfitValue> {
        self.0[table].unfit_values(0, batch)
    }

    fn wants_lines(&self) -> bool {
        true
    }
}
