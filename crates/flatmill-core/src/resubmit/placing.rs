//! Looks through a corrected reject file before it is read, and finds the standing of each record.

use super::Known;
use super::align::{self, Parent};
use crate::cleanse::Cleanser;
use crate::error::{Error, Result};
use crate::format::{Block, Entry, Role, Standing, Standings, identity_fingerprint};
use crate::problem::show::{Escaped, counted};

/// Gathers the records whose standing is in question.
pub struct Placing<'a> {
    cleanser: &'a Cleanser,
    known: &'a Known,
    /// The records found of each type, or `None` for a type that is not in question.
    found: Vec<Option<Found>>,
}

#[derive(Default)]
struct Found {
    /// Each record's place among all the file's records.
    indexes: Vec<u64>,
    fingerprints: Vec<u64>,
    /// The place of each one's parent, where reasons of format 1 need that.
    parents: Vec<Option<u64>>,
}

impl Found {
    fn each(&self) -> impl Iterator<Item = Parent> {
        let each = self.indexes.iter().zip(&self.fingerprints).zip(&self.parents);
        each.map(|((&index, &fingerprint), &above)| Parent { index, fingerprint, above })
    }
}

impl<'a> Placing<'a> {
    /// `None` if every record is read like one of any input.
    pub fn new(cleanser: &'a Cleanser, known: &'a Known) -> Option<Placing<'a>> {
        let mut found: Vec<_> = cleanser.tables.iter().map(|_| None).collect();
        let in_question: Vec<u16> = match known {
            Known::Places(entries) => {
                entries.iter().filter(|entry| !entry.standing.is_whole()).map(|entry| entry.table).collect()
            }
            Known::Texts(_) | Known::Undelivered => {
                (0..found.len() as u16).filter(|&table| cleanser.may_be_context(table)).collect()
            }
            Known::Nothing => (0..found.len() as u16)
                .filter(|&table| cleanser.may_be_context(table) || cleanser.keeps_rejected())
                .collect(),
        };
        for &table in &in_question {
            found[usize::from(table)].get_or_insert_with(Found::default);
        }
        (!in_question.is_empty()).then_some(Placing { cleanser, known, found })
    }

    pub fn add(&mut self, block: &Block) {
        let own = if block.role == Role::Records { block.context.len()..block.records.len() } else { 0..0 };
        for record in own.map(|record| record as u32) {
            let table = usize::from(block.records[record as usize].table);
            let Some(Some(found)) = self.found.get_mut(table) else { continue };
            found.indexes.push(block.index(record));
            found.fingerprints.push(match self.known {
                Known::Texts(_) => {
                    found.parents.push(block.ancestors(record).next().map(|above| block.index(above)));
                    identity_fingerprint(&block.identity(record))
                }
                _ => block.fingerprint(record),
            });
        }
    }

    /// The standings, and what the summary should say of them. `name` is the reject file's.
    pub fn finish(self, name: &str) -> Result<(Standings, Option<String>)> {
        let mut standings = match self.known {
            Known::Places(entries) => self.by_entries(entries),
            Known::Texts(texts) => self.by_texts(texts),
            Known::Undelivered => Ok(self.all_as_context()),
            Known::Nothing => self.without_reasons(),
        }
        .map_err(|why| Error::stopped(format!("{} {why}", Escaped(name))))?;
        standings.retain(|(_, standing)| !standing.is_whole());
        standings.sort_unstable_by_key(|&(index, _)| index);
        let kept = standings.iter().filter(|(_, standing)| *standing == Standing::Kept).count() as u64;
        let warning = (kept > 0).then(|| {
            format!(
                "not added again, since the first run kept them: {}; correct their rows in the output",
                counted(kept, "record")
            )
        });
        Ok((standings.into(), warning))
    }

    /// Each type that is in question, and its records.
    fn types(&self) -> impl Iterator<Item = (u16, &Found)> {
        (0..).zip(&self.found).filter_map(|(table, found)| Some((table, found.as_ref()?)))
    }

    fn by_entries(&self, entries: &[Entry]) -> Result<Vec<(u64, Standing)>, String> {
        let mut listed = vec![Vec::new(); self.found.len()];
        entries.iter().for_each(|entry| listed[usize::from(entry.table)].push(*entry));
        let in_place =
            self.types().map(|(table, found)| align::by_place(&listed[usize::from(table)], &found.fingerprints));
        // Once any record has moved, no place can be trusted.
        let mut in_place = in_place.collect::<Option<Vec<_>>>().map(Vec::into_iter);
        let mut standings = Vec::new();
        for (table, found) in self.types() {
            let matched = match &mut in_place {
                Some(matched) => matched.next(),
                None => align::by_fingerprint(&listed[usize::from(table)], &found.fingerprints),
            };
            let matched = matched
                .ok_or_else(|| misfit(&format!("`{}` records", self.cleanser.tables[usize::from(table)].name)))?;
            standings.extend(found.indexes.iter().copied().zip(matched));
        }
        Ok(standings)
    }

    /// Format 1 does not give the types of delivered parents, so all types are matched together.
    fn by_texts(&self, texts: &[Option<u64>]) -> Result<Vec<(u64, Standing)>, String> {
        let mut parents: Vec<_> =
            self.types().flat_map(|(table, found)| found.each().map(move |one| (one, table))).collect();
        parents.sort_unstable();
        let by_fingerprint = || {
            let delivered = |&text: &u64| Entry { table: 0, standing: Standing::Delivered, fingerprint: Some(text) };
            let listed: Vec<_> = texts.iter().flatten().map(delivered).collect();
            let fingerprints: Vec<_> = parents.iter().map(|(parent, _)| parent.fingerprint).collect();
            align::by_fingerprint(&listed, &fingerprints)
        };
        let matched = align::by_order(texts, parents.iter().map(|(parent, _)| *parent)).or_else(by_fingerprint);
        let matched = matched.ok_or_else(|| misfit("parent records"))?;
        let standings = parents.iter().zip(matched).map(|(&(parent, table), standing)| {
            let is_known = standing.has_row() || is_listed_by_text(self.cleanser, table);
            (parent.index, if is_known { standing } else { Standing::Context })
        });
        Ok(standings.collect())
    }

    fn without_reasons(&self) -> Result<Vec<(u64, Standing)>, String> {
        let found = self.types().filter(|(_, found)| !found.indexes.is_empty());
        let mut tables = found.map(|(table, _)| &self.cleanser.tables[usize::from(table)]);
        let Some(table) = tables.find(|table| table.output.is_some()) else { return Ok(self.all_as_context()) };
        Err(format!(
            "has no reasons file beside it, so it is not known which of its `{}` records were delivered already: put \
             that back, under the same name with .jsonl added, or make an empty one if none was",
            table.name
        ))
    }

    /// No record in question has a row, and none is known to be whole.
    fn all_as_context(&self) -> Vec<(u64, Standing)> {
        self.types().flat_map(|(_, found)| &found.indexes).map(|&index| (index, Standing::Context)).collect()
    }
}

/// Whether reasons of format 1 list every delivered parent of this type.
fn is_listed_by_text(cleanser: &Cleanser, table: u16) -> bool {
    let table = cleanser.tables.get(usize::from(table)).filter(|table| table.filter.is_none());
    table.and_then(|table| table.output.as_ref()).is_some_and(|output| !output.tells_place)
}

fn misfit(records: &str) -> String {
    format!(
        "no longer fits its reasons, so it is not known which of its {records} were delivered already: put them back \
         as they stood, in their order and number. One that cannot be corrected may stay, and is rejected again; a new \
         one goes in a file of its own, which is run without `--resubmit`"
    )
}
