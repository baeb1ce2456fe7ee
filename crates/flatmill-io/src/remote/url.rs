//! Reads a URL. No error quotes it, since any part of a malformed one may be a password.

use std::path::Path;
use std::time::Duration;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::suggestion;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::Remote;
use super::server::{Login, Scheme, Server};

/// Gives the value of one `${NAME}`.
pub type Expand<'e> = &'e dyn Fn(&str) -> Result<String>;

const SCHEMES: [(&str, Scheme, u16); 3] =
    [("ftp", Scheme::Ftp, 21), ("ftps", Scheme::Ftps, 21), ("sftp", Scheme::Sftp, 22)];
const OPTIONS: [&str; 5] = ["timeout", "connect_timeout", "key", "passphrase", "known_hosts"];
const IN_PATH: &AsciiSet = &CONTROLS.add(b'%').add(b'@').add(b'?').add(b'$');
const IN_OPTION: &AsciiSet = &IN_PATH.add(b'&');

fn scheme(text: &str) -> Option<((&'static str, Scheme, u16), &str)> {
    let (name, rest) = text.split_once("://")?;
    SCHEMES.into_iter().find(|known| known.0.eq_ignore_ascii_case(name)).map(|known| (known, rest))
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

impl Remote {
    /// The server of a URL, and its path, which is still to [`decode`]. Files that it names are relative to `folder`.
    pub fn parse<'u>(url: &'u str, folder: &Path, expand: Expand<'_>) -> Result<(Remote, &'u str)> {
        let ((name, scheme, port), rest) = scheme(url).ok_or_else(|| Error::invalid("not an FTP or SFTP URL"))?;
        let (is_built, feature) =
            if scheme == Scheme::Sftp { (cfg!(feature = "sftp"), "sftp") } else { (cfg!(feature = "ftp"), "ftp") };
        if !is_built {
            return Err(Error::invalid(format!("{name}:// URLs need a build with the `{feature}` feature")));
        }
        let (rest, query) = split_query(rest);
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if path.contains('@') || query.contains('@') {
            let advice = "give a password as ${NAME}, and write `@` in a path as %40";
            return Err(Error::invalid(format!("a URL has `@` after a `/` or `?`, so its host is unclear: {advice}")));
        }
        let (credentials, address) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = credentials.split_once(':').map_or((credentials, None), |(u, p)| (u, Some(p)));
        let (user, address) = (decode(user, expand)?, decode(address, expand)?);
        if user.contains(':') || user.is_empty() && (scheme == Scheme::Sftp || password.is_some()) {
            return Err(Error::invalid(format!(
                "a URL lacks a plain user name: write {name}://user:${{NAME}}@host/path"
            )));
        }
        let (host, port) = host_and_port(&address, port).ok_or_else(|| {
            Error::invalid(format!("a URL's host or port is not valid: write {name}://user@host:{port}/path"))
        })?;
        let at = if user.is_empty() { "" } else { "@" };
        let secret = password.map_or("", |text| if is_variable(text) { text } else { "${PASSWORD}" });
        let colon = if secret.is_empty() { "" } else { ":" };
        let typed_user = utf8_percent_encode(&user, IN_PATH).to_string().replace('/', "%2F");
        let mut login = Login {
            shown: format!("{name}://{user}{at}{address}"),
            typed: (format!("{name}://{typed_user}{colon}{secret}{at}{address}"), String::new()),
            scheme,
            host,
            port,
            user,
            password: password.map(|text| decode(text, expand)).transpose()?,
            key: None,
            passphrase: None,
            known_hosts: None,
            connect_timeout: Duration::from_secs(30),
            timeout: Duration::from_secs(60),
        };
        query.split_terminator('&').try_for_each(|option| set(&mut login, option, folder, expand))?;
        Ok((Remote { server: Server::shared(login), path: String::new() }, path))
    }

    /// The URL for a later command. A password that was not a `${NAME}` becomes `${PASSWORD}`.
    pub fn typed(&self) -> String {
        let (start, query) = &self.server.login.typed;
        format!("{start}/{}{query}", utf8_percent_encode(&self.path, IN_PATH))
    }
}

/// The query begins at `?word=`. Any other `?` is a glob's.
fn split_query(text: &str) -> (&str, &str) {
    let is_query = |at: &usize| {
        let after = text[at + 1..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '-');
        after.starts_with('=') && after.len() < text.len() - at - 1
    };
    text.match_indices('?').map(|(at, _)| at).find(is_query).map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}

fn host_and_port(address: &str, default: u16) -> Option<(String, u16)> {
    let (host, port) = match address.rsplit_once(':').filter(|_| !address.ends_with(']')) {
        Some((host, port)) => (host, port.parse().ok().filter(|&port| port > 0)?),
        None => (address, default),
    };
    let is_name = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
    let ipv6 = || host.strip_prefix('[')?.strip_suffix(']').filter(|host| host.parse::<std::net::Ipv6Addr>().is_ok());
    Some((if is_name { host } else { ipv6()? }.to_ascii_lowercase(), port))
}

fn is_variable(text: &str) -> bool {
    text.starts_with("${") && text.find('}') == Some(text.len() - 1)
}

fn set(login: &mut Login, option: &str, folder: &Path, expand: Expand<'_>) -> Result<()> {
    let (name, written) = option.split_once('=').unwrap_or((option, ""));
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
        "key" | "known_hosts" => utf8_percent_encode(&file.to_string_lossy(), IN_OPTION).to_string(),
        _ => written.into(),
    };
    match name {
        "timeout" => login.timeout = seconds()?,
        "connect_timeout" => login.connect_timeout = seconds()?,
        _ if !OPTIONS.contains(&name) => {
            let (known, nearest) = (OPTIONS.join(", "), suggestion(name, OPTIONS));
            return Err(Error::invalid(format!("a URL has an unknown option: it may have {known}{nearest}")));
        }
        _ if login.scheme != Scheme::Sftp => {
            return Err(Error::invalid(format!("`{name}` applies only to sftp:// URLs")));
        }
        "key" => login.key = Some(file),
        "known_hosts" => login.known_hosts = Some(file),
        _ if is_variable(written) => login.passphrase = Some(value),
        _ => return Err(Error::invalid("a passphrase comes from the environment: write passphrase=${NAME}")),
    }
    let query = &mut login.typed.1;
    *query += &format!("{}{name}={typed}", if query.is_empty() { '?' } else { '&' });
    Ok(())
}

