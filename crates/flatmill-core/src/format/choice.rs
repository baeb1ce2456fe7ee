//! Which record type takes a line, or why none does.

use super::Tree;

/// The type that takes a line, and its depth; or else the type that would have, had it been able to stand here.
pub fn choose(
    tree: &Tree,
    depth: impl Fn(usize) -> Option<usize>,
    mut holds: impl FnMut(usize) -> bool,
) -> Result<(usize, usize), Option<usize>> {
    let mut nearest = None;
    for with_when in [true, false] {
        for table in (0..tree.types.len()).filter(|&table| tree.types[table].has_when == with_when) {
            if !with_when || holds(table) {
                match depth(table) {
                    Some(depth) => return Ok((table, depth)),
                    None => nearest = nearest.or(Some(table)),
                }
            }
        }
        if nearest.is_some() {
            break;
        }
    }
    Err(nearest)
}

/// The words for a line that no type takes.
pub fn unknown(tree: &Tree, nearest: Option<usize>, past_trailer: bool, broken: bool) -> String {
    let Some(node) = nearest.map(|table| &tree.types[table]) else {
        return "fits the `when` of no record type".into();
    };
    let parents: Vec<_> = node.parents.iter().map(|&parent| &*tree.types[usize::from(parent)].name).collect();
    let (name, parents) = (&node.name, parents.join("` or `"));
    match (past_trailer, broken) {
        (true, _) => format!("is a `{name}` record, but the file's trailer has passed"),
        (_, true) => format!("is a `{name}` record, but an unknown line before it leaves its `{parents}` in doubt"),
        _ => format!("is a `{name}` record, but no `{parents}` record is open"),
    }
}
