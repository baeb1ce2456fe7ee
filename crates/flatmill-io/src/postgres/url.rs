//! A `postgres://` URL. No refusal quotes any of it, since a mistyped password can be in any part.

use std::collections::BTreeMap;
use std::fmt;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_core::url::{UrlParts, host_and_port, is_postgres};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// Each parameter, and the environment variable that stands in for it.
const PARAMETERS: [(&str, Option<&str>); 11] = [
    ("host", Some("PGHOST")),
    ("port", Some("PGPORT")),
    ("dbname", Some("PGDATABASE")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("application_name", Some("PGAPPNAME")),
    ("options", Some("PGOPTIONS")),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("timeout", None),
];
const NO_ADDRESS: &str = "has no valid port or host; write postgres://user:password@host:port/database";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The parameters of a URL, by name. It is shown without its password and its query.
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
        let (host, port) = host_and_port(url.address).ok_or_else(|| refuse(NO_ADDRESS))?;
        let port = port.map(|port| port.to_string()).unwrap_or_default();
        let password = url.password.unwrap_or_default();
        let parts =
            [("user", url.user), ("password", password), ("host", &host), ("port", &port), ("dbname", url.path)];
        // An option with no value is refused like an unknown one: it may be the rest of a password.
        let pairs = url.options().map(|(name, value)| value.map_or(("", ""), |value| (name, value)));
        let mut values = BTreeMap::new();
        for (name, value) in parts.into_iter().chain(pairs.collect::<Vec<_>>()) {
            let Some(&(name, _)) = PARAMETERS.iter().find(|(known, _)| *known == name) else {
                let known = PARAMETERS.map(|(name, _)| name).join(", ");
                return Err(refuse(&format!(
                    "has a parameter other than {known}; in a password, write ? as %3F and & as %26"
                )));
            };
            let value = percent_decode_str(value).decode_utf8().ok().filter(|value| !value.contains('\0'));
            let value = value.ok_or_else(|| refuse("has a percent escape that is not text; write % as %25"))?;
            if name == "port" && !value.is_empty() && value.parse::<u16>().is_err() {
                return Err(refuse(NO_ADDRESS));
            }
            values.extend((!value.is_empty()).then(|| (name, value.into_owned())));
        }
        Ok(Url(values))
    }

    /// A parameter's value in the URL, or else in the environment.
    pub fn get(&self, name: &str) -> Option<String> {
        let variable = || PARAMETERS.iter().find(|(known, _)| *known == name)?.1;
        self.0.get(name).cloned().or_else(|| std::env::var(variable()?).ok().filter(|value| !value.is_empty()))
    }

    /// The whole URL but for its password, as an argument of a later command.
    pub fn without_password(&self) -> String {
        let in_query = |name: &str| !["user", "password", "host", "port", "dbname"].contains(&name);
        let pairs = self.0.iter().filter(|(name, _)| in_query(name));
        let pairs: Vec<_> =
            pairs.map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, ESCAPED))).collect();
        if pairs.is_empty() { self.to_string() } else { format!("{self}?{}", pairs.join("&")) }
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("postgres://")?;
        for (before, name, after) in [("", "user", "@"), ("", "host", ""), (":", "port", ""), ("/", "dbname", "")] {
            match self.0.get(name) {
                Some(host) if name == "host" && host.contains(':') && !host.starts_with('/') => {
                    write!(f, "[{}]", Escaped(host))?
                }
                Some(value) => write!(f, "{before}{}{after}", utf8_percent_encode(value, ESCAPED))?,
                None => {}
            }
        }
        Ok(())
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
