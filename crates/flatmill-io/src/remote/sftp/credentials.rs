//! The ways to prove who we are, in the order in which they are tried.
//!
//! A server allows only a few tries, and an agent may hold many keys. So the agent's come last.

use std::io;
use std::path::Path;
use std::sync::Arc;

use russh::keys::{PrivateKey, PublicKey, load_public_key, load_secret_key};
use russh::{MethodKind, MethodSet};

use super::agent::Agent;
use super::host_key::in_ssh_folder;
use crate::remote::login::Login;

const USUAL_KEYS: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];

pub(super) enum Credential<'l> {
    Key(Arc<PrivateKey>),
    AgentKey(Box<PublicKey>),
    Password(&'l str),
    Prompted(&'l str),
}

impl Credential<'_> {
    fn method(&self) -> MethodKind {
        match self {
            Credential::Key(_) | Credential::AgentKey(_) => MethodKind::PublicKey,
            Credential::Password(_) => MethodKind::Password,
            Credential::Prompted(_) => MethodKind::KeyboardInteractive,
        }
    }
}

#[derive(Default)]
pub(super) struct Credentials<'l> {
    pub agent: Agent,
    untried: Vec<Credential<'l>>,
    /// Whether the agent is still to be asked for its keys, once all others have failed.
    may_ask_agent: bool,
    /// The usual keys that were read from their files, and so need no second try through the agent.
    loaded: Vec<PublicKey>,
    /// The usual keys whose files cannot be used. They are the likeliest of the agent's.
    locked: Vec<PublicKey>,
    /// What may explain a refusal.
    notes: Vec<String>,
}

impl<'l> Credentials<'l> {
    pub(super) async fn of(login: &'l Login) -> io::Result<Credentials<'l>> {
        let mut credentials = Credentials { may_ask_agent: login.key.is_none(), ..Credentials::default() };
        let passphrase = login.passphrase.as_deref();
        if let Some(file) = &login.key {
            credentials.add_named_key(file, passphrase).await?;
        }
        if let Some(password) = &login.password {
            credentials.untried.extend([Credential::Password(password), Credential::Prompted(password)]);
        }
        for file in USUAL_KEYS.map(in_ssh_folder).iter().filter(|file| login.key.is_none() && file.exists()) {
            credentials.add_usual_key(file, passphrase);
        }
        Ok(credentials)
    }

    /// If the file is encrypted, or is a public key, the agent may hold its key.
    async fn add_named_key(&mut self, file: &Path, passphrase: Option<&str>) -> io::Result<()> {
        let credential = match (load(file, passphrase), public_half(file)) {
            (Ok(key), _) => Credential::Key(key),
            (Err(why), None) => return Err(io::Error::other(why)),
            (Err(why), Some(key)) => {
                if !is_among(&key, &self.agent.keys().await) {
                    let trouble = self.agent.trouble.as_deref().unwrap_or("no SSH agent holds it either");
                    return Err(io::Error::other(format!("{why}; {trouble}")));
                }
                Credential::AgentKey(Box::new(key))
            }
        };
        self.untried.push(credential);
        Ok(())
    }

    fn add_usual_key(&mut self, file: &Path, passphrase: Option<&str>) {
        match load(file, passphrase) {
            Ok(key) => {
                self.loaded.push(key.public_key().clone());
                self.untried.push(Credential::Key(key));
            }
            Err(why) => {
                self.locked.extend(public_half(file));
                self.notes.push(why);
            }
        }
    }

    /// The next credential of a kind that the server wants.
    pub(super) async fn next(&mut self, wanted: &MethodSet) -> Option<Credential<'l>> {
        let is_wanted = |credential: &Credential<'_>| wanted.contains(&credential.method());
        if self.may_ask_agent && wanted.contains(&MethodKind::PublicKey) && !self.untried.iter().any(is_wanted) {
            self.may_ask_agent = false;
            let mut keys = self.agent.keys().await;
            keys.retain(|key| !is_among(key, &self.loaded));
            keys.sort_by_key(|key| !is_among(key, &self.locked));
            self.untried.extend(keys.into_iter().map(|key| Credential::AgentKey(Box::new(key))));
        }
        // A server that has hung up wants nothing.
        if wanted.is_empty() && self.untried.iter().any(|credential| matches!(credential, Credential::AgentKey(_))) {
            let advice = "choose one by its public key's file, as in `?key=FILE.pub`";
            self.notes.push(format!("the SSH agent holds more keys than the server allows tries, so {advice}"));
        }
        let next = self.untried.iter().position(is_wanted)?;
        Some(self.untried.remove(next))
    }

    /// The error for a server that took none of them.
    pub(super) fn refusal(&self) -> io::Error {
        let notes: String = self.notes.iter().chain(&self.agent.trouble).flat_map(|note| ["; ", note]).collect();
        let advice = "check the user, and the password or `?key=FILE`";
        io::Error::other(format!("the server refused the login: {advice}{notes}"))
    }
}

fn load(file: &Path, passphrase: Option<&str>) -> Result<Arc<PrivateKey>, String> {
    load_secret_key(file, passphrase).map(Arc::new).map_err(|why| match PublicKey::read_openssh_file(file) {
        Ok(_) => format!("{} is only a public key", file.display()),
        Err(_) => format!(
            "cannot use the key {}: {why} (an encrypted key needs its `passphrase=${{NAME}}` in the URL)",
            file.display()
        ),
    })
}

/// The public key of a file that is one, or that shows one without its passphrase, or that has one beside it.
fn public_half(file: &Path) -> Option<PublicKey> {
    let of_private = || PrivateKey::read_openssh_file(file).ok().map(|key| key.public_key().clone());
    let beside = || load_public_key(file.with_added_extension("pub")).ok();
    PublicKey::read_openssh_file(file).ok().or_else(of_private).or_else(beside)
}

/// Comments do not count.
fn is_among(key: &PublicKey, keys: &[PublicKey]) -> bool {
    keys.iter().any(|other| other.key_data() == key.key_data())
}
