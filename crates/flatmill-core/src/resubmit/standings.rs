//! Looks through a corrected reject file before it is read, and finds the standing of each record.

use std::collections::HashSet;

use super::align::{self, FoundParent};
use super::earlier::KnownRecords;
use crate::blocks::{Block, ListedRecord, Role, Standing, Standings, identity_fingerprint};
use crate::cleanse::Cleanser;
use crate::error::{Error, Result};
use crate::problem::show::{Escaped, counted};

/// Gathers the records whose standing is in question.
pub struct StandingFinder<'a> {
    cleanser: &'a Cleanser,
    known: &'a KnownRecords,
    /// The records found of each type, or `None` for a type that is not in question.
    found: Vec<Option<FoundRecords>>,
}

#[derive(Default)]
struct FoundRecords {
    /// Each record's place among all the file's records.
    indexes: Vec<u64>,
    fingerprints: Vec<u64>,
    /// The place of each one's parent, where reasons of format 1 need that.
    parents: Vec<Option<u64>>,
}

impl FoundRecords {
    fn each(&self) -> impl Iterator<Item = FoundParent> {
        let each = self.indexes.iter().zip(&self.fingerprints).zip(&self.parents);
        each.map(|((&index, &fingerprint), &above)| FoundParent { index, fingerprint, above })
    }
}

