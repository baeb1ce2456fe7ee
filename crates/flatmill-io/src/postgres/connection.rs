//! A blocking connection, on which no wait outlasts its time-out.
//!
//! The client's own blocking wrapper can limit only the TCP connect, and holds all the rows of a text query in memory.

use std::error::Error as _;
use std::fmt;
use std::time::Duration;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::config::SslMode;
use tokio_postgres::error::{DbError, SqlState};
use tokio_postgres::{Client, Config};

use super::Url;
use super::tls::Tls;

const CONNECT_SECONDS: u64 = 30;
const ANSWER_SECONDS: u64 = 600;

/// Dropping it closes the socket, which rolls back an open transaction.
pub struct Connection {
    pub client: Client,
    patience: Patience,
    driver: Driver,
}

/// Why a step failed, before the URL is added.
pub enum Fault {
    Unfit(String),
    Stop(String),
    Client(tokio_postgres::Error),
}

/// A time-out's parameter, and its seconds.
#[derive(Clone, Copy)]
struct Patience(&'static str, u64);

/// The thread that works the socket, so that rows travel while the next are read.
struct Driver(Option<Runtime>);

impl Driver {
    fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("it is taken only on drop")
    }

    fn wait<T>(
        &self,
        patience: Patience,
        step: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Fault> {
        let Patience(name, seconds) = patience;
        let limit = if seconds == 0 { Duration::MAX } else { Duration::from_secs(seconds) };
        match self.runtime().block_on(async { tokio::time::timeout(limit, step).await }) {
            Ok(done) => done.map_err(Fault::Client),
            Err(_) => {
                Err(Fault::Stop(format!("no answer in {seconds} seconds; to wait longer, raise `{name}` in the URL")))
            }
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
    pub fn open(url: &Url) -> Result<Connection> {
        Connection::connect(url).map_err(|fault| fault.of("connect to", url))
    }

    fn connect(url: &Url) -> Result<Connection, Fault> {
        let (tls, mut config) = (Tls::new(url).map_err(Fault::Unfit)?, Config::new());
        let host = url.get("host").unwrap_or_else(|| "localhost".into());
        config.host(&host).port(number(url, "port", 5432)?);
        config.application_name(url.get("application_name").unwrap_or_else(|| "flatmill".into()));
        url.get("user").map(|user| config.user(user));
        url.get("password").map(|password| config.password(password));
        url.get("dbname").map(|name| config.dbname(name));
        url.get("options").map(|options| config.options(options));
        let patience = |name, usual| number(url, name, usual).map(|seconds| Patience(name, seconds));
        let (at_first, patience) =
            (patience("connect_timeout", CONNECT_SECONDS)?, patience("timeout", ANSWER_SECONDS)?);

        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let driver = Driver(Some(runtime.map_err(|error| Fault::Stop(error.to_string()))?));
        let mut attempt = |mode| driver.wait(at_first, config.ssl_mode(mode).connect(tls.connector.clone()));
        // A Unix socket has no TLS.
        let (first, second) = if host.starts_with('/') { (SslMode::Disable, None) } else { (tls.first, tls.second) };
        let (client, socket) = match (attempt(first), second) {
            (Err(fault), Some(second)) if fault.is_about_tls() => attempt(second).map_err(|again| {
                let (fault, again) = (fault.to_string(), again.to_string());
                Fault::Stop(if fault == again { fault } else { format!("{fault}; then {again}") })
            }),
            (outcome, _) => outcome,
        }?;
        driver.runtime().spawn(socket);
        Ok(Connection { client, patience, driver })
    }

    pub fn wait<T>(&self, step: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T, Fault> {
        self.driver.wait(self.patience, step)
    }

    pub fn run(&self, sql: &str) -> Result<(), Fault> {
        self.wait(self.client.batch_execute(sql))
    }
}

fn number<T: std::str::FromStr>(url: &Url, name: &str, usual: T) -> Result<T, Fault> {
    url.get(name)
        .map_or(Ok(usual), |text| text.parse().map_err(|_| Fault::Unfit(format!("`{name}` is a whole number"))))
}

impl Fault {
    /// What the server said, if it is the one that refused.
    pub fn refusal(&self) -> Option<&DbError> {
        if let Fault::Client(error) = self { error.as_db_error() } else { None }
    }

    /// Whether the handshake failed, or the server's rules want the connection with TLS or without.
    fn is_about_tls(&self) -> bool {
        let Fault::Client(error) = self else { return false };
        let inner = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref());
        inner.is_some_and(|inner| inner.is::<rustls::Error>())
            || error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
    }

    pub fn of(self, verb: &str, url: &Url) -> Error {
        let message = format!("cannot {verb} {url}: {self}");
        if matches!(self, Fault::Unfit(_)) { Error::invalid(message) } else { Error::stopped(message) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.refusal()) {
            (_, Some(said)) => {
                let parts = [Some(said.message()), said.detail(), said.hint()];
                Escaped(&parts.into_iter().flatten().collect::<Vec<_>>().join("; ")).fmt(f)
            }
            (Fault::Unfit(why) | Fault::Stop(why), _) => f.write_str(why),
            (Fault::Client(error), _) => match error.source().map(ToString::to_string) {
                Some(cause) if cause == "password missing" => {
                    f.write_str("the server wants a password; set PGPASSWORD")
                }
                Some(cause) => write!(f, "{error}: {cause}"),
                None => error.fmt(f),
            },
        }
    }
}
