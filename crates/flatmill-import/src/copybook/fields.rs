//! Items as a record's fields. A group gets a field of its own only if it repeats.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use flatmill_core::error::Result;

use super::entry::Usage;
use super::item::DataItem;
use super::names;
use super::picture::Class;
use super::reading::{FieldReading, reading};
use super::views::{self, Agreement};
use crate::draft::{Draft, Table};
use crate::layout::LayoutText;

pub(super) struct FieldWriter<'a> {
    layout: &'a LayoutText,
    draft: &'a mut Draft,
    mainframe: bool,
    /// The integers so far from which a table's count may come, by their COBOL names. Each has its field's name too.
    counts: HashMap<&'a str, Vec<(&'a DataItem, String)>>,
    records: &'a [DataItem],
    /// The counts that decide where fields lie. They must be right, even in a view.
    placing_counts: HashSet<*const DataItem>,
    length: RecordLength,
}

/// Whether a record's length depends on a count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RecordLength {
    Fixed,
    /// Only a table at its end varies.
    VariesAtEnd,
    /// Fields move up behind a table.
    VariesInside,
}

/// What the groups around an item mean for it.
#[derive(Clone, Default)]
struct Scope {
    /// Within a view: what all the views of its bytes agree on.
    view: Option<Rc<Agreement>>,
    /// Whether a field that is output comes after it: in its view if it is in one, and otherwise in its record.
    is_followed: bool,
    /// Where a record of varying length may end, since one of the views around the item does.
    ends: Rc<BTreeSet<u64>>,
}

/// An elementary item or a table, with the groups around it that get no field.
struct FlatItem<'a> {
    item: &'a DataItem,
    /// Its own name, then those groups', from the inside out.
    path: Vec<&'a str>,
    scope: Scope,
    /// The REDEFINES and further level 01 entries that start here.
    comments: Vec<String>,
}

