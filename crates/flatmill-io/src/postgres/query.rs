//! The PostgreSQL input: the rows of a query, in the server's own spelling.

use std::io;
use std::pin::Pin;

use flatmill_core::error::Result;
use futures_util::{FutureExt, TryStreamExt};
use tokio_postgres::types::Type;
use tokio_postgres::{SimpleQueryMessage, SimpleQueryRow, SimpleQueryStream};

use super::connection::Connection;
use super::failure::PostgresFailure;
use super::url::Url;
use crate::rows::{BatchBuilder, ColumnKind, NO_ROWS, ReadRows, RowValue, read_rows};

/// No setting of the server or the role may change a spelling.
const BEGIN: &str = "BEGIN READ ONLY; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601; \
                     SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex";

pub fn query(url: &Url, sql: &str, read: ReadRows<'_>) -> Result<()> {
    let failed = |failure: PostgresFailure| failure.into_error("query", url);
    let connection = Connection::open(url)?;
    connection.run(BEGIN).map_err(failed)?;
    // Preparing also refuses a second statement, which could leave the read-only transaction.
    let statement = connection.wait(connection.client.prepare(sql)).map_err(failed)?;
    let columns: Vec<_> = statement.columns().iter().map(|column| (column.name(), kind_of(column.type_()))).collect();
    if columns.is_empty() {
        return Err(failed(PostgresFailure::Stopped(NO_ROWS.into())));
    }
    let mut rows = Rows { connection: &connection, sql, messages: None };
    let next_row = |batch: &mut BatchBuilder| {
        let Some(row) = rows.next().map_err(|failure| io::Error::other(failure.to_string()))? else { return Ok(false) };
        let values = columns.iter().enumerate().map(|(index, &(_, kind))| value(&row, index, kind));
        batch.push_row(&values.collect::<io::Result<Vec<_>>>()?);
        Ok(true)
    };
    read_rows(&columns, next_row, read)
}

fn kind_of(column: &Type) -> ColumnKind {
    match *column {
        Type::BOOL => ColumnKind::Boolean,
        Type::INT2 | Type::INT4 | Type::INT8 => ColumnKind::Integer,
        Type::NUMERIC | Type::FLOAT4 | Type::FLOAT8 => ColumnKind::NumberText,
        _ => ColumnKind::Text,
    }
}

fn value(row: &SimpleQueryRow, index: usize, kind: ColumnKind) -> io::Result<RowValue<'_>> {
    let Some(text) = row.try_get(index).map_err(io::Error::other)? else { return Ok(RowValue::Null) };
    Ok(match kind {
        ColumnKind::Boolean => RowValue::Boolean(text == "t"),
        ColumnKind::Integer => RowValue::Integer(text.parse().map_err(io::Error::other)?),
        _ => RowValue::Text(text),
    })
}

/// The rows of a query, which is sent only when the first is asked for. By then its columns are known to suit the job.
struct Rows<'a> {
    connection: &'a Connection,
    sql: &'a str,
    messages: Option<Pin<Box<SimpleQueryStream>>>,
}

impl Rows<'_> {
    fn next(&mut self) -> Result<Option<SimpleQueryRow>, PostgresFailure> {
        let connection = self.connection;
        let messages = match &mut self.messages {
            Some(messages) => messages,
            None => self.messages.insert(Box::pin(connection.wait(connection.client.simple_query_raw(self.sql))?)),
        };
        loop {
            // Most rows have arrived already, and need no turn of the connection's runtime.
            let message = match messages.try_next().now_or_never() {
                Some(ready) => ready.map_err(PostgresFailure::Client)?,
                None => connection.wait(messages.try_next())?,
            };
            match message {
                Some(SimpleQueryMessage::Row(row)) => return Ok(Some(row)),
                Some(_) => {}
                None => return Ok(None),
            }
        }
    }
}
