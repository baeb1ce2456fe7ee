//! What stays the same in an XML record when it is laid out anew.

use std::sync::LazyLock;

use regex::Regex;

use crate::format::entry::BETWEEN;

/// A tag, or a run of text.
static PART: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"<(?:"[^"]*"|'[^']*'|[^"'<>])*>|<|[^<]+"#).expect("it is a pattern"));
/// In a tag: an attribute's value in either kind of quotes, or a name or a slash.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""([^"]*)"|'([^']*)'|(/|[^\s"'<>=/]+)"#).expect("it is a pattern"));

/// The words of its tags, and its texts without the space around them.
pub fn of(text: &str) -> String {
    let mut pieces = Vec::new();
    for part in PART.find_iter(text).map(|part| part.as_str().trim()) {
        if part.starts_with('<') {
            pieces.push("<");
            pieces.extend(WORD.captures_iter(part).map(|word| word.extract::<1>().1[0]));
        } else if !part.is_empty() {
            pieces.push(part);
        }
    }
    pieces.join(BETWEEN).replace('\r', "")
}
