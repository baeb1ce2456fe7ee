//! Matches the records of one type in a corrected reject file with the entries that were written for them.

use std::collections::{HashMap, HashSet};

use crate::blocks::{ListedRecord, Standing};

/// The standing of each of the `found` fingerprints, if no record was added, removed or moved.
pub(super) fn by_place(listed: &[ListedRecord], found: &[u64]) -> Option<Vec<Standing>> {
    if listed.len() != found.len() {
        return None;
    }
    let is_changed = |(entry, found): &(&ListedRecord, &u64)| entry.fingerprint.is_some_and(|own| own != **found);
    let changed: Vec<_> = listed.iter().zip(found).filter(is_changed).collect();
    let displaced: Vec<ListedRecord> = changed.iter().map(|(entry, _)| **entry).collect();
    let displaced = standings_by_fingerprint(&displaced);
    // A rejected record may have been corrected. But if it now has the text that another changed record had, and the two
    // fared differently, then the records were moved.
    let is_correction = |(entry, found): &(&ListedRecord, &u64)| {
        let is_moved = displaced.get(found).is_some_and(|&other| other != Some(entry.standing));
        entry.standing != Standing::Delivered && !is_moved
    };
    changed.iter().all(is_correction).then(|| listed.iter().map(|entry| entry.standing).collect())
}

/// The same by their fingerprints alone. `None` if that could lose a record, or deliver one twice.
pub(super) fn by_fingerprint(listed: &[ListedRecord], found: &[u64]) -> Option<Vec<Standing>> {
    let standings = standings_by_fingerprint(listed);
    let mut left = HashMap::<u64, usize>::new();
    for fingerprint in listed.iter().filter_map(|entry| entry.fingerprint) {
        *left.entry(fingerprint).or_default() += 1;
    }
    let mut rows_missing = listed.iter().filter(|entry| entry.standing.has_row()).count();
    let mut rejects_missing = listed.iter().filter(|entry| entry.standing == Standing::Rejected).count();
    let mut has_unknown = false;
    let mut matched = Vec::with_capacity(found.len());
    for fingerprint in found {
        let Some(&standing) = standings.get(fingerprint) else {
            has_unknown = true;
            rejects_missing = rejects_missing.saturating_sub(1);
            matched.push(Standing::Rejected);
            continue;
        };
        // Records that look alike and fared differently can be told apart only by their places.
        let standing = standing?;
        if standing.has_row() {
            let count = left.get_mut(fingerprint)?;
            *count = count.checked_sub(1)?;
            rows_missing -= 1;
        } else if standing == Standing::Rejected {
            rejects_missing = rejects_missing.saturating_sub(1);
        }
        matched.push(standing);
    }
    // An unknown record may be a delivered one that was changed.
    let may_double = rows_missing > 0 && has_unknown;
    // A record that looks delivered may be a rejected one that was corrected, in place of one that was removed.
    let may_lose = rejects_missing > 0 && matched.iter().any(|standing| standing.has_row());
    (!may_double && !may_lose).then_some(matched)
}

/// A record that may have others under it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FoundParent {
    /// Its place among all the file's records.
    pub index: u64,
    pub fingerprint: u64,
    /// That of its own parent.
    pub above: Option<u64>,
}

/// The standing of each parent, if they stand as reasons of format 1 name them. Those name none under a rejected one.
pub(super) fn by_order(named: &[Option<u64>], found: impl Iterator<Item = FoundParent>) -> Option<Vec<Standing>> {
    let mut named = named.iter();
    let mut rejected = HashSet::new();
    let mut matched = Vec::new();
    for parent in found {
        let is_under_rejected = parent.above.is_some_and(|above| rejected.contains(&above));
        let text = if is_under_rejected { None } else { *named.next()? };
        if text.is_some_and(|text| text != parent.fingerprint) {
            return None;
        }
        rejected.extend(text.is_none().then_some(parent.index));
        matched.push(if text.is_some() { Standing::Delivered } else { Standing::Rejected });
    }
    named.next().is_none().then_some(matched)
}

/// The standing that all entries with a fingerprint have, or `None` where they differ.
fn standings_by_fingerprint(listed: &[ListedRecord]) -> HashMap<u64, Option<Standing>> {
    let mut standings = HashMap::new();
    for entry in listed {
        let Some(fingerprint) = entry.fingerprint else { continue };
        let standing = standings.entry(fingerprint).or_insert(Some(entry.standing));
        *standing = standing.filter(|&known| known == entry.standing);
    }
    standings
}

#[cfg(test)]
mod tests {
    use super::Standing::{Delivered, Kept, Rejected};
    use super::*;

    fn listed(entries: &[(Standing, u64)]) -> Vec<ListedRecord> {
        entries
            .iter()
            .map(|&(standing, hash)| ListedRecord { record_type: 0, standing, fingerprint: Some(hash) })
            .collect()
    }

    #[test]
    fn places_tell_lookalikes_apart_unless_records_were_moved_or_a_parent_changed() {
        assert_eq!(by_place(&listed(&[(Rejected, 1), (Delivered, 1)]), &[1, 1]), Some(vec![Rejected, Delivered]));
        assert_eq!(by_place(&listed(&[(Rejected, 1), (Delivered, 2)]), &[2, 2]), Some(vec![Rejected, Delivered]));
        assert_eq!(by_place(&listed(&[(Kept, 1), (Rejected, 2)]), &[8, 9]), Some(vec![Kept, Rejected]));
        assert_eq!(by_place(&listed(&[(Kept, 1), (Rejected, 2)]), &[9, 1]), None);
        assert_eq!(by_place(&listed(&[(Delivered, 1)]), &[9]), None);
        assert_eq!(by_place(&listed(&[(Delivered, 1)]), &[1, 2]), None);
    }

    #[test]
    fn fingerprints_serve_where_no_record_is_in_doubt() {
        let entries = listed(&[(Delivered, 1), (Delivered, 2), (Rejected, 3)]);
        assert_eq!(by_fingerprint(&entries, &[2, 3]), Some(vec![Delivered, Rejected]));
        assert_eq!(by_fingerprint(&entries, &[9, 2, 1, 8]), Some(vec![Rejected, Delivered, Delivered, Rejected]));
        assert_eq!(by_fingerprint(&entries, &[2, 9]), None);
        assert_eq!(by_fingerprint(&entries, &[2]), None);
        assert_eq!(by_fingerprint(&entries, &[1, 1, 2]), None);
        assert_eq!(by_fingerprint(&listed(&[(Rejected, 1), (Delivered, 1)]), &[1]), None);
    }
}
