//! Writes a message.

use std::io::{self, Read, Write};

use pgp::composed::{ArmorOptions, MessageBuilder};
use pgp::crypto::sym::SymmetricKeyAlgorithm;
use pgp::types::Password;

use super::keys::Keys;
use super::settings::Audience;
use super::validity::{KeyPacket, KeyPart};

impl Keys {
    pub(crate) fn can_encrypt_for(&self, audience: Audience) -> bool {
        !self.readers(audience).is_empty()
    }

    /// Encrypts `contents`, and signs them if there is a secret key.
    pub(crate) fn encrypt(
        &self,
        contents: impl Read,
        out: impl Write,
        audience: Audience,
        is_armoured: bool,
    ) -> io::Result<()> {
        self.write_message(contents, out, audience, is_armoured).map_err(io::Error::other)
    }

    fn readers(&self, audience: Audience) -> Vec<&KeyPart> {
        let is_new = |own: &&KeyPart| self.recipients.iter().all(|recipient| recipient.name() != own.name());
        let own = self.own.iter().filter(|_| audience == Audience::RecipientsAndSelf).filter(is_new);
        self.recipients.iter().chain(own).collect()
    }

    /// The message is of the kind that every OpenPGP program reads: AES-256 with a modification detection code.
    fn write_message(
        &self,
        contents: impl Read,
        out: impl Write,
        audience: Audience,
        is_armoured: bool,
    ) -> pgp::errors::Result<()> {
        let mut random = rand::thread_rng();
        let mut message =
            MessageBuilder::from_reader("", contents).seipd_v1(&mut random, SymmetricKeyAlgorithm::AES256);
        for reader in self.readers(audience) {
            match &reader.packet {
                KeyPacket::Primary(key) => message.encrypt_to_key(&mut random, key)?,
                KeyPacket::Subkey(key) => message.encrypt_to_key(&mut random, key)?,
            };
        }
        if let Some(key) = self.signing_key() {
            message.sign(key, Password::empty(), key.hash_alg());
        }
        match is_armoured {
            true => message.to_armored_writer(random, ArmorOptions::default(), out),
            false => message.to_writer(random, out),
        }
    }
}
