//! Finds the branch of each key, and remembers what an input has in place of the paths that it lacks.

use super::text::unescape;
use crate::encoding::Encoding;
use crate::format::nested::{Caseless, Lookalikes, Paths};
use crate::problem::show::Quoted;

/// How many unwanted keys of a branch are looked at, and how many of those a message names.
const LOOKS: u32 = 100;
const NAMED: usize = 8;

pub(super) struct Keys {
    /// No key that is written longer than this is on a path.
    pub longest: usize,
    pub lookalikes: Lookalikes,
    encoding: Encoding,
    branches: Vec<Known>,
    text: Vec<u8>,
}

#[derive(Default)]
struct Known {
    /// Its children, by name.
    sorted: Vec<u32>,
    caseless: Caseless,
    /// The last child met, and the sibling that followed this branch last time. Objects tend to keep their order.
    last: u32,
    next: u32,
    met: bool,
    has_scalars: bool,
    looks: u32,
    unwanted: Vec<String>,
}

impl Keys {
    pub(super) fn new(paths: &Paths, encoding: Encoding) -> Keys {
        let known = paths.branches.iter().map(|branch| {
            let mut sorted = branch.children.clone();
            sorted.sort_by_key(|&child| &paths.branches[child as usize].name);
            let last = sorted.first().copied().unwrap_or(0);
            let names = branch.children.iter().map(|&child| (paths.branches[child as usize].name.as_str(), child));
            Known { sorted, caseless: Caseless::new(names), last, ..Known::default() }
        });
        let longest = paths.branches.iter().map(|branch| 6 * branch.name.len() + 2).fold(256, usize::max);
        Keys { longest, lookalikes: Lookalikes::default(), encoding, branches: known.collect(), text: Vec::new() }
    }

    /// The child of `branch` that a key names, or nearly names. `raw` is what stands between the key's quotes, and
    /// `depth` is the child's.
    #[inline(always)]
    pub(super) fn find(&mut self, paths: &Paths, branch: u32, depth: usize, raw: &[u8], escaped: bool) -> Option<u32> {
        let is_text = !escaped && (self.encoding.is_utf8() || raw.is_ascii());
        let last = self.branches[branch as usize].last;
        let guess = self.branches[last as usize].next;
        let child = match is_text && guess != 0 && paths.branches[guess as usize].name.as_bytes() == raw {
            true => guess,
            false => self.search(paths, branch, depth, raw, is_text)?,
        };
        self.branches[branch as usize].last = child;
        Some(child)
    }

    #[inline(never)]
    fn search(&mut self, paths: &Paths, branch: u32, depth: usize, raw: &[u8], is_text: bool) -> Option<u32> {
        self.text.clear();
        let name = if is_text { raw } else { unescape(raw, self.encoding, &mut self.text).then_some(&self.text)? };
        let known = &mut self.branches[branch as usize];
        let found = known.sorted.binary_search_by(|&child| paths.branches[child as usize].name.as_bytes().cmp(name));
        let Ok(place) = found else {
            if let Some(child) = known.caseless.find(name) {
                self.lookalikes.enter(depth, &String::from_utf8_lossy(name), &paths.branches[child as usize].name);
                self.branches[child as usize].met = true;
                return Some(child);
            }
            if known.looks < LOOKS {
                known.looks += 1;
                let name = Quoted(&String::from_utf8_lossy(name)).to_string();
                known.unwanted.extend(Some(name).filter(|name| !known.unwanted.contains(name)));
            }
            return None;
        };
        let (child, last) = (known.sorted[place], known.last);
        (self.branches[last as usize].next, self.branches[child as usize].met) = (child, true);
        Some(child)
    }

    pub(super) fn note_scalar(&mut self, branch: u32) {
        self.branches[branch as usize].has_scalars = true;
    }

    /// Words for each place that never had a key of the job's, but had something else.
    pub(super) fn missed(&self, paths: &Paths) -> Vec<String> {
        let (mut missed, mut left) = (Vec::new(), vec![(0, String::new())]);
        let name = |child: u32| &paths.branches[child as usize].name;
        while let Some((branch, path)) = left.pop() {
            let Known { unwanted, has_scalars, .. } = &self.branches[branch];
            let (met, lacked): (Vec<u32>, Vec<u32>) =
                paths.branches[branch].children.iter().partition(|&&child| self.is_met(child as usize));
            left.extend(met.iter().rev().map(|&child| (child as usize, format!("{path}/{}", name(child)))));
            if !lacked.is_empty() && (!unwanted.is_empty() || *has_scalars) {
                let lacked: Vec<_> = lacked.iter().map(|&child| Quoted(name(child)).to_string()).collect();
                let there = if unwanted.is_empty() { "values that are not objects".into() } else { listed(unwanted) };
                let place = Quoted(if path.is_empty() { "/" } else { &path });
                missed.push(format!("{place} never has {}, but it has {there}", listed(&lacked)));
            }
        }
        missed
    }

    pub(super) fn is_met(&self, branch: usize) -> bool {
        branch == 0 || self.branches[branch].met
    }
}

fn listed(names: &[String]) -> String {
    names[..names.len().min(NAMED)].join(", ") + if names.len() > NAMED { " and more" } else { "" }
}
