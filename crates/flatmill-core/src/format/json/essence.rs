//! What stays the same in a JSON record when it is laid out anew, or loses children.

use std::sync::LazyLock;

use regex::Regex;

use crate::format::entry::BETWEEN;

/// A string, a mark other than a comma, or a bare value.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|[\[\]{}:]|[^\s",\[\]{}:]+"#).expect("it is a pattern"));

/// Its tokens, with strings unescaped. A child that is left out may leave a `null`, so that does not count.
pub fn of(text: &str) -> String {
    let tokens = TOKEN.find_iter(text).map(|token| token.as_str()).filter(|&token| token != "null");
    let unescaped = |token: &str| serde_json::from_str::<String>(token).unwrap_or_else(|_| token.into());
    tokens.map(unescaped).collect::<Vec<_>>().join(BETWEEN)
}
