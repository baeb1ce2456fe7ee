//! Record types: lines that start differently and are laid out differently.

use std::collections::BTreeMap;

use super::profile::{BLANK, ColumnProfile, DIGIT, INK, LETTER, Unit};

const LONGEST_PREFIX: usize = 3;
const MOST_TYPES: usize = 20;
/// If either of these two limits is passed, prefixes are shortened, which bounds the memory.
const MOST_GROUPS: usize = 64;
const MOST_COLUMNS: usize = 4 << 20;

/// A line's first bytes, with a space for each that is missing or no letter or digit.
type Key = [u8; LONGEST_PREFIX];
type Groups = BTreeMap<Key, ColumnProfile>;

/// How many record types the lines may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RecordTypes {
    One,
    /// One for each way in which lines start, if they are laid out differently.
    ByPrefix,
}

/// A profile for each prefix.
pub(super) struct Prefixes {
    groups: Groups,
    length: usize,
    unit: Unit,
    first_and_last: Option<[Key; 2]>,
}

fn key(line: &[u8], length: usize) -> Key {
    let kept = line.iter().take(length).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    std::array::from_fn(|at| if at < kept { line[at] } else { b' ' })
}

impl Prefixes {
    pub(super) fn new(types: RecordTypes, unit: Unit) -> Prefixes {
        Prefixes {
            groups: Groups::new(),
            length: if types == RecordTypes::ByPrefix { LONGEST_PREFIX } else { 0 },
            unit,
            first_and_last: None,
        }
    }

    pub(super) fn add(&mut self, line: &str) {
        let key = key(line.as_bytes(), self.length);
        self.first_and_last.get_or_insert([key; 2])[1] = key;
        self.groups.entry(key).or_insert_with(|| ColumnProfile::new(self.unit)).add(line);
        while self.length > 0 && (self.groups.len() > MOST_GROUPS || self.groups.len() * line.len() > MOST_COLUMNS) {
            self.length -= 1;
            self.groups = self.by(self.length);
        }
    }

    /// The profiles for prefixes cut to `length`.
    fn by(&self, length: usize) -> Groups {
        let mut groups = Groups::new();
        for (long, profile) in &self.groups {
            groups.entry(key(long, length)).or_insert_with(|| ColumnProfile::new(self.unit)).merge(profile);
        }
        groups
    }

    pub(super) fn whole(&self) -> ColumnProfile {
        self.by(0).into_values().next().unwrap_or_else(|| ColumnProfile::new(self.unit))
    }

    /// Each type's prefix and profile; none if the lines are of one type.
    pub(super) fn types(&self) -> Vec<(String, ColumnProfile)> {
        let mut chosen = Groups::new();
        let mut parents = self.by(0);
        for length in 1..=self.length {
            let groups = self.by(length);
            if groups.len() > MOST_TYPES || groups.keys().any(|key| key[length - 1] == b' ') {
                break;
            }
            let splits = |(parent, whole): (&Key, &ColumnProfile)| {
                let parts = groups.iter().filter(|(own, _)| key(*own, length - 1) == *parent);
                differ(&parts.map(|(_, profile)| profile).collect::<Vec<_>>(), whole)
            };
            let is_word = groups.len() == chosen.len()
                && groups.keys().all(|key| key[..length].iter().all(u8::is_ascii_uppercase));
            if parents.iter().any(splits) || is_word || (length == 1 && self.is_wrapped(&groups)) {
                chosen = groups.clone();
            }
            parents = groups;
        }
        chosen.into_iter().map(|(key, profile)| (String::from_utf8_lossy(&key).trim().into(), profile)).collect()
    }

    /// Whether the first and last lines each have a prefix of their own and another layout than all between.
    fn is_wrapped(&self, groups: &Groups) -> bool {
        let ends = self.first_and_last.unwrap_or_default().map(|long| key(&long, 1));
        let (outer, inner): (Vec<_>, Vec<_>) =
            groups.iter().partition(|(key, profile)| ends.contains(key) && profile.lines == 1);
        let [(_, body)] = inner[..] else { return false };
        let inked = |profile: &ColumnProfile| profile.runs().last().map_or(0, |run| run.end);
        let is_odd = |own: &ColumnProfile| {
            let is_short = (inked(own)..body.shortest).any(|column| body.at(column) & (INK | BLANK) == DIGIT);
            is_short || clashes(body, own) > 0 || body.gaps_filled_by(own) > 0
        };
        let is_named = |key: &Key| b"HT".contains(&key[0]);
        body.lines > 1
            && (outer.len() == 2 || outer.iter().any(|(key, _)| is_named(key)))
            && outer.iter().all(|(_, own)| is_odd(own))
    }
}

/// The columns, past the prefix, in which one has only digits and the other only letters.
fn clashes(a: &ColumnProfile, b: &ColumnProfile) -> usize {
    let clash = |&column: &usize| matches!((a.at(column) & INK, b.at(column) & INK), (DIGIT, LETTER) | (LETTER, DIGIT));
    (1..a.longest()).filter(clash).count()
}

/// Whether the groups are different record types: one of them is unlike most of the others, and reading all as one
/// type would merge many of the largest group's fields.
fn differ(groups: &[&ColumnProfile], whole: &ColumnProfile) -> bool {
    let Some(largest) = groups.iter().max_by_key(|group| group.lines).filter(|_| groups.len() > 1) else {
        return false;
    };
    let kept = whole.runs().len();
    let stands_out = |own: &&ColumnProfile| {
        let fields = own.runs().len();
        // A few lines of random codes clash by chance.
        let is_unlike = |other: &&&ColumnProfile| {
            let filled = own.gaps_filled_by(other);
            (clashes(own, other) >= 4 && (own.lines >= 5 || fields > kept + 1))
                || (own.lines >= 5 && filled >= 2 && 2 * filled + 1 >= fields)
        };
        2 * groups.iter().filter(is_unlike).count() + 1 >= groups.len()
    };
    let is_one_table = kept >= 3 && 3 * kept >= 2 * largest.runs().len();
    !is_one_table && groups.iter().any(stands_out)
}
