//! Makes the text what is wanted, and changes no more of it than differs.

use toml_edit::Item;

use super::list::{self, ListChange};
use super::net::{Wanted, WantedItem};
use super::spell::{self, Nesting};
use super::tables;
use crate::work::parameter::Parameter;
use crate::work::tree::Tree;

pub(super) fn rewrite(item: &mut Item, nesting: Nesting, wanted: &Wanted) -> Result<(), String> {
    match wanted {
        Wanted::Table { entries, .. } if item.is_table_like() => rewrite_table(item, nesting, entries),
        Wanted::List { items, .. } => rewrite_list(item, nesting, items),
        other => other.tree().map_or(Ok(()), |tree| replace(item, nesting, &tree)),
    }
}

fn rewrite_table(item: &mut Item, nesting: Nesting, entries: &[(String, Wanted)]) -> Result<(), String> {
    let is_surplus = |key: &String| entries.iter().all(|(wanted, _)| wanted != key);
    let written = item.as_table_like().into_iter().flat_map(|table| table.iter().map(|(key, _)| key.to_owned()));
    written.filter(is_surplus).collect::<Vec<_>>().iter().for_each(|key| tables::remove(item, key));
    for (key, wanted) in entries {
        match (item.as_table_like_mut().and_then(|table| table.get_mut(key)), wanted) {
            (Some(inner), Wanted::Absent { default: Some(default) }) => replace(inner, nesting.key(key), default)?,
            (Some(_), wanted) if wanted.tree().is_none() => tables::remove(item, key),
            (Some(inner), wanted) => rewrite(inner, nesting.key(key), wanted)?,
            (None, wanted) => wanted.tree().map_or(Ok(()), |tree| tables::add(item, nesting, key, &tree))?,
        }
    }
    Ok(())
}

fn rewrite_list(item: &mut Item, nesting: Nesting, items: &[WantedItem]) -> Result<(), String> {
    let is_list = item.is_array() || item.is_array_of_tables();
    if let ([WantedItem { origin: Some(0), value }], false) = (items, is_list) {
        return rewrite(item, nesting.item(), value);
    }
    // For each item that the text has now, its index before any change.
    let mut origins: Vec<_> = (0..Tree::of(item).items().len()).map(Some).collect();
    for index in (0..origins.len()).rev().filter(|&index| items.iter().all(|item| item.origin != Some(index))) {
        list::change(item, nesting, ListChange::Remove(index))?;
        origins.remove(index);
    }
    let mut index = 0;
    for WantedItem { origin, value } in items {
        if let Some(from) = origins.iter().position(|own| own.is_some() && own == origin) {
            if from != index {
                list::change(item, nesting, ListChange::Move(from, index))?;
                origins[index..=from].rotate_right(1);
            }
            rewrite(&mut list::widen(item)[index], nesting.item(), value)?;
        } else {
            let Some(tree) = value.tree() else { continue };
            list::change(item, nesting, ListChange::Insert(index, &tree))?;
            origins.insert(index, None);
        }
        index += 1;
    }
    Ok(())
}

fn replace(item: &mut Item, nesting: Nesting, new: &Tree) -> Result<(), String> {
    match (&Tree::of(item), new) {
        (old, new) if says_the_same(old, new) => Ok(()),
        (_, Tree::Parameter(new)) if item.as_value().and_then(Parameter::of).as_ref() == Some(new) => Ok(()),
        (Tree::Table(_), Tree::Table(new)) => {
            let entries = new.0.iter().map(|(key, value)| (key.clone(), Wanted::Whole(value.clone())));
            rewrite_table(item, nesting, &Vec::from_iter(entries))
        }
        (old, Tree::List(new)) => rewrite_list(item, nesting, &paired(old.items(), new)),
        (old, new) => {
            let mut value = spell::value(as_number_again(old, new).as_ref().unwrap_or(new), nesting);
            if let Some(old) = item.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *item = Item::Value(value);
            Ok(())
        }
    }
}

/// A text box gives a text even for a number, and retyping `5` must not turn it into `"5"`.
fn says_the_same(old: &Tree, new: &Tree) -> bool {
    match (old, new) {
        (Tree::Whole(old), Tree::Text(new)) => old.to_string() == *new,
        (Tree::Float(old), Tree::Text(new)) => old.to_string() == *new,
        (Tree::Flag(old), Tree::Text(new)) => old.to_string() == *new,
        _ => old == new,
    }
}

/// Another number that is typed in the place of one is written without quotes too, if that loses none of its digits.
fn as_number_again(old: &Tree, new: &Tree) -> Option<Tree> {
    let (Tree::Whole(_) | Tree::Float(_), Tree::Text(text)) = (old, new) else { return None };
    let whole = text.parse().ok().map(Tree::Whole);
    let float = text.parse().ok().filter(|_| matches!(old, Tree::Float(_)) && text.contains('.')).map(Tree::Float);
    whole.or(float).filter(|number| says_the_same(number, new))
}

/// Takes each new item for the old one at the same distance from the end if the two are equal, or else from the start.
fn paired(old: &[Tree], new: &[Tree]) -> Vec<WantedItem> {
    let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| says_the_same(old, new)).count();
    let origin = |index: usize| match new.len() - index {
        from_end if from_end <= same_end => Some(old.len() - from_end),
        _ => Some(index).filter(|&index| index < old.len() - same_end),
    };
    let item =
        |(index, value): (usize, &Tree)| WantedItem { origin: origin(index), value: Wanted::Whole(value.clone()) };
    new.iter().enumerate().map(item).collect()
}
