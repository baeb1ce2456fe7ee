//! Finds the records whose `unique` key an earlier clean record has, and has the clean ones claim theirs.

use super::cleanser::Cleanser;
use super::columns::{BlockColumns, Rows};
use super::describe::PendingProblem;
use super::document::Documents;
use super::rules::RecordRules;
use super::settings::Settings;
use super::verdict::{Fate, Verdicts};
use crate::blocks::BlockProblem;
use crate::error::Result;
use crate::problem::{Cause, Kind};
use crate::unique::{BlockKeys, Claimant, FirstPlace, KeyColumns, Mark, duplicate_words};

/// One block's search for duplicates. It can be tried again, as it must be if the output refuses some rows.
pub(super) struct DuplicateSearch<'a> {
    cleanser: &'a Cleanser,
    columns: &'a BlockColumns<'a>,
    settings: &'a Settings,
    claimant: &'a Claimant,
    /// The job's own keys, and those that a written layout has given so far.
    keys: BlockKeys,
    /// For each record, whether its `filter` leaves it out. Such a record is not compared.
    is_filtered: Vec<bool>,
    /// For each record, whether a written layout has given its keys.
    has_written_keys: Vec<bool>,
    /// The state of the claims before the block's first try.
    start: Option<Mark>,
    /// The duplicates that may have records under them in a later block, each with its `_index`. Before the first try
    /// these are the earlier blocks'.
    pub parents: Vec<(u64, Cause)>,
}

impl RecordRules {
    /// The values of the `unique` with this index, in the records of the type. `records` has what each of those is
    /// called, if it is to have a key.
    pub(crate) fn key_columns(
        &self,
        index: usize,
        columns: &BlockColumns<'_>,
        record_type: usize,
        records: Vec<Option<u32>>,
    ) -> KeyColumns {
        let key = &self.unique[index];
        KeyColumns {
            id: key.id,
            record_type: self.name.clone(),
            words: key.words.clone(),
            fields: key.fields.clone(),
            columns: key.sources.iter().map(|source| columns.column(Rows::of_records(record_type), source)).collect(),
            value_count: key.sources.partition_point(|source| !source.is_place()),
            records,
        }
    }
}

impl<'a> DuplicateSearch<'a> {
    /// Does all that needs no knowledge of other blocks. `None` if the run has no unique keys.
    pub(super) fn new(cleanser: &'a Cleanser, columns: &'a BlockColumns<'a>, settings: &'a Settings) -> Option<Self> {
        let block = columns.block;
        let mut search = DuplicateSearch {
            cleanser,
            columns,
            settings,
            claimant: settings.claimant.as_ref()?,
            keys: BlockKeys::default(),
            is_filtered: vec![false; block.records.len()],
            has_written_keys: vec![false; block.records.len()],
            start: None,
            parents: Vec::new(),
        };
        // A copy of an ancestor has no key, nor has a record that is in a reject file only for the sake of others.
        let first_own = block.own_records().start as u32;
        let with_key =
            |&record: &u32| (record >= first_own && block.record(record).standing.is_whole()).then_some(record);
        let mut uniques = Vec::new();
        for (record_type, rules) in cleanser.rules.iter().enumerate().filter(|(_, rules)| !rules.unique.is_empty()) {
            let records = || columns.records(Rows::of_records(record_type)).iter().map(with_key).collect();
            uniques
                .extend((0..rules.unique.len()).map(|index| rules.key_columns(index, columns, record_type, records())));
            search.note_filtered(record_type);
        }
        search.encode(uniques);
        Some(search)
    }

    fn note_filtered(&mut self, record_type: usize) {
        let rows = Rows::of_output(record_type);
        let filter = &self.cleanser.rules[record_type].filter;
        let Some(passing) = self.columns.passing(rows, filter, &mut Vec::new()) else { return };
        let records = self.columns.records(rows);
        records.iter().for_each(|&record| self.is_filtered[record as usize] = true);
        passing.set_indices().for_each(|row| self.is_filtered[records[row] as usize] = false);
    }

    fn encode(&mut self, uniques: Vec<KeyColumns>) {
        let block = self.columns.block;
        self.keys = self.claimant.encode(uniques, |record| block.explainer().line(block, record, None));
    }

    /// Takes the keys that the records have in the layout which they are written in, and says whether any is new.
    pub(super) fn learn_written_keys(&mut self, mut written: Vec<KeyColumns>) -> bool {
        for record in written.iter_mut().flat_map(|unique| &mut unique.records) {
            record.take_if(|record| self.has_written_keys[*record as usize]);
        }
        written.retain(|unique| unique.records.iter().any(Option::is_some));
        if written.is_empty() {
            return false;
        }
        for &record in written.iter().flat_map(|unique| unique.records.iter().flatten()) {
            self.has_written_keys[record as usize] = true;
        }
        let known = std::mem::take(&mut self.keys.uniques);
        self.encode([known, written].concat());
        true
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
            if self.is_filtered[record] {
                return Ok(());
            }
            let is_clean = record >= rejected_until && fates.get(record).is_none_or(|fate| !fate.discarded);
            let before = turn.mark();
            let found = if is_clean { turn.claim(&self.keys, key) } else { turn.find(&self.keys, key) };
            let Some(first) = found? else {
                claimants.extend(is_clean.then_some((key.record, before)));
                return Ok(());
            };
            duplicates.push((key.record, cause(self.keys.unique(key), &first)));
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

    /// The keys of the records that give no row and are in the reject file.
    pub(super) fn rejected_keys(&self, verdicts: &Verdicts) -> Vec<u8> {
        self.keys.of_records(|record| {
            matches!(verdicts.fates[record as usize], Fate { discarded: true, rejected: true, .. })
        })
    }
}

fn cause(unique: &KeyColumns, FirstPlace { file, line }: &FirstPlace) -> Cause {
    let words = duplicate_words(&unique.words, file, *line);
    Cause::Rule(Kind::Duplicate, words.into(), unique.fields.clone())
}
