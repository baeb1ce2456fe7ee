//! Finds the branch of each element and attribute, and remembers what an input has in place of the paths that it lacks.

use super::token::Name;
use crate::encoding::Encoding;
use crate::format::nested::{CaselessNames, KnownNames, Named, PackedName, Paths};
use crate::problem::show::{Escaped, first_chars};

/// A message lists at most this many names of one kind.
const NAMES_LISTED: usize = 8;
/// Only this many bytes are kept of a name that no path has.
const UNKNOWN_NAME_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameKind {
    Element,
    Attribute,
}

pub(super) struct NameMatcher {
    /// One for each of the job's branches.
    branches: Vec<BranchState>,
    encoding: Encoding,
}

/// How to find a branch's children, and what the input has had there so far. The arrays are indexed by [`NameKind`].
#[derive(Default)]
struct BranchState {
    /// The name and the branch of each child.
    children: [Vec<(PackedName, u32)>; 2],
    /// The same children, for finding lookalikes. A name with a prefix is entered from its colon on.
    caseless: [CaselessNames; 2],
    /// Its own name in the input's encoding, without `@`.
    name: Vec<u8>,
    /// Where in `children` to look first, since most inputs keep one order.
    next_child: [usize; 2],
    /// Whether a record type starts somewhere below it.
    leads_to_record: bool,
    /// The serial of the element in which it was last met, or 0 if it never was.
    parent_serial: u64,
    /// How many of its name came before it in that element.
    repetition: u32,
    unmet_children: usize,
    /// The names that were met in it and that no path has.
    unknown_names: [Vec<Vec<u8>>; 2],
}

impl NameMatcher {
    pub(super) fn new(paths: &Paths, known: Option<&KnownNames>, encoding: Encoding) -> NameMatcher {
        let mut branches: Vec<BranchState> = paths.branches.iter().map(|_| BranchState::default()).collect();
        let name_of = |branch: u32| paths.branches[branch as usize].name.trim_start_matches('@');
        // A child comes after its parent, so in reverse it is complete when its parent needs it.
        for (index, branch) in paths.branches.iter().enumerate().rev() {
            for &child in &branch.children {
                let child_branch = &paths.branches[child as usize];
                let child_state = &mut branches[child as usize];
                // A name that the encoding cannot spell becomes `<`, which matches nothing.
                child_state.name = encoding.encode(name_of(child)).unwrap_or_else(|_| b"<".into());
                let packed = PackedName::new(&child_state.name, 0..child_state.name.len());
                let leads_to_record = child_state.leads_to_record || child_branch.record_type.is_some();
                let kind = if child_branch.name.starts_with('@') { NameKind::Attribute } else { NameKind::Element };
                branches[index].children[kind as usize].push((packed, child));
                branches[index].leads_to_record |= leads_to_record;
            }
            let state = &mut branches[index];
            // Where every name must be known, one in another letter case is new like any other. An attribute with a
            // prefix keeps its lookalikes, since those of `xsi` are never new.
            let is_watched = known.is_some_and(|known| known.watches(index as u32, Named::Attribute));
            let has_lookalikes = |child: u32| !is_watched || name_of(child).contains(':');
            state.caseless = state.children.each_ref().map(|children| {
                CaselessNames::new(children.iter().filter(|&&(_, child)| has_lookalikes(child)).map(|&(_, child)| {
                    let name = name_of(child);
                    (&name[name.find(':').unwrap_or(0)..], child)
                }))
            });
            state.unmet_children = branch.children.len();
        }
        NameMatcher { branches, encoding }
    }

    /// The child of `parent` that has exactly this name.
    #[inline(always)]
    pub(super) fn find(&mut self, parent: u32, kind: NameKind, bytes: &[u8], name: Name) -> Option<u32> {
        let packed = PackedName::new(bytes, name.start..name.end);
        let state = &self.branches[parent as usize];
        let children = &state.children[kind as usize];
        let guess = state.next_child[kind as usize];
        let matches = |&(other, child): &(PackedName, u32)| {
            other.stands_at(&self.branches[child as usize].name, bytes, name.start..name.end)
        };
        let found = match children.get(guess) {
            Some((other, _)) if *other == packed && packed.is_whole() => guess,
            _ => (guess..children.len()).chain(0..guess).find(|&index| matches(&children[index]))?,
        };
        let (_, child) = children[found];
        let next = if found + 1 == children.len() { 0 } else { found + 1 };
        self.branches[parent as usize].next_child[kind as usize] = next;
        Some(child)
    }

