//! Entries as trees of items, each with the offset and size that IBM's compilers give it.

use std::iter::Peekable;
use std::vec::IntoIter;

use flatmill_core::error::Result;
use flatmill_core::layout::LINE_LIMIT;

use super::entry::{Entry, Usage};
use super::picture::{Class, MOST_DIGITS, Picture};
use crate::layout::LayoutText;

const MOST_ENTRIES: usize = 50_000;

#[derive(Clone, Debug, Default)]
pub(super) struct DataItem {
    pub entry: Entry,
    pub items: Vec<DataItem>,
    /// Where its first repetition starts, from the record's start.
    pub offset: u64,
    /// The size of one repetition.
    pub size: u64,
    /// Whether a sibling describes the same bytes.
    pub is_view: bool,
}

/// The level 01 items. Entries before the first of them make a record without a name.
pub(super) fn records(layout: &LayoutText, entries: Vec<Entry>) -> Result<Vec<DataItem>> {
    if let Some(entry) = entries.get(MOST_ENTRIES) {
        return layout.refuse(entry.line, "the copybook has more than 50,000 entries, which is the limit");
    }
    let mut entries = entries.into_iter().peekable();
    let mut records = Vec::new();
    while let Some(&Entry { line, .. }) = entries.peek() {
        let root = entries.next_if(|entry| entry.level == 1).unwrap_or(Entry { line, level: 1, ..Entry::default() });
        let mut record = tree(layout, root, &mut entries)?;
        place(layout, &mut record, 0)?;
        while let Some(entry) = entries.next_if(|entry| entry.level == 66) {
            if record.items.is_empty() || record.entry.occurs.is_some() {
                return layout.refuse(entry.line, "a level 66 follows a record that is a group, and no table");
            }
            let renaming = renaming(layout, &record, entry)?;
            record.items.push(renaming);
        }
        if let Some(entry) = entries.peek().filter(|entry| entry.level != 1) {
            return layout.refuse(entry.line, "only a level 66 or 01 may follow a level 66");
        }
        records.push(record);
    }
    if records.is_empty() {
        return layout.refuse(None, "it describes no record: no item at a level from 01 to 49 has a picture");
    }
    Ok(records)
}

/// An item with all those under it. Level numbers end at 49, which bounds the depth of the recursion.
fn tree(layout: &LayoutText, entry: Entry, entries: &mut Peekable<IntoIter<Entry>>) -> Result<DataItem> {
    let mut item = DataItem { entry, ..DataItem::default() };
    while let Some(mut entry) = entries.next_if(|next| (item.entry.level + 1..=49).contains(&next.level)) {
        if item.entry.picture.is_some() {
            return layout.refuse(entry.line, format!("{} has a picture, so no item can be under it", item.title()));
        }
        entry.usage = entry.usage.or(item.entry.usage);
        entry.synchronized |= item.entry.synchronized;
        let takes_sign = entry.picture.as_ref().is_none_or(|picture| picture.count("S") > 0);
        entry.sign = entry.sign.or(item.entry.sign.filter(|_| takes_sign));
        item.items.push(tree(layout, entry, entries)?);
    }
    Ok(item)
}

/// Places an item at `offset`, and gives the largest boundary that anything in it keeps to.
fn place(layout: &LayoutText, item: &mut DataItem, offset: u64) -> Result<u64> {
    item.offset = offset;
    let boundary = if item.items.is_empty() {
        item.size =
            size(&item.entry).or_else(|why| layout.refuse(item.entry.line, format!("{} {why}", item.title())))?;
        item.boundary()
    } else {
        place_group(layout, item)?
    };
    if item.end() > LINE_LIMIT.into() {
        return layout.refuse(item.entry.line, format!("{} ends past 64 MiB, the limit for a record", item.title()));
    }
    Ok(boundary)
}

/// Places the items of a group and sets its size. Gives the largest boundary among them.
fn place_group(layout: &LayoutText, item: &mut DataItem) -> Result<u64> {
    let mut end = item.offset;
    let mut boundary = 1;
    // The index of the item that a REDEFINES would share its bytes with.
    let mut first_view = 0;
    for index in 0..item.items.len() {
        let (earlier, later) = item.items.split_at_mut(index);
        let views = &mut earlier[first_view..];
        let inner = &mut later[0];
        let start = match &inner.entry.redefines {
            None => {
                first_view = index;
                end.next_multiple_of(inner.boundary())
            }
            Some(name) if views.iter().any(|view| view.entry.name.as_ref() == Some(name)) => {
                views[0].is_view = true;
                inner.is_view = true;
                views[0].offset
            }
            Some(name) => {
                let message = format!("REDEFINES names {name}, which is not the item before it at its level");
                return layout.refuse(inner.entry.line, message);
            }
        };
        boundary = boundary.max(place(layout, inner, start)?);
        end = end.max(inner.end());
    }
    item.size = (end - item.offset).next_multiple_of(if item.entry.occurs.is_some() { boundary } else { 1 });
    Ok(boundary)
}

