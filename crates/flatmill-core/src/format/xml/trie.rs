//! The job's paths as one input spells them, and which of them it has used.

use super::key::Key;
use super::token::Name;
use crate::encoding::Encoding;
use crate::format::Paths;
use crate::problem::show::{Escaped, first_chars};

/// A warning lists at most this many names that no path has.
const STRANGERS: usize = 8;

/// One for each of the job's branches.
pub struct Trie {
    pub steps: Vec<Step>,
    encoding: Encoding,
}

#[derive(Default)]
pub struct Step {
    /// The children that are elements, and those that are attributes.
    children: [Vec<(Key, u32)>; 2],
    name: Vec<u8>,
    /// Where in `children` to look first, since most inputs keep one order.
    next: [usize; 2],
    /// Whether a top record lies below it.
    pub encloses: bool,
    /// The number of the parent under which it last stood, or 0, and how many like it had come before there.
    under: u64,
    pub before: u32,
    /// How many of its children have not been met, and what has been met instead.
    unmet: usize,
    strangers: Vec<(bool, Vec<u8>)>,
}

impl Trie {
    pub fn new(paths: &Paths, encoding: Encoding) -> Trie {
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
            steps[index].unmet = branch.children.len();
        }
        Trie { steps, encoding }
    }

    /// The branch of an element or attribute in the element that is the input's `number`th and is at `parent`.
    #[inline(always)]
    pub fn child(&mut self, (parent, number): (u32, u64), is_attribute: bool, bytes: &[u8], name: Name) -> Option<u32> {
        let (key, kind) = (Key::new(bytes, name.local..name.end), usize::from(is_attribute));
        let (children, first) = (&self.steps[parent as usize].children[kind], self.steps[parent as usize].next[kind]);
        let fits = |&(other, child): &(Key, u32)| {
            other == key && (key.is_whole() || self.steps[child as usize].name == name.bare(bytes))
        };
        let found = match children.get(first) {
            Some((other, _)) if *other == key && key.is_whole() => Some(first),
            _ => (first..children.len()).chain(0..first).find(|&place| fits(&children[place])),
        };
        let Some(found) = found else {
            if self.steps[parent as usize].unmet > 0 {
                self.stranger(parent, is_attribute, name.bare(bytes));
            }
            return None;
        };
        let (child, next) = (children[found].1, if found + 1 == children.len() { 0 } else { found + 1 });
        let step = &mut self.steps[child as usize];
        let is_new = step.under == 0;
        step.before = if step.under == number { step.before.saturating_add(1) } else { 0 };
        step.under = number;
        let step = &mut self.steps[parent as usize];
        (step.next[kind], step.unmet) = (next, step.unmet - usize::from(is_new));
        Some(child)
    }

    pub fn has_elements(&self, branch: u32) -> bool {
        !self.steps[branch as usize].children[0].is_empty()
    }

    fn stranger(&mut self, parent: u32, is_attribute: bool, name: &[u8]) {
        let (known, name) = (&mut self.steps[parent as usize].strangers, &name[..name.len().min(200)]);
        if known.len() < STRANGERS && !known.iter().any(|known| known.0 == is_attribute && known.1 == name) {
            known.push((is_attribute, name.into()));
        }
    }

    /// The paths that matched nothing, where the input has names that no path has.
    pub fn warnings(&self, paths: &Paths) -> Vec<String> {
        let shown = |(is_attribute, name): &(bool, Vec<u8>)| {
            let name = self.encoding.decode_lossy(name);
            format!("`{}{}`", if *is_attribute { "@" } else { "" }, Escaped(first_chars(&name, 80)))
        };
        let (mut warnings, mut left) = (Vec::new(), vec![(0, String::new())]);
        while let Some((index, path)) = left.pop() {
            let (step, mut unmet): (&Step, _) = (&self.steps[index], Vec::new());
            for &child in &paths.branches[index].children {
                let name = Escaped(&paths.branches[child as usize].name);
                match self.steps[child as usize].under {
                    0 => unmet.push(format!("`{name}`")),
                    _ => left.push((child as usize, format!("{path}/{name}"))),
                }
            }
            // An enclosing element with only attributes is a list that is empty today.
            let is_telling = |(is_attribute, _): &(bool, Vec<u8>)| {
                !(*is_attribute && step.encloses && paths.branches[index].record.is_none())
            };
            if !unmet.is_empty() && step.strangers.iter().any(is_telling) {
                let (unmet, met) = (unmet[..unmet.len().min(STRANGERS)].join(" or "), step.strangers.iter().map(shown));
                let met = met.collect::<Vec<_>>().join(", ");
                warnings.push(format!("no {path} has {unmet}; what it has and no `path` names is {met}"));
            }
        }
        warnings
    }
}
