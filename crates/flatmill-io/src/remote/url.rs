//! Reads a URL. No error quotes it, since any part of a malformed one may be a password.

use std::path::Path;
use std::time::Duration;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::suggestion;
use flatmill_core::url::{self, UrlParts, has_scheme, is_variable};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::login::{Login, Scheme};

/// Gives the value of one `${NAME}`.
pub type Expand<'e> = &'e dyn Fn(&str) -> Result<String>;

struct KnownScheme {
    name: &'static str,
    scheme: Scheme,
    default_port: u16,
}

const SCHEMES: [KnownScheme; 3] = [
    KnownScheme { name: "ftp", scheme: Scheme::Ftp, default_port: 21 },
    KnownScheme { name: "ftps", scheme: Scheme::Ftps, default_port: 21 },
    KnownScheme { name: "sftp", scheme: Scheme::Sftp, default_port: 22 },
];
const IMPLICIT_TLS_PORT: u16 = 990;
const OPTIONS: [&str; 7] = ["timeout", "connect_timeout", "tls", "certificate", "key", "passphrase", "known_hosts"];
const IN_PATH: &AsciiSet = &CONTROLS.add(b'%').add(b'@').add(b'?').add(b'$');
const IN_OPTION: &AsciiSet = &IN_PATH.add(b'&');

fn scheme(text: &str) -> Option<KnownScheme> {
    SCHEMES.into_iter().find(|known| has_scheme(text, known.name))
}

pub fn is_url(text: &str) -> bool {
    scheme(text).is_some()
}

/// A part of a URL, with its `%XX`s decoded. What a `${NAME}` brings in is taken as it is.
pub fn decode(mut rest: &str, expand: Expand<'_>) -> Result<String> {
    let mut text = String::new();
    while !rest.is_empty() {
        let (plain, after) = rest.split_at(rest.find("${").unwrap_or(rest.len()));
        let (variable, after) = after.split_at(after.find('}').map_or(after.len(), |end| end + 1));
        let not_text = |_| Error::invalid("a URL's %XX bytes are not UTF-8: write `%` itself as %25");
        text += &percent_decode_str(plain).decode_utf8().map_err(not_text)?;
        if !variable.is_empty() {
            text += &expand(variable)?;
        }
        rest = after;
    }
    match text.contains(char::is_control) {
        true => Err(Error::invalid("a URL holds a control character, such as a line end: take it out")),
        false => Ok(text),
    }
}

