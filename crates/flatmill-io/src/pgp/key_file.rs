//! Reads the keys in a file, as `gpg --export` and `gpg --export-secret-keys` write them, with armour or without.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pgp::composed::{PublicOrSecret, SignedPublicKey, SignedSecretKey};
use pgp::types::Password;

use crate::guard::guarded;

const SIZE_LIMIT: u64 = 16 << 20;
const ARMOUR: &str = "-----BEGIN PGP ";

fn read(path: &Path) -> io::Result<Vec<PublicOrSecret>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(io::Error::other("it is larger than 16 MiB, which is the limit for a file of keys"));
    }
    // The library reads only the first block of armour, and several exports are often joined in one file.
    let blocks: Vec<&[u8]> = match str::from_utf8(&bytes) {
        Ok(text) => text.match_indices(ARMOUR).map(|(start, _)| &bytes[start..]).collect(),
        Err(_) => vec![&bytes],
    };
    let parse = |block| PublicOrSecret::from_reader_many(block)?.0.collect::<Result<Vec<_>, _>>();
    let keys = guarded(|| blocks.into_iter().map(parse).collect::<Result<Vec<_>, _>>().map_err(io::Error::other));
    // The library's words are left out, since they may quote a secret key.
    let keys = keys.ok().filter(|blocks| !blocks.is_empty() && blocks.iter().all(|keys| !keys.is_empty()));
    let keys = keys.ok_or_else(|| io::Error::other("it is not a whole PGP key as `gpg --export` writes one"))?;
    Ok(keys.into_iter().flatten().collect())
}

pub(super) fn public_keys(path: &Path) -> io::Result<Vec<SignedPublicKey>> {
    let public = |key| match key {
        PublicOrSecret::Public(key) => key,
        PublicOrSecret::Secret(key) => key.to_public_key(),
    };
    Ok(read(path)?.into_iter().map(public).collect())
}

/// The keys, unlocked. A part stays locked if it has another passphrase, or if its secret was left out of the export.
pub(super) fn secret_keys(path: &Path, passphrase: Option<&[u8]>) -> io::Result<Vec<SignedSecretKey>> {
    let password = passphrase.map_or_else(Password::empty, Password::from);
    let mut keys = Vec::new();
    for key in read(path)? {
        let PublicOrSecret::Secret(mut key) = key else { continue };
        let mut is_usable = key.primary_key.remove_password(&password).is_ok();
        for subkey in &mut key.secret_subkeys {
            is_usable |= subkey.key.remove_password(&password).is_ok();
        }
        match (is_usable, passphrase) {
            (true, _) => keys.push(key),
            (false, Some(_)) => return Err(io::Error::other("the passphrase is wrong")),
            (false, None) => return Err(io::Error::other("it is locked, and [pgp] has no `passphrase`")),
        }
    }
    match keys.is_empty() {
        true => Err(io::Error::other("it holds only public keys; write it with `gpg --export-secret-keys`")),
        false => Ok(keys),
    }
}
