//! A blocking connection, on which no wait outlasts its time-out.
//!
//! The client's own blocking wrapper can limit only the TCP connect, and holds all the rows of a text query in memory.

use std::time::Duration;

use flatmill_core::error::Result;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config};

use super::failure::PostgresFailure;
use super::tls::Tls;
use super::url::Url;

const CONNECT_SECONDS: u64 = 30;
const ANSWER_SECONDS: u64 = 600;

/// Dropping it closes the socket, which rolls back an open transaction.
pub(super) struct Connection {
    pub client: Client,
    timeout: Timeout,
    driver: Driver,
}

/// How long to wait for the server.
#[derive(Clone, Copy)]
struct Timeout {
    /// The URL's parameter that sets it.
    parameter: &'static str,
    /// Zero means for ever.
    seconds: u64,
}

impl Timeout {
    fn from_url(url: &Url, parameter: &'static str, default_seconds: u64) -> Result<Timeout, PostgresFailure> {
        Ok(Timeout { parameter, seconds: number(url, parameter, default_seconds)? })
    }
}

/// The thread that works the socket, so that rows travel while the next are read.
struct Driver(Option<Runtime>);

impl Driver {
    fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("it is taken only on drop")
    }

    fn wait<T>(
        &self,
        timeout: Timeout,
        step: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, PostgresFailure> {
        let Timeout { parameter, seconds } = timeout;
        let limit = if seconds == 0 { Duration::MAX } else { Duration::from_secs(seconds) };
        match self.runtime().block_on(async { tokio::time::timeout(limit, step).await }) {
            Ok(done) => done.map_err(PostgresFailure::Client),
            Err(_) => Err(PostgresFailure::Stopped(format!(
                "no answer in {seconds} seconds; to wait longer, raise `{parameter}` in the URL"
            ))),
        }
    }
}

impl Drop for Driver {
    /// A plain drop would wait for a name lookup that has timed out.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Connection {
    pub(super) fn open(url: &Url) -> Result<Connection> {
        Connection::connect(url).map_err(|failure| failure.into_error("connect to", url))
    }

    fn connect(url: &Url) -> Result<Connection, PostgresFailure> {
        let tls = Tls::new(url).map_err(PostgresFailure::Invalid)?;
        let host = url.get("host").unwrap_or_else(|| "localhost".into());
        let mut config = client_config(url, &host)?;
        let connect_timeout = Timeout::from_url(url, "connect_timeout", CONNECT_SECONDS)?;
        let timeout = Timeout::from_url(url, "timeout", ANSWER_SECONDS)?;

        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let driver = Driver(Some(runtime.map_err(|error| PostgresFailure::Stopped(error.to_string()))?));
        let mut attempt = |mode| driver.wait(connect_timeout, config.ssl_mode(mode).connect(tls.connector.clone()));
        // A Unix socket has no TLS.
        let (first, second) = if host.starts_with('/') { (SslMode::Disable, None) } else { (tls.first, tls.second) };
        let (client, socket) = match (attempt(first), second) {
            (Err(failure), Some(second)) if failure.is_about_tls() => attempt(second).map_err(|again| {
                let failure = failure.to_string();
                let again = again.to_string();
                PostgresFailure::Stopped(if failure == again { failure } else { format!("{failure}; then {again}") })
            }),
            (outcome, _) => outcome,
        }?;
        driver.runtime().spawn(socket);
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

fn client_config(url: &Url, host: &str) -> Result<Config, PostgresFailure> {
    let mut config = Config::new();
    config.host(host).port(number(url, "port", 5432)?);
    config.application_name(url.get("application_name").unwrap_or_else(|| "flatmill".into()));
    url.get("user").map(|user| config.user(user));
    url.get("password").map(|password| config.password(password));
    url.get("dbname").map(|name| config.dbname(name));
    url.get("options").map(|options| config.options(options));
    Ok(config)
}

/// The value of a parameter that must be a whole number.
fn number<T: std::str::FromStr>(url: &Url, name: &str, default: T) -> Result<T, PostgresFailure> {
    url.get(name).map_or(Ok(default), |text| {
        text.parse().map_err(|_| PostgresFailure::Invalid(format!("`{name}` is a whole number")))
    })
}