impl Login {
    /// The server of a URL, and its path, on which the caller must call [`decode`].
    /// Files that its options name are relative to `folder`.
    pub fn parse<'u>(url: &'u str, folder: &Path, expand: Expand<'_>) -> Result<(Login, &'u str)> {
        let known = scheme(url).zip(UrlParts::of(url));
        let (KnownScheme { name, scheme, default_port }, parts) =
            known.ok_or_else(|| Error::invalid("not an FTP or SFTP URL"))?;
        let (feature, is_built) = match scheme {
            Scheme::Sftp => ("sftp", cfg!(feature = "sftp")),
            Scheme::Ftp | Scheme::Ftps => ("ftp", cfg!(feature = "ftp")),
        };
        if !is_built {
            return Err(Error::invalid(format!("{name}:// URLs need a build with the `{feature}` feature")));
        }
        let UrlParts { user, password, address, path, query } = parts;
        if user.contains('/') || password.is_some_and(|text| text.contains('/')) || query.contains('@') {
            let advice = "give a password as ${NAME}, and write `@` in a path as %40";
            return Err(Error::invalid(format!("a URL has `@` after a `/` or `?`, so its host is unclear: {advice}")));
        }
        let user = decode(user, expand)?;
        let address = decode(address, expand)?;
        if user.contains(':') || user.is_empty() && (scheme == Scheme::Sftp || password.is_some()) {
            return Err(Error::invalid(format!(
                "a URL lacks a plain user name: write {name}://user:${{NAME}}@host/path"
            )));
        }
        let (host, port) = host_and_port(&address).ok_or_else(|| {
            Error::invalid(format!("a URL's host or port is not valid: write {name}://user@host:{default_port}/path"))
        })?;
        let at = if user.is_empty() { "" } else { "@" };
        let mut login = Login {
            shown: format!("{name}://{user}{at}{address}"),
            shown_without_user: format!("{name}://{address}"),
            typed_start: format!("{name}://{}{at}{address}", typed_credentials(&user, password)),
            typed_query: String::new(),
            scheme,
            host,
            port: port.unwrap_or(default_port),
            user,
            password: password.map(|text| decode(text, expand)).transpose()?,
            has_implicit_tls: scheme == Scheme::Ftps && port == Some(IMPLICIT_TLS_PORT),
            certificate: None,
            key: None,
            passphrase: None,
            known_hosts: None,
            connect_timeout: Duration::from_secs(30),
            timeout: Duration::from_secs(60),
        };
        for (name, value) in parts.options() {
            set_option(&mut login, name, value.unwrap_or_default(), folder, expand)?;
        }
        if login.has_implicit_tls && port.is_none() {
            login.port = IMPLICIT_TLS_PORT;
        }
        Ok((login, path))
    }

    /// The URL for a later command. A password that was not a `${NAME}` becomes `${PASSWORD}`.
    pub(super) fn typed(&self, path: &str) -> String {
        format!("{}/{}{}", self.typed_start, utf8_percent_encode(path, IN_PATH), self.typed_query)
    }
}

/// `user` or `user:${NAME}`, for a later command.
fn typed_credentials(user: &str, password: Option<&str>) -> String {
    let user = utf8_percent_encode(user, IN_PATH).to_string().replace('/', "%2F");
    match password {
        None => user,
        Some(variable) if is_variable(variable) => format!("{user}:{variable}"),
        Some(_) => format!("{user}:${{PASSWORD}}"),
    }
}

/// A file server's URL needs a host, which is a plain name or an IP address.
fn host_and_port(address: &str) -> Option<(String, Option<u16>)> {
    let (host, port) = url::host_and_port(address)?;
    let is_plain = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:".contains(c));
    let has_bad_port = port == Some(0) || address.ends_with(':');
    (is_plain && !has_bad_port).then(|| (host.to_ascii_lowercase(), port))
}

/// Applies one `name=value` of the URL's query.
fn set_option(login: &mut Login, name: &str, written: &str, folder: &Path, expand: Expand<'_>) -> Result<()> {
    let value = decode(written, expand)?;
    let seconds = || match value.parse() {
        Ok(seconds @ 1..=86_400) => Ok(Duration::from_secs(seconds)),
        _ => Err(Error::invalid(format!("a URL's `{name}` is a number of seconds, from 1 to 86400"))),
    };
    let file = match value.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((in_home, home)) => home.join(in_home),
        None => folder.join(&value),
    };
    let typed = match name {
        "certificate" | "key" | "known_hosts" => utf8_percent_encode(&file.to_string_lossy(), IN_OPTION).to_string(),
        _ => written.into(),
    };
    match name {
        "timeout" => login.timeout = seconds()?,
        "connect_timeout" => login.connect_timeout = seconds()?,
        _ if !OPTIONS.contains(&name) => {
            let known = OPTIONS.join(", ");
            let nearest = suggestion(name, OPTIONS);
            return Err(Error::invalid(format!("a URL has an unknown option: it may have {known}{nearest}")));
        }
        "tls" | "certificate" if login.scheme != Scheme::Ftps => {
            return Err(Error::invalid(format!("`{name}` applies only to ftps:// URLs")));
        }
        "tls" if value == "implicit" || value == "explicit" => login.has_implicit_tls = value == "implicit",
        "tls" => return Err(Error::invalid("a URL's `tls` is implicit or explicit")),
        "certificate" => login.certificate = Some(file),
        _ if login.scheme != Scheme::Sftp => {
            return Err(Error::invalid(format!("`{name}` applies only to sftp:// URLs")));
        }
        "key" => login.key = Some(file),
        "known_hosts" => login.known_hosts = Some(file),
        _ if is_variable(written) => login.passphrase = Some(value),
        _ => return Err(Error::invalid("a passphrase comes from the environment: write passphrase=${NAME}")),
    }
    let query = &mut login.typed_query;
    *query += &format!("{}{name}={typed}", if query.is_empty() { '?' } else { '&' });
    Ok(())
}