/// The bytes that an elementary item takes.
fn size(entry: &Entry) -> Result<u64, String> {
    let usage = entry.usage.unwrap_or(Usage::Display);
    let picture = match (&entry.picture, usage) {
        (None, Usage::Float(size) | Usage::Address(size)) => return Ok(size),
        (None, _) => return Err("has neither a picture nor items under it".into()),
        (Some(picture), _) => picture,
    };
    let class = picture.class();
    let digits = picture.count("9");
    let fewest_bytes = |sign_bits: u64| ((digits as f64 * 10f64.log2() + sign_bits as f64) / 8.0).ceil() as u64;
    let characters = picture.size() + u64::from(entry.sign.is_some_and(|sign| sign.separate));
    Ok(match (usage, class) {
        (Usage::Display, Class::Wide) | (Usage::Wide, _) => 2 * characters,
        (Usage::Display, Class::Text) => picture.size(),
        (Usage::Display, _) => characters,
        (Usage::Compact | Usage::Native, Class::Text) if picture.size() <= 8 => picture.size(),
        (Usage::Float(size), Class::Numeric) => size,
        (_, Class::Numeric) if digits + picture.count("P") > MOST_DIGITS => {
            return Err(format!("has more than {MOST_DIGITS} digits, which is the limit"));
        }
        (Usage::Packed, Class::Numeric) => digits / 2 + 1,
        (Usage::Nibbles, Class::Numeric) => digits.div_ceil(2),
        (Usage::Compact, Class::Numeric) => fewest_bytes(picture.count("S")),
        (Usage::Binary | Usage::Native, Class::Numeric) => match digits {
            ..=4 => 2,
            5..=9 => 4,
            10..=18 => 8,
            // As in the smaller sizes, a sign has room whether or not it is used.
            _ => fewest_bytes(1),
        },
        _ => return Err(format!("has a usage that the picture {} cannot have", picture.written)),
    })
}

/// A level 66 entry as one more view in its record.
fn renaming(layout: &LayoutText, record: &DataItem, entry: Entry) -> Result<DataItem> {
    let find = |reference: &Vec<String>| match record.find(reference)[..] {
        [item] if item.entry.occurs.is_none() => Ok(item),
        _ => layout.refuse(entry.line, format!("RENAMES names {}, which is not one item of this record", reference[0])),
    };
    let ends: Vec<_> = entry.renames.iter().map(find).collect::<Result<_>>()?;
    let first = ends[0];
    let last = ends[ends.len() - 1];
    if last.offset < first.offset || last.end() < first.end() {
        return layout.refuse(entry.line, format!("{} comes before {}", last.title(), first.title()));
    }
    let offset = first.offset;
    let size = last.end() - first.offset;
    let entry = match &first.entry {
        like if ends.len() == 1 && first.items.is_empty() => {
            let Entry { usage, sign, blank_when_zero, .. } = *like;
            Entry { picture: like.picture.clone(), usage, sign, blank_when_zero, ..entry }
        }
        _ => Entry { picture: Picture::parse(&format!("X({size})")).ok(), ..entry },
    };
    Ok(DataItem { entry, offset, size, is_view: true, items: Vec::new() })
}

impl DataItem {
    pub(super) fn title(&self) -> &str {
        self.entry.name.as_deref().unwrap_or("FILLER")
    }

    pub(super) fn end(&self) -> u64 {
        self.offset + self.size * self.entry.occurs.unwrap_or(1)
    }

    /// Whether it, or any item below it, passes the test.
    pub(super) fn has(&self, test: &impl Fn(&DataItem) -> bool) -> bool {
        test(self) || self.items.iter().any(|item| item.has(test))
    }

    /// What its offset is a multiple of. Slack bytes go before a group that starts with a synchronized item.
    fn boundary(&self) -> u64 {
        match (self.items.first(), self.entry.usage.filter(|_| self.entry.synchronized)) {
            (Some(first), _) => first.boundary(),
            (None, Some(Usage::Binary | Usage::Native)) => size(&self.entry).map_or(1, |size| size.min(4)),
            (None, Some(Usage::Float(size))) => size,
            (None, Some(Usage::Address(_))) => 4,
            _ => 1,
        }
    }

    /// The items, here or below, that a name and its qualifying groups may mean.
    pub(super) fn find(&self, reference: &[String]) -> Vec<&DataItem> {
        let rest = match reference.split_last() {
            Some((outer, [])) if self.entry.name.as_ref() == Some(outer) => return vec![self],
            Some((outer, rest)) if self.entry.name.as_ref() == Some(outer) => rest,
            _ => reference,
        };
        self.items.iter().flat_map(|item| item.find(rest)).collect()
    }

    /// The offset and text of each item of text or plain digits that a VALUE, or a lone level 88, gives one value.
    pub(super) fn constants(&self) -> Vec<(u64, String)> {
        let Entry { picture, usage, values, conditions, .. } = &self.entry;
        let Some(picture) = picture else { return self.items.iter().flat_map(DataItem::constants).collect() };
        let values = if let [only] = &conditions[..] { &only.values } else { values };
        let ([value], None | Some(Usage::Display)) = (&values[..], usage) else { return Vec::new() };
        let size = self.size as usize;
        let text = match value.strip_prefix(['"', '\'']).and_then(|rest| rest.strip_suffix(['"', '\''])) {
            Some(text) => Some(text.into()).filter(|_| !text.trim().is_empty()),
            None if picture.count("9") == self.size && picture.count("SVP") == 0 && size < 19 => {
                value.parse::<u64>().ok().map(|number| format!("{number:0size$}"))
            }
            None => None,
        };
        text.map(|text| (self.offset, text)).into_iter().collect()
    }
}
