//! Checks who signed a message.

use pgp::composed::Message;
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::Signature;

use super::keys::Keys;
use super::validity::{KeyPart, is_over};

impl Keys {
    /// Says why not, unless a sound key among the signers has signed the message. It must have been read to its end.
    pub(super) fn verify(&self, message: &Message<'_>) -> Result<(), String> {
        let mut failure = None;
        let mut others = Vec::new();
        for (index, signature) in signatures(message) {
            let issuers: Vec<_> = signature.issuer_key_id().iter().map(|id| id.to_string().to_uppercase()).collect();
            let is_named = |part: &KeyPart| {
                issuers.contains(&part.name()) || signature.issuer_fingerprint().contains(&&part.key().fingerprint())
            };
            for part in &self.signers {
                let name = part.name();
                failure = match (message.verify_nested_explicit(index, part.key()), weakness(signature, part)) {
                    (Ok(_), None) => return Ok(()),
                    (Ok(_), Some(why)) => Some(format!("it is signed by the key {name}, {why}")),
                    (Err(_), _) if is_named(part) => {
                        Some(format!("its signature is bad: it is not what the key {name} signed"))
                    }
                    (Err(_), _) => failure,
                };
            }
            others.push(issuers.into_iter().next().unwrap_or_else(|| "of no name".into()));
        }
        Err(match (failure, others.first()) {
        (Some(failure), _) => failure,
        (None, Some(other)) if self.signing.as_ref().is_some_and(|own| own.name() == *other) => {
            "it is signed by your own key, which is not the job's `signer`; if it is a reject file, add `--resubmit`".into()
        }
        (None, Some(other)) => format!("it is signed by the key {other}, which is not the job's `signer`"),
        (None, None) => "it is not signed, and the job names a `signer`".into(),
    })
    }
}

/// Each signature, with its index.
fn signatures<'m>(message: &'m Message<'_>) -> Vec<(usize, &'m Signature)> {
    let Message::Signed { reader, .. } = message else { return Vec::new() };
    let indexes = 0..reader.num_signatures().unwrap_or(0);
    indexes.filter_map(|index| Some((index, reader.signature(index).ok()??))).collect()
}

/// Why a signature that `part` did make proves nothing.
fn weakness(signature: &Signature, part: &KeyPart) -> Option<String> {
    if let Some(defect) = part.defect {
        Some(format!("which {defect}"))
    } else if !part.signs {
        Some("which is not for signing".into())
    } else if signature.hash_alg() == Some(HashAlgorithm::Md5) {
        Some("but with MD5, which can be forged".into())
    } else if signature.created().is_some_and(|created| is_over(created, signature.signature_expiration_time())) {
        Some("but the signature has expired".into())
    } else {
        None
    }
}