impl<'a> FieldWriter<'a> {
    pub(super) fn new(layout: &'a LayoutText, draft: &'a mut Draft, mainframe: bool) -> FieldWriter<'a> {
        FieldWriter {
            layout,
            draft,
            mainframe,
            counts: HashMap::new(),
            records: &[],
            placing_counts: HashSet::new(),
            length: RecordLength::Fixed,
        }
    }

    /// The fields of one record, of which each of `records` is a view.
    pub(super) fn record(mut self, records: &'a [DataItem]) -> Result<(Vec<Table>, RecordLength)> {
        self.records = records;
        if let [record] = records {
            self.find_placing_counts(record);
        } else {
            let text = "each level 01 is output as a view of the same bytes; see the comment on [[record]]";
            self.draft.note(records[1].entry.line, text);
        }
        let fields = self.fields(records, 0, &Scope::default())?;
        if fields.iter().all(|field| field.get("ignore").is_some()) && records[0].constants().is_empty() {
            return self
                .layout
                .refuse(records[0].entry.line, "the record has nothing to output: name one of its items");
        }
        Ok((fields, self.length))
    }

    fn find_placing_counts(&mut self, item: &DataItem) {
        if let Some(reference) = &item.entry.depending_on {
            self.placing_counts.extend(self.records[0].find(reference).into_iter().map(std::ptr::from_ref));
        }
        item.items.iter().filter(|inner| !inner.is_view).for_each(|inner| self.find_placing_counts(inner));
    }

    /// The fields of a record, or of a table that starts at `base`.
    fn fields(&mut self, items: &'a [DataItem], base: u64, scope: &Scope) -> Result<Vec<Table>> {
        let mut members = Vec::new();
        gather(items, &[], scope, &mut members);
        let shown = members.iter().filter(|member| is_shown(member.item));
        let shown: Vec<_> = shown.map(|member| (member.item, member.path.clone())).collect();
        let mut names = names::of_fields(&shown).into_iter();
        let mut fields = Vec::new();
        let mut cursor = base;
        for member in &members {
            let item = member.item;
            let name = if is_shown(item) { names.next() } else { None };
            let mut field = Table::named(name.as_deref().unwrap_or("filler")).at(item.entry.line);
            if item.offset < cursor {
                field.set("start", item.offset - base + 1);
            } else if item.offset > cursor {
                field.set("skip", item.offset - cursor);
            }
            cursor = item.end();
            for comment in &member.comments {
                field.comment(comment);
            }
            // A filler needs its repetitions only where they move other fields.
            let varies = || member.scope.view.is_none() && item.has(&|inner| inner.entry.depending_on.is_some());
            if name.is_none() && !varies() {
                fields.push(field.with("width", item.end() - item.offset).with("ignore", true));
                continue;
            }
            field.set("width", item.size);
            fields.extend(self.repeat(member, name.as_deref().unwrap_or("filler"), &mut field)?);
            if name.is_none() {
                field.set("ignore", true);
            }
            match name {
                _ if !item.items.is_empty() => fields.push(field.with("fields", self.repetition(member)?)),
                Some(name) => fields.extend(self.elementary(member, name, field)),
                None => fields.push(field),
            }
        }
        Ok(fields)
    }

    /// The fields of a group that repeats. Behind each repetition lies the next.
    fn repetition(&mut self, FlatItem { item, scope, .. }: &FlatItem<'a>) -> Result<Vec<Table>> {
        // What the views agree on for one repetition says nothing of the others.
        let view = scope.view.clone().map(|agreement| if agreement.covers(item) { agreement } else { Rc::default() });
        let is_followed = scope.is_followed || item.entry.occurs > Some(1);
        let counts = self.counts.clone();
        let fields = self.fields(&item.items, item.offset, &Scope { view, is_followed, ends: Rc::default() })?;
        self.counts = counts;
        Ok(fields)
    }

    fn elementary(&mut self, member: &FlatItem<'a>, name: String, field: Table) -> Vec<Table> {
        let item = member.item;
        let entry = &member.item.entry;
        let may_not_apply = member.scope.view.as_ref().is_some_and(|agreement| !agreement.covers(item));
        let is_lenient = may_not_apply && !self.placing_counts.contains(&std::ptr::from_ref(item));
        let FieldReading { field: mut read, computed, note } =
            reading(entry, field.clone(), self.mainframe, is_lenient);
        if let Some(note) = note {
            self.draft.note(entry.line, format!("{} {note}", item.title()));
        }
        for condition in &entry.conditions {
            read.remark(format!("{}: {}", condition.name.as_deref().unwrap_or("FILLER"), condition.values.join(" ")));
        }
        let mut fields = Vec::new();
        if is_lenient && entry.occurs.is_none() {
            fields.extend(unless_record_ends(member, &name, &mut read));
        }
        let Some(computed) = computed else {
            let is_count = entry.picture.as_ref().is_some_and(|p| p.class() == Class::Numeric && p.scale() == 0);
            if is_count && entry.occurs.is_none() {
                self.counts.entry(item.title()).or_default().push((item, name));
            }
            fields.push(read);
            return fields;
        };
        if entry.occurs.is_some() {
            let unnamed = Table::named("").with("width", item.size);
            let alone = reading(entry, unnamed, self.mainframe, is_lenient);
            return vec![field.with("fields", computed.fields("value", alone.field))];
        }
        fields.extend(computed.fields(&name, read));
        fields
    }

    /// Gives a table its repetitions. Returns the hidden field that counts them, if it needs one.
    fn repeat(&mut self, member: &FlatItem<'a>, name: &str, field: &mut Table) -> Result<Option<Table>> {
        let item = member.item;
        let entry = &member.item.entry;
        let Some(most) = entry.occurs else { return Ok(None) };
        field.set("repeat", most);
        let Some(reference) = &entry.depending_on else { return Ok(None) };
        let earlier = self.counts.get(reference[0].as_str()).map_or(&[][..], Vec::as_slice);
        let meant: Vec<_> = self.records.iter().flat_map(|record| record.find(reference)).collect();
        let count = earlier.iter().rev().find(|(count, _)| meant.iter().any(|meant| std::ptr::eq(*meant, *count)));
        let table = item.title();
        let counter = &reference[0];
        let Scope { view, is_followed, .. } = &member.scope;
        let refusal = match count {
            None if !meant.is_empty() => {
                format!("DEPENDING ON names {counter}, which is no whole number before {table}")
            }
            None if *is_followed => format!(
                "{counter} is not in the record, so the fields behind {table} have no known place; if the table \
                 always has its full size, remove DEPENDING ON"
            ),
            None => {
                let note = format!("{counter} is not in the record, so all {most} of {table} are read");
                self.draft.note(entry.line, note);
                return Ok(None);
            }
            Some(_) if view.is_some() && *is_followed => format!(
                "the fields behind {table} move with {counter}, which they cannot do in a view; import this view \
                 alone, or give each level 01 a VALUE that tells it from the others"
            ),
            // In a view that does not apply, the count is noise, and one that is too high would reject the record.
            Some((_, count)) if view.is_some() => {
                let hidden = format!("_{name}_count");
                field.set("repeat_from", hidden.as_str()).set("keep_room", true);
                let value = format!("least(greatest(\"{count}\", 0), {most})");
                return Ok(Some(Table::named(hidden).with("value", value).with("hidden", true)));
            }
            Some((_, count)) => {
                field.set("repeat_from", count.as_str());
                self.length =
                    self.length.max(if *is_followed { RecordLength::VariesInside } else { RecordLength::VariesAtEnd });
                return Ok(None);
            }
        };
        self.layout.refuse(entry.line, refusal)
    }
}

