//! The `[pgp]` table.

use super::at::{At, Checked};
use super::key::table;
use super::list::List;
use super::literal::Literal;
use super::needs::ANY_FILE;
use super::requirement::{Condition, Requirement, Stage};

static SECRET_KEY: Requirement = Requirement {
    stage: Stage::OtherKeys,
    condition: Condition::Has("secret_key"),
    refusal: |key| key.is_not_for("a job with no `secret_key`"),
};

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Pgp {
        /// The file of your secret key, which decrypts inputs and signs what is encrypted.
        secret_key: Option<String> => { label: "Your secret key's file", unset: Some("None") },
        /// The variable that holds the secret key's passphrase, such as `${PGP_PASSPHRASE}`.
        passphrase: Option<Literal> => {
            label: "Its passphrase's variable",
            needs: &[&SECRET_KEY],
            unset: Some("None"),
            suggestions: &["${PGP_PASSPHRASE}"],
        },
        /// The files of the public keys, one of which must have signed each input.
        signer: List<String> => { label: "Inputs must be signed by", needs: &[&ANY_FILE], unset: Some("Anyone or nobody") },
        /// The files of the public keys to which outputs and rejects are encrypted.
        recipients: List<String> => { label: "Encrypt to", unset: Some("Nobody") },
    }
}

impl Pgp {
    /// The name of the environment variable that `passphrase` gives. It is refused if it is anything else.
    pub fn passphrase_variable(&self) -> Checked<Option<&str>> {
        let Some(Literal(written)) = &self.passphrase else { return Ok(None) };
        match written.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => Ok(Some(name)),
            None => At::table("pgp")
                .key("passphrase")
                .refuse("`passphrase` comes from the environment: write it as \"${NAME}\", and set that variable"),
        }
    }

    /// Whether inputs may be PGP messages.
    pub fn opens_inputs(&self) -> bool {
        self.secret_key.is_some() || !self.signer.is_empty()
    }

    pub fn has_recipients(&self) -> bool {
        !self.recipients.is_empty()
    }

    /// Whether there is a key to which rejects can be encrypted.
    pub fn can_encrypt(&self) -> bool {
        self.secret_key.is_some() || self.has_recipients()
    }
}
