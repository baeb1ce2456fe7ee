//! The `{word}`s of an output or reject path.

use crate::problem::show::{Escaped, suggestion};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathToken<T> {
    Text(T),
    Input,
    Folder,
    Record,
    Timestamp,
}

/// Cuts a path at its `{word}`s. `{{` is one brace, and a `${NAME}` stays in the text.
pub fn path_tokens(mut rest: &str) -> Result<Vec<PathToken<&str>>, String> {
    let mut tokens = Vec::new();
    let mut from = 0;
    while let Some(brace) = rest[from..].find('{').map(|found| from + found) {
        let (before, after) = (&rest[..brace], &rest[brace + 1..]);
        let word = after.split_once('}').filter(|_| !before.ends_with('$'));
        let (token, after) = match (after.strip_prefix('{'), word) {
            (Some(after), _) => (PathToken::Text("{"), after),
            (_, Some(("input", after))) => (PathToken::Input, after),
            (_, Some(("folder", after))) => (PathToken::Folder, after),
            (_, Some(("record", after))) => (PathToken::Record, after),
            (_, Some(("timestamp", after))) => (PathToken::Timestamp, after),
            (_, Some((word, _))) => {
                let nearest = suggestion(word, ["input", "folder", "record", "timestamp"]);
                let known = "a path may hold {input}, {folder}, {record} and {timestamp}, and {{ for a brace";
                return Err(format!("unknown {{{}}}: {known}{nearest}", Escaped(word)));
            }
            (_, None) => {
                from = brace + 1;
                continue;
            }
        };
        tokens.extend([PathToken::Text(before), token]);
        (rest, from) = (after, 0);
    }
    tokens.push(PathToken::Text(rest));
    tokens.retain(|token| *token != PathToken::Text(""));
    Ok(tokens)
}