/// A record that ends with a shorter view may end inside this number, and is whole all the same. So the number is read
/// only if a hidden field finds something past that view's end.
fn unless_record_ends(FlatItem { item, scope, .. }: &FlatItem<'_>, name: &str, number: &mut Table) -> Option<Table> {
    let is_edited = item.entry.picture.as_ref().is_some_and(|picture| picture.class() == Class::Edited);
    number.get("type").filter(|_| !is_edited)?;
    let end = *scope.ends.range(item.offset + 1..item.end()).next_back()?;
    let hidden = format!("_{name}_end");
    number.remove("skip");
    number.set("start", item.offset + 1).set("only_if", format!("{hidden} IS NOT NULL"));
    let past = Table::named(hidden).with("start", end + 1);
    let past = match item.entry.usage {
        None | Some(Usage::Display) => past.with("width", item.end() - end),
        Some(_) => past.with("width", 1).with("type", "integer").with("storage", "unsigned_binary"),
    };
    Some(past.with("hidden", true))
}

/// Adds the elementary items and the tables among `items` to `members`, going down into the other groups.
fn gather<'a>(items: &'a [DataItem], groups: &[&'a str], outer: &Scope, members: &mut Vec<FlatItem<'a>>) {
    let last_shown = items.iter().filter(|item| is_shown(item)).map(|item| item.offset).max();
    for set in views::sets(items) {
        let is_followed = outer.is_followed || last_shown >= set.iter().map(DataItem::end).max();
        let scope = if set.len() > 1 || set[0].is_view {
            // A level 66 is a set of one. The items that it renames are judged where they stand.
            let agreed = || Rc::new(if set.len() > 1 { Agreement::of(set) } else { Agreement::default() });
            let mut ends = outer.ends.clone();
            if !is_followed && set.len() > 1 {
                Rc::make_mut(&mut ends).extend(set.iter().map(DataItem::end));
            }
            Scope { view: Some(outer.view.clone().unwrap_or_else(agreed)), is_followed: false, ends }
        } else {
            Scope { is_followed, ..outer.clone() }
        };
        for item in set {
            let entry = &item.entry;
            let first = members.len();
            let is_member = item.items.is_empty() || entry.occurs.is_some();
            let own = entry.name.as_deref().or(is_member.then_some("FILLER"));
            let path: Vec<_> = own.into_iter().chain(groups.iter().copied()).collect();
            if is_member {
                members.push(FlatItem { item, path, scope: scope.clone(), comments: Vec::new() });
            } else {
                gather(&item.items, &path, &scope, members);
            }
            let comment = match (&entry.redefines, entry.level) {
                (Some(other), _) => format!("{} REDEFINES {other}", item.title()),
                (None, 66) => format!("{} RENAMES {}", item.title(), entry.renames[0][0]),
                (None, 1) if items.len() > 1 => format!("01 {}", item.title()),
                _ => continue,
            };
            members[first].comments.insert(0, comment);
        }
    }
}

/// Whether the item, or any item below it, has a name and so is output.
fn is_shown(item: &DataItem) -> bool {
    if item.items.is_empty() { item.entry.name.is_some() } else { item.items.iter().any(is_shown) }
}
