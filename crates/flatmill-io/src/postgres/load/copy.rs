//! One COPY statement.

use std::pin::Pin;

use bytes::Bytes;
use futures_util::SinkExt;
use tokio_postgres::CopyInSink;

use crate::postgres::column::CopyFormat;
use crate::postgres::connection::Connection;
use crate::postgres::failure::PostgresFailure;

/// A table that rows are copied to.
pub(super) struct CopyTarget {
    /// Its bare name, as the server's messages have it.
    pub name: String,
    pub quoted: String,
    /// The quoted names of the job's columns, with commas between.
    pub columns: String,
    pub format: CopyFormat,
}

pub(super) struct OpenCopy {
    sink: Pin<Box<CopyInSink<Bytes>>>,
    trailer: &'static [u8],
}

impl CopyTarget {
    /// With a `filter`, only the rows that pass that condition are taken.
    pub(super) fn open(&self, connection: &Connection, filter: Option<&str>) -> Result<OpenCopy, PostgresFailure> {
        let CopyTarget { quoted, columns, .. } = self;
        let (format, header, trailer) = self.format.framing();
        let filter = filter.map(|filter| format!("WHERE {filter}")).unwrap_or_default();
        let sql = format!("COPY {quoted} ({columns}) FROM STDIN (FORMAT {format}) {filter}");
        let mut copy = OpenCopy { sink: Box::pin(connection.wait(connection.client.copy_in(&sql))?), trailer };
        copy.send(connection, header.into())?;
        Ok(copy)
    }

    /// Which row of its COPY the server was reading when it failed, from 1, if it was reading one.
    pub(super) fn failed_row(&self, failure: &PostgresFailure) -> Option<u64> {
        // The COPY comes after any functions that it called. It reads "COPY name, line 7", or in Japanese starts with the
        // name. No language has another number before the row's.
        let starts = [format!("COPY {},", self.name), format!("{}のCOPY", self.name)];
        let mut frames = failure.refusal()?.where_()?.lines().rev();
        let rest = frames.find_map(|frame| starts.iter().find_map(|start| frame.strip_prefix(start)))?;
        rest.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
    }
}

impl OpenCopy {
    pub(super) fn send(&mut self, connection: &Connection, rows: Bytes) -> Result<(), PostgresFailure> {
        connection.wait(self.sink.feed(rows))
    }

    /// Gives how many rows the table took. If the server has refused a row, the client reports that only now.
    pub(super) fn finish(mut self, connection: &Connection) -> Result<u64, PostgresFailure> {
        self.send(connection, self.trailer.into())?;
        connection.wait(self.sink.as_mut().finish())
    }
}
