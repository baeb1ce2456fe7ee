//! Changes a job's text, and keeps all else in it as it was written.

mod list;
mod spell;
mod tables;

use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item};

use super::failure::{Answer, Failure};
use super::job::{self, JobError};
use super::session::Session;
use super::tree::{Entries, Step, Tree};
use list::Change;
use spell::Spot;

/// No key of a job lies deeper than TOML can be read.
const DEPTH_LIMIT: usize = 80;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Operation {
    Set { path: Vec<Step>, value: Tree },
    Remove { path: Vec<Step> },
    Insert { path: Vec<Step>, value: Tree },
    Move { path: Vec<Step>, to: usize },
}

#[derive(Deserialize)]
pub struct Request {
    toml: String,
    #[serde(default)]
    operations: Vec<Operation>,
}

#[derive(Serialize)]
pub struct Edited {
    toml: String,
    job: Option<Tree>,
    error: Option<JobError>,
}

pub fn answer(_: &Session, Request { toml, operations }: Request) -> Answer<Edited> {
    let toml = if operations.is_empty() { toml } else { edit(&toml, operations)? };
    Ok(Edited { job: Tree::parse(&toml), error: job::check(&toml).err(), toml })
}

pub fn edit(text: &str, operations: impl IntoIterator<Item = Operation>) -> Answer<String> {
    let (bom, plain) = (if text.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" }, text.replace("\r\n", "\n"));
    let (title, body) = split_title(&plain[bom.len()..]);
    // Whatever is first may not stay so, and then stands under a blank line.
    let is_table = body.lines().find(|line| !line.starts_with('#')).is_some_and(|line| line.starts_with('['));
    let mut document: DocumentMut = format!("{}{body}", if is_table { "\n" } else { "" })
        .parse()
        .map_err(|_| Failure::refused("the job's text is not TOML; correct it first"))?;
    for operation in operations {
        apply(document.as_item_mut(), operation).map_err(Failure::refused)?;
        tables::place_new(document.as_item_mut());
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

type Done<T = ()> = Result<T, String>;

fn apply(top: &mut Item, operation: Operation) -> Done {
    let (Operation::Set { path, .. }
    | Operation::Remove { path }
    | Operation::Insert { path, .. }
    | Operation::Move { path, .. }) = &operation;
    let (last, way) = path.split_last().filter(|_| path.len() < DEPTH_LIMIT).ok_or("the path is empty or too long")?;
    if matches!(operation, Operation::Remove { .. }) && !has(top, path) {
        return Ok(());
    }
    let (mut item, mut spot) = (top, Spot::default());
    for (step, next) in way.iter().zip(&path[1..]) {
        if !has(item, std::slice::from_ref(step)) {
            let is_list = matches!(next, Step::Item(_));
            set(item, spot, step, &if is_list { Tree::List(Vec::new()) } else { Tree::Table(Entries::default()) })?;
        }
        (item, spot) = (child(item, step)?, spot.inner(step));
    }
    match (&operation, last) {
        (Operation::Set { value, .. }, _) => set(item, spot, last, value),
        (Operation::Remove { .. }, Step::Key(key)) => {
            tables::remove(item, key);
            Ok(())
        }
        (Operation::Remove { .. }, &Step::Item(index)) => list::change(item, spot, Change::Remove(index)),
        (Operation::Insert { value, .. }, &Step::Item(index)) => list::change(item, spot, Change::Insert(index, value)),
        (&Operation::Move { to, .. }, &Step::Item(from)) => list::change(item, spot, Change::Move(from, to)),
        (_, Step::Key(key)) => Err(format!("the path must end in an index, not in `{key}`")),
    }
}

/// One value stands for a list of it.
fn has(item: &Item, path: &[Step]) -> bool {
    let found = path.iter().try_fold(item, |item, step| match step {
        Step::Key(key) => item.get(key),
        Step::Item(0) if !item.is_array() && !item.is_array_of_tables() => Some(item),
        Step::Item(index) => item.get(index),
    });
    found.is_some()
}

fn child<'a>(item: &'a mut Item, step: &Step) -> Done<&'a mut Item> {
    match step {
        Step::Key(key) => item.get_mut(key),
        Step::Item(index) => list::widen(item).get_mut(index),
    }
    .ok_or_else(|| "the job has nothing at this path".into())
}

/// Sets one step under `item`, which stands at `spot`.
fn set(item: &mut Item, spot: Spot, step: &Step, value: &Tree) -> Done {
    match step {
        _ if has(item, std::slice::from_ref(step)) => replace(child(item, step)?, spot.inner(step), value),
        Step::Key(key) => tables::add(item, spot, key, value),
        &Step::Item(index) => list::change(item, spot, Change::Insert(index, value)),
    }
}

/// Changes no more than differs, so that the comments inside a table or a list stay.
fn replace(item: &mut Item, spot: Spot, new: &Tree) -> Done {
    match (&Tree::of(item), new) {
        (old, new) if old == new => {}
        (Tree::Table(old), Tree::Table(entries)) => {
            old.0.iter().filter(|(key, _)| new.get(key).is_none()).for_each(|(key, _)| tables::remove(item, key));
            for (key, value) in &entries.0 {
                set(item, spot, &Step::Key(key.clone()), value)?;
            }
        }
        (Tree::List(old), Tree::List(new)) => {
            let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
            let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
            for (index, value) in new.iter().enumerate() {
                match index < old.len() {
                    true => set(item, spot, &Step::Item(index), value)?,
                    false => list::change(item, spot, Change::Insert(index, value))?,
                }
            }
            (new.len()..old.len()).rev().try_for_each(|index| list::change(item, spot, Change::Remove(index)))?;
        }
        _ => {
            let mut value = spell::value(new, spot);
            if let Some(old) = item.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *item = Item::Value(value);
        }
    }
    Ok(())
}
