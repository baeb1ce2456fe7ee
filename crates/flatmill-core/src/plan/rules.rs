//! Builds a record type's checks, filter and output columns.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_schema::Schema;

use super::bind::Binder;
use super::mode::Mode;
use super::names::{Site, source_of};
use super::unique::unique_keys;
use super::upsert_key::key_columns;
use crate::cleanse::{Check, ColumnSource, Output, RecordRules, WritingRules};
use crate::job::{self, At, Checked, Record};
use crate::layout::{COLUMN_LIMIT, too_wide};
use crate::problem::show::Quoted;
use crate::problem::{Cause, Kind};
use crate::value::Type;

pub(super) struct OutputColumn {
    pub name: String,
    pub source: ColumnSource,
    pub kind: Type,
}

/// The rules of every record type, as yet without their fields. Those stay with the binder until [`add_fields`].
pub(super) fn record_rules(binder: &mut Binder<'_>, mode: Mode) -> Checked<Vec<RecordRules>> {
    let mut all = Vec::new();
    let mut output_count = 0;
    for (record_type, record) in binder.job.record.iter().enumerate() {
        let at = At::table("record").item(record_type);
        if record.merge && !binder.names.layouts[record_type].row_groups.is_empty() {
            return at.key("merge").refuse("a merged record cannot have a group with `rows = true`");
        }
        let site = Site::of_record(record_type, &at);
        let filter = record.filter.as_ref().map(|text| binder.bind_test(site, "filter", text)).transpose()?;
        let checks = checks(binder, mode, record_type, record, &at)?;
        let unique = unique_keys(binder, record_type, &all, &at)?;
        let mut output = output_of(binder, mode, record_type, output_count, &at)?;
        output_count += u16::from(output.is_some());
        // A `source` output copies even the records that have no columns.
        let copies_all = binder.job.output.is_source() && binder.job.output.record.is_empty();
        if output.is_none() && copies_all && !record.ignore {
            output = Some(new_output(0, Vec::new()));
        }
        all.push(RecordRules {
            name: record.name().into(),
            fields: Vec::new(),
            row_group: None,
            checks,
            unique,
            filter,
            output,
            writing: WritingRules::default(),
        });
    }
    Ok(all)
}

/// Moves the fields and the groups with `rows = true` from the binder to the rules.
pub(super) fn add_fields(binder: &mut Binder<'_>, all: &mut [RecordRules]) {
    let mut referred_to = HashSet::new();
    for (record_type, rules) in all.iter().enumerate() {
        let columns = rules.output.iter().flat_map(|output| &output.columns);
        referred_to.extend(positions_shown(binder, record_type, columns).into_iter().filter(|&it| it != record_type));
    }
    for record_type in referred_to {
        if let Some(output) = &mut all[record_type].output {
            output.is_referred_to_by_position = output.shows_position;
        }
    }
    for ((rules, fields), row_group) in all.iter_mut().zip(binder.fields.drain(..)).zip(binder.row_groups.drain(..)) {
        rules.fields = fields.into_iter().flatten().collect();
        rules.row_group = row_group;
    }
}

pub(super) fn new_output(index: u16, columns: Vec<OutputColumn>) -> Output {
    let field = |column: &OutputColumn| arrow_schema::Field::new(&column.name, column.kind.arrow(), true);
    Output {
        index,
        schema: Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>())),
        columns: columns.into_iter().map(|column| column.source).collect(),
        shows_position: false,
        is_referred_to_by_position: false,
        key: Vec::new(),
    }
}

/// The table of a record type, if it has columns and is asked for. `index` is its index among the plan's outputs.
fn output_of(binder: &mut Binder<'_>, mode: Mode, record_type: usize, index: u16, at: &At) -> Checked<Option<Output>> {
    let job = binder.job;
    let record = &job.record[record_type];
    let name = record.name();
    let columns = if record.merge || record.ignore { Vec::new() } else { columns(binder, record_type, at)? };
    if columns.is_empty() && job.output.record.iter().any(|asked| asked == name) {
        let why = if record.merge { "is merged into its parent" } else { "has no fields to output" };
        return At::table("output").key("record").refuse(format!("the record type `{name}` {why}, so it is no table"));
    }
    if columns.is_empty() || job.output.leaves_out(name) {
        return Ok(None);
    }
    let sources = columns.iter().map(|column| &column.source);
    let shows_position = positions_shown(binder, record_type, sources).contains(&record_type);
    let key = key_of(job, name, &columns)?;
    let key_sources = key.iter().map(|&column| &columns[column].source);
    if mode == Mode::Resubmit && !positions_shown(binder, record_type, key_sources).is_empty() {
        return At::table("output").key("key").refuse(
            "the `key` comes from `_file`, `_line` or `_index`, so in a reject file it would find the wrong row; \
             correct the input itself, and run that again",
        );
    }
    Ok(Some(Output { shows_position, key, ..new_output(index, columns) }))
}

