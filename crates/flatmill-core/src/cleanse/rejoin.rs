//! Makes one file of the inputs that follow each other in a `source` output: it keeps one header and one trailer.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::binding::ColumnSource;
use super::cleanser::Cleanser;
use super::columns::Rows;
use super::log::BlockLog;
use super::settings::Settings;
use super::total::{Stated, Total};
use crate::blocks::{Block, Record};
use crate::problem::Secrecy;
use crate::problem::show::Quoted;
use crate::value::column::value_at;

/// A hash of the type and the depth of each record. It shows whether all still have their parents when read again.
#[derive(Default)]
pub struct Shape(DefaultHasher);

impl Shape {
    pub fn add(&mut self, block: &Block, record: u32) {
        (block.record(record).record_type, block.ancestors(record).count()).hash(&mut self.0);
    }

    pub fn differs_from(&self, other: &Shape) -> bool {
        self.0.finish() != other.0.finish()
    }
}

/// Follows the records of several inputs, and says which of them one file has.
pub struct Rejoiner<'a> {
    cleanser: &'a Cleanser,
    /// For each record type, if a file has only one such record.
    headers: Vec<Option<FileHeader<'a>>>,
    /// Whether only such records have come so far.
    is_at_start: bool,
}

struct FileHeader<'a> {
    /// A type that only states a total may as well be a summary. It is known to be a header once it starts the file.
    is_certain: bool,
    /// What other records read of it.
    used: Vec<&'a ColumnSource>,
    /// Those values in the first such record.
    first: Option<Vec<String>>,
}

impl<'a> Rejoiner<'a> {
    pub fn new(cleanser: &'a Cleanser) -> Rejoiner<'a> {
        let headers = (0..cleanser.rules.len() as u16).map(|own| cleanser.file_header(own)).collect();
        Rejoiner { cleanser, headers, is_at_start: true }
    }

    /// Clears the flags of the file trailers that do not end the file, and of the file headers that repeat the first.
    pub fn leave_out(&mut self, block: &mut Block, settings: &Settings, chosen: &mut [bool]) -> Result<(), String> {
        let cleanser = self.cleanser;
        let mut headers = Vec::new();
        for index in block.own_records() {
            let record = &block.records[index];
            let Some(own) = cleanser.tree.type_of(record) else { continue };
            let ends_file = block.sequence.is_last && index + 1 == block.records.len();
            chosen[index] &= ends_file || !own.trailer || !own.parents.is_empty();
            match &mut self.headers[usize::from(record.record_type)] {
                Some(header) if header.is_certain || self.is_at_start => {
                    header.is_certain = true;
                    headers.push(index as u32);
                }
                _ => self.is_at_start = false,
            }
        }
        if headers.is_empty() {
            return Ok(());
        }
        let cut = cleanser.cut(block, &mut Vec::new());
        let columns = cleanser.read(block, &cut, &settings.headers, &mut BlockLog::default());
        for record in headers {
            let record_type = usize::from(block.record(record).record_type);
            let header = self.headers[record_type].as_mut().expect("the record is a header");
            let value_of = |source: &&ColumnSource| {
                let column = columns.column(Rows::of_records(record_type), source);
                value_at(&column, columns.row(record) as usize).to_string()
            };
            let values: Vec<_> = header.used.iter().map(value_of).collect();
            let Some(first) = &header.first else {
                header.first = Some(values);
                continue;
            };
            if let Some(at) = (0..values.len()).find(|&at| values[at] != first[at]) {
                let rules = &cleanser.rules[record_type];
                let secrecy =
                    header.used[at].own_field().map_or(Secrecy::Hidden, |field| rules.fields[field].label.secrecy);
                let what = match *header.used[at] {
                    ColumnSource::Field(field) => format!("`{}`", rules.fields[field].label.name),
                    _ => "a value".into(),
                };
                return Err(format!(
                    "a file has one `{}`, but those of the inputs differ in {what}, which other records read: {} and {}; \
                     put {{input}} in the output's path",
                    rules.name,
                    Quoted(&secrecy.mask(&first[at])),
                    Quoted(&secrecy.mask(&values[at])),
                ));
            }
            chosen[record as usize] = false;
        }
        Ok(())
    }

    /// Keeps a copy of the block from bringing back a header as the ancestor of a chosen record.
    pub fn detach(block: &mut Block) {
        block.records.iter_mut().for_each(|record| record.parent = Record::NO_PARENT);
    }
}

impl Cleanser {
    /// `None` unless the type has no parent, and a total of the file counts it against a constant or is stated by it.
    fn file_header(&self, own: u16) -> Option<FileHeader<'_>> {
        let own_type = &self.tree.types[usize::from(own)];
        let of_file = || self.totals.iter().filter(|total| total.is_taken_under(None));
        let counts_it = |total: &Total| {
            let [term] = &total.terms[..] else { return false };
            term.record_type == usize::from(own) && term.sum.is_none() && term.condition.is_none()
        };
        let is_counted = of_file().any(|total| self.is_constant(total) && counts_it(total));
        let states = of_file().any(|total| !self.is_constant(total) && total.stated.record_type() == Some(own));
        let is_header = own_type.parents.is_empty() && !own_type.trailer && (is_counted || states);
        is_header.then(|| FileHeader { is_certain: is_counted, used: self.used_by_others(own), first: None })
    }

    fn is_constant(&self, total: &Total) -> bool {
        let Stated::Field { record_type, field } = total.stated else { return false };
        self.rules[usize::from(record_type)].fields[field].value.as_ref().is_some_and(|bound| bound.inputs.is_empty())
    }

    /// What the records under one of this type read of it, apart from its totals and its place in the file.
    fn used_by_others(&self, own: u16) -> Vec<&ColumnSource> {
        let fields =
            self.rules.iter().flat_map(|rules| &rules.fields).flat_map(|it| it.value.iter().chain(&it.only_if));
        let tests = self.rules.iter().flat_map(|rules| rules.checks.iter().map(|it| &it.test).chain(&rules.filter));
        let terms = self.totals.iter().flat_map(|total| &total.terms).flat_map(|it| it.sum.iter().chain(&it.condition));
        let mut used = Vec::new();
        for mut source in fields.chain(tests).chain(terms).flat_map(|bound| &bound.inputs) {
            while let ColumnSource::Ancestor(other, inner) | ColumnSource::Merged(other, inner) = source {
                let is_value = match **inner {
                    ColumnSource::Field(field) => !self.is_stated(usize::from(*other), field),
                    ColumnSource::Line | ColumnSource::Index => false,
                    _ => true,
                };
                if *other == own && is_value && !used.contains(&&**inner) {
                    used.push(&**inner);
                }
                source = inner;
            }
        }
        used
    }
}
