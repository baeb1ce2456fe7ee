//! Logs in at one address.

use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config};

use super::driver::{Driver, Timeout};
use super::hosts::Host;
use super::methods::Forbidden;
use super::password::{self, Password};
use super::settings::Settings;
use super::socket::{Socket, SocketOptions};
use super::tls::Tls;
use crate::postgres::failure::PostgresFailure;

const CONNECT_SECONDS: u64 = 30;

/// Why one address gave no session.
pub(super) struct Miss {
    pub why: String,
    /// Whether the server was reached and the login failed. As in libpq, no further host is tried then.
    pub is_final: bool,
}

impl From<PostgresFailure> for Miss {
    fn from(failure: PostgresFailure) -> Miss {
        let is_starting = failure.refusal().is_some_and(|said| *said.code() == SqlState::CANNOT_CONNECT_NOW);
        Miss { why: failure.to_string(), is_final: matches!(failure, PostgresFailure::Client(_)) && !is_starting }
    }
}

/// What is the same for every address.
pub(super) struct Login<'a> {
    pub settings: &'a Settings,
    pub driver: &'a Driver,
    /// Each address has this long.
    pub timeout: Timeout,
    config: Config,
    socket: SocketOptions,
    tls: Tls,
    forbidden: Forbidden,
}

impl<'a> Login<'a> {
    pub(super) fn new(settings: &'a Settings, driver: &'a Driver, hosts: &[Host]) -> Result<Login<'a>, String> {
        Ok(Login {
            settings,
            driver,
            timeout: Timeout::of(settings, "connect_timeout", CONNECT_SECONDS)?,
            config: client_config(settings)?,
            socket: SocketOptions::of(settings)?,
            tls: Tls::new(settings, hosts.iter().all(Host::is_socket))?,
            forbidden: Forbidden::of(settings)?,
        })
    }

    /// Logs in with TLS or without, as `sslmode` says.
    pub(super) fn open(&self, host: &Host) -> Result<Client, Miss> {
        let password = password::find(self.settings, host, self.config.get_user().unwrap_or_default());
        let attempt = |mode| self.attempt(host, password.as_ref().ok(), mode);
        // A Unix socket has no TLS.
        let (first, second) =
            if host.is_socket() { (SslMode::Disable, None) } else { (self.tls.first, self.tls.second) };
        match (attempt(first), second) {
            (Err(failure), Some(second)) if failure.is_about_tls() => attempt(second).map_err(|again| {
                let [failure, again] = [failure, again].map(|failure| explained(failure, &password).why);
                let why = if failure == again { failure } else { format!("{failure}; then {again}") };
                Miss { why, is_final: true }
            }),
            (outcome, _) => outcome.map_err(|failure| explained(failure, &password)),
        }
    }

    fn attempt(&self, host: &Host, password: Option<&Password>, mode: SslMode) -> Result<Client, PostgresFailure> {
        let mut config = self.config.clone();
        config.ssl_mode(mode);
        if let Some(password) = password {
            config.password(&password.bytes);
        }
        let Ok(tls) = MakeTlsConnect::<Socket>::make_tls_connect(&mut self.tls.connector.clone(), &host.name);
        let logging_in = async {
            let (socket, tls) = match self.socket.open(host).await {
                Ok(socket) => self.forbidden.watch(socket, tls, mode),
                Err(unreached) => return Ok(Err(PostgresFailure::Stopped(unreached.to_string()))),
            };
            config.connect_raw(socket, tls).await.map(Ok)
        };
        let (client, connection) = self.driver.wait(self.timeout, logging_in)??;
        self.driver.runtime().spawn(connection);
        Ok(client)
    }
}

fn client_config(settings: &Settings) -> Result<Config, String> {
    let mut config = Config::new();
    config.user(match settings.get("user") {
        Some(user) => user.into(),
        None => whoami::username().map_err(|_| "your login name is not known; name a user in the URL")?,
    });
    settings.get("dbname").map(|name| config.dbname(name));
    settings.get("options").map(|options| config.options(options));
    let application = settings.get("application_name").or(settings.get("fallback_application_name"));
    config.application_name(application.unwrap_or("flatmill"));
    config.channel_binding(match settings.get("channel_binding") {
        Some("disable") => ChannelBinding::Disable,
        Some("require") => ChannelBinding::Require,
        _ => ChannelBinding::Prefer,
    });
    if settings.get("sslnegotiation") == Some("direct") {
        config.ssl_negotiation(SslNegotiation::Direct);
    }
    Ok(config)
}

/// Adds where the password came from, or why there was none, if the failure is about that.
fn explained(failure: PostgresFailure, password: &Result<Password, String>) -> Miss {
    let is_wrong = failure.refusal().is_some_and(|said| *said.code() == SqlState::INVALID_PASSWORD);
    let mut miss = Miss::from(failure);
    match password {
        Ok(Password { file: Some(file), .. }) if is_wrong => miss.why += &format!(" (the password is from {file})"),
        Err(why) if miss.why.ends_with("password missing") => miss.why = format!("the server wants a password; {why}"),
        _ => {}
    }
    miss
}
