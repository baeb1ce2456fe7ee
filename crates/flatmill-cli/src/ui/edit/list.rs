//! Inserts, removes and moves the items of a list, each with its comments.

use toml_edit::{Array, ArrayOfTables, Item, RawString, Value};

use super::spell::{self, Spot};
use super::{Done, tables};
use crate::ui::tree::Tree;

#[derive(Clone, Copy)]
pub enum Change<'a> {
    Insert(usize, &'a Tree),
    Remove(usize),
    Move(usize, usize),
}

impl Change<'_> {
    /// Gives the item that it removes.
    fn apply<T>(self, items: &mut Vec<T>, new: impl FnOnce(&Tree) -> Done<T>) -> Done<Option<T>> {
        match self {
            Change::Insert(index, value) if index <= items.len() => items.insert(index, new(value)?),
            Change::Remove(index) if index < items.len() => return Ok(Some(items.remove(index))),
            Change::Move(from, to) if from.max(to) < items.len() => {
                let item = items.remove(from);
                items.insert(to, item);
            }
            _ => return Err(format!("the index is past the end of a list of {}", items.len())),
        }
        Ok(None)
    }
}

/// Makes one value a list of it.
pub fn widen(item: &mut Item) -> &mut Item {
    *item = match std::mem::take(item) {
        Item::Table(table) if !table.is_dotted() => Item::ArrayOfTables(ArrayOfTables::from_iter([table])),
        list if list.is_array() || list.is_array_of_tables() => list,
        one => one.into_value().map_or(Item::None, |mut one| {
            let decor = std::mem::take(one.decor_mut());
            let mut list = Array::from_iter([one]);
            *list.decor_mut() = decor;
            Item::Value(list.into())
        }),
    };
    item
}

pub fn change(item: &mut Item, spot: Spot, change: Change<'_>) -> Done {
    if let Some(list) = widen(item).as_array_mut() {
        return change_inline(list, spot, change);
    }
    let mut list: Vec<_> = item.as_array_of_tables().into_iter().flatten().cloned().collect();
    change.apply(&mut list, |value| spell::table(value, spot.item()).ok_or("this list holds only tables".into()))?;
    *item = Item::ArrayOfTables(list.into_iter().collect());
    tables::reorder(item);
    Ok(())
}

/// An item, what leads to it from the end of the line before, and the comment behind its comma.
struct Row {
    lead: String,
    value: Value,
    remark: String,
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// What stands between two items: the first one's remark, and the second one's lead.
fn split(gap: &str) -> (String, String) {
    let (remark, lead) = gap.split_at(gap.find('\n').unwrap_or(0));
    (remark.into(), lead.into())
}

fn change_inline(list: &mut Array, spot: Spot, change: Change<'_>) -> Done {
    let mut values: Vec<Value> = list.iter().cloned().collect();
    let mut gaps: Vec<_> = values.iter().map(|value| split(text(value.decor().prefix()))).collect();
    let mut end = String::new();
    if let Some(last) = values.last_mut() {
        end += text(last.decor().suffix());
        last.decor_mut().set_suffix("");
    }
    gaps.push(split(&(end + text(Some(list.trailing())))));
    let row =
        |(value, gaps): (Value, &[(String, String)])| Row { lead: gaps[0].1.clone(), value, remark: gaps[1].0.clone() };
    let mut rows: Vec<_> = values.into_iter().zip(gaps.windows(2)).map(row).collect();
    let (mut remark, mut close) = (gaps[0].0.clone(), gaps[rows.len()].1.clone());

    let [usual_break, usual_close] = spot.breaks();
    let own_break = rows.iter().find_map(|row| Some(row.lead[row.lead.rfind('\n')?..].to_owned()));
    let is_tall = spot.is_tall || own_break.is_some();
    let new_line = own_break.unwrap_or(usual_break);
    let lead = if is_tall { new_line.clone() } else { String::new() };
    let new = |value: &Tree| Ok(Row { lead, value: spell::value(value, spot.item()), remark: String::new() });
    if let (Some(gone), Change::Remove(index)) = (change.apply(&mut rows, new)?, change) {
        // Comments above an item may be about those after it too.
        let next = rows.get_mut(index).map_or(&mut close, |row| &mut row.lead);
        let kept = if next.contains('\n') { gone.lead.rfind('\n').unwrap_or(0) } else { gone.lead.len() };
        next.insert_str(0, &gone.lead[..kept]);
    }

    list.clear();
    for Row { lead, mut value, remark: own } in rows {
        let lead = match lead {
            lead if lead.contains('\n') => lead,
            _ if spot.is_tall || !remark.is_empty() => new_line.clone(),
            _ => if list.is_empty() { "" } else { " " }.into(),
        };
        value.decor_mut().set_prefix(std::mem::replace(&mut remark, own) + &lead);
        list.push_formatted(value);
    }
    let is_open = !remark.is_empty() || close.contains('#') || (is_tall && !list.is_empty());
    let close = if close.contains('\n') { close } else { usual_close };
    list.set_trailing(if is_open { remark + &close } else { String::new() });
    list.set_trailing_comma(is_open);
    Ok(())
}
