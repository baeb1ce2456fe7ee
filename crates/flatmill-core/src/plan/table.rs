//! Builds a record type's checks, filter and output columns.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_schema::Schema;

use super::Mode;
use super::bind::{Binder, Site};
use super::longest::longest;
use super::shape::{COLUMN_LIMIT, too_wide};
use crate::cleanse::{Bound, Output, Source, Table};
use crate::job::{At, Checked, Record};
use crate::problem::show::Quoted;
use crate::problem::{Cause, Kind};
use crate::value::Type;

/// A table without its fields and rows, which are still the binder's. `outputs` counts the tables that are delivered.
pub fn table(binder: &mut Binder<'_>, mode: Mode, index: usize, outputs: &mut u16) -> Checked<Table> {
    let (job, at) = (binder.job, At::table("record").item(index));
    let record = &job.record[index];
    let name = record.name();
    if record.merge && !binder.shapes[index].repetitions.is_empty() {
        return at.key("merge").refuse("a merged record cannot have a group with `rows = true`");
    }
    let filter =
        record.filter.as_ref().map(|text| binder.test(Site { table: index, levels: &[], at: &at }, "filter", text));
    let (filter, checks) = (filter.transpose()?, checks(binder, mode, index, record, &at)?);
    let columns = if record.merge || record.ignore { Vec::new() } else { columns(binder, index, &at)? };
    let named = job.output.record.iter().any(|asked| asked == name);
    if named && columns.is_empty() {
        let why = if record.merge { "is merged into its parent" } else { "has no fields to output" };
        return At::table("output").key("record").refuse(format!("the record type `{name}` {why}, so it is no table"));
    }
    let output = (!columns.is_empty() && !job.output.leaves_out(name)).then(|| {
        *outputs += 1;
        let tells_place = places_told(binder, index, columns.iter().map(|(_, source, _)| source)).contains(&index);
        let longest = columns.iter().map(|(_, source, kind)| longest(binder.shapes, index, source, *kind)).collect();
        Output { tells_place, longest, ..output(*outputs - 1, columns) }
    });
    // The source has room for a record with no columns.
    let bare = job.output.is_source() && job.output.record.is_empty() && !record.ignore;
    let output = output.or_else(|| bare.then(|| self::output(0, Vec::new())));
    Ok(Table { name: name.into(), fields: Vec::new(), rows: None, checks, filter, output })
}

pub fn output(index: u16, columns: Vec<(String, Source, Type)>) -> Output {
    let fields: Vec<_> =
        columns.iter().map(|(name, _, kind)| arrow_schema::Field::new(name, kind.arrow(), true)).collect();
    let columns = columns.into_iter().map(|(_, source, _)| source).collect();
    Output {
        index,
        schema: Arc::new(Schema::new(fields)),
        columns,
        tells_place: false,
        lends_place: false,
        longest: Vec::new(),
    }
}

/// Gives tables their fields and rows.
pub fn complete(binder: &mut Binder<'_>, tables: &mut [Table]) {
    let mut lenders = HashSet::new();
    for (index, table) in tables.iter().enumerate() {
        let columns = table.output.iter().flat_map(|output| &output.columns);
        lenders.extend(places_told(binder, index, columns).into_iter().filter(|&other| other != index));
    }
    for lender in lenders {
        tables[lender].output.iter_mut().for_each(|output| output.lends_place = output.tells_place);
    }
    for ((table, fields), rows) in tables.iter_mut().zip(binder.fields.drain(..)).zip(binder.rows.drain(..)) {
        (table.fields, table.rows) = (fields.into_iter().flatten().collect(), rows);
    }
}

fn checks(binder: &mut Binder<'_>, mode: Mode, table: usize, record: &Record, at: &At) -> Checked<Vec<(Bound, Cause)>> {
    let kind = if record.trailer { Kind::ControlTotal } else { Kind::NotAllowed };
    let checks = record.checks.iter().enumerate().map(|(index, check)| {
        let test = binder.test(Site { table, levels: &[], at: &at.key("checks").item(index) }, "test", &check.test)?;
        let words = check.message.clone().unwrap_or_else(|| format!("the check {} fails", Quoted(&check.test)));
        Ok((test, Cause::Said(kind, words.into())))
    });
    // The job was checked whole before, so all that can fail now is a header line that a reject file lacks.
    let is_optional = record.trailer && mode == Mode::Resubmit;
    checks.filter(|check| check.is_ok() || !is_optional).collect()
}

/// A type's own columns, and then those of the types merged into it.
fn columns(binder: &mut Binder<'_>, table: usize, at: &At) -> Checked<Vec<(String, Source, Type)>> {
    let mut all = Vec::new();
    for (name, source) in &binder.shapes[table].columns {
        all.push((name.clone(), source.clone(), binder.typed(table, source.clone(), at)?.kind));
    }
    let mut names: HashSet<_> = all.iter().map(|(name, ..)| name.clone()).collect();
    for child in binder.merged(table) {
        let at = At::table("record").item(child);
        for (name, source, kind) in columns(binder, child, &at)? {
            if !names.insert(name.clone()) {
                let parent = &binder.tree.types[table].name;
                return at
                    .key("merge")
                    .refuse(format!("duplicate field name {}: `{parent}` has such a column already", Quoted(&name)));
            }
            all.push((name, Source::Merged(child as u16, Box::new(source)), kind));
        }
    }
    if all.len() > COLUMN_LIMIT { at.refuse(too_wide()) } else { Ok(all) }
}

/// The types from whose `_file`, `_line` or `_index` any of a type's columns comes, through any number of fields.
fn places_told<'b>(binder: &'b Binder<'_>, table: usize, columns: impl Iterator<Item = &'b Source>) -> HashSet<usize> {
    let mut left: Vec<_> = columns.map(|source| (table, source)).collect();
    let (mut seen, mut told) = (HashSet::new(), HashSet::new());
    while let Some((table, source)) = left.pop() {
        match source {
            Source::File | Source::Line | Source::Index => _ = told.insert(table),
            Source::Ancestor(above, source) => left.push((usize::from(*above), source)),
            &Source::Field(field) if seen.insert((table, field)) => {
                let inputs = binder.field(table, field).value.iter().flat_map(|value| &value.inputs);
                left.extend(inputs.map(|source| (table, source)));
            }
            _ => {}
        }
    }
    told
}
