//! What each part of a key may be used for today, by the signatures that its owner made on it.

use pgp::composed::{SignedPublicKey, SignedPublicSubKey};
use pgp::packet::{PublicKey, PublicSubkey, Signature, SignatureType};
use pgp::types::{ExpirationDuration, Tag, Timestamp, VerifyingKey};

/// A primary key or one of its subkeys.
#[derive(Clone)]
pub(super) struct KeyPart {
    pub packet: KeyPacket,
    pub signs: bool,
    pub encrypts: bool,
    /// Why it must not be used, in words that follow its name.
    pub defect: Option<&'static str>,
}

#[derive(Clone)]
pub(super) enum KeyPacket {
    Primary(PublicKey),
    Subkey(PublicSubkey),
}

impl KeyPart {
    pub(super) fn key(&self) -> &dyn VerifyingKey {
        match &self.packet {
            KeyPacket::Primary(key) => key,
            KeyPacket::Subkey(key) => key,
        }
    }

    /// Its id, as `gpg --keyid-format long` shows it.
    pub(super) fn name(&self) -> String {
        self.key().legacy_key_id().to_string().to_uppercase()
    }

    /// `binding` is the owner's latest statement about it.
    fn new(packet: KeyPacket, binding: Option<&Signature>, is_revoked: bool) -> KeyPart {
        let mut part = KeyPart { packet, signs: false, encrypts: false, defect: None };
        let (algorithm, created) = (part.key().algorithm(), part.key().created_at());
        let flags = binding.map(Signature::key_flags).unwrap_or_default();
        // An old key has no flags, and serves for all that its algorithm can do.
        let has_no_flags = flags == Default::default();
        part.signs = flags.sign() || has_no_flags && algorithm.can_sign();
        part.encrypts = flags.encrypt_comms() || flags.encrypt_storage() || has_no_flags && algorithm.can_encrypt();
        part.defect = match binding {
            _ if is_revoked => Some("is revoked"),
            None => Some("is of a kind that is not supported, or lacks its owner's signature"),
            Some(binding) if is_over(created, binding.key_expiration_time()) => Some("has expired"),
            Some(_) => None,
        };
        part
    }
}

/// Whether `lifetime` has passed since `start`.
pub(super) fn is_over(start: Timestamp, lifetime: Option<ExpirationDuration>) -> bool {
    let seconds = lifetime.and_then(ExpirationDuration::as_secs);
    seconds.is_some_and(|seconds| start.as_secs().saturating_add(seconds) <= Timestamp::now().as_secs())
}

fn latest<'s>(signatures: impl Iterator<Item = &'s Signature>) -> Option<&'s Signature> {
    signatures.max_by_key(|signature| signature.created().map(Timestamp::as_secs))
}

/// The primary key, and then its subkeys.
pub(super) fn parts_of(key: &SignedPublicKey) -> Vec<KeyPart> {
    let primary = &key.primary_key;
    let is_own = |signature: &&Signature| signature.verify_key(primary).is_ok();
    let on_names = key.details.users.iter().flat_map(|user| {
        let binds = |signature: &&Signature| {
            signature.typ() != Some(SignatureType::CertRevocation)
                && signature.verify_certification(primary, Tag::UserId, &user.id).is_ok()
        };
        user.signatures.iter().filter(binds)
    });
    // In a key of version 4, a direct signature may only name who can revoke it.
    let direct = key.details.direct_signatures.iter().filter(is_own).filter(|it| it.key_flags() != Default::default());
    let is_revoked = key.details.revocation_signatures.iter().any(|signature| is_own(&signature));
    let first = KeyPart::new(KeyPacket::Primary(primary.clone()), latest(on_names.chain(direct)), is_revoked);
    let inherited = first.defect;
    let subkeys = key.public_subkeys.iter().map(|subkey| subkey_part(primary, subkey));
    [first].into_iter().chain(subkeys.map(|part| KeyPart { defect: inherited.or(part.defect), ..part })).collect()
}

fn subkey_part(primary: &PublicKey, subkey: &SignedPublicSubKey) -> KeyPart {
    let own = |kind| {
        let is_own = |signature: &&Signature| signature.verify_subkey_binding(primary, &subkey.key).is_ok();
        subkey.signatures.iter().filter(move |signature| signature.typ() == Some(kind)).filter(is_own)
    };
    let binding = latest(own(SignatureType::SubkeyBinding));
    let is_revoked = own(SignatureType::SubkeyRevocation).next().is_some();
    let mut part = KeyPart::new(KeyPacket::Subkey(subkey.key.clone()), binding, is_revoked);
    // Without the subkey's consent, anyone could claim another's signatures for their own.
    let consent = binding.and_then(Signature::embedded_signature);
    part.signs &= consent.is_some_and(|consent| consent.verify_primary_key_binding(&subkey.key, primary).is_ok());
    part
}

/// The newest sound part that `suits`, or else why there is none. `purpose` is a verb.
pub(super) fn choose<'p>(
    parts: &'p [KeyPart],
    suits: impl Fn(&KeyPart) -> bool,
    purpose: &str,
) -> Result<&'p KeyPart, String> {
    let rank = |part: &&KeyPart| (part.defect.is_none(), part.key().created_at().as_secs());
    match parts.iter().filter(|part| suits(part)).max_by_key(rank) {
        Some(part) => part.defect.map_or(Ok(part), |defect| Err(format!("the key {} {defect}", part.name()))),
        None => Err(format!("it has no key that can {purpose}")),
    }
}