#[cfg(all(test, feature = "ftp", feature = "sftp"))]
mod tests {
    use super::*;
    use crate::store::{Context, Location};

    const SECRET: &str = "p@/%41#:?a=&";

    fn parse(url: &str) -> Result<(Login, String)> {
        let expand = |_: &str| Ok(SECRET.to_owned());
        let (login, path) = Login::parse(url, Path::new("jobs"), &expand)?;
        Ok((login, decode(path, &expand)?))
    }

    fn location(url: &str) -> Location {
        let (login, path) = parse(url).unwrap();
        Location::new(Context::default().server(login), path)
    }

    #[test]
    fn secrets_are_taken_whole_and_never_shown() {
        let url = "SFTP://a%40b:${P}@[::1]:2/~/a?c%20%25#.txt?key=id&passphrase=${K}";
        let (login, _) = parse(url).unwrap();
        let remote = location(url);
        assert_eq!((&*login.user, &*login.host, login.port), ("a@b", "::1", 2));
        assert_eq!((login.password.as_deref(), login.passphrase.as_deref()), (Some(SECRET), Some(SECRET)));
        assert_eq!(login.server_path(remote.path()), "a?c %#.txt");
        assert_eq!(remote.to_string(), "sftp://a@b@[::1]:2/~/a?c %#.txt");
        assert_eq!(remote.typed().unwrap(), "sftp://a%40b:${P}@[::1]:2/~/a%3Fc %25#.txt?key=jobs/id&passphrase=${K}");
        assert_eq!(location("ftp://u:a@b${P}@localhost/x").typed().unwrap(), "ftp://u:${PASSWORD}@localhost/x");
    }

    #[test]
    fn spellings_of_one_path_are_equal() {
        let plain = location("ftp://u@localhost/a/b").canonical();
        assert_eq!(plain, location("ftps://u:p@LOCALHOST:21/a/./c/..//%62").canonical());
        assert_ne!(plain, location("ftp://u@localhost//a/b").canonical());
    }

    #[test]
    fn a_malformed_url_is_refused_unquoted() {
        for (url, why) in [
            ("ftp://u:hush/hush@localhost/x", "host is unclear"),
            ("ftp://u:hush?hush=@localhost/x", "host is unclear"),
            ("ftp://u:hush", "host or port"),
            ("ftp://localhost/hush@x", "host is unclear"),
            ("ftp://u@${HOST}/x", "host or port"),
            ("ftp:///x", "host or port"),
            ("ftp://u:hush%0D%0A@localhost/x", "control character"),
            ("ftp://localhost/hush%00", "control character"),
            ("ftp://localhost/hush%ff", "not UTF-8"),
            ("ftp://${BOTH}@localhost/x", "user name"),
            ("sftp://localhost/x", "user name"),
            ("ftp://localhost/x?key=hush", "only to sftp"),
            ("ftp://localhost/x?tls=implicit", "only to ftps"),
            ("ftps://localhost/x?tls=hush", "implicit or explicit"),
            ("ftp://localhost/x?timeout=0", "seconds"),
            ("ftp://localhost/x?timeot=1", "unknown option"),
            ("sftp://u@localhost/x?passphrase=hush", "environment"),
        ] {
            let message = parse(url).err().unwrap().to_string();
            assert!(message.contains(why) && !message.contains("hush"), "{url}: {message}");
        }
    }
}
