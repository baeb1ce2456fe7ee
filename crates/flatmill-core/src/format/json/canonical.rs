//! A form of a JSON record that stays the same when it is reformatted or loses children. Reasons files store its hash.

use std::sync::LazyLock;

use regex::Regex;

use crate::blocks::VALUE_SEPARATOR;

/// A string, a bracket, a colon, or a value without quotes. Commas are not matched.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|[\[\]{}:]|[^\s",\[\]{}:]+"#).expect("it is a pattern"));

/// A record's tokens, with strings unescaped.
///
/// A `null` after a key is dropped, since a reject file has one in place of a child that it leaves out.
pub fn canonical_json(text: &str) -> String {
    let mut tokens: Vec<_> = TOKEN.find_iter(text).map(|token| token.as_str()).collect();
    tokens.dedup_by(|token, before| (*before, *token) == (":", "null"));
    let unescaped = |token: &str| serde_json::from_str::<String>(token).unwrap_or_else(|_| token.into());
    tokens.into_iter().map(unescaped).collect::<Vec<_>>().join(VALUE_SEPARATOR)
}
