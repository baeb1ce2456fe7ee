//! The PostgreSQL input: the rows of a query, in the server's own spelling.

use std::io;

use flatmill_core::error::Result;
use futures_util::{FutureExt, TryStreamExt};
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::types::Type;

use super::Url;
use super::connection::{Connection, Fault};
use crate::rows::{Keys, NO_ROWS, Take, lines};

/// No setting of the server or the role may change a spelling.
const BEGIN: &str = "BEGIN READ ONLY; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601; \
                     SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex";
static NUMBERS: [Type; 6] = [Type::INT2, Type::INT4, Type::INT8, Type::NUMERIC, Type::FLOAT4, Type::FLOAT8];

pub fn query(url: &Url, sql: &str, keys: Keys<'_>, take: Take<'_>) -> Result<()> {
    let failed = |fault: Fault| fault.of("query", url);
    let connection = Connection::open(url)?;
    connection.run(BEGIN).map_err(failed)?;
    // Preparing also refuses a second statement, which could leave the read-only transaction.
    let statement = connection.wait(connection.client.prepare(sql)).map_err(failed)?;
    let columns = statement.columns();
    if columns.is_empty() {
        return Err(failed(Fault::Stop(NO_ROWS.into())));
    }
    let keys = keys(&columns.iter().map(|column| column.name()).collect::<Vec<_>>())?;
    let mut messages = Box::pin(connection.wait(connection.client.simple_query_raw(sql)).map_err(failed)?);
    take(&mut lines(keys, |row| {
        loop {
            let message = match messages.try_next().now_or_never() {
                Some(ready) => ready.map_err(Fault::Client),
                None => connection.wait(messages.try_next()),
            };
            let found = match message.map_err(|fault| io::Error::other(fault.to_string()))? {
                Some(SimpleQueryMessage::Row(found)) => found,
                Some(_) => continue,
                None => return Ok(false),
            };
            for (index, column) in columns.iter().enumerate() {
                let is_finite = |number: &str| number.ends_with(|c: char| c.is_ascii_digit());
                match found.try_get(index).map_err(io::Error::other)? {
                    Some(letter) if *column.type_() == Type::BOOL => row.push_bare(letter == "t"),
                    Some(number) if NUMBERS.contains(column.type_()) && is_finite(number) => row.push_bare(number),
                    value => row.push(value),
                }
            }
            return Ok(true);
        }
    }))
}
