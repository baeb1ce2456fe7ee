//! The password for one host: the one that is set, or else the first that fits in the password file.
//!
//! A line of that file is `host:port:database:user:password`. A `*` fits anything, and `\` escapes the next character.

use super::hosts::Host;
use super::settings::Settings;
use super::user_files;

/// Where the builds of PostgreSQL have their socket by default. The file calls such a socket `localhost`.
const USUAL_SOCKET_FOLDERS: [&str; 3] = ["/var/run/postgresql", "/run/postgresql", "/tmp"];

pub(super) struct Password {
    pub bytes: Vec<u8>,
    /// The password file that it came from, for a message.
    pub file: Option<String>,
}

/// The error says why there is none, which matters only if the server asks for one.
pub(super) fn find(settings: &Settings, host: &Host, user: &str) -> Result<Password, String> {
    if let Some(password) = settings.get("password") {
        return Ok(Password { bytes: password.into(), file: None });
    }
    let file = settings.file("passfile").or_else(user_files::passwords);
    let file = file.ok_or("set PGPASSWORD, or add a line to ~/.pgpass")?;
    let text = user_files::read_private(&file, false)?;
    let port = host.port.to_string();
    let database = settings.get("dbname").unwrap_or(user);
    let alias = USUAL_SOCKET_FOLDERS.contains(&host.name.as_str()).then_some("localhost");
    let password_in = |line: &[u8]| {
        let rest = after_field(line, &host.name).or_else(|| after_field(line, alias?))?;
        [&port, database, user].into_iter().try_fold(rest, after_field).map(last_field)
    };
    let lines = text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let found = lines.filter(|line| !line.starts_with(b"#")).find_map(password_in);
    let file = file.display().to_string();
    match found.filter(|bytes| !bytes.is_empty()) {
        Some(bytes) => Ok(Password { bytes, file: Some(file) }),
        None => Err(format!("{file} has none for this host, port, database and user; add one, or set PGPASSWORD")),
    }
}

/// What follows the line's first field, if that field fits `wanted`. The colons of an IPv6 address need no escape.
fn after_field<'l>(line: &'l [u8], wanted: &str) -> Option<&'l [u8]> {
    if let Some(rest) = line.strip_prefix(b"*:") {
        return Some(rest);
    }
    let after_byte = |rest: &'l [u8], byte: u8| rest.strip_prefix(b"\\").unwrap_or(rest).strip_prefix(&[byte]);
    wanted.bytes().try_fold(line, after_byte)?.strip_prefix(b":")
}

/// The text up to the first colon that is not escaped, without its escapes.
fn last_field(rest: &[u8]) -> Vec<u8> {
    let mut field = Vec::new();
    let mut bytes = rest.iter().copied();
    while let Some(byte) = bytes.next().filter(|&byte| byte != b':') {
        field.push(if byte == b'\\' { bytes.next().unwrap_or(byte) } else { byte });
    }
    field
}
