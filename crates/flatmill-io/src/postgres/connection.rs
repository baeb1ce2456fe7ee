//! A blocking connection, on which no wait outlasts its time-out.
//!
//! The client's own blocking wrapper can limit only the TCP connect, and holds all the rows of a text query in memory.

use flatmill_core::error::Result;
use tokio_postgres::Client;

use super::connect::{Driver, Settings, Timeout, open_session};
use super::failure::PostgresFailure;
use super::url::Url;

const ANSWER_SECONDS: u64 = 600;

/// Dropping it closes the socket, which rolls back an open transaction.
pub(super) struct Connection {
    pub client: Client,
    timeout: Timeout,
    driver: Driver,
}

impl Connection {
    pub(super) fn open(url: &Url) -> Result<Connection> {
        Connection::connect(url).map_err(|failure| failure.into_error("connect to", url))
    }

    fn connect(url: &Url) -> Result<Connection, PostgresFailure> {
        let settings = Settings::gather(url).map_err(PostgresFailure::Invalid)?;
        let timeout = Timeout::of(&settings, "timeout", ANSWER_SECONDS).map_err(PostgresFailure::Invalid)?;
        let driver = Driver::start()?;
        let client = open_session(&settings, &driver)?;
        Ok(Connection { client, timeout, driver })
    }

    pub(super) fn wait<T>(
        &self,
        step: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, PostgresFailure> {
        self.driver.wait(self.timeout, step)
    }

    pub(super) fn run(&self, sql: &str) -> Result<(), PostgresFailure> {
        self.wait(self.client.batch_execute(sql))
    }
}
