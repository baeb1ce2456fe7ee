//! Puts the parser's messages into the words of the manual.

use crate::problem::show;

/// Serde's message in the words of a job, with the nearest right word for a misspelt one.
pub(super) fn plain_words(message: &str) -> String {
    for (prefix, noun) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((word, known)) = message.strip_prefix(prefix).and_then(|rest| rest.rsplit_once("`, expected ")) {
            let advice = show::suggestion(word, known.split('`').skip(1).step_by(2));
            let advice = if advice.is_empty() { format!("; expected {known}") } else { advice };
            return format!("unknown {noun} `{}`{advice}", show::first_chars(word, 80));
        }
    }
    let words = [
        ("expected u32", "expected a whole number from 0 to 4294967295"),
        ("expected u64", "expected a whole number, 0 or more"),
        ("expected i32", "expected a whole number"),
        ("expected a string", "expected a text in quotes"),
        ("expected a sequence", "expected a list"),
        ("missing field", "missing key"),
        ("cannot recurse further; max recursion depth met", "tables and lists nest deeper than 80, which is the limit"),
    ];
    words.iter().fold(message.to_owned(), |message, (theirs, ours)| message.replace(theirs, ours))
}
