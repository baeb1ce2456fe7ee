//! What stays the same in a JSON record when it is laid out anew, or loses children.

use std::sync::LazyLock;

use regex::Regex;

use crate::blocks::VALUE_SEPARATOR;

/// A string, a mark other than a comma, or a bare value.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|[\[\]{}:]|[^\s",\[\]{}:]+"#).expect("it is a pattern"));

/// Its tokens, with strings unescaped. A child that is left out leaves a `null` after its key, so that does not count.
pub fn json_essence(text: &str) -> String {
    let mut tokens: Vec<_> = TOKEN.find_iter(text).map(|token| token.as_str()).collect();
    tokens.dedup_by(|token, before| (*before, *token) == (":", "null"));
    let unescaped = |token: &str| serde_json::from_str::<String>(token).unwrap_or_else(|_| token.into());
    tokens.into_iter().map(unescaped).collect::<Vec<_>>().join(VALUE_SEPARATOR)
}
