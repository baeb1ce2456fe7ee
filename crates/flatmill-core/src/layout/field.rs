//! One field of a layout, once groups and repeats are unrolled.

use std::rc::Rc;

use super::address::Address;
use super::slot::Slot;
use crate::job::{At, Field};
use crate::value::CellReader;

pub struct LayoutField<'a> {
    /// The field as the job has it. All its repetitions share this.
    pub keys: &'a Field,
    pub at: At,
    /// Its name with those of its groups and the numbers of its repetitions, such as `day_3_value`.
    pub name: String,
    /// The groups around it, outermost first.
    pub groups: Vec<Rc<Group<'a>>>,
    /// Where its cell is. A computed field has no cell.
    pub address: Option<Address>,
    /// How its cell spells its value. A computed field has no cell.
    pub reader: Option<CellReader>,
    /// In a header, the number of its line.
    pub line: Option<i64>,
    pub hidden: bool,
    /// Set if it is a repetition that a `repeat_from` counts.
    pub presence: Option<Presence>,
    /// If a `repeat_from` names this field: the most repetitions that it may count.
    pub greatest_count: Option<u32>,
}

impl LayoutField<'_> {
    pub fn slot(&self) -> Option<Slot> {
        self.address.as_ref()?.slot()
    }

    pub fn width(&self) -> Option<u32> {
        self.slot()?.width
    }

    /// Says which cell it reads, whatever the field is called. It is empty for a computed field.
    pub fn source(&self) -> String {
        let Some(Address::Path(_)) = self.address else {
            return self.address.as_ref().map(Address::to_string).unwrap_or_default();
        };
        let step = |keys: &Field| keys.path.clone().or(keys.name.clone()).unwrap_or_default();
        let groups = self.groups.iter().map(|group| format!("{:?} {:?}", group.keys.map(step), group.number));
        // The repetitions of one field differ only in their names.
        let repetition = self.keys.repeat.map(|_| self.name.clone());
        Vec::from_iter(groups.chain([step(self.keys)]).chain(repetition)).join("/")
    }

    /// The keys of the groups around it, outermost first.
    pub fn group_keys(&self) -> impl Iterator<Item = &Field> {
        self.groups.iter().filter_map(|group| group.keys)
    }
}

/// One repetition of a group. A header is a group around its fields too.
pub struct Group<'a> {
    /// What the names of its fields start with in [`Layout::names`](super::Layout::names).
    pub scope: String,
    /// The group as the job has it, or `None` for a header.
    pub keys: Option<&'a Field>,
    /// The number of the repetition from 1, if the group has `repeat`.
    pub number: Option<u32>,
    /// Set if a `repeat_from` counts the group's repetitions.
    pub presence: Option<Presence>,
    pub at: At,
}

impl Group<'_> {
    /// The group around a header's fields. No name has a NUL, so the scopes of two headers never clash.
    pub fn of_header(name: &str, at: &At) -> Self {
        Group { scope: format!("{name}\0"), keys: None, number: None, presence: None, at: at.clone() }
    }

    /// The name of the header that the group is.
    pub fn header_name(&self) -> &str {
        self.scope.trim_end_matches('\0')
    }
}

/// A repetition is there only if the value of another field reaches the repetition's number.
#[derive(Clone, Copy)]
pub struct Presence {
    /// The index of the field that counts.
    pub count_field: usize,
    pub number: u32,
}