    /// The child of `parent` whose name differs from this one only in letter case, or in having another prefix.
    /// If there is none, the name is noted as one that no path has.
    pub(super) fn find_lookalike(&mut self, parent: u32, kind: NameKind, bytes: &[u8], name: Name) -> Option<u32> {
        let caseless = &self.branches[parent as usize].caseless[kind as usize];
        let from_colon = &bytes[name.start.max(name.local_start - 1)..name.end];
        let child = match self.encoding.is_utf8() || from_colon.is_ascii() {
            true => caseless.find(from_colon),
            false => caseless.find(self.encoding.decode_lossy(from_colon).as_bytes()),
        };
        if child.is_none() {
            self.note_unknown(parent, kind, name.whole(bytes));
        }
        child
    }

    /// Notes a name in `parent` that no path has, as long as some child of `parent` has not been met.
    pub(super) fn note_unknown(&mut self, parent: u32, kind: NameKind, name: &[u8]) {
        let state = &mut self.branches[parent as usize];
        let noted = &mut state.unknown_names[kind as usize];
        let name = &name[..name.len().min(UNKNOWN_NAME_BYTES)];
        if state.unmet_children > 0 && noted.len() < NAMES_LISTED && !noted.iter().any(|noted| noted == name) {
            noted.push(name.into());
        }
    }

    /// Counts the branch `child` as met, in the element that is at the branch `parent` and has this serial.
    #[inline(always)]
    pub(super) fn count(&mut self, parent: u32, parent_serial: u64, child: u32) {
        let state = &mut self.branches[child as usize];
        let is_first = state.parent_serial == 0;
        state.repetition = if state.parent_serial == parent_serial { state.repetition.saturating_add(1) } else { 0 };
        state.parent_serial = parent_serial;
        self.branches[parent as usize].unmet_children -= usize::from(is_first);
    }

    /// How many of a branch's name came before the last one, in the same element.
    #[inline(always)]
    pub(super) fn repetition(&self, branch: u32) -> u32 {
        self.branches[branch as usize].repetition
    }

    pub(super) fn is_met(&self, branch: usize) -> bool {
        self.branches[branch].parent_serial != 0
    }

    /// Whether some path names an element inside this branch.
    pub(super) fn has_child_elements(&self, branch: u32) -> bool {
        !self.branches[branch as usize].children[NameKind::Element as usize].is_empty()
    }

    /// Whether some element on the way to a record lacked one of its children, and had elements that no path names.
    pub(super) fn has_other_records(&self) -> bool {
        self.branches.iter().any(|state| {
            state.leads_to_record
                && state.unmet_children > 0
                && !state.unknown_names[NameKind::Element as usize].is_empty()
        })
    }

    /// A message for each branch that lacked one of its children, and held something that no path names.
    pub(super) fn missed(&self, paths: &Paths) -> Vec<String> {
        let shown = |sign: &str, name: &[u8]| {
            format!("`{sign}{}`", Escaped(first_chars(&self.encoding.decode_lossy(name), 80)))
        };
        let mut messages = Vec::new();
        // Each branch, with its path.
        let mut to_visit = vec![(0, String::new())];
        while let Some((index, path)) = to_visit.pop() {
            let mut unmet = Vec::new();
            for &child in &paths.branches[index].children {
                let name = Escaped(&paths.branches[child as usize].name);
                match self.is_met(child as usize) {
                    false => unmet.push(format!("`{name}`")),
                    true => to_visit.push((child as usize, format!("{path}/{name}"))),
                }
            }
            let state: &BranchState = &self.branches[index];
            let [elements, attributes] = &state.unknown_names;
            // If an element that should hold records has only attributes, it is just an empty list.
            let is_list = state.leads_to_record && paths.branches[index].record_type.is_none();
            let has_others = !elements.is_empty() || (!attributes.is_empty() && !is_list);
            if !unmet.is_empty() && has_others {
                let unmet = unmet[..unmet.len().min(NAMES_LISTED)].join(" or ");
                let elements = elements.iter().map(|name| shown("", name));
                let met: Vec<_> = elements.chain(attributes.iter().map(|name| shown("@", name))).collect();
                messages.push(format!("no {path} has {unmet}; what it has and no `path` names is {}", met.join(", ")));
            }
        }
        messages
    }
}
