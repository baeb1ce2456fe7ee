//! Finds the branch of each key, and remembers what an input has in place of the paths that it lacks.

use std::ops::Range;

use super::strings::unescape;
use crate::encoding::Encoding;
use crate::format::nested::{CaselessNames, KnownNames, Lookalikes, Named, PackedName, Paths};
use crate::problem::show::Quoted;

/// Under each branch, only this many of the keys that no path has are looked at for a message.
const UNKNOWN_KEYS_EXAMINED: u32 = 100;
/// A message lists at most this many names.
const NAMES_LISTED: usize = 8;

pub(super) struct NameMatcher {
    /// A key that takes more bytes than this, with its quotes and escapes, is on no path.
    pub longest_key: usize,
    pub lookalikes: Lookalikes,
    encoding: Encoding,
    /// One for each of the job's branches.
    branches: Vec<BranchState>,
    /// A buffer for the key that is being looked up.
    unescaped: Vec<u8>,
}

/// How to find a branch's children, and what the input has had there so far.
#[derive(Default)]
struct BranchState {
    name: PackedName,
    children_by_name: Vec<u32>,
    caseless: CaselessNames,
    /// The child that was met last.
    last_child: u32,
    /// The sibling that followed this branch last time, or 0. It is tried first, since keys tend to keep their order.
    next_sibling: u32,
    is_met: bool,
    /// Whether it had a scalar that no field takes.
    has_scalars: bool,
    unknown_keys_examined: u32,
    /// The keys under it that no path has, quoted for a message.
    unknown_names: Vec<String>,
}

impl NameMatcher {
    pub(super) fn new(paths: &Paths, known: Option<&KnownNames>, encoding: Encoding) -> NameMatcher {
        let name = |branch: u32| paths.branches[branch as usize].name.as_str();
        let states = paths.branches.iter().zip(0..).map(|(branch, index)| {
            // Where every key must be known, one in another letter case is new like any other.
            let has_lookalikes = !known.is_some_and(|known| known.watches(index, Named::Key));
            let caseless = branch.children.iter().filter(|_| has_lookalikes);
            let mut children_by_name = branch.children.clone();
            children_by_name.sort_by_key(|&child| name(child));
            BranchState {
                name: PackedName::new(branch.name.as_bytes(), 0..branch.name.len()),
                last_child: children_by_name.first().copied().unwrap_or(0),
                children_by_name,
                caseless: CaselessNames::new(caseless.map(|&child| (name(child), child))),
                ..BranchState::default()
            }
        });
        // Each byte of a name may be written as an escape of six bytes, and there are two quotes.
        let longest_key = paths.branches.iter().map(|branch| 6 * branch.name.len() + 2).fold(256, usize::max);
        NameMatcher {
            longest_key,
            lookalikes: Lookalikes::default(),
            encoding,
            branches: states.collect(),
            unescaped: Vec::new(),
        }
    }

    /// The child of `parent` that a key names, or nearly names. `key` is the part of `text` between its quotes, and
    /// `depth` is the child's.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        paths: &Paths,
        parent: u32,
        depth: usize,
        text: &[u8],
        key: Range<usize>,
        has_escape: bool,
    ) -> Option<u32> {
        let raw = &text[key.clone()];
        let is_plain = !has_escape && (self.encoding.is_utf8() || raw.is_ascii());
        let last_child = self.branches[parent as usize].last_child;
        let guess = self.branches[last_child as usize].next_sibling;
        let guessed_name = paths.branches[guess as usize].name.as_bytes();
        let is_guessed =
            is_plain && guess != 0 && self.branches[guess as usize].name.stands_at(guessed_name, text, key);
        let child = match is_guessed {
            true => guess,
            false => self.search(paths, parent, depth, raw, is_plain)?,
        };
        self.branches[parent as usize].last_child = child;
        Some(child)
    }

    /// Looks up a key that was not guessed. `is_plain` says that `raw` needs neither unescaping nor decoding.
    #[inline(never)]
    fn search(&mut self, paths: &Paths, parent: u32, depth: usize, raw: &[u8], is_plain: bool) -> Option<u32> {
        self.unescaped.clear();
        let key = if is_plain {
            raw
        } else {
            unescape(raw, self.encoding, &mut self.unescaped).then_some(&self.unescaped)?
        };
        let name = |branch: u32| &paths.branches[branch as usize].name;
        let state = &mut self.branches[parent as usize];
        if let Ok(index) = state.children_by_name.binary_search_by(|&child| name(child).as_bytes().cmp(key)) {
            let child = state.children_by_name[index];
            let previous = state.last_child;
            self.branches[previous as usize].next_sibling = child;
            self.branches[child as usize].is_met = true;
            return Some(child);
        }
        if let Some(child) = state.caseless.find(key) {
            self.lookalikes.enter(depth, &String::from_utf8_lossy(key), name(child));
            self.branches[child as usize].is_met = true;
            return Some(child);
        }
        if state.unknown_keys_examined < UNKNOWN_KEYS_EXAMINED {
            state.unknown_keys_examined += 1;
            let quoted = Quoted(&String::from_utf8_lossy(key)).to_string();
            if !state.unknown_names.contains(&quoted) {
                state.unknown_names.push(quoted);
            }
        }
        None
    }

    pub(super) fn note_scalar(&mut self, branch: u32) {
        self.branches[branch as usize].has_scalars = true;
    }

    /// A message for each branch that lacked one of its children, and held something that no path names.
    pub(super) fn missed(&self, paths: &Paths) -> Vec<String> {
        let name = |child: u32| &paths.branches[child as usize].name;
        let mut messages = Vec::new();
        // Each branch, with its path.
        let mut to_visit = vec![(0, String::new())];
        while let Some((branch, path)) = to_visit.pop() {
            let BranchState { unknown_names, has_scalars, .. } = &self.branches[branch];
            let (met, unmet): (Vec<u32>, Vec<u32>) =
                paths.branches[branch].children.iter().partition(|&&child| self.is_met(child as usize));
            to_visit.extend(met.iter().rev().map(|&child| (child as usize, format!("{path}/{}", name(child)))));
            if !unmet.is_empty() && (!unknown_names.is_empty() || *has_scalars) {
                let unmet: Vec<_> = unmet.iter().map(|&child| Quoted(name(child)).to_string()).collect();
                let instead =
                    if unknown_names.is_empty() { "values that are not objects".into() } else { listed(unknown_names) };
                let path = Quoted(if path.is_empty() { "/" } else { &path });
                messages.push(format!("{path} never has {}, but it has {instead}", listed(&unmet)));
            }
        }
        messages
    }

    pub(super) fn is_met(&self, branch: usize) -> bool {
        branch == 0 || self.branches[branch].is_met
    }
}

fn listed(names: &[String]) -> String {
    names[..names.len().min(NAMES_LISTED)].join(", ") + if names.len() > NAMES_LISTED { " and more" } else { "" }
}
