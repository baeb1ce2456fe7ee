//! Opens an SSH connection, and logs in.

use std::io;
use std::sync::Arc;

use russh::client::{self, AuthResult, Config, Handle, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::{Algorithm, HashAlg, PrivateKeyWithHashAlg};
use russh::{ChannelMsg, Preferred, cipher, kex};
use russh_sftp::client::RawSftpSession;

use super::credentials::{Credential, Credentials};
use super::failure::SshFailure;
use super::host_key::KnownHost;
use crate::remote::login::Login;

pub(super) async fn open(login: &Login) -> io::Result<(Handle<KnownHost>, RawSftpSession)> {
    let host = KnownHost::read(login)?;
    let mut credentials = Credentials::of(login).await?;
    let mut config = Config::default();
    config.preferred = algorithms(&host);
    let socket = login.dial()?;
    socket.set_nonblocking(true)?;
    let socket = tokio::net::TcpStream::from_std(socket)?;
    let opening = async {
        let mut ssh = client::connect_stream(Arc::new(config), socket, host).await?;
        if !authenticate(&mut ssh, &login.user, &mut credentials).await? {
            return Err(SshFailure(credentials.refusal()));
        }
        let mut channel = ssh.channel_open_session().await?;
        channel.request_subsystem(true, "sftp").await?;
        loop {
            match channel.wait().await {
                Some(ChannelMsg::Success) => return Ok((ssh, RawSftpSession::new(channel.into_stream()))),
                Some(ChannelMsg::Failure) | None => {
                    return Err(SshFailure(io::Error::other("the server offers no SFTP")));
                }
                Some(_) => {}
            }
        }
    };
    let (ssh, sftp) = tokio::time::timeout(login.timeout, opening).await?.map_err(|failure| failure.0)?;
    // The library's time-out is turned off: it runs from a request's start, however many are ahead of it
    // on a slow link.
    sftp.set_timeout(u32::MAX.into());
    Ok((ssh, sftp))
}

/// The library's usual algorithms, and after them those on which hardened servers insist.
fn algorithms(host: &KnownHost) -> Preferred {
    let mut preferred = Preferred::default();
    preferred.kex.to_mut().extend([
        kex::ECDH_SHA2_NISTP256,
        kex::ECDH_SHA2_NISTP384,
        kex::ECDH_SHA2_NISTP521,
        kex::DH_G16_SHA512,
        kex::DH_G18_SHA512,
    ]);
    preferred.cipher.to_mut().push(cipher::AES_128_GCM);
    // A server has several keys, and must show one of a kind that can be checked.
    preferred.key.to_mut().sort_by_key(|algorithm| !host.has_key_for(algorithm));
    preferred
}

/// Tries each credential once, when the server asks for its kind. A server may ask for several in turn.
async fn authenticate(
    ssh: &mut Handle<KnownHost>,
    user: &str,
    credentials: &mut Credentials<'_>,
) -> Result<bool, SshFailure> {
    let mut result = ssh.authenticate_none(user).await?;
    while let AuthResult::Failure { remaining_methods, .. } = &result {
        let Some(credential) = credentials.next(remaining_methods).await else { return Ok(false) };
        result = match credential {
            Credential::Key(key) => {
                let hash = signature_hash(ssh, key.algorithm()).await?;
                ssh.authenticate_publickey(user, PrivateKeyWithHashAlg::new(key, hash)).await?
            }
            Credential::AgentKey(key) => {
                let hash = signature_hash(ssh, key.algorithm()).await?;
                match credentials.agent.log_in(ssh, user, *key, hash).await? {
                    Some(answer) => answer,
                    None => continue,
                }
            }
            Credential::Password(password) => ssh.authenticate_password(user, password).await?,
            Credential::Prompted(password) => answer_prompts(ssh, user, password).await?,
        };
    }
    Ok(true)
}

/// Only RSA has a choice of hashes. A server that does not list its own gets SHA-256.
async fn signature_hash(ssh: &Handle<KnownHost>, algorithm: Algorithm) -> Result<Option<HashAlg>, SshFailure> {
    if !algorithm.is_rsa() {
        return Ok(None);
    }
    Ok(ssh.best_supported_rsa_hash().await?.unwrap_or(Some(HashAlg::Sha256)))
}

/// The password answers the first hidden prompt and no other, which might ask for a new one.
async fn answer_prompts(ssh: &mut Handle<KnownHost>, user: &str, password: &str) -> Result<AuthResult, SshFailure> {
    let mut dialogue = ssh.authenticate_keyboard_interactive_start(user, None).await?;
    let mut password = Some(password);
    loop {
        dialogue = match dialogue {
            Dialogue::Success => return Ok(AuthResult::Success),
            Dialogue::Failure { remaining_methods, partial_success } => {
                return Ok(AuthResult::Failure { remaining_methods, partial_success });
            }
            Dialogue::InfoRequest { prompts, .. } => {
                let answers =
                    prompts.iter().map(|prompt| password.take_if(|_| !prompt.echo).unwrap_or_default().into());
                ssh.authenticate_keyboard_interactive_respond(answers.collect()).await?
            }
        };
    }
}
