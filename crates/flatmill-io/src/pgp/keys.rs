//! A run's keys, read and checked before any input is.

use std::io;
use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use pgp::composed::SignedSecretKey;
use pgp::types::{EncryptionKey, EskType, SigningKey};

use super::key_file::{public_keys, secret_keys};
use super::settings::KeyFiles;
use super::validity::{KeyPacket, KeyPart, choose, parts_of};

#[derive(Default)]
pub struct Keys {
    /// They are unlocked. There are several while an old key gives way to a new one.
    pub(super) secret: Vec<SignedSecretKey>,
    /// The part of a secret key that signs what is written.
    pub(super) signing: Option<KeyPart>,
    /// The parts of the secret keys to which rejects are encrypted too.
    pub(super) own: Vec<KeyPart>,
    /// Every part of the signers' keys, sound or not.
    pub(super) signers: Vec<KeyPart>,
    /// One part of each recipient's key.
    pub(super) recipients: Vec<KeyPart>,
}

impl Keys {
    pub fn load(files: &KeyFiles) -> Result<Keys> {
        let mut keys = Keys::default();
        for path in &files.signers {
            keys.add_signers(path).map_err(refusal("signer", path))?;
        }
        for path in &files.recipients {
            keys.add_recipients(path).map_err(refusal("recipients", path))?;
        }
        if let Some(path) = &files.secret_key {
            keys.add_secret_keys(path, files).map_err(refusal("secret_key", path))?;
        }
        Ok(keys)
    }

    /// Whether inputs may be PGP messages.
    pub fn opens_inputs(&self) -> bool {
        !self.secret.is_empty() || self.has_signers()
    }

    pub fn has_signers(&self) -> bool {
        !self.signers.is_empty()
    }

    /// A key that is no longer sound is refused only when it has signed an input, since another may have replaced it.
    fn add_signers(&mut self, path: &Path) -> io::Result<()> {
        self.signers.extend(public_keys(path)?.iter().flat_map(parts_of));
        Ok(())
    }

    fn add_recipients(&mut self, path: &Path) -> io::Result<()> {
        for key in public_keys(path)? {
            let part = choose(&parts_of(&key), |part| part.encrypts, "encrypt").map_err(io::Error::other)?.clone();
            check_supported(&part)?;
            self.recipients.push(part);
        }
        Ok(())
    }

    fn add_secret_keys(&mut self, path: &Path, files: &KeyFiles) -> io::Result<()> {
        self.secret = secret_keys(path, files.passphrase.as_ref().map(|text| text.as_encoded_bytes()))?;
        let parts: Vec<_> = self.secret.iter().flat_map(|key| parts_of(&key.to_public_key())).collect();
        let unlocked: Vec<_> = parts.iter().filter(|part| self.secret_of(part).is_some()).cloned().collect();
        match choose(&unlocked, |part| part.signs, "sign") {
            Ok(part) => self.signing = Some(part.clone()),
            // Recipients expect a signature. A job that only decrypts needs none.
            Err(why) if !self.recipients.is_empty() => return Err(io::Error::other(why)),
            Err(_) => {}
        }
        let (own, unsupported): (Vec<_>, Vec<_>) =
            unlocked.into_iter().filter(|part| part.encrypts).partition(|part| check_supported(part).is_ok());
        unsupported.iter().filter(|_| own.is_empty()).try_for_each(check_supported)?;
        // An old key still opens inputs, but rejects are encrypted to it only while there is no other.
        let has_sound = own.iter().any(|part| part.defect.is_none());
        self.own = own.into_iter().filter(|part| part.defect.is_none() || !has_sound).collect();
        if files.trusts_own_key && self.has_signers() {
            self.signers.extend(parts);
        }
        Ok(())
    }

    pub(super) fn signing_key(&self) -> Option<&dyn SigningKey> {
        self.secret_of(self.signing.as_ref()?)
    }

    /// The secret half of `part`, if that is there and unlocked.
    fn secret_of(&self, part: &KeyPart) -> Option<&dyn SigningKey> {
        let mut halves = Vec::<(&dyn SigningKey, _)>::new();
        for key in &self.secret {
            halves.push((&key.primary_key, key.primary_key.secret_params()));
            halves.extend(key.secret_subkeys.iter().map(|subkey| (&subkey.key as _, subkey.key.secret_params())));
        }
        let mut unlocked = halves.into_iter().filter(|(_, secret)| !secret.is_encrypted()).map(|(key, _)| key);
        unlocked.find(|key| key.fingerprint() == part.key().fingerprint())
    }
}

/// Fails unless the library can encrypt to it.
fn check_supported(part: &KeyPart) -> io::Result<()> {
    let trial = match &part.packet {
        KeyPacket::Primary(key) => key.encrypt(rand::thread_rng(), &[0; 32], EskType::V3_4),
        KeyPacket::Subkey(key) => key.encrypt(rand::thread_rng(), &[0; 32], EskType::V3_4),
    };
    let (name, algorithm) = (part.name(), part.key().algorithm());
    trial
        .map(drop)
        .map_err(|_| io::Error::other(format!("the key {name} is of a kind that is not supported: {algorithm:?}")))
}

fn refusal(key: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    let message = format!("cannot use {} for `{key}` in [pgp]", Escaped(&path.to_string_lossy()));
    |cause| Error::invalid(message).because(cause)
}
