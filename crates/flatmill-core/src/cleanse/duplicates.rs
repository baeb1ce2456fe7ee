//! Finds the records whose `unique` key an earlier clean record has, and has the clean ones claim theirs.

use std::sync::Arc;

use super::cleanser::Cleanser;
use super::columns::{BlockColumns, Rows};
use super::describe::PendingProblem;
use super::document::Documents;
use super::rules::UniqueKey;
use super::settings::Settings;
use super::verdict::{Fate, Verdicts};
use crate::blocks::BlockProblem;
use crate::error::Result;
use crate::problem::{Cause, Kind};
use crate::unique::{BlockKeys, Claimant, FirstPlace, KeyColumns, Mark};
use crate::url::without_login;

/// One block's search for duplicates. It can be tried again, as it must be if the output refuses some rows.
pub(super) struct DuplicateSearch<'a> {
    cleanser: &'a Cleanser,
    columns: &'a BlockColumns<'a>,
    settings: &'a Settings,
    claimant: &'a Claimant,
    keys: BlockKeys,
    /// What each of those keys is a value of.
    uniques: Vec<&'a UniqueKey>,
    /// The keys that the rows have in a written layout, as the first try has found them.
    written_keys: Option<BlockKeys>,
    /// The state of the claims before the block's first try.
    start: Option<Mark>,
    /// The duplicates that may have records under them in a later block, each with its `_index`. Before the first try
    /// these are the earlier blocks'.
    pub parents: Vec<(u64, Cause)>,
}

impl UniqueKey {
    /// Its values in the records of its type. `records` has what each of those is called, if it is to have a key.
    pub(crate) fn columns(
        &self,
        columns: &BlockColumns<'_>,
        record_type: usize,
        records: Vec<Option<u32>>,
    ) -> KeyColumns {
        let values = self.sources.iter().map(|source| columns.column(Rows::of_records(record_type), source));
        KeyColumns { id: self.id, words: self.words.as_str().into(), columns: values.collect(), records }
    }
}

impl<'a> DuplicateSearch<'a> {
    /// Does all that needs no knowledge of other blocks. `None` if the run has no unique keys.
    pub(super) fn new(cleanser: &'a Cleanser, columns: &'a BlockColumns<'a>, settings: &'a Settings) -> Option<Self> {
        let claimant = settings.claimant.as_ref()?;
        let (mut uniques, mut values) = (Vec::new(), Vec::new());
        for (record_type, rules) in cleanser.rules.iter().enumerate() {
            for unique in &rules.unique {
                uniques.push(unique);
                values.push(unique.columns(columns, record_type, cleanser.keyed_records(columns, record_type)));
            }
        }
        let block = columns.block;
        let keys = claimant.encode(&values, |record| block.explainer().line(block, record, None));
        let (written_keys, start, parents) = (None, None, Vec::new());
        Some(DuplicateSearch { cleanser, columns, settings, claimant, keys, uniques, written_keys, start, parents })
    }

    /// Adds the duplicates to `problems`, which has all the block's others in order.
    pub(super) fn add_duplicates(
        &mut self,
        documents: &Documents<'_>,
        problems: &mut Vec<PendingProblem>,
    ) -> Result<()> {
        let block = self.columns.block;
        self.parents.retain(|(index, _)| block.sequence.ancestor_indexes.contains(index));
        let of_ancestor = |(index, cause): &(u64, Cause)| Some((block.record_with_index(*index)?, cause.clone()));
        self.add(self.parents.iter().filter_map(of_ancestor).collect(), problems);
        let fates = match problems.is_empty() && self.settings.file_problem.is_none() {
            true => Vec::new(),
            false => self.cleanser.try_judging(documents, problems, self.settings).fates,
        };
        let found = self.claim(documents, &fates)?;
        let has_children =
            |record| self.cleanser.tree.type_of(block.record(record)).is_some_and(|own| own.has_children);
        let parents = found.iter().filter(|(record, _)| has_children(*record));
        self.parents.extend(parents.map(|(record, cause)| (block.index_in_input(*record), cause.clone())));
        self.add(found, problems);
        Ok(())
    }

    fn add(&self, duplicates: Vec<(u32, Cause)>, problems: &mut Vec<PendingProblem>) {
        let found = duplicates.into_iter().map(|(record, cause)| BlockProblem::of_record(record, cause));
        problems.extend(self.cleanser.describe_all(self.columns, found.collect(), self.settings));
        problems.sort_by_key(|problem| problem.at);
    }

