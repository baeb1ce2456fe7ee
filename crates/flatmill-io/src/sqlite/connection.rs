//! Opens a database for writing.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

/// How long to wait for another program to let go of the database.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(if cfg!(test) { 0 } else { 30 });

/// `path` must be absolute, so that it is never taken for a URI or for `:memory:`.
pub(super) fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // The bundled build turns foreign keys on, unlike a usual SQLite. `replace` must not cascade into other tables.
    connection.execute_batch("PRAGMA foreign_keys = OFF")?;
    Ok(connection)
}
