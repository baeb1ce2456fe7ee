//! Checks a server's key against a `known_hosts` file. The library's own check passes over patterns and `@revoked`.

use std::path::PathBuf;
use std::{fs, io};

use ring::hmac;
use russh::client::Handler;
use russh::keys::ssh_key::known_hosts::{Entry, HostPatterns, KnownHosts, Marker};
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate};

use super::failure::SshFailure;
use crate::remote::login::Login;

/// What the file says of one server.
pub(super) struct KnownHost {
    /// The server as the file names it.
    name: String,
    /// The command that prints the server's keys as lines for the file.
    scan: String,
    file: PathBuf,
    entries: Vec<Entry>,
}

impl KnownHost {
    pub(super) fn read(login: &Login) -> io::Result<KnownHost> {
        let Login { host, port, .. } = login;
        let name = if *port == 22 { host.clone() } else { format!("[{host}]:{port}") };
        let file = login.known_hosts.clone().unwrap_or_else(|| in_ssh_folder("known_hosts"));
        let text = match fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| io::Error::other(format!("cannot read {}: {error}", file.display())))?,
        };
        // Like ssh, pass over lines that cannot be read.
        let text = String::from_utf8_lossy(&text);
        let entries = KnownHosts::new(&text).flatten().filter(|entry| names(entry.host_patterns(), &name)).collect();
        Ok(KnownHost { name, scan: format!("ssh-keyscan -p {port} {host}"), file, entries })
    }

    fn keys(&self, marker: Option<Marker>) -> impl Iterator<Item = &PublicKey> {
        self.entries.iter().filter(move |entry| entry.marker() == marker.as_ref()).map(Entry::public_key)
    }

    pub(super) fn has_key_for(&self, algorithm: &Algorithm) -> bool {
        let is_rsa = matches!(algorithm, Algorithm::Rsa { .. });
        self.keys(None).any(|key| key.algorithm() == *algorithm || is_rsa && key.algorithm().is_rsa())
    }

    fn check(&self, shown: &PublicKey) -> Result<(), String> {
        let is_among = |marker| self.keys(marker).any(|key| key.key_data() == shown.key_data());
        let KnownHost { name, scan, .. } = self;
        let file = self.file.display();
        let key = format!("the host key of {name} ({} {})", shown.algorithm(), shown.fingerprint(HashAlg::Sha256));
        let advice = format!("confirm that fingerprint with the server's owner, then add the key's line from `{scan}`");
        match self.keys(None).next() {
            _ if is_among(Some(Marker::Revoked)) => Err(format!("{key} is revoked in {file}: tell the server's owner")),
            _ if is_among(None) => Ok(()),
            Some(_) => Err(format!(
                "{key} has changed from the one in {file}, so this may be another server: {advice} in place of the old"
            )),
            None => Err(format!("{key} is not in {file}: {advice}")),
        }
    }
}

impl Handler for KnownHost {
    type Error = SshFailure;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, SshFailure> {
        self.check(&shown.public_key()).map(|()| true).map_err(|why| SshFailure(io::Error::other(why)))
    }
}

/// The path of a file in the user's `.ssh` folder.
pub(super) fn in_ssh_folder(name: &str) -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "~".into()).join(".ssh").join(name)
}

/// Whether a line's patterns match the server's name.
fn names(patterns: &HostPatterns, name: &str) -> bool {
    // Brackets stand for themselves here.
    let matches = |pattern: &str| {
        glob::Pattern::new(&pattern.to_lowercase().replace('[', "[[]")).is_ok_and(|pattern| pattern.matches(name))
    };
    match patterns {
        HostPatterns::HashedName { salt, hash } => {
            hmac::verify(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, salt), name.as_bytes(), hash).is_ok()
        }
        HostPatterns::Patterns(patterns) => {
            patterns.iter().any(|pattern| matches(pattern))
                && !patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_ssh() {
        for (patterns, name, expected) in [
            ("a,B", "b", true),
            ("a", "[a]:2222", false),
            ("[*.test]:22?2", "[a.test]:2222", true),
            ("*.test,!a.test", "a.test", false),
            ("!a.test", "b.test", false),
        ] {
            assert_eq!(names(&patterns.parse().unwrap(), name), expected, "{patterns}");
        }
    }
}
