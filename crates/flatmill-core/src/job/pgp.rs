//! The `[pgp]` table.

use super::key::table;
use super::list::List;

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Pgp {
        /// The file of your secret key, which decrypts inputs and signs what is encrypted.
        secret_key: Option<String> => { label: "Your secret key's file", unset: Some("None") },
        /// The variable that holds the secret key's passphrase, such as `${PGP_PASSPHRASE}`.
        passphrase: Option<String> => {
            label: "Its passphrase's variable",
            unset: Some("None"),
            suggestions: &["${PGP_PASSPHRASE}"],
        },
        /// The files of the public keys, one of which must have signed each input.
        signer: List<String> => { label: "Inputs must be signed by", unset: Some("Anyone or nobody") },
        /// The files of the public keys to which outputs and rejects are encrypted.
        recipients: List<String> => { label: "Encrypt to", unset: Some("Nobody") },
    }
}
