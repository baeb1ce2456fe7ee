//! The `{word}`s of an output or reject path.

use crate::problem::show::{Escaped, suggestion};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece<T> {
    Text(T),
    Input,
    Folder,
    Record,
    Timestamp,
}

/// Cuts a path at its `{word}`s. `{{` is one brace, and a `${NAME}` stays in the text.
pub fn pieces(mut rest: &str) -> Result<Vec<Piece<&str>>, String> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    while let Some(brace) = rest[from..].find('{').map(|found| from + found) {
        let (before, after) = (&rest[..brace], &rest[brace + 1..]);
        let word = after.split_once('}').filter(|_| !before.ends_with('$'));
        let (piece, after) = match (after.strip_prefix('{'), word) {
            (Some(after), _) => (Piece::Text("{"), after),
            (_, Some(("input", after))) => (Piece::Input, after),
            (_, Some(("folder", after))) => (Piece::Folder, after),
            (_, Some(("record", after))) => (Piece::Record, after),
            (_, Some(("timestamp", after))) => (Piece::Timestamp, after),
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
        pieces.extend([Piece::Text(before), piece]);
        (rest, from) = (after, 0);
    }
    pieces.push(Piece::Text(rest));
    pieces.retain(|piece| *piece != Piece::Text(""));
    Ok(pieces)
}
