//! Opens a message.
//!
//! A message is known to be whole and its sender's only at its end. So all of it goes into a spool first, and no byte
//! of a message that fails reaches a reader.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::OnceLock;

use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::foreign::{HEAD_BYTES, is_pgp_message, pgp_armour_in};
use pgp::armor::Dearmor;
use pgp::composed::{DecryptionOptions, Edata, Esk, Message, TheRing};
use pgp::errors::Error as LibraryError;
use pgp::types::Seipdv1ReadMode;

use super::damage::{JOINED, diagnosis};
use super::decompress::decompress;
use super::keys::Keys;
use super::settings::Signature;
use crate::guard::guarded;

const BUFFER_BYTES: usize = 256 << 10;
/// What is decrypted stays in memory up to this size.
const IN_MEMORY: usize = 1 << 20;
/// A message may be encrypted and compressed this many times over.
const MAX_LAYERS: usize = 8;

/// A message that is whole.
struct Opened {
    contents: SharedFile,
    /// Why it does not count as signed by a signer, if it does not.
    verdict: Result<(), String>,
}

/// Why a message was not opened.
enum Failure {
    /// The library cannot read it.
    Malformed(String),
    Other(io::Error),
}

fn malformed(error: impl fmt::Debug) -> Failure {
    Failure::Malformed(format!("{error:?}"))
}

fn refused(why: impl Into<String>) -> Failure {
    Failure::Other(io::Error::new(io::ErrorKind::InvalidData, why.into()))
}

/// The stored message. It keeps a failure of its store, which the library would report as damage.
struct Source<'f> {
    file: SharedFile,
    failure: &'f OnceLock<io::Error>,
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).map_err(|error| {
            _ = self.failure.set(error);
            io::Error::other("the store failed")
        })
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Source")
    }
}

impl Keys {
    /// The file inside a message, which may be encrypted, signed or both. `go_on` is asked often, and fails to cancel.
    pub fn decrypt(
        &self,
        file: &SharedFile,
        signature: Signature,
        go_on: &dyn Fn() -> io::Result<()>,
    ) -> io::Result<SharedFile> {
        let mut opened = self.open(file, go_on)?;
        // A sender who signs and encrypts in two steps puts one message inside the other.
        if is_pgp_message(&opened.contents)? {
            let inner = self.open(&opened.contents, go_on)?;
            opened = Opened { verdict: opened.verdict.or(inner.verdict), ..inner };
        }
        match opened.verdict {
            Err(why) if signature == Signature::Checked && self.has_signers() => Err(io::Error::other(why)),
            _ => Ok(opened.contents),
        }
    }

    fn open(&self, file: &SharedFile, go_on: &dyn Fn() -> io::Result<()>) -> io::Result<Opened> {
        let head = file.first_bytes(HEAD_BYTES)?;
        let armour = pgp_armour_in(&head);
        if armour.is_some_and(|start| head[start..].starts_with(b"-----BEGIN PGP SIGNED")) {
            let why = "its signature is in clear text, which leaves the spaces at the ends of lines unsigned";
            return Err(io::Error::other(format!("{why}; ask for `gpg --sign`, and not `--clearsign`")));
        }
        let store_failure = OnceLock::new();
        let source = Source { file: file.at(armour.unwrap_or(0) as u64), failure: &store_failure };
        let source = BufReader::with_capacity(BUFFER_BYTES, source);
        let outcome = guarded(|| {
            Ok(match armour {
                Some(_) => self.read_armoured(source, go_on),
                None => self.read(source, go_on),
            })
        });
        match (store_failure.into_inner(), outcome.unwrap_or_else(|panic| Err(malformed(panic)))) {
            (None, Ok(opened)) => Ok(opened),
            (Some(error), _) | (None, Err(Failure::Other(error))) => Err(error),
            (None, Err(Failure::Malformed(words))) => Err(diagnosis(file, &head, &words)),
        }
    }

    fn read_armoured(
        &self,
        source: BufReader<Source<'_>>,
        go_on: &dyn Fn() -> io::Result<()>,
    ) -> Result<Opened, Failure> {
        let mut armour = Dearmor::new(source);
        let opened = self.read(BufReader::with_capacity(BUFFER_BYTES, &mut armour), go_on)?;
        // The library stops at the end of the first message, so a second would be lost in silence.
        let (.., rest) = armour.into_parts();
        for byte in rest.bytes() {
            if !matches!(byte.map_err(malformed)?, b' ' | b'\t' | b'\r' | b'\n' | b'\0' | b'\x1a') {
                return Err(refused(JOINED));
            }
        }
        Ok(opened)
    }

