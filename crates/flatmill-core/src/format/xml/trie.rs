//! The job's paths as one input spells them, and which of them it has used.

use super::key::Key;
use super::token::Name;
use crate::encoding::Encoding;
use crate::format::nested::{Caseless, Paths};
use crate::problem::show::{Escaped, first_chars};

/// A message lists at most this many elements, and as many attributes, that no path has.
const STRANGERS: usize = 8;

/// One for each of the job's branches.
pub(super) struct Trie {
    pub steps: Vec<Step>,
    encoding: Encoding,
}

#[derive(Default)]
pub(super) struct Step {
    /// The children that are elements, and those that are attributes.
    children: [Vec<(Key, u32)>; 2],
    /// The same, each by its name from the colon on if it has a prefix.
    caseless: [Caseless; 2],
    name: Vec<u8>,
    /// Where in `children` to look first, since most inputs keep one order.
    next: [usize; 2],
    /// Whether a top record lies below it.
    pub encloses: bool,
    /// The number of the parent under which it last stood, or 0, and how many like it had come before there.
    under: u64,
    pub before: u32,
    /// How many of its children have not been met, and the elements and attributes that were met instead.
    unmet: usize,
    strangers: [Vec<Vec<u8>>; 2],
}

impl Trie {
    pub(super) fn new(paths: &Paths, encoding: Encoding) -> Trie {
        let mut steps: Vec<Step> = paths.branches.iter().map(|_| Step::default()).collect();
        for (index, branch) in paths.branches.iter().enumerate().rev() {
            for &child in &branch.children {
                let (own, below) = (&paths.branches[child as usize], &mut steps[child as usize]);
                // A name that the encoding cannot spell matches nothing.
                below.name = encoding.encode(own.name.trim_start_matches('@')).unwrap_or_else(|_| b"<".into());
                let (key, leads) = (Key::new(&below.name, 0..below.name.len()), below.encloses || own.record.is_some());
                steps[index].children[usize::from(own.name.starts_with('@'))].push((key, child));
                steps[index].encloses |= leads;
            }
            steps[index].caseless = steps[index].children.each_ref().map(|children| {
                Caseless::new(children.iter().map(|&(_, child)| {
                    let name = paths.branches[child as usize].name.trim_start_matches('@');
                    (&name[name.find(':').unwrap_or(0)..], child)
                }))
            });
            steps[index].unmet = branch.children.len();
        }
        Trie { steps, encoding }
    }

    /// The child of `parent` that has exactly this name.
    #[inline(always)]
    pub(super) fn child(&mut self, parent: u32, is_attribute: bool, bytes: &[u8], name: Name) -> Option<u32> {
        let (key, kind) = (Key::new(bytes, name.start..name.end), usize::from(is_attribute));
        let (children, first) = (&self.steps[parent as usize].children[kind], self.steps[parent as usize].next[kind]);
        let fits = |&(other, child): &(Key, u32)| {
            other == key && (key.is_whole() || self.steps[child as usize].name == name.whole(bytes))
        };
        let found = match children.get(first) {
            Some((other, _)) if *other == key && key.is_whole() => first,
            _ => (first..children.len()).chain(0..first).find(|&place| fits(&children[place]))?,
        };
        let (child, next) = (children[found].1, if found + 1 == children.len() { 0 } else { found + 1 });
        self.steps[parent as usize].next[kind] = next;
        Some(child)
    }

    /// The child of `parent` whose name differs from this one only in letter case, or in having another prefix.
    /// If there is none, the name is noted as one that no path has.
    pub(super) fn lookalike(&mut self, parent: u32, is_attribute: bool, bytes: &[u8], name: Name) -> Option<u32> {
        let (step, kind) = (&self.steps[parent as usize], usize::from(is_attribute));
        let from_colon = &bytes[name.start.max(name.local - 1)..name.end];
        let child = match self.encoding.is_utf8() || from_colon.is_ascii() {
            true => step.caseless[kind].find(from_colon),
            false => step.caseless[kind].find(self.encoding.decode_lossy(from_colon).as_bytes()),
        };
        if child.is_none() {
            self.note_stranger(parent, is_attribute, name.whole(bytes));
        }
        child
    }

    /// Notes what stands in `parent` and no path has, as long as some path there is not met.
    pub(super) fn note_stranger(&mut self, parent: u32, is_attribute: bool, name: &[u8]) {
        let step = &mut self.steps[parent as usize];
        let (known, name) = (&mut step.strangers[usize::from(is_attribute)], &name[..name.len().min(200)]);
        if step.unmet > 0 && known.len() < STRANGERS && !known.iter().any(|known| known == name) {
            known.push(name.into());
        }
    }

    /// Counts a child in the element that is the input's `number`th and is at `parent`.
    #[inline(always)]
    pub(super) fn meet(&mut self, (parent, number): (u32, u64), child: u32) {
        let step = &mut self.steps[child as usize];
        let is_new = step.under == 0;
        step.before = if step.under == number { step.before.saturating_add(1) } else { 0 };
        step.under = number;
        self.steps[parent as usize].unmet -= usize::from(is_new);
    }

    pub(super) fn is_met(&self, branch: usize) -> bool {
        self.steps[branch].under != 0
    }

    pub(super) fn has_elements(&self, branch: u32) -> bool {
        !self.steps[branch as usize].children[0].is_empty()
    }

    /// Whether some element on the way to a record lacks its next step, and has other elements.
    pub(super) fn has_other_records(&self) -> bool {
        self.steps.iter().any(|step| step.encloses && step.unmet > 0 && !step.strangers[0].is_empty())
    }

    /// Words for the paths that matched nothing, where the input has names that no path has.
    pub(super) fn missed(&self, paths: &Paths) -> Vec<String> {
        let shown = |mark: &str, name: &[u8]| {
            format!("`{mark}{}`", Escaped(first_chars(&self.encoding.decode_lossy(name), 80)))
        };
        let (mut missed, mut left) = (Vec::new(), vec![(0, String::new())]);
        while let Some((index, path)) = left.pop() {
            let (step, mut unmet): (&Step, _) = (&self.steps[index], Vec::new());
            for &child in &paths.branches[index].children {
                let name = Escaped(&paths.branches[child as usize].name);
                match self.is_met(child as usize) {
                    false => unmet.push(format!("`{name}`")),
                    true => left.push((child as usize, format!("{path}/{name}"))),
                }
            }
            let [elements, attributes] = &step.strangers;
            // An enclosing element with only attributes is a list that is empty today.
            let is_list = step.encloses && paths.branches[index].record.is_none();
            let has_others = !elements.is_empty() || (!attributes.is_empty() && !is_list);
            if !unmet.is_empty() && has_others {
                let unmet = unmet[..unmet.len().min(STRANGERS)].join(" or ");
                let elements = elements.iter().map(|name| shown("", name));
                let met: Vec<_> = elements.chain(attributes.iter().map(|name| shown("@", name))).collect();
                missed.push(format!("no {path} has {unmet}; what it has and no `path` names is {}", met.join(", ")));
            }
        }
        missed
    }
}
