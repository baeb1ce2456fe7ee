//! Changes a job's text, and keeps all else in it as it was written.

mod list;
mod net;
mod operation;
mod rewrite;
mod spell;
mod tables;

use toml_edit::DocumentMut;

use super::tree::Tree;
use crate::failure::{Answer, Failure};
use net::Wanted;
pub(crate) use operation::Operation;
use spell::Nesting;

/// Only the net effect of the operations is written. If they undo each other, the text stays as it is.
pub(crate) fn edit(text: &str, operations: impl IntoIterator<Item = Operation>) -> Answer<String> {
    let bom = if text.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" };
    let plain = text.replace("\r\n", "\n");
    let (title, body) = split_title(&plain[bom.len()..]);
    // An edit may put something above the first table, so that table gets a blank line before it, like the others.
    // If it stays first, the blank line is trimmed again below.
    let is_table = body.lines().find(|line| !line.starts_with('#')).is_some_and(|line| line.starts_with('['));
    let mut document: DocumentMut = format!("{}{body}", if is_table { "\n" } else { "" })
        .parse()
        .map_err(|_| Failure::refused("the job's text is not TOML; correct it first"))?;
    let mut wanted = Wanted::Whole(Tree::of(document.as_item()));
    operations.into_iter().try_for_each(|operation| wanted.apply(operation)).map_err(Failure::refused)?;
    let before = document.to_string();
    rewrite::rewrite(document.as_item_mut(), Nesting::default(), &wanted).map_err(Failure::refused)?;
    tables::position_new_tables(document.as_item_mut());
    let body = tables::without_removed_keys(&document.to_string());
    if body == before {
        return Ok(text.into());
    }
    let gap = if title.is_empty() { "" } else { "\n\n" };
    let edited = [bom, title, gap, body.trim_start_matches('\n')].concat();
    Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
}

/// Comments at the top that a blank line sets apart are about the whole job, and stay there.
fn split_title(text: &str) -> (&str, &str) {
    let (title, body) = text.split_once("\n\n").unwrap_or((text.trim_end(), ""));
    if title.lines().all(|line| line.starts_with('#')) { (title, body) } else { ("", text) }
}
