//! Items as a record's fields. A group shows only if it repeats.

use std::collections::HashMap;

use flatmill_core::error::Result;

use super::entry::Usage;
use super::item::Item;
use super::names;
use super::picture::Class;
use super::reading::{Reading, reading};
use crate::draft::{Draft, Table};
use crate::layout::Layout;

pub struct Writer<'a> {
    layout: &'a Layout,
    draft: &'a mut Draft,
    mainframe: bool,
    /// Whether the job reads any bytes in two ways.
    has_views: bool,
    /// By their COBOL names, the integers so far that a table's count may come from, and their fields' names.
    counts: HashMap<&'a str, Vec<(&'a Item, String)>>,
    records: &'a [Item],
}

/// An elementary item or a table, within the groups that do not show.
struct Member<'a> {
    item: &'a Item,
    /// Its own name, then those groups', from the inside out.
    path: Vec<&'a str>,
    in_view: bool,
    /// The REDEFINES and further level 01 entries that start here.
    comments: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(layout: &'a Layout, draft: &'a mut Draft, mainframe: bool, has_views: bool) -> Writer<'a> {
        Writer { layout, draft, mainframe, has_views, counts: HashMap::new(), records: &[] }
    }

    /// The fields of one record, of which each of `records` is a view.
    pub fn record(&mut self, records: &'a [Item]) -> Result<Vec<Table>> {
        (self.records, self.counts) = (records, HashMap::new());
        if let Some(second) = records.get(1) {
            let text = "each level 01 is output as a view of the same bytes; see the comment on [errors]";
            self.draft.note(second.entry.line, text);
        }
        let fields = self.fields(records, 0, records.len() > 1, false)?;
        if fields.iter().all(|field| field.get("ignore").is_some()) && records[0].constants().is_empty() {
            return self
                .layout
                .refuse(records[0].entry.line, "the record has nothing to output: name one of its items");
        }
        Ok(fields)
    }

    /// The fields of a record, or of a table that starts at `base`.
    fn fields(&mut self, items: &'a [Item], base: u64, in_view: bool, may_lack: bool) -> Result<Vec<Table>> {
        let mut members = Vec::new();
        gather(items, &[], in_view, &mut members);
        let shown = members.iter().filter(|member| is_shown(member.item));
        let shown: Vec<_> = shown.map(|member| (member.item, member.path.clone())).collect();
        let (mut names, mut fields, mut cursor) = (names::of_fields(&shown).into_iter(), Vec::new(), base);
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
            match name {
                None => fields.push(field.with("width", item.end() - item.offset).with("ignore", true)),
                Some(name) => fields.extend(self.named(member, name, field.with("width", item.size), may_lack)?),
            }
        }
        Ok(fields)
    }

    fn named(&mut self, member: &Member<'a>, name: String, mut field: Table, may_lack: bool) -> Result<Vec<Table>> {
        let (item, entry) = (member.item, &member.item.entry);
        self.repeat(member, &mut field)?;
        let may_lack = may_lack || entry.depending_on.is_some();
        if !item.items.is_empty() {
            let counts = self.counts.clone();
            let inner = self.fields(&item.items, item.offset, member.in_view, may_lack)?;
            self.counts = counts;
            return Ok(vec![field.with("fields", inner)]);
        }
        let Reading { field: mut read, formula, note } = reading(entry, field.clone(), self.mainframe);
        if let Some(note) = note {
            self.draft.note(entry.line, format!("{} {note}", item.title()));
        }
        for condition in &entry.conditions {
            read.remark(format!("{}: {}", condition.name.as_deref().unwrap_or("FILLER"), condition.values.join(" ")));
        }
        // Packed bytes are never blank, so this rejects just the bad values that [errors] would turn to null.
        if entry.usage == Some(Usage::Packed) && !member.in_view && !may_lack && self.has_views {
            read.set("required", true);
        }
        let Some(formula) = formula else {
            let is_count = entry.picture.as_ref().is_some_and(|p| p.class() == Class::Numeric && p.scale() == 0);
            if is_count && entry.occurs.is_none() {
                self.counts.entry(item.title()).or_default().push((item, name));
            }
            return Ok(vec![read]);
        };
        if entry.occurs.is_some() {
            let alone = reading(entry, Table::default().with("name", "").with("width", item.size), self.mainframe);
            return Ok(vec![field.with("fields", computed("value", alone.field, &formula))]);
        }
        Ok(computed(&name, read, &formula))
    }

    fn repeat(&mut self, member: &Member<'a>, field: &mut Table) -> Result<()> {
        let (item, entry) = (member.item, &member.item.entry);
        let Some(most) = entry.occurs else { return Ok(()) };
        field.set("repeat", most);
        let Some(reference) = &entry.depending_on else { return Ok(()) };
        let earlier = self.counts.get(reference[0].as_str()).map_or(&[][..], Vec::as_slice);
        let meant: Vec<_> = self.records.iter().flat_map(|record| record.find(reference)).collect();
        let count = earlier.iter().rev().find(|(count, _)| meant.iter().any(|meant| std::ptr::eq(*meant, *count)));
        let (table, counter) = (item.title(), &reference[0]);
        let note = match count {
            None if meant.is_empty() => format!("{counter} is not in the record, so all {most} of {table} are read"),
            None => {
                let message = format!("DEPENDING ON names {counter}, which is no whole number before {table}");
                return self.layout.refuse(entry.line, message);
            }
            // In a view that does not apply, the count is noise, and one that is too high would reject the record.
            Some(_) if member.in_view => {
                format!("{table} is in a view, so all {most} are read, whatever {counter} says")
            }
            Some((_, name)) => {
                field.set("repeat_from", name.as_str()).set("keep_room", true);
                format!("{table} is taken to have room for all {most}; if absent ones take none, remove `keep_room`")
            }
        };
        self.draft.note(entry.line, note);
        Ok(())
    }
}

/// A hidden field, and the field that is computed from it. No name made from COBOL's starts with `_`.
fn computed(name: &str, read: Table, formula: &str) -> Vec<Table> {
    let hidden = format!("_{name}_read");
    let value = formula.replace('@', &hidden);
    vec![read.with("name", hidden).with("hidden", true), Table::named(name).with("value", value)]
}

fn gather<'a>(items: &'a [Item], groups: &[&'a str], in_view: bool, members: &mut Vec<Member<'a>>) {
    for item in items.iter().filter(|item| item.size > 0) {
        let (entry, first, in_view) = (&item.entry, members.len(), in_view || item.is_view);
        let is_member = item.items.is_empty() || entry.occurs.is_some();
        let own = entry.name.as_deref().or(is_member.then_some("FILLER"));
        let path: Vec<_> = own.into_iter().chain(groups.iter().copied()).collect();
        if is_member {
            members.push(Member { item, path, in_view, comments: Vec::new() });
        } else {
            gather(&item.items, &path, in_view, members);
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

fn is_shown(item: &Item) -> bool {
    if item.items.is_empty() { item.entry.name.is_some() && item.size > 0 } else { item.items.iter().any(is_shown) }
}

pub fn has_views(items: &[Item]) -> bool {
    items.iter().any(|item| item.is_view || has_views(&item.items))
}
