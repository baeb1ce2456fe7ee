//! Changes a job's text, and keeps all else in it as it was written.

mod list;
mod spell;
mod tables;

use serde::Deserialize;
use toml_edit::{DocumentMut, Item};

use super::tree::{Entries, PathSegment, Tree};
use crate::failure::{Answer, Failure};
use list::ListChange;
use spell::Nesting;

/// The TOML parser reads no deeper nesting than this, so no longer path can lead to a key of a job.
const DEPTH_LIMIT: usize = 80;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Operation {
    Set { path: Vec<PathSegment>, value: Tree },
    Remove { path: Vec<PathSegment> },
    Insert { path: Vec<PathSegment>, value: Tree },
    Move { path: Vec<PathSegment>, to: usize },
}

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
    for operation in operations {
        apply(document.as_item_mut(), operation).map_err(Failure::refused)?;
        tables::position_new_tables(document.as_item_mut());
    }
    let gap = if title.is_empty() { "" } else { "\n\n" };
    let edited = [bom, title, gap, document.to_string().trim_start_matches('\n')].concat();
    Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
}

/// Comments at the top that a blank line sets apart are about the whole job, and stay there.
fn split_title(text: &str) -> (&str, &str) {
    let (title, body) = text.split_once("\n\n").unwrap_or((text.trim_end(), ""));
    if title.lines().all(|line| line.starts_with('#')) { (title, body) } else { ("", text) }
}

fn apply(top: &mut Item, operation: Operation) -> Result<(), String> {
    let (Operation::Set { path, .. }
    | Operation::Remove { path }
    | Operation::Insert { path, .. }
    | Operation::Move { path, .. }) = &operation;
    let (last, parents) =
        path.split_last().filter(|_| path.len() < DEPTH_LIMIT).ok_or("the path is empty or too long")?;
    if matches!(operation, Operation::Remove { .. }) && !has(top, path) {
        return Ok(());
    }
    let mut item = top;
    let mut nesting = Nesting::default();
    for (segment, next) in parents.iter().zip(&path[1..]) {
        if !has(item, std::slice::from_ref(segment)) {
            let is_list = matches!(next, PathSegment::Index(_));
            set(
                item,
                nesting,
                segment,
                &if is_list { Tree::List(Vec::new()) } else { Tree::Table(Entries::default()) },
            )?;
        }
        item = child(item, segment)?;
        nesting = nesting.inner(segment);
    }
    match (&operation, last) {
        (Operation::Set { value, .. }, _) => set(item, nesting, last, value),
        (Operation::Remove { .. }, PathSegment::Key(key)) => {
            tables::remove(item, key);
            Ok(())
        }
        (Operation::Remove { .. }, &PathSegment::Index(index)) => {
            list::change(item, nesting, ListChange::Remove(index))
        }
        (Operation::Insert { value, .. }, &PathSegment::Index(index)) => {
            list::change(item, nesting, ListChange::Insert(index, value))
        }
        (&Operation::Move { to, .. }, &PathSegment::Index(from)) => {
            list::change(item, nesting, ListChange::Move(from, to))
        }
        (_, PathSegment::Key(key)) => Err(format!("the path must end in an index, not in `{key}`")),
    }
}

/// Whether `path` leads to something. A single value counts as a list that holds only that value.
fn has(item: &Item, path: &[PathSegment]) -> bool {
    let found = path.iter().try_fold(item, |item, segment| match segment {
        PathSegment::Key(key) => item.get(key),
        PathSegment::Index(0) if !item.is_array() && !item.is_array_of_tables() => Some(item),
        PathSegment::Index(index) => item.get(index),
    });
    found.is_some()
}

fn child<'a>(item: &'a mut Item, segment: &PathSegment) -> Result<&'a mut Item, String> {
    match segment {
        PathSegment::Key(key) => item.get_mut(key),
        PathSegment::Index(index) => list::widen(item).get_mut(index),
    }
    .ok_or_else(|| "the job has nothing at this path".into())
}

/// Sets a key or an index of `item`, which is nested as `nesting` says.
fn set(item: &mut Item, nesting: Nesting, segment: &PathSegment, value: &Tree) -> Result<(), String> {
    match segment {
        _ if has(item, std::slice::from_ref(segment)) => replace(child(item, segment)?, nesting.inner(segment), value),
        PathSegment::Key(key) => tables::add(item, nesting, key, value),
        &PathSegment::Index(index) => list::change(item, nesting, ListChange::Insert(index, value)),
    }
}

/// Changes no more than differs, so that the comments inside a table or a list stay.
fn replace(item: &mut Item, nesting: Nesting, new: &Tree) -> Result<(), String> {
    match (&Tree::of(item), new) {
        (old, new) if old == new => {}
        (Tree::Table(old), Tree::Table(entries)) => {
            old.0.iter().filter(|(key, _)| new.get(key).is_none()).for_each(|(key, _)| tables::remove(item, key));
            for (key, value) in &entries.0 {
                set(item, nesting, &PathSegment::Key(key.clone()), value)?;
            }
        }
        (Tree::List(old), Tree::List(new)) => {
            let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
            let old = &old[..old.len() - same_end];
            let new = &new[..new.len() - same_end];
            for (index, value) in new.iter().enumerate() {
                match index < old.len() {
                    true => set(item, nesting, &PathSegment::Index(index), value)?,
                    false => list::change(item, nesting, ListChange::Insert(index, value))?,
                }
            }
            (new.len()..old.len())
                .rev()
                .try_for_each(|index| list::change(item, nesting, ListChange::Remove(index)))?;
        }
        _ => {
            let mut value = spell::value(new, nesting);
            if let Some(old) = item.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *item = Item::Value(value);
        }
    }
    Ok(())
}