    /// Gives the duplicates, among the discarded records too. `fates` may be empty if none is discarded.
    fn claim(&mut self, documents: &Documents<'_>, fates: &[Fate]) -> Result<Vec<(u32, Cause)>> {
        let mut duplicates = Vec::new();
        let Some(mut turn) = self.claimant.turn() else { return Ok(duplicates) };
        turn.withdraw(*self.start.get_or_insert(turn.mark()))?;
        // Each record that has claimed a key, with the state before it did.
        let mut claimants: Vec<(u32, Mark)> = Vec::with_capacity(self.keys.all.len());
        // The end of the last document that a duplicate has rejected.
        let mut rejected_until = 0;
        turn.go_through(&self.keys, |turn, key| {
            let record = key.record as usize;
            let is_clean = record >= rejected_until && fates.get(record).is_none_or(|fate| !fate.discarded);
            let before = turn.mark();
            let found = if is_clean { turn.claim(&self.keys, key) } else { turn.find(&self.keys, key) };
            let Some(first) = found? else {
                claimants.extend(is_clean.then_some((key.record, before)));
                return Ok(());
            };
            let unique = self.uniques[key.unique as usize];
            duplicates
                .push((key.record, Cause::Rule(Kind::Duplicate, words(&unique.words, &first), unique.fields.clone())));
            if !is_clean {
                return Ok(());
            }
            let document = documents.around(key.record);
            rejected_until = document.end;
            let outside = claimants.partition_point(|&(claimant, _)| (claimant as usize) < document.start);
            claimants.drain(outside..).next().map_or(Ok(()), |(_, before)| turn.withdraw(before))
        })?;
        Ok(duplicates)
    }

    /// Takes the keys that the records have in the layout which they are written in. With `is_final` they claim those,
    /// and each duplicate is given with the words for it.
    pub(super) fn add_written(&mut self, uniques: &[KeyColumns], is_final: bool) -> Result<Vec<(u32, Arc<str>)>> {
        let block = self.columns.block;
        let keys = self.claimant.encode(uniques, |record| block.explainer().line(block, record, None));
        let mut duplicates: Vec<(u32, Arc<str>)> = Vec::new();
        if let Some(mut turn) = self.claimant.turn().filter(|_| is_final) {
            turn.go_through(&keys, |turn, key| {
                let first = turn.claim(&keys, key)?;
                duplicates.extend(first.map(|first| (key.record, words(&uniques[key.unique as usize].words, &first))));
                Ok(())
            })?;
        }
        self.written_keys.get_or_insert(keys);
        Ok(duplicates)
    }

    /// The keys of the records that give no row and are in the reject file.
    pub(super) fn rejected_keys(&self, verdicts: &Verdicts) -> Vec<u8> {
        let mut bytes = Vec::new();
        let is_rejected =
            |record: u32| verdicts.fates[record as usize].discarded && verdicts.fates[record as usize].rejected;
        for keys in self.written_keys.iter().chain([&self.keys]) {
            keys.append_chosen(&mut bytes, is_rejected);
        }
        bytes
    }
}

impl Cleanser {
    /// For each record of a type, its index if it has a key. A copy of an ancestor has none, nor has a record that is
    /// filtered out, or that is in a reject file only for the sake of others.
    fn keyed_records(&self, columns: &BlockColumns<'_>, record_type: usize) -> Vec<Option<u32>> {
        let block = columns.block;
        let first_own = block.own_records().start as u32;
        let rows = Rows::of_output(record_type);
        let wanted = columns.passing(rows, &self.rules[record_type].filter, &mut Vec::new()).map(|passing| {
            let mut wanted = vec![false; block.records.len()];
            passing.set_indices().for_each(|row| wanted[columns.records(rows)[row] as usize] = true);
            wanted
        });
        let has_key = |&record: &u32| {
            let is_wanted = wanted.as_ref().is_none_or(|wanted| wanted[record as usize]);
            record >= first_own && is_wanted && block.record(record).standing.is_whole()
        };
        columns.records(Rows::of_records(record_type)).iter().map(|&record| Some(record).filter(has_key)).collect()
    }
}

fn words(fields: &str, FirstPlace { file, line }: &FirstPlace) -> Arc<str> {
    format!("it has the same {fields} as {}, line {line}", without_login(file)).into()
}