pub(super) fn key_of(job: &job::Job, table: &str, columns: &[OutputColumn]) -> Checked<Vec<usize>> {
    key_columns(job, table, &Vec::from_iter(columns.iter().map(|column| column.name.as_str())))
}

fn checks(binder: &mut Binder<'_>, mode: Mode, record_type: usize, record: &Record, at: &At) -> Checked<Vec<Check>> {
    let strict_checks = if binder.job.is_strict { &record.strict.checks[..] } else { &[] };
    let lists = [(&record.checks[..], at.key("checks")), (strict_checks, at.key("strict").key("checks"))];
    let checks =
        lists.iter().flat_map(|(list, at)| list.iter().enumerate().map(|(index, check)| (check, at.item(index))));
    let checks = checks.map(|(check, at)| bind_check(binder, record_type, check, &at));
    // The job was accepted in its first mode. So a check can fail to bind now only because it uses a header line that a
    // reject file lacks, and a trailer's check is then left out.
    let is_optional = record.trailer && mode == Mode::Resubmit;
    checks.filter(|check| check.is_ok() || !is_optional).collect()
}

fn bind_check(binder: &mut Binder<'_>, record_type: usize, check: &job::Check, at: &At) -> Checked<Check> {
    let kind = if binder.names.tree.types[record_type].trailer { Kind::ControlTotal } else { Kind::NotAllowed };
    let test = binder.bind_test(Site::of_record(record_type, at), "test", &check.test)?;
    let words = check.message.clone().unwrap_or_else(|| format!("the check {} fails", Quoted(&check.test)));
    let fields = test.inputs.iter().filter_map(ColumnSource::own_field).collect();
    Ok(Check { test, cause: Cause::Rule(kind, words.into(), fields) })
}

/// A type's own columns, and then those of the types merged into it.
fn columns(binder: &mut Binder<'_>, record_type: usize, at: &At) -> Checked<Vec<OutputColumn>> {
    let mut all = Vec::new();
    for (name, named) in &binder.names.layouts[record_type].columns {
        let source = source_of(*named);
        all.push(OutputColumn { name: name.clone(), kind: binder.type_of(record_type, &source, at)?.kind, source });
    }
    let mut names: HashSet<_> = all.iter().map(|column| column.name.clone()).collect();
    for child in binder.names.merged_into(record_type) {
        let at = At::table("record").item(child);
        for column in columns(binder, child, &at)? {
            if !names.insert(column.name.clone()) {
                let (name, parent) = (Quoted(&column.name), &binder.names.tree.types[record_type].name);
                return at
                    .key("merge")
                    .refuse(format!("duplicate field name {name}: `{parent}` has such a column already"));
            }
            all.push(OutputColumn { source: ColumnSource::Merged(child as u16, Box::new(column.source)), ..column });
        }
    }
    if all.len() > COLUMN_LIMIT { at.refuse(too_wide()) } else { Ok(all) }
}

/// The record types whose `_file`, `_line` or `_index` goes into any of these columns, through any number of fields.
fn positions_shown<'b>(
    binder: &'b Binder<'_>,
    record_type: usize,
    columns: impl Iterator<Item = &'b ColumnSource>,
) -> HashSet<usize> {
    let mut to_visit: Vec<_> = columns.map(|source| (record_type, source)).collect();
    let mut visited_fields = HashSet::new();
    let mut shown = HashSet::new();
    while let Some((record_type, source)) = to_visit.pop() {
        match source {
            ColumnSource::File | ColumnSource::Line | ColumnSource::Index => _ = shown.insert(record_type),
            ColumnSource::Ancestor(above, source) => to_visit.push((usize::from(*above), source)),
            &ColumnSource::Field(field) if visited_fields.insert((record_type, field)) => {
                let inputs = binder.field(record_type, field).value.iter().flat_map(|value| &value.inputs);
                to_visit.extend(inputs.map(|source| (record_type, source)));
            }
            _ => {}
        }
    }
    shown
}
