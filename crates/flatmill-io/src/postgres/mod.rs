//! PostgreSQL as an output and an input. Without the `postgres` feature its URLs are still read, and refused when used.

#[cfg(feature = "postgres")]
mod connection;
#[cfg(feature = "postgres")]
mod encode;
#[cfg(feature = "postgres")]
mod query;
#[cfg(feature = "postgres")]
mod replace;
#[cfg(feature = "postgres")]
mod sink;
#[cfg(feature = "postgres")]
mod table;
#[cfg(feature = "postgres")]
mod tls;
mod url;

#[cfg(not(feature = "postgres"))]
pub use absent::{open, query};
pub use url::Url;
#[cfg(feature = "postgres")]
pub use {query::query, sink::open};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Where the tables are. With none, the connection's search path says.
    pub schema: Option<&'a str>,
    /// Deletes the rows that the tables hold already.
    pub replace: bool,
    /// Whether the ledger of `once` will be used.
    pub once: bool,
}

#[cfg(not(feature = "postgres"))]
mod absent {
    use flatmill_core::error::{Error, Result};
    use flatmill_core::sink::OutputTable;

    use super::{Options, Url};
    use crate::ledger::Database;
    use crate::rows::{Keys, Take};

    const ABSENT: &str = "this flatmill was built without its `postgres` feature";

    pub fn open(_: &Url, _: &[OutputTable], _: Options<'_>) -> Result<Box<dyn Database>> {
        Err(Error::invalid(ABSENT))
    }

    pub fn query(_: &Url, _: &str, _: Keys<'_>, _: Take<'_>) -> Result<()> {
        Err(Error::invalid(ABSENT))
    }
}
