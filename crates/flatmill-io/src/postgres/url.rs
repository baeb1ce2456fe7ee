//! A `postgres://` URL. No refusal quotes any of it, since a mistyped password can be in any part.

use std::collections::BTreeMap;
use std::fmt;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::{Escaped, suggestion};
use flatmill_core::url::{UrlParts, host_and_port, is_postgres};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::parameters::{self, PARAMETERS};

const NO_ADDRESS: &str = "has no valid port or host; write postgres://user:password@host:port/database";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// The parameters that say which database is meant, but have no place before the query.
const IN_SHOWN_QUERY: [&str; 3] = ["hostaddr", "service", "servicefile"];

/// The parameters of a URL, by name.
///
/// It is shown with only those that say which database is meant. Receipts and reasons files know a database by that
/// text, so it must stay the same from one release to the next.
#[derive(Clone, PartialEq, Eq)]
pub struct Url(BTreeMap<&'static str, String>);

fn refuse(why: &str) -> Error {
    Error::invalid(format!("the PostgreSQL URL {why}"))
}

impl Url {
    /// Gives `None` if `text` has another scheme, or none.
    pub fn parse(text: &str) -> Option<Result<Url>> {
        let parts = UrlParts::of(text).filter(|_| is_postgres(text))?;
        Some(if text.contains(char::is_control) { Err(refuse("holds a control character")) } else { Url::of(&parts) })
    }

    fn of(url: &UrlParts<'_>) -> Result<Url> {
        if [url.user, url.address, url.path].iter().any(|part| part.contains('?')) {
            return Err(refuse("has a `?` that no `name=value` follows"));
        }
        let (host, port) = hosts_and_ports(url.address).ok_or_else(|| refuse(NO_ADDRESS))?;
        let password = url.password.unwrap_or_default();
        let parts =
            [("user", url.user), ("password", password), ("host", &host), ("port", &port), ("dbname", url.path)];
        let pairs = url.options().map(|(name, value)| match (name, value) {
            // This is how JDBC asks for TLS, and libpq takes it too.
            ("ssl", Some("true")) => ("sslmode", "require"),
            (name, Some(value)) => (name, value),
            // An option with no value is refused like an unknown one: it may be the rest of a password.
            (_, None) => ("", ""),
        });
        let mut values = BTreeMap::new();
        for (name, value) in parts.into_iter().chain(pairs.collect::<Vec<_>>()) {
            let name = parameters::find(name).ok_or_else(|| unknown_parameter(name))?.name;
            let value = percent_decode_str(value).decode_utf8().ok().filter(|value| !value.contains('\0'));
            let value = value.ok_or_else(|| refuse("has a percent escape that is not text; write % as %25"))?;
            if name == "port" && value.split(',').any(|port| !port.is_empty() && port.parse::<u16>().is_err()) {
                return Err(refuse(NO_ADDRESS));
            }
            if name == "service" && value.is_empty() {
                return Err(refuse("has an empty `service`"));
            }
            values.extend((!value.is_empty()).then(|| (name, value.into_owned())));
        }
        Ok(Url(values))
    }

    /// A parameter's value, if the URL itself gives one.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The whole URL but for its secrets, as an argument of a later command.
    pub fn without_password(&self) -> String {
        self.spelled(|name| !["user", "password", "host", "port", "dbname"].contains(&name))
    }

    /// The URL with those further parameters that `in_query` chooses.
    fn spelled(&self, in_query: impl Fn(&str) -> bool) -> String {
        let address = self.address();
        let lacks_place = |name: &str| address.is_none() && ["host", "port"].contains(&name);
        let pairs = self.0.iter().filter(|(name, _)| in_query(name) || lacks_place(name));
        let pairs = pairs.map(|(&name, value)| match name {
            // Unlike a password, it has no variable of its own in which a later command would look.
            "sslpassword" => "sslpassword=${SSLPASSWORD}".into(),
            _ => format!("{name}={}", escaped(value)),
        });
        let query = pairs.collect::<Vec<_>>().join("&");
        let user = self.get("user").map(|user| format!("{}@", escaped(user))).unwrap_or_default();
        let database = self.get("dbname").map(|name| format!("/{}", escaped(name))).unwrap_or_default();
        let question = if query.is_empty() { "" } else { "?" };
        format!("postgres://{user}{}{database}{question}{query}", address.unwrap_or_default())
    }

    /// Each host with its port. Gives `None` if the two lists differ in length.
    fn address(&self) -> Option<String> {
        let [hosts, ports] = ["host", "port"].map(|name| self.get(name).unwrap_or_default().split(','));
        if hosts.clone().count() != ports.clone().count() {
            return None;
        }
        let servers = hosts.zip(ports).map(|(host, port)| {
            let is_ipv6 = host.contains(':') && !host.starts_with('/');
            let host = if is_ipv6 { format!("[{}]", Escaped(host)) } else { escaped(host) };
            if port.is_empty() { host } else { format!("{host}:{}", escaped(port)) }
        });
        Some(servers.collect::<Vec<_>>().join(","))
    }
}

fn escaped(value: &str) -> String {
    utf8_percent_encode(value, ESCAPED).to_string()
}

/// Turns `a:1,b:2` into the lists `a,b` and `1,2`.
fn hosts_and_ports(address: &str) -> Option<(String, String)> {
    let (hosts, ports): (Vec<_>, Vec<_>) = address.split(',').map(host_and_port).collect::<Option<_>>()?;
    let ports: Vec<_> = ports.iter().map(|port| port.map(|port| port.to_string()).unwrap_or_default()).collect();
    Some((hosts.join(","), ports.join(",")))
}

fn unknown_parameter(name: &str) -> Error {
    let nearest = suggestion(name, PARAMETERS.iter().map(|parameter| parameter.name));
    refuse(&format!("has an unknown parameter (in a password, write ? as %3F and & as %26){nearest}"))
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(|name| IN_SHOWN_QUERY.contains(&name)))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_read_whole_and_never_shown() {
        for (text, password, shown) in [
            ("postgres://me:a@b/c?d#e:f@db:5433/shop", "a@b/c?d#e:f", "postgres://me@db:5433/shop"),
            (
                "POSTGRESQL://me:a%40%2f%25@[::1]:1/s%20p?sslmode=allow",
                "a@/%",
                "postgres://me@[::1]:1/s%20p?sslmode=allow",
            ),
            ("postgres://db/shop?password=a@b/c&user=me", "a@b/c", "postgres://me@db/shop"),
            ("postgres:///shop?host=/run/pg&password=100%", "100%", "postgres://%2Frun%2Fpg/shop"),
            ("postgres://me:a+b@:5433?host=/run/a:b", "a+b", "postgres://me@%2Frun%2Fa%3Ab:5433"),
            ("postgres://me@/a/../b#c?password=a+b", "a+b", "postgres://me@/a%2F..%2Fb%23c"),
            ("postgres://me:a,b@one:1,[::1],two:2/shop", "a,b", "postgres://me@one:1,[::1],two:2/shop"),
            ("postgres://me:a@/shop?host=one,two&port=1", "a", "postgres://me@/shop?host=one%2Ctwo&port=1"),
        ] {
            let url = Url::parse(text).unwrap().unwrap();
            assert_eq!((url.0["password"].as_str(), url.without_password().as_str()), (password, shown));
            assert_eq!(Url::parse(shown).unwrap().unwrap().without_password(), shown);
        }
    }

    #[test]
    fn a_refusal_quotes_nothing() {
        for rest in
            ["me:secret", "me:secret/x", "me:x?secret=y@db", "db?password=a&secret", "me:secret%ff@db", "db/x?secret"]
        {
            let error = Url::parse(&format!("postgres://{rest}")).unwrap().unwrap_err();
            assert!(!error.to_string().contains("secret"), "{error}");
        }
    }
}
