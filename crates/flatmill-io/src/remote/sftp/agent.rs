//! The user's SSH agent, which signs with keys that it does not give away.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::time::Duration;

use russh::AgentAuthError;
use russh::client::{AuthResult, Handle};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::{AgentClient, AgentStream};
use russh::keys::{HashAlg, PublicKey};

use super::failure::SshFailure;
use super::host_key::KnownHost;

/// How long an agent may take to list its keys. To sign it may take longer, since it may ask its user first.
const LISTING_LIMIT: Duration = Duration::from_secs(5);

type Client = AgentClient<Box<dyn AgentStream + Send + Unpin>>;

/// An agent that fails does not end the login, since another credential may do.
#[derive(Default)]
pub(super) struct Agent {
    client: Option<Client>,
    /// What went wrong with it, for the message of a login that fails.
    pub trouble: Option<String>,
}

impl Agent {
    /// Connects to the agent that `SSH_AUTH_SOCK` names, if any, and gives its keys.
    pub(super) async fn keys(&mut self) -> Vec<PublicKey> {
        let Some(socket) = std::env::var_os("SSH_AUTH_SOCK").filter(|socket| !socket.is_empty()) else {
            return Vec::new();
        };
        let listing = async { self.client.insert(connect(&socket).await?).request_identities().await };
        let listed = tokio::time::timeout(LISTING_LIMIT, listing).await;
        let identities = listed.unwrap_or_else(|late| Err(io::Error::from(late).into())).unwrap_or_else(|why| {
            self.trouble = Some(format!("cannot use the SSH agent that SSH_AUTH_SOCK names: {why}"));
            Vec::new()
        });
        let plain_key = |identity| match identity {
            AgentIdentity::PublicKey { key, .. } => Some(key),
            AgentIdentity::Certificate { .. } => None,
        };
        identities.into_iter().filter_map(plain_key).collect()
    }

    /// Offers one of its keys to the server. Gives `None` if the server would take it, but the agent does not sign.
    pub(super) async fn log_in(
        &mut self,
        ssh: &mut Handle<KnownHost>,
        user: &str,
        key: PublicKey,
        hash: Option<HashAlg>,
    ) -> Result<Option<AuthResult>, SshFailure> {
        let Some(client) = &mut self.client else { return Ok(None) };
        let fingerprint = key.fingerprint(HashAlg::Sha256);
        match ssh.authenticate_publickey_with(user, key, hash, client).await {
            Ok(answer) => Ok(Some(answer)),
            Err(AgentAuthError::Send(_)) => Err(SshFailure(ErrorKind::ConnectionAborted.into())),
            Err(AgentAuthError::Key(why)) => {
                self.trouble = Some(format!("the SSH agent did not sign with the key {fingerprint}: {why}"));
                Ok(None)
            }
        }
    }
}

async fn connect(socket: &OsStr) -> Result<Client, russh::keys::Error> {
    #[cfg(unix)]
    let client = AgentClient::connect_uds(socket).await?;
    #[cfg(windows)]
    let client = AgentClient::connect_named_pipe(socket).await?;
    Ok(client.dynamic())
}