impl<'a> StandingFinder<'a> {
    /// `None` if every record is read like one of any input.
    pub fn new(cleanser: &'a Cleanser, known: &'a KnownRecords) -> Option<StandingFinder<'a>> {
        let mut found: Vec<_> = cleanser.rules.iter().map(|_| None).collect();
        let in_question: Vec<u16> = match known {
            KnownRecords::Places(entries) => {
                entries.iter().filter(|entry| !entry.standing.is_whole()).map(|entry| entry.record_type).collect()
            }
            KnownRecords::Texts(_) | KnownRecords::Undelivered => {
                (0..found.len() as u16).filter(|&record_type| cleanser.may_be_context(record_type)).collect()
            }
            KnownRecords::Nothing => (0..found.len() as u16)
                .filter(|&record_type| cleanser.may_be_context(record_type) || cleanser.keeps_rejected())
                .collect(),
        };
        for &record_type in &in_question {
            found[usize::from(record_type)].get_or_insert_with(FoundRecords::default);
        }
        (!in_question.is_empty()).then_some(StandingFinder { cleanser, known, found })
    }

    pub fn add(&mut self, block: &Block) {
        let own = if block.role == Role::Records { block.own_records() } else { 0..0 };
        for record in own.map(|record| record as u32) {
            let record_type = usize::from(block.records[record as usize].record_type);
            let Some(Some(found)) = self.found.get_mut(record_type) else { continue };
            found.indexes.push(block.index_in_input(record));
            found.fingerprints.push(match self.known {
                KnownRecords::Texts(_) => {
                    found.parents.push(block.ancestors(record).next().map(|above| block.index_in_input(above)));
                    identity_fingerprint(&block.copier().identity(block, record))
                }
                _ => block.fingerprint(record),
            });
        }
    }

    /// The standings, and what the summary should say of them. `name` is the reject file's, and `updates_rows`
    /// says whether the output is an upsert.
    pub fn finish(self, name: &str, updates_rows: bool) -> Result<(Standings, Option<String>)> {
        let mut unchanged = HashSet::new();
        let mut standings = match self.known {
            KnownRecords::Places(entries) => self.by_entries(entries, &mut unchanged),
            KnownRecords::Texts(texts) => self.by_texts(texts),
            KnownRecords::Undelivered => Ok(self.all_as_context()),
            KnownRecords::Nothing => self.without_reasons(),
        }
        .map_err(|why| Error::stopped(format!("{} {why}", Escaped(name))))?;
        standings.retain(|(_, standing)| !standing.is_whole());
        standings.sort_unstable_by_key(|&(index, _)| index);
        let warning = if updates_rows {
            // To update its row once more would undo what later records with its key have set.
            let left = standings.iter_mut().filter(|(index, _)| unchanged.contains(index));
            left.for_each(|(_, standing)| *standing = Standing::Delivered);
            let records = counted(unchanged.len() as u64, "record");
            (!unchanged.is_empty())
                .then(|| format!("not updated again, since the first run kept them and they are unchanged: {records}"))
        } else {
            let kept = standings.iter().filter(|(_, standing)| *standing == Standing::Kept).count() as u64;
            (kept > 0).then(|| {
                format!(
                    "not added again, since the first run kept them: {}; correct their rows in the output",
                    counted(kept, "record")
                )
            })
        };
        Ok((standings.into(), warning))
    }

    /// Each type that is in question, and its records.
    fn types(&self) -> impl Iterator<Item = (u16, &FoundRecords)> {
        (0..).zip(&self.found).filter_map(|(record_type, found)| Some((record_type, found.as_ref()?)))
    }

    /// It adds to `unchanged` the places of the kept records whose text is as it was.
    fn by_entries(
        &self,
        entries: &[ListedRecord],
        unchanged: &mut HashSet<u64>,
    ) -> Result<Vec<(u64, Standing)>, String> {
        let mut listed = vec![Vec::new(); self.found.len()];
        entries.iter().for_each(|entry| listed[usize::from(entry.record_type)].push(*entry));
        let in_place = self
            .types()
            .map(|(record_type, found)| align::by_place(&listed[usize::from(record_type)], &found.fingerprints));
        // Once any record has moved, no place can be trusted.
        let mut in_place = in_place.collect::<Option<Vec<_>>>().map(Vec::into_iter);
        let mut standings = Vec::new();
        for (record_type, found) in self.types() {
            let matched = match &mut in_place {
                Some(matched) => matched.next(),
                None => align::by_fingerprint(&listed[usize::from(record_type)], &found.fingerprints),
            };
            let matched = matched
                .ok_or_else(|| misfit(&format!("`{}` records", self.cleanser.rules[usize::from(record_type)].name)))?;
            let own = &listed[usize::from(record_type)];
            // A record that was matched by its fingerprint has that of its entry.
            let is_same =
                |place: usize| in_place.is_none() || own[place].fingerprint == Some(found.fingerprints[place]);
            let kept = (0..matched.len()).filter(|&place| matched[place] == Standing::Kept);
            unchanged.extend(kept.filter(|&place| is_same(place)).map(|place| found.indexes[place]));
            standings.extend(found.indexes.iter().copied().zip(matched));
        }
        Ok(standings)
    }

    /// Format 1 does not give the types of delivered parents, so all types are matched together.
    fn by_texts(&self, texts: &[Option<u64>]) -> Result<Vec<(u64, Standing)>, String> {
        let mut parents: Vec<_> =
            self.types().flat_map(|(record_type, found)| found.each().map(move |one| (one, record_type))).collect();
        parents.sort_unstable();
        let by_fingerprint = || {
            let delivered =
                |&text: &u64| ListedRecord { record_type: 0, standing: Standing::Delivered, fingerprint: Some(text) };
            let listed: Vec<_> = texts.iter().flatten().map(delivered).collect();
            let fingerprints: Vec<_> = parents.iter().map(|(parent, _)| parent.fingerprint).collect();
            align::by_fingerprint(&listed, &fingerprints)
        };
        let matched = align::by_order(texts, parents.iter().map(|(parent, _)| *parent)).or_else(by_fingerprint);
        let matched = matched.ok_or_else(|| misfit("parent records"))?;
        let standings = parents.iter().zip(matched).map(|(&(parent, record_type), standing)| {
            let is_known = standing.has_row() || is_listed_by_text(self.cleanser, record_type);
            (parent.index, if is_known { standing } else { Standing::Context })
        });
        Ok(standings.collect())
    }

    fn without_reasons(&self) -> Result<Vec<(u64, Standing)>, String> {
        let found = self.types().filter(|(_, found)| !found.indexes.is_empty());
        let mut all_rules = found.map(|(record_type, _)| &self.cleanser.rules[usize::from(record_type)]);
        let Some(rules) = all_rules.find(|rules| rules.output.is_some()) else { return Ok(self.all_as_context()) };
        Err(format!(
            "has no reasons file beside it, so it is not known which of its `{}` records were delivered already: put \
             that back, under the same name with .jsonl added, or make an empty one if none was",
            rules.name
        ))
    }

    /// No record in question has a row, and none is known to be whole.
    fn all_as_context(&self) -> Vec<(u64, Standing)> {
        self.types().flat_map(|(_, found)| &found.indexes).map(|&index| (index, Standing::Context)).collect()
    }
}

/// Whether reasons of format 1 list every delivered parent of this type.
fn is_listed_by_text(cleanser: &Cleanser, record_type: u16) -> bool {
    let rules = cleanser.rules.get(usize::from(record_type)).filter(|rules| rules.filter.is_none());
    rules.and_then(|rules| rules.output.as_ref()).is_some_and(|output| !output.shows_position)
}

fn misfit(records: &str) -> String {
    format!(
        "no longer fits its reasons, so it is not known which of its {records} were delivered already: put them back \
         as they stood, in their order and number. One that cannot be corrected may stay, and is rejected again; a new \
         one goes in a file of its own, which is run without `--resubmit`"
    )
}
