//! Opens an SSH connection, and logs in.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use russh::client::{self, AuthResult, Config, Handle, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::{HashAlg, PrivateKey, PrivateKeyWithHashAlg, load_secret_key};
use russh::{ChannelMsg, MethodKind};
use russh_sftp::client::RawSftpSession;

use super::host_key::KnownHost;
use crate::remote::server::Login;

const USUAL_KEYS: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];

/// An error of SSH or of ours.
#[derive(Debug)]
pub struct Failure(pub io::Error);

impl From<russh::Error> for Failure {
    fn from(error: russh::Error) -> Failure {
        use russh::Error::{Disconnect, HUP, IO, RecvError, SendError};
        Failure(match error {
            IO(error) => error,
            Disconnect | HUP | RecvError | SendError => ErrorKind::ConnectionAborted.into(),
            error => io::Error::other(format!("SSH failed: {error}")),
        })
    }
}

/// A way to prove who we are.
enum Proof<'l> {
    Key(Arc<PrivateKey>),
    Password(&'l str),
    Prompted(&'l str),
}

pub fn in_ssh_folder(name: &str) -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "~".into()).join(".ssh").join(name)
}

pub async fn open(login: &Login) -> io::Result<(Handle<KnownHost>, RawSftpSession)> {
    let (host, (proofs, notes)) = (KnownHost::read(login)?, proofs(login)?);
    let mut config = Config::default();
    // A server has several keys, and must show one of a kind that can be checked.
    config.preferred.key.to_mut().sort_by_key(|algorithm| !host.has_key_for(algorithm));
    let socket = login.dial()?;
    socket.set_nonblocking(true)?;
    let socket = tokio::net::TcpStream::from_std(socket)?;
    let opening = async {
        let mut ssh = client::connect_stream(Arc::new(config), socket, host).await?;
        if !authenticate(&mut ssh, &login.user, proofs).await? {
            let advice = "check the user, and the password or `?key=FILE`";
            return Err(Failure(io::Error::other(format!("the server refused the login: {advice}{notes}"))));
        }
        let mut channel = ssh.channel_open_session().await?;
        channel.request_subsystem(true, "sftp").await?;
        loop {
            match channel.wait().await {
                Some(ChannelMsg::Success) => return Ok((ssh, RawSftpSession::new(channel.into_stream()))),
                Some(ChannelMsg::Failure) | None => return Err(Failure(io::Error::other("the server offers no SFTP"))),
                Some(_) => {}
            }
        }
    };
    let (ssh, sftp) = tokio::time::timeout(login.timeout, opening).await?.map_err(|failure| failure.0)?;
    // The library's limit runs from a request's start, however many are ahead of it on a slow link.
    sftp.set_timeout(u32::MAX.into());
    Ok((ssh, sftp))
}

/// What there is to try, and why any of the usual keys is not among it.
fn proofs(login: &Login) -> io::Result<(Vec<Proof<'_>>, String)> {
    let load = |file: &Path| match load_secret_key(file, login.passphrase.as_deref()) {
        Ok(key) => Ok(Proof::Key(Arc::new(key))),
        Err(why) => Err(format!(
            "cannot use the key {}: {why} (an encrypted key needs its `passphrase=${{NAME}}` in the URL)",
            file.display()
        )),
    };
    let (mut proofs, mut notes) = (Vec::new(), String::new());
    proofs.extend(login.key.as_deref().map(load).transpose().map_err(io::Error::other)?);
    proofs.extend(login.password.iter().flat_map(|text| [Proof::Password(text), Proof::Prompted(text)]));
    for file in USUAL_KEYS.map(in_ssh_folder).iter().filter(|file| login.key.is_none() && file.exists()) {
        match load(file) {
            Ok(key) => proofs.push(key),
            Err(why) => notes += &format!("; {why}"),
        }
    }
    Ok((proofs, notes))
}

/// Tries each proof once, when the server asks for its kind. A server may ask for several in turn.
async fn authenticate(ssh: &mut Handle<KnownHost>, user: &str, mut proofs: Vec<Proof<'_>>) -> Result<bool, Failure> {
    let mut result = ssh.authenticate_none(user).await?;
    while let AuthResult::Failure { remaining_methods, .. } = &result {
        let is_wanted = |proof: &Proof<'_>| {
            remaining_methods.contains(&match proof {
                Proof::Key(_) => MethodKind::PublicKey,
                Proof::Password(_) => MethodKind::Password,
                Proof::Prompted(_) => MethodKind::KeyboardInteractive,
            })
        };
        let Some(next) = proofs.iter().position(is_wanted) else { return Ok(false) };
        result = match proofs.remove(next) {
            Proof::Key(key) => {
                let hash = if key.algorithm().is_rsa() { ssh.best_supported_rsa_hash().await? } else { None };
                let key = PrivateKeyWithHashAlg::new(key, hash.unwrap_or(Some(HashAlg::Sha256)));
                ssh.authenticate_publickey(user, key).await?
            }
            Proof::Password(password) => ssh.authenticate_password(user, password).await?,
            Proof::Prompted(password) => answer_prompts(ssh, user, password).await?,
        };
    }
    Ok(true)
}

/// The password answers the first hidden prompt and no other, which might ask for a new one.
async fn answer_prompts(ssh: &mut Handle<KnownHost>, user: &str, password: &str) -> Result<AuthResult, Failure> {
    let (mut dialogue, mut password) = (ssh.authenticate_keyboard_interactive_start(user, None).await?, Some(password));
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
