//! Inserts, removes and moves the items of a list, each with its comments.

use toml_edit::{Array, ArrayOfTables, Item, RawString, Value};

use super::spell::{self, Nesting};
use super::tables;
use crate::work::tree::Tree;

#[derive(Clone, Copy)]
pub(super) enum ListChange<'a> {
    Insert(usize, &'a Tree),
    Remove(usize),
    Move(usize, usize),
}

impl ListChange<'_> {
    /// Returns the item that it removes, if any. `new` makes an item of an inserted value.
    fn apply<T>(self, items: &mut Vec<T>, new: impl FnOnce(&Tree) -> Result<T, String>) -> Result<Option<T>, String> {
        match self {
            ListChange::Insert(index, value) if index <= items.len() => items.insert(index, new(value)?),
            ListChange::Remove(index) if index < items.len() => return Ok(Some(items.remove(index))),
            ListChange::Move(from, to) if from.max(to) < items.len() => {
                let item = items.remove(from);
                items.insert(to, item);
            }
            _ => return Err(format!("the index is past the end of a list of {}", items.len())),
        }
        Ok(None)
    }
}

/// Turns a single value or table into a list that holds it. A list stays as it is.
pub(super) fn widen(item: &mut Item) -> &mut Item {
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

pub(super) fn change(item: &mut Item, nesting: Nesting, change: ListChange<'_>) -> Result<(), String> {
    if let Some(list) = widen(item).as_array_mut() {
        return change_inline(list, nesting, change);
    }
    let mut list: Vec<_> = item.as_array_of_tables().into_iter().flatten().cloned().collect();
    change.apply(&mut list, |value| spell::table(value, nesting.item()).ok_or("this list holds only tables".into()))?;
    *item = Item::ArrayOfTables(list.into_iter().collect());
    tables::reorder(item);
    Ok(())
}

/// An item of an inline list, with the text around it.
struct Row {
    /// The line ends, comments and spaces between the line before and the value.
    lead: String,
    value: Value,
    /// The comment after the value's comma.
    remark: String,
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// The text between two items: the first one's remark, and the second one's lead.
struct Gap {
    remark: String,
    lead: String,
}

impl Gap {
    fn of(text: &str) -> Gap {
        let (remark, lead) = text.split_at(text.find('\n').unwrap_or(0));
        Gap { remark: remark.into(), lead: lead.into() }
    }
}

/// An inline list, taken apart so that each item keeps its comments when it moves.
struct InlineList {
    /// The comment after the opening bracket.
    opening_remark: String,
    rows: Vec<Row>,
    /// The line ends, comments and spaces before the closing bracket.
    closing_lead: String,
}

impl InlineList {
    fn of(list: &Array) -> InlineList {
        let mut values: Vec<Value> = list.iter().cloned().collect();
        let mut gaps: Vec<_> = values.iter().map(|value| Gap::of(text(value.decor().prefix()))).collect();
        let mut end = String::new();
        if let Some(last) = values.last_mut() {
            end += text(last.decor().suffix());
            last.decor_mut().set_suffix("");
        }
        end += text(Some(list.trailing()));
        gaps.push(Gap::of(&end));
        let rows = values.into_iter().zip(gaps.windows(2));
        let rows = rows.map(|(value, gaps)| Row { lead: gaps[0].lead.clone(), value, remark: gaps[1].remark.clone() });
        InlineList { opening_remark: gaps[0].remark.clone(), rows: rows.collect(), closing_lead: Gap::of(&end).lead }
    }

    /// The line end and the indent before its items, if any of them starts a line.
    fn line_break(&self) -> Option<String> {
        self.rows.iter().find_map(|row| Some(row.lead[row.lead.rfind('\n')?..].to_owned()))
    }

    /// Keeps the comments above an item that was removed at `index`, since they may be about the next ones too.
    fn keep_comments_of(&mut self, removed: &Row, index: usize) {
        let next = self.rows.get_mut(index).map_or(&mut self.closing_lead, |row| &mut row.lead);
        let kept = if next.contains('\n') { removed.lead.rfind('\n').unwrap_or(0) } else { removed.lead.len() };
        next.insert_str(0, &removed.lead[..kept]);
    }

    /// `own_break` is the list's [`line_break`](InlineList::line_break) before it was changed.
    fn write_to(self, list: &mut Array, nesting: Nesting, own_break: Option<String>) {
        let is_tall = nesting.is_tall || own_break.is_some();
        let line_break = own_break.unwrap_or_else(|| nesting.item_break());
        let mut remark_before = self.opening_remark;
        list.clear();
        for Row { lead, mut value, remark } in self.rows {
            let lead = match lead {
                lead if lead.contains('\n') => lead,
                _ if nesting.is_tall || !remark_before.is_empty() => line_break.clone(),
                _ if list.is_empty() => String::new(),
                _ => " ".into(),
            };
            value.decor_mut().set_prefix(remark_before + &lead);
            list.push_formatted(value);
            remark_before = remark;
        }
        let has_comment = !remark_before.is_empty() || self.closing_lead.contains('#');
        let closes_on_own_line = has_comment || (is_tall && !list.is_empty());
        let closing_lead = if self.closing_lead.contains('\n') { self.closing_lead } else { nesting.closing_break() };
        list.set_trailing(if closes_on_own_line { remark_before + &closing_lead } else { String::new() });
        list.set_trailing_comma(closes_on_own_line);
    }
}

fn change_inline(list: &mut Array, nesting: Nesting, change: ListChange<'_>) -> Result<(), String> {
    let mut inline = InlineList::of(list);
    let own_break = inline.line_break();
    let lead = own_break.clone().or_else(|| nesting.is_tall.then(|| nesting.item_break())).unwrap_or_default();
    let new_row = |value: &Tree| Ok(Row { lead, value: spell::value(value, nesting.item()), remark: String::new() });
    let removed = change.apply(&mut inline.rows, new_row)?;
    if let (Some(removed), ListChange::Remove(index)) = (removed, change) {
        inline.keep_comments_of(&removed, index);
    }
    inline.write_to(list, nesting, own_break);
    Ok(())
}
