//! Finds a name inside a record that the job does not have, under `extra_columns = "stop"`.
//!
//! A framer asks only about the names that it does not read. The paths of ignored fields are no part of the tree that it
//! follows, so that they change no value and no warning. They are followed here.

use std::collections::HashMap;
use std::sync::Arc;

use super::paths::Branch;
use crate::blocks::RecordTree;
use crate::format::extra_columns::unnamed;
use crate::problem::show::Quoted;

/// All that a job names. It has a place for each branch, at the same index, and then those that only ignored fields name.
pub struct KnownNames {
    places: Vec<Place>,
}

#[derive(Default)]
struct Place {
    children: HashMap<String, u32>,
    watched: Watched,
    /// The name of the innermost record type here.
    record: Arc<str>,
    /// The path from that record, with a `/` behind each name.
    path: String,
}

/// Which of the names in a place must be known.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Watched {
    /// The place is outside every record, or the job accepts all that is in it.
    #[default]
    Nothing,
    /// A field takes all that the place holds as its value.
    Attributes,
    All,
}

/// What a name belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    Key,
    Element,
    /// Its name starts with `@`.
    Attribute,
}

impl KnownNames {
    /// `branches` has the paths of ignored fields too, and these end at the branches in `ignored`.
    pub(super) fn new(branches: &[Branch], ignored: &[usize], tree: &RecordTree) -> KnownNames {
        let mut places: Vec<Place> = branches.iter().map(|_| Place::default()).collect();
        let mut is_ignored = vec![false; branches.len()];
        ignored.iter().for_each(|&branch| is_ignored[branch] = true);
        // Each branch, with the record that it lies in and the path from there.
        let mut to_visit = vec![(0, None, String::new())];
        while let Some((index, mut record, mut path)) = to_visit.pop() {
            if is_ignored[index] {
                continue;
            }
            let Branch { children, record_type, targets, .. } = &branches[index];
            if let Some(record_type) = record_type {
                record = Some(Arc::<str>::from(&*tree.types[usize::from(*record_type)].name));
                path.clear();
            }
            let name = |child: u32| &branches[child as usize].name;
            to_visit.extend(children.iter().map(|&it| (it as usize, record.clone(), format!("{path}{}/", name(it)))));
            let Some(record) = record else { continue };
            let watched = match targets.is_empty() {
                // A type with no fields only says that its name is expected.
                true if children.is_empty() => Watched::Nothing,
                false if children.iter().all(|&child| name(child).starts_with('@')) => Watched::Attributes,
                _ => Watched::All,
            };
            let children = children.iter().map(|&child| (name(child).clone(), child)).collect();
            places[index] = Place { children, watched, record, path };
        }
        KnownNames { places }
    }

    /// Whether a name of this kind must be known in the place with this index.
    pub fn watches(&self, place: u32, named: Named) -> bool {
        match self.places[place as usize].watched {
            Watched::Nothing => false,
            Watched::Attributes => named == Named::Attribute,
            Watched::All => true,
        }
    }

    /// The place to which a name leads, or else why the run stops. It is `None` if any name may stand here.
    pub fn follow(&self, place: u32, named: Named, name: &str) -> Result<Option<u32>, String> {
        if !self.watches(place, named) {
            return Ok(None);
        }
        let Place { children, record, path, .. } = &self.places[place as usize];
        if let Some(&child) = children.get(name) {
            return Ok(Some(child));
        }
        let noun = match named {
            Named::Key => "key",
            Named::Element => "element",
            Named::Attribute => "attribute",
        };
        let what = format!("the {noun} {} in the record `{record}`", Quoted(&format!("{path}{name}")));
        Err(match matches!(name, "" | ".") || name.contains('/') {
            true => unnamed(&what, "no `path` can name that key, so ignore what holds it"),
            false => unnamed(&what, "give it a field with that `path`, and `ignore = true` to pass over it"),
        })
    }
}

/// Follows the paths of ignored fields through a value or an element that the framer skips.
#[derive(Default)]
pub struct IgnoredTrail {
    /// The depth and the place of each open name, outermost first.
    open: Vec<(usize, u32)>,
}

impl IgnoredTrail {
    /// Whether the names inside what is skipped must be given to [`take_inner`](Self::take_inner).
    #[inline(always)]
    pub fn is_followed(&self) -> bool {
        !self.open.is_empty()
    }

    /// Starts at a name that is not read, and that leads to `place`. Any measure of depth will do that grows inwards.
    pub fn start(&mut self, known: &KnownNames, depth: usize, place: Option<u32>) {
        self.open.clear();
        self.open.extend(place.filter(|&place| known.watches(place, Named::Key)).map(|place| (depth, place)));
    }

    /// Takes a name further inside, and answers as [`KnownNames::follow`] does.
    pub fn take_inner(
        &mut self,
        known: &KnownNames,
        depth: usize,
        named: Named,
        name: &str,
    ) -> Result<Option<u32>, String> {
        while self.open.pop_if(|(open_depth, _)| *open_depth >= depth).is_some() {}
        let Some(&(_, parent)) = self.open.last() else { return Ok(None) };
        let place = known.follow(parent, named, name)?;
        self.open.extend(place.map(|place| (depth, place)));
        Ok(place)
    }
}
