//! Tries the hosts in turn, until one gives a session of the wanted kind.

use tokio_postgres::{Client, SimpleQueryMessage};

use super::driver::Driver;
use super::hosts::{Host, balanced};
use super::login::{Login, Miss};
use super::settings::Settings;
use crate::postgres::failure::PostgresFailure;

/// Gives the two values of `target_session_attrs` that describe a session.
const SESSION_KINDS: &str = "SELECT \
    CASE WHEN pg_catalog.pg_is_in_recovery() THEN 'standby' ELSE 'primary' END, \
    CASE pg_catalog.current_setting('transaction_read_only') WHEN 'on' THEN 'read-only' ELSE 'read-write' END";

pub(in crate::postgres) fn open_session(settings: &Settings, driver: &Driver) -> Result<Client, PostgresFailure> {
    let hosts = Host::list(settings).map_err(PostgresFailure::Invalid)?;
    let login = Login::new(settings, driver, &hosts).map_err(PostgresFailure::Invalid)?;
    let kinds = match settings.get("target_session_attrs").unwrap_or("any") {
        "prefer-standby" => vec!["standby", "any"],
        kind => vec![kind],
    };
    let mut misses = Vec::new();
    'hosts: for (kind, host) in kinds.iter().flat_map(|kind| hosts.iter().map(move |host| (kind, host))) {
        let addresses = addresses(&login, host).unwrap_or_else(|why| {
            misses.push(format!("{host}: {why}"));
            Vec::new()
        });
        for address in addresses {
            let miss = match login.open(&address).and_then(|client| check_kind(&login, client, kind)) {
                Ok(client) => return Ok(client),
                Err(miss) => miss,
            };
            misses.push(format!("{address}: {}", miss.why));
            if miss.is_final {
                break 'hosts;
            }
        }
    }
    Err(PostgresFailure::Stopped(misses.join("; ")))
}

/// The host once for each address that its name has.
fn addresses(login: &Login<'_>, host: &Host) -> Result<Vec<Host>, String> {
    if host.is_socket() || host.address.is_some() {
        return Ok(vec![host.clone()]);
    }
    let lookup = async { Ok(tokio::net::lookup_host((host.name.as_str(), host.port)).await) };
    let found = login.driver.wait(login.timeout, lookup).map_err(|failure| failure.to_string())?;
    let found = found.map_err(|error| error.to_string())?;
    Ok(balanced(found.map(|found| Host { address: Some(found.ip()), ..host.clone() }).collect(), login.settings))
}

/// Gives the client back if its session is of the kind that `target_session_attrs` wants.
fn check_kind(login: &Login<'_>, client: Client, wanted: &str) -> Result<Client, Miss> {
    if wanted == "any" {
        return Ok(client);
    }
    let answer = login.driver.wait(login.timeout, client.simple_query(SESSION_KINDS))?;
    let is_wanted = |message: &SimpleQueryMessage| match message {
        SimpleQueryMessage::Row(row) => (0..row.len()).any(|index| row.get(index) == Some(wanted)),
        _ => false,
    };
    match answer.iter().any(is_wanted) {
        true => Ok(client),
        false => Err(Miss { why: format!("it is not {wanted}, as `target_session_attrs` asks"), is_final: false }),
    }
}
