//! Opens an SSH connection, and logs in.

use std::io;
use std::path::Path;
use std::sync::Arc;

use russh::client::{self, AuthResult, Config, Handle, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::{HashAlg, PrivateKey, PrivateKeyWithHashAlg, load_secret_key};
use russh::{ChannelMsg, MethodKind};
use russh_sftp::client::RawSftpSession;

use super::failure::SshFailure;
use super::host_key::{KnownHost, in_ssh_folder};
use crate::remote::login::Login;

const USUAL_KEYS: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];

/// A way to prove who we are.
enum Credential<'l> {
    Key(Arc<PrivateKey>),
    Password(&'l str),
    Prompted(&'l str),
}

pub(super) async fn open(login: &Login) -> io::Result<(Handle<KnownHost>, RawSftpSession)> {
    let host = KnownHost::read(login)?;
    let (credentials, notes) = credentials(login)?;
    let mut config = Config::default();
    // A server has several keys, and must show one of a kind that can be checked.
    config.preferred.key.to_mut().sort_by_key(|algorithm| !host.has_key_for(algorithm));
    let socket = login.dial()?;
    socket.set_nonblocking(true)?;
    let socket = tokio::net::TcpStream::from_std(socket)?;
    let opening = async {
        let mut ssh = client::connect_stream(Arc::new(config), socket, host).await?;
        if !authenticate(&mut ssh, &login.user, credentials).await? {
            let advice = "check the user, and the password or `?key=FILE`";
            return Err(SshFailure(io::Error::other(format!("the server refused the login: {advice}{notes}"))));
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

/// The credentials to try, and a note for each of the usual key files that exists but cannot be used.
fn credentials(login: &Login) -> io::Result<(Vec<Credential<'_>>, String)> {
    let load = |file: &Path| match load_secret_key(file, login.passphrase.as_deref()) {
        Ok(key) => Ok(Credential::Key(Arc::new(key))),
        Err(why) => Err(format!(
            "cannot use the key {}: {why} (an encrypted key needs its `passphrase=${{NAME}}` in the URL)",
            file.display()
        )),
    };
    let mut credentials = Vec::new();
    let mut notes = String::new();
    credentials.extend(login.key.as_deref().map(load).transpose().map_err(io::Error::other)?);
    credentials.extend(login.password.iter().flat_map(|text| [Credential::Password(text), Credential::Prompted(text)]));
    for file in USUAL_KEYS.map(in_ssh_folder).iter().filter(|file| login.key.is_none() && file.exists()) {
        match load(file) {
            Ok(key) => credentials.push(key),
            Err(why) => notes += &format!("; {why}"),
        }
    }
    Ok((credentials, notes))
}

/// Tries each credential once, when the server asks for its kind. A server may ask for several in turn.
async fn authenticate(
    ssh: &mut Handle<KnownHost>,
    user: &str,
    mut credentials: Vec<Credential<'_>>,
) -> Result<bool, SshFailure> {
    let mut result = ssh.authenticate_none(user).await?;
    while let AuthResult::Failure { remaining_methods, .. } = &result {
        let is_wanted = |credential: &Credential<'_>| {
            remaining_methods.contains(&match credential {
                Credential::Key(_) => MethodKind::PublicKey,
                Credential::Password(_) => MethodKind::Password,
                Credential::Prompted(_) => MethodKind::KeyboardInteractive,
            })
        };
        let Some(next) = credentials.iter().position(is_wanted) else { return Ok(false) };
        result = match credentials.remove(next) {
            Credential::Key(key) => {
                let hash = if key.algorithm().is_rsa() { ssh.best_supported_rsa_hash().await? } else { None };
                let key = PrivateKeyWithHashAlg::new(key, hash.unwrap_or(Some(HashAlg::Sha256)));
                ssh.authenticate_publickey(user, key).await?
            }
            Credential::Password(password) => ssh.authenticate_password(user, password).await?,
            Credential::Prompted(password) => answer_prompts(ssh, user, password).await?,
        };
    }
    Ok(true)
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
