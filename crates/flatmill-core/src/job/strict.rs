//! A field's restrictions that hold only for a strict run.

use super::checksum::Checksum;
use super::key::Control::Code;
use super::key::table;
use super::literal::Literal;

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table such as { required = true }")]
    pub struct StrictField {
        /// The value may not be empty.
        required: bool => { label: "Required" },
        /// The values allowed.
        one_of: Option<Vec<Literal>> => { label: "One of" },
        /// A regular expression that the whole value must match.
        pattern: Option<String> => { label: "Pattern", control: Some(Code) },
        /// The least value allowed.
        min: Option<Literal> => { label: "At least" },
        /// The greatest value allowed.
        max: Option<Literal> => { label: "At most" },
        /// The kind of check digits that the value must have right.
        checksum: Option<Checksum> => { label: "Check digits", unset: Some("None") },
        /// The words for any problem of the value.
        message: Option<String> => { label: "Words for its problems", wide: true },
    }
}