#[cfg(all(test, feature = "ftp", feature = "sftp"))]
mod tests {
    use super::*;

    const SECRET: &str = "p@/%41#:?a=&";

    fn parse(url: &str) -> Result<Remote> {
        let expand = |_: &str| Ok(SECRET.to_owned());
        let (root, path) = Remote::parse(url, Path::new("jobs"), &expand)?;
        Ok(root.at(decode(path, &expand)?))
    }

    #[test]
    fn secrets_are_taken_whole_and_never_shown() {
        let remote = parse("SFTP://a%40b:${P}@[::1]:2/~/a?c%20%25#.txt?key=id&passphrase=${K}").unwrap();
        let login = &remote.server.login;
        assert_eq!((&*login.user, &*login.host, login.port), ("a@b", "::1", 2));
        assert_eq!((login.password.as_deref(), login.passphrase.as_deref()), (Some(SECRET), Some(SECRET)));
        assert_eq!(remote.on_server(), "a?c %#.txt");
        assert_eq!(remote.to_string(), "sftp://a@b@[::1]:2/~/a?c %#.txt");
        assert_eq!(remote.typed(), "sftp://a%40b:${P}@[::1]:2/~/a%3Fc %25#.txt?key=jobs/id&passphrase=${K}");
        assert_eq!(parse("ftp://u:a@b${P}@localhost/x").unwrap().typed(), "ftp://u:${PASSWORD}@localhost/x");
    }

    #[test]
    fn spellings_of_one_path_are_equal() {
        let plain = parse("ftp://u@localhost/a/b").unwrap();
        assert_eq!(plain, parse("ftps://u:p@LOCALHOST:21/a/./c/..//%62").unwrap());
        assert_ne!(plain, parse("ftp://u@localhost//a/b").unwrap());
    }

    #[test]
    fn a_malformed_url_is_refused_unquoted() {
        for (url, why) in [
            ("ftp://u:hush/hush@localhost/x", "host is unclear"),
            ("ftp://u:hush?hush=@localhost/x", "host is unclear"),
            ("ftp://u:hush", "host or port"),
            ("ftp://u:hush%0D%0A@localhost/x", "control character"),
            ("ftp://localhost/hush%00", "control character"),
            ("ftp://localhost/hush%ff", "not UTF-8"),
            ("ftp://${BOTH}@localhost/x", "user name"),
            ("sftp://localhost/x", "user name"),
            ("ftp://localhost/x?key=hush", "only to sftp"),
            ("ftp://localhost/x?timeout=0", "seconds"),
            ("ftp://localhost/x?timeot=1", "unknown option"),
            ("sftp://u@localhost/x?passphrase=hush", "environment"),
        ] {
            let message = parse(url).unwrap_err().to_string();
            assert!(message.contains(why) && !message.contains("hush"), "{url}: {message}");
        }
    }
}
