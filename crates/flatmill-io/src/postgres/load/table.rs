//! One of the job's tables, while it is loaded.

use flatmill_core::sink::OutputTable;

use super::copy::CopyTarget;
use super::journal::Journal;
use super::staging::Staging;
use crate::postgres::column::CopyFormat;
use crate::postgres::connection::Connection;
use crate::postgres::failure::PostgresFailure;
use crate::sql::column_list;

pub(in crate::postgres) struct LoadedTable {
    pub(super) quoted: String,
    /// The table itself or, in an upsert, its staging.
    pub(super) target: CopyTarget,
    pub(super) staging: Option<Staging>,
    pub(super) journal: Journal,
    /// How many rows the journal has.
    pub(super) rows: u64,
    /// How many of them have been sent in a COPY that has ended.
    pub(super) copied: u64,
}

impl LoadedTable {
    /// `index` is its index among the job's tables. In an upsert, `arbiter` names its key after ON CONFLICT.
    pub(in crate::postgres) fn new(
        connection: &Connection,
        quoted: &str,
        output: &OutputTable,
        index: usize,
        format: CopyFormat,
        arbiter: Option<&str>,
    ) -> Result<LoadedTable, PostgresFailure> {
        let staging = arbiter.map(|arbiter| Staging::create(connection, quoted, output, index, arbiter)).transpose()?;
        let (name, target) = match &staging {
            Some(staging) => (staging.name.clone(), staging.quoted.clone()),
            None => (output.name.to_string(), quoted.into()),
        };
        let target = CopyTarget { name, quoted: target, columns: column_list(output), format };
        Ok(LoadedTable { quoted: quoted.into(), target, staging, journal: Journal::new(), rows: 0, copied: 0 })
    }
}
