//! Works out what a series of operations comes to, before any text is touched.
//!
//! So a key that is removed and set again keeps its place, its comments and its spelling.

use super::operation::Operation;
use crate::work::tree::{Entries, PathSegment, Tree};

/// The TOML parser reads no deeper nesting than this, so no longer path can lead to a key of a job.
const DEPTH_LIMIT: usize = 80;

/// What a part of the job is to be.
pub(super) enum Wanted {
    /// Nothing. Where the text has a value, `default` takes its place if there is one.
    Absent {
        default: Option<Tree>,
    },
    /// A value into which no operation has reached.
    Whole(Tree),
    /// `is_implied` says that it was only made on the way to something inside it, and so is not wanted empty.
    Table {
        entries: Vec<(String, Wanted)>,
        is_implied: bool,
    },
    List {
        items: Vec<WantedItem>,
        is_implied: bool,
    },
}

pub(super) struct WantedItem {
    /// Its index in the list as that is written.
    pub origin: Option<usize>,
    pub value: Wanted,
}

impl Wanted {
    const NOTHING: Wanted = Wanted::Absent { default: None };

    pub(super) fn apply(&mut self, operation: Operation) -> Result<(), String> {
        let (Operation::Set { path, .. }
        | Operation::Remove { path, .. }
        | Operation::Insert { path, .. }
        | Operation::Move { path, .. }) = &operation;
        let (last, parents) =
            path.split_last().filter(|_| path.len() < DEPTH_LIMIT).ok_or("the path is empty or too long")?;
        let last = last.clone();
        let step = if matches!(operation, Operation::Remove { .. }) { Wanted::present_child } else { Wanted::child };
        let parent = parents.iter().try_fold(self, step);
        match (operation, last) {
            (Operation::Set { value, .. }, last) => *parent?.child(&last)? = Wanted::Whole(value),
            (Operation::Remove { default, .. }, last) => parent.map_or((), |parent| parent.remove(&last, default)),
            (Operation::Insert { value, .. }, PathSegment::Index(index)) => {
                let items = parent?.items();
                check_index(index, items.len() + 1)?;
                items.insert(index, WantedItem { origin: None, value: Wanted::Whole(value) });
            }
            (Operation::Move { to, .. }, PathSegment::Index(from)) => {
                let items = parent?.items();
                check_index(from.max(to), items.len())?;
                let item = items.remove(from);
                items.insert(to, item);
            }
            (_, PathSegment::Key(key)) => return Err(format!("the path must end in an index, not in `{key}`")),
        }
        Ok(())
    }

    fn remove(&mut self, segment: &PathSegment, default: Option<Tree>) {
        match *segment {
            PathSegment::Index(index) if index < self.items().len() => drop(self.items().remove(index)),
            PathSegment::Index(_) => {}
            PathSegment::Key(_) => self.child(segment).map_or((), |child| *child = Wanted::Absent { default }),
        }
    }

    /// What lies at a key or an index. A missing key, or the index just past a list's end, gives what is absent.
    fn child(&mut self, segment: &PathSegment) -> Result<&mut Wanted, String> {
        match segment {
            PathSegment::Key(key) => {
                let entries = self.entries().ok_or_else(|| format!("`{key}` cannot be set in what is no table"))?;
                let index = entries.iter().position(|(own, _)| own == key).unwrap_or_else(|| {
                    entries.push((key.clone(), Wanted::NOTHING));
                    entries.len() - 1
                });
                Ok(&mut entries[index].1)
            }
            &PathSegment::Index(index) => {
                let items = self.items();
                check_index(index, items.len() + 1)?;
                if index == items.len() {
                    items.push(WantedItem { origin: None, value: Wanted::NOTHING });
                }
                Ok(&mut items[index].value)
            }
        }
    }

    fn present_child(&mut self, segment: &PathSegment) -> Result<&mut Wanted, String> {
        if let PathSegment::Index(index) = segment {
            check_index(*index, self.items().len())?;
        }
        match self.child(segment)? {
            Wanted::Absent { .. } => Err("the job has nothing at this path".into()),
            child => Ok(child),
        }
    }

    fn entries(&mut self) -> Option<&mut Vec<(String, Wanted)>> {
        *self = match std::mem::replace(self, Wanted::NOTHING) {
            Wanted::Absent { .. } => Wanted::Table { entries: Vec::new(), is_implied: true },
            Wanted::Whole(Tree::Table(Entries(entries))) => {
                let entries = entries.into_iter().map(|(key, value)| (key, Wanted::Whole(value)));
                Wanted::Table { entries: entries.collect(), is_implied: false }
            }
            other => other,
        };
        if let Wanted::Table { entries, .. } = self { Some(entries) } else { None }
    }

    /// A single value counts as a list that holds only that value.
    fn items(&mut self) -> &mut Vec<WantedItem> {
        let written = |(index, value)| WantedItem { origin: Some(index), value };
        *self = match std::mem::replace(self, Wanted::NOTHING) {
            Wanted::Absent { .. } => Wanted::List { items: Vec::new(), is_implied: true },
            list @ Wanted::List { .. } => list,
            Wanted::Whole(Tree::List(items)) => {
                let items = items.into_iter().map(Wanted::Whole).enumerate().map(written);
                Wanted::List { items: items.collect(), is_implied: false }
            }
            one => Wanted::List { items: vec![written((0, one))], is_implied: false },
        };
        let Wanted::List { items, .. } = self else { unreachable!("it has just been made a list") };
        items
    }

    /// The value to write where the text has nothing yet.
    pub(super) fn tree(&self) -> Option<Tree> {
        match self {
            Wanted::Absent { .. } => None,
            Wanted::Whole(tree) => Some(tree.clone()),
            Wanted::Table { entries, is_implied } => {
                let entries: Vec<_> =
                    entries.iter().filter_map(|(key, value)| Some((key.clone(), value.tree()?))).collect();
                (!is_implied || !entries.is_empty()).then_some(Tree::Table(Entries(entries)))
            }
            Wanted::List { items, is_implied } => {
                let items: Vec<_> = items.iter().filter_map(|item| item.value.tree()).collect();
                (!is_implied || !items.is_empty()).then_some(Tree::List(items))
            }
        }
    }
}

fn check_index(index: usize, limit: usize) -> Result<(), String> {
    if index < limit { Ok(()) } else { Err("the index is past the end of its list".into()) }
}