    fn read(
        &self,
        source: impl BufRead + fmt::Debug + Send,
        go_on: &dyn Fn() -> io::Result<()>,
    ) -> Result<Opened, Failure> {
        let fault = OnceLock::new();
        let message = Message::from_bytes(source).map_err(malformed)?;
        let outcome = self.unwrap(message, &fault).and_then(|message| self.copy(message, go_on));
        fault.get().map_or(outcome, |why| Err(refused(*why)))
    }

    fn copy(&self, mut message: Message<'_>, go_on: &dyn Fn() -> io::Result<()>) -> Result<Opened, Failure> {
        let mut contents = Spool::new(IN_MEMORY);
        let mut chunk = Vec::with_capacity(BUFFER_BYTES);
        loop {
            go_on().map_err(Failure::Other)?;
            chunk.clear();
            message.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut chunk).map_err(malformed)?;
            let spooling = |cause| Failure::Other(io::Error::other(flatmill_core::error::Error::spooling(cause)));
            contents.write_all(&chunk).map_err(spooling)?;
            if chunk.len() < BUFFER_BYTES {
                break;
            }
        }
        Ok(Opened { contents: SharedFile::new(contents), verdict: self.verify(&message) })
    }

    /// Decrypts and decompresses, until only the file and any signatures are left.
    fn unwrap<'m>(&self, mut message: Message<'m>, fault: &'m OnceLock<&'static str>) -> Result<Message<'m>, Failure> {
        for _ in 0..=MAX_LAYERS {
            let mut inner = &message;
            while let Message::Signed { reader, .. } = inner {
                inner = reader.get_ref().map_err(malformed)?;
            }
            message = match inner {
                Message::Encrypted { edata: Edata::SymEncryptedData { .. }, .. } => {
                    let why = "it is encrypted without an integrity check (MDC), so a change to it would not show";
                    return Err(refused(format!("{why}; its sender must turn that on")));
                }
                Message::Encrypted { esk, .. } => {
                    let wrong_key = self.wrong_key(esk);
                    self.decrypt_layer(message, wrong_key)?
                }
                Message::Compressed { .. } if message.is_compressed() => {
                    decompress(message, fault).map_err(malformed)?
                }
                Message::Compressed { .. } => message.decompress().map_err(malformed)?,
                _ => return Ok(message),
            };
        }
        Err(refused(format!("it is encrypted or compressed more than {MAX_LAYERS} times over")))
    }

    fn decrypt_layer<'m>(&self, message: Message<'m>, wrong_key: String) -> Result<Message<'m>, Failure> {
        // By default the library holds a whole message in memory until it has checked it.
        let options = DecryptionOptions::new().enable_gnupg_aead().set_seipdv1_read_mode(Seipdv1ReadMode::Streaming);
        let ring =
            TheRing { secret_keys: self.secret.iter().collect(), decrypt_options: options, ..TheRing::default() };
        match message.decrypt_the_ring(ring, true) {
            Ok((inner, _)) => Ok(inner),
            Err(LibraryError::MissingKey) => Err(refused(wrong_key)),
            Err(error) => Err(malformed(error)),
        }
    }

    /// What to say if no secret key opens a message with these session keys.
    fn wrong_key(&self, session_keys: &[Esk]) -> String {
        let name = |session_key: &Esk| match session_key {
            Esk::PublicKeyEncryptedSessionKey(key) => {
                Some(key.id().map_or("?".into(), |id| id.to_string().to_uppercase()))
            }
            Esk::SymKeyEncryptedSessionKey(_) => None,
        };
        let names: Vec<_> = session_keys.iter().filter_map(name).take(8).collect();
        if names.is_empty() {
            "it is encrypted with a shared password, and not to a key".into()
        } else if self.secret.is_empty() {
            "it is encrypted, and [pgp] has no `secret_key`".into()
        } else if names.iter().all(|name| name.bytes().all(|digit| digit == b'0')) {
            "the key is wrong: it is encrypted to a key that it does not name, and `secret_key` does not open it".into()
        } else if self.own.iter().any(|own| names.contains(&own.name())) {
            "it has been changed or damaged: the key to which it is encrypted does not open it".into()
        } else {
            format!(
                "the key is wrong: it is encrypted to {}, and `secret_key` has no such key to open it",
                names.join(", ")
            )
        }
    }
}
