//! Keeps a pattern small by giving it few characters to tell apart.
//!
//! Compiled for all of Unicode, `\w` takes 50 KB, and `\w{1,255}` takes that 255 times. But a pattern treats most
//! characters alike. Characters that it cannot tell apart are one kind, and one of them stands in for all, both in the
//! pattern's classes and in the texts that are matched. Each ASCII character stands for itself.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

/// A class of no more ranges than this is small as it is.
const FEW_RANGES: usize = 8;
const FIRST_PAST_ASCII: char = '\u{80}';

#[derive(Debug, Default)]
pub(super) struct Alphabet {
    /// The first character of each run of one kind, in rising order, and that kind's stand-in. With no runs, every
    /// character stands for itself.
    runs: Vec<(char, char)>,
}

impl Alphabet {
    /// A pattern's alphabet, and the pattern for texts that are spelled in it.
    pub(super) fn narrow(pattern: &Hir) -> (Alphabet, Hir) {
        let mut sets = Vec::new();
        collect_sets(pattern, &mut sets);
        if sets.iter().all(|set| set.ranges().len() <= FEW_RANGES) {
            return (Alphabet::default(), pattern.clone());
        }
        if pattern.properties().look_set().contains_word_unicode() {
            collect_sets(&regex_syntax::parse(r"\w").expect("a valid pattern"), &mut sets);
        }
        let runs = runs(&sets);
        let stand_ins = runs.iter().map(|&(_, stand_in)| ClassUnicodeRange::new(stand_in, stand_in));
        let letters = ClassUnicode::new(stand_ins.chain([ClassUnicodeRange::new('\0', '\x7F')]));
        (Alphabet { runs }, narrowed(pattern, &letters))
    }

    /// The text with each character's stand-in.
    pub(super) fn spell<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.runs.is_empty() || text.is_ascii() {
            return text.into();
        }
        let stand_in = |c: char| {
            let begun = &self.runs[..self.runs.partition_point(|&(first, _)| first <= c)];
            begun.last().map_or(c, |&(_, stand_in)| stand_in)
        };
        text.chars().map(stand_in).collect()
    }
}

/// Adds each set of characters that the pattern tells from all others.
fn collect_sets(pattern: &Hir, sets: &mut Vec<ClassUnicode>) {
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) => sets.push(class.clone()),
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            let past_ascii = text.chars().filter(|c| !c.is_ascii());
            sets.extend(past_ascii.map(|c| ClassUnicode::new([ClassUnicodeRange::new(c, c)])));
        }
        other => other.subs().iter().for_each(|part| collect_sets(part, sets)),
    }
}

/// Divides the characters past ASCII into runs. Two runs are of one kind if they are in the same sets.
fn runs(sets: &[ClassUnicode]) -> Vec<(char, char)> {
    let after = |c: char| (c..=char::MAX).nth(1);
    let ranges = sets.iter().flat_map(ClassUnicode::iter);
    let edges = ranges.flat_map(|range| [Some(range.start()), after(range.end())]).flatten();
    let firsts: BTreeSet<char> = edges.filter(|c| !c.is_ascii()).chain([FIRST_PAST_ASCII]).collect();
    let firsts: Vec<char> = firsts.into_iter().collect();

    // Each set splits the kinds that it meets: the runs inside it get new kinds.
    let mut kinds = vec![0; firsts.len()];
    let mut last_kind = 0usize;
    for set in sets {
        let mut renamed = HashMap::new();
        for range in set.iter() {
            let from = firsts.partition_point(|&first| first < range.start());
            let to = firsts.partition_point(|&first| first <= range.end());
            for kind in &mut kinds[from..to] {
                *kind = *renamed.entry(*kind).or_insert_with(|| {
                    last_kind += 1;
                    last_kind
                });
            }
        }
    }
    let mut stand_ins = HashMap::new();
    firsts.into_iter().zip(kinds).map(|(first, kind)| (first, *stand_ins.entry(kind).or_insert(first))).collect()
}

/// The pattern with only `letters` in its classes, wherever that makes a class smaller.
fn narrowed(pattern: &Hir, letters: &ClassUnicode) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(|part| narrowed(part, letters)).collect();
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) if class.ranges().len() > FEW_RANGES => {
            let mut narrow = class.clone();
            narrow.intersect(letters);
            if narrow.ranges().len() < class.ranges().len() {
                Hir::class(Class::Unicode(narrow))
            } else {
                pattern.clone()
            }
        }
        HirKind::Repetition(repetition) => Hir::repetition(repetition.with(narrowed(&repetition.sub, letters))),
        HirKind::Capture(group) => narrowed(&group.sub, letters),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_) => pattern.clone(),
    }
}
