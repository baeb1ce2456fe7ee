//! Binds expressions to what they name, and puts each field after those that it uses.
//!
//! An expression may name a later field, whose type is not known yet. That field is then built first, so building a
//! field, binding an expression and typing a name call each other.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::StringArray;

use super::constants::{Constant, constant};
use super::field::{change_expr, field_rules};
use super::names::{Names, Site};
use crate::cleanse::{BoundExpr, ColumnSource, Computation, FieldRules, RowGroup};
use crate::expr::{Expr, Name, Scope};
use crate::job::{At, Checked, Feature, Job, Refusal};
use crate::layout::{Group, Presence};
use crate::lookup::ListIndex;
use crate::restrictions::list_index;
use crate::value::Type;

/// How many fields may wait, each for a later one.
const WAITING_LIMIT: usize = 16;

pub(super) struct Binder<'a> {
    pub job: &'a Job,
    pub names: Names<'a>,
    /// The indexes of the header fields that expressions use.
    pub used_headers: Vec<usize>,
    /// Whether `_line` or `_index` is used.
    pub numbers_records: bool,
    /// For each record type, the rules of each field that has been built.
    pub fields: Vec<Vec<Option<FieldRules>>>,
    /// For each record type, its group with `rows = true` once that has been built.
    pub row_groups: Vec<Option<RowGroup>>,
    /// What has been built, in an order in which nothing comes before what it uses.
    pub computations: Vec<Computation>,
    /// What is being built. Each waits for the one after it.
    waiting: Vec<Computation>,
}

#[derive(Clone, Copy)]
pub(super) struct ColumnType {
    pub kind: Type,
    /// Whether it has a value for each repetition of a group with `rows = true`, and not one for each record.
    pub per_row: bool,
}

impl<'a> Binder<'a> {
    /// Builds every field.
    pub(super) fn new(job: &'a Job, names: Names<'a>) -> Checked<Binder<'a>> {
        let mut binder = Binder {
            job,
            names,
            used_headers: Vec::new(),
            numbers_records: false,
            fields: names.layouts.iter().map(|layout| layout.fields.iter().map(|_| None).collect()).collect(),
            row_groups: names.layouts.iter().map(|_| None).collect(),
            computations: Vec::new(),
            waiting: Vec::new(),
        };
        for (record_type, layout) in names.layouts.iter().enumerate() {
            for (index, field) in layout.fields.iter().enumerate() {
                binder.need(Computation::Field { record_type, field: index }, &field.at)?;
            }
            if let Some(group) = layout.row_groups.first() {
                binder.need(Computation::Rows { record_type }, &group.at)?;
            }
        }
        if job.has_sensitive_fields() {
            binder.spread_secrecy();
        }
        Ok(binder)
    }

    /// The rules of a field that has been built.
    pub(super) fn field(&self, record_type: usize, field: usize) -> &FieldRules {
        self.fields[record_type][field].as_ref().expect("the field was needed before")
    }

    /// Builds a computation, unless it is built already. `at` is what needs it.
    fn need(&mut self, computation: Computation, at: &At) -> Checked<()> {
        let is_built = match computation {
            Computation::Field { record_type, field } => self.fields[record_type][field].is_some(),
            Computation::Rows { record_type } => self.row_groups[record_type].is_some(),
        };
        if is_built {
            return Ok(());
        }
        if self.waiting.contains(&computation) {
            return at.refuse("this field depends on itself");
        }
        if self.waiting.len() == WAITING_LIMIT {
            return at.refuse("too many fields each use a later one; put a field after those that it uses");
        }
        self.waiting.push(computation);
        match computation {
            Computation::Field { record_type, field } => {
                self.fields[record_type][field] = Some(self.build_field(record_type, field)?);
            }
            Computation::Rows { record_type } => self.row_groups[record_type] = Some(self.build_rows(record_type, at)?),
        }
        self.computations.extend(self.waiting.pop());
        Ok(())
    }

    fn build_field(&mut self, record_type: usize, index: usize) -> Checked<FieldRules> {
        let field = &self.names.layouts[record_type].fields[index];
        let site = Site { record_type, groups: &field.groups, at: &field.at };
        let mut only_if = self.conditions(record_type, &field.groups)?;
        if let Some(presence) = field.presence {
            only_if.push(self.presence_test(record_type, presence, &field.at)?);
        }
        if let Some(text) = &field.keys.only_if {
            only_if.push(self.bind_test(site, "only_if", text)?);
        }
        let value = field.keys.value.as_ref().map(|text| self.bind(site, "value", text)).transpose()?;
        field_rules(field, value, only_if, self.job)
    }

    fn build_rows(&mut self, record_type: usize, at: &At) -> Checked<RowGroup> {
        let layout = &self.names.layouts[record_type];
        for &field in layout.row_columns.iter().flatten() {
            self.need(Computation::Field { record_type, field }, at)?;
        }
        let presence = layout.row_groups.iter().map(|group| self.conditions(record_type, std::slice::from_ref(group)));
        Ok(RowGroup { presence: presence.collect::<Checked<_>>()?, columns: layout.row_columns.clone() })
    }

    /// The tests that must hold for the innermost of these groups to be there.
    fn conditions(&mut self, record_type: usize, groups: &[Rc<Group<'a>>]) -> Checked<Vec<BoundExpr>> {
        // Where records are enclosed, an absent repetition is simply left out, and framing counts those that are there.
        let counts_repetitions = self.job.input.format.has(Feature::Enclosed);
        let mut tests = Vec::new();
        for (depth, group) in groups.iter().enumerate() {
            let gives_rows = group.keys.is_some_and(|keys| keys.rows);
            match (group.presence, group.number) {
                (Some(presence), _) => tests.push(self.presence_test(record_type, presence, &group.at)?),
                (None, Some(number)) if gives_rows && counts_repetitions => tests.push(found_test(number)),
                _ => {}
            }
            if let Some(text) = group.keys.and_then(|keys| keys.only_if.as_ref()) {
                let site = Site { record_type, groups: &groups[..=depth], at: &group.at };
                tests.push(self.bind_test(site, "only_if", text)?);
            }
        }
        Ok(tests)
    }

    /// The test that the field which a `repeat_from` names counts as far as this repetition.
    fn presence_test(&mut self, record_type: usize, presence: Presence, at: &At) -> Checked<BoundExpr> {
        let count = ColumnSource::Field(presence.count_field);
        let ColumnType { kind, per_row } = self.type_of(record_type, &count, at)?;
        let expr = reaches(presence.number, kind).map_err(|why| at.key("repeat_from").refusal(why))?;
        Ok(BoundExpr { expr, inputs: vec![count], per_row, key: "repeat_from" })
    }

    /// Binds an expression that must be true or false.
    pub(super) fn bind_test(&mut self, site: Site<'_, 'a>, key: &'static str, text: &str) -> Checked<BoundExpr> {
        change_expr(self.bind(site, key, text)?, site.at, Expr::into_test)
    }

    pub(super) fn bind(&mut self, site: Site<'_, 'a>, key: &'static str, text: &str) -> Checked<BoundExpr> {
        let at = site.at.key(key);
        let site = Site { at: &at, ..site };
        let mut scope = SiteScope {
            binder: self,
            site,
            inputs: Vec::new(),
            indexes: HashMap::new(),
            per_row: false,
            refusal: None,
        };
        let expr = Expr::compile_in(text, &mut scope);
        let SiteScope { inputs, per_row, refusal, .. } = scope;
        match (refusal, expr) {
            (Some(refusal), _) => Err(refusal),
            (None, Err(why)) => at.refuse(format!("in `{key}`: {why}")),
            (None, Ok(expr)) => Ok(BoundExpr { expr, inputs, per_row, key }),
        }
    }

    /// What a name in an expression stands for, and its type.
    pub(super) fn input(&mut self, site: Site<'_, 'a>, name: &Name) -> Checked<(ColumnSource, ColumnType)> {
        let source = self.names.resolve(site, name)?;
        let column = self.type_of(site.record_type, &source, site.at)?;
        let is_of_other_record = matches!(source, ColumnSource::Ancestor(..) | ColumnSource::Merged(..));
        if let Some(qualifier) = name.qualifier.as_ref().filter(|_| is_of_other_record && column.per_row) {
            let name = &name.name;
            return site
                .at
                .refuse(format!("`{qualifier}.{name}` has a value for each row, and not one for the record"));
        }
        Ok((source, column))
    }

    /// The type of a source. Whatever the source needs is built first, and noted as used.
    pub(super) fn type_of(&mut self, record_type: usize, source: &ColumnSource, at: &At) -> Checked<ColumnType> {
        let of_record = |kind| ColumnType { kind, per_row: false };
        Ok(match source {
            &ColumnSource::Field(field) => {
                self.need(Computation::Field { record_type, field }, at)?;
                let rules = self.field(record_type, field);
                ColumnType { kind: rules.kind, per_row: rules.per_row }
            }
            &ColumnSource::RowColumn(column) => {
                self.need(Computation::Rows { record_type }, at)?;
                let first_field = self.names.layouts[record_type].row_columns[column][0];
                ColumnType { kind: self.field(record_type, first_field).kind, per_row: true }
            }
            ColumnSource::RowNumber => {
                self.need(Computation::Rows { record_type }, at)?;
                ColumnType { kind: Type::Integer, per_row: true }
            }
            ColumnSource::Ancestor(other, source) | ColumnSource::Merged(other, source) => {
                self.type_of(usize::from(*other), source, at)?
            }
            &ColumnSource::Header(field) => {
                self.used_headers.push(field);
                of_record(self.names.header_fields()[field].kind)
            }
            ColumnSource::Line | ColumnSource::Index => {
                self.numbers_records = true;
                of_record(Type::Integer)
            }
            ColumnSource::File | ColumnSource::Text => of_record(Type::Text),
            ColumnSource::Constant(_) | ColumnSource::RepetitionsFound | ColumnSource::Counter(_) => {
                of_record(Type::Integer)
            }
        })
    }
}

/// What the names in one expression stand for.
struct SiteScope<'b, 's, 'a> {
    binder: &'b mut Binder<'a>,
    site: Site<'s, 'a>,
    inputs: Vec<ColumnSource>,
    /// The index of each source among `inputs`.
    indexes: HashMap<ColumnSource, usize>,
    per_row: bool,
    /// The compiler's errors are plain text, but the refusal of a name also has its line in the job. So such a refusal
    /// is kept here, and the compiler is only told to give up.
    refusal: Option<Refusal>,
}

impl Scope for SiteScope<'_, '_, '_> {
    fn input(&mut self, name: &Name) -> Result<(usize, Type), String> {
        let (source, column) = self.binder.input(self.site, name).map_err(|why| {
            self.refusal.get_or_insert(why);
            String::new()
        })?;
        self.per_row |= column.per_row;
        let index = *self.indexes.entry(source.clone()).or_insert(self.inputs.len());
        self.inputs.extend((index == self.inputs.len()).then_some(source));
        Ok((index, column.kind))
    }

    /// A field that has the same name wins.
    fn constant(&mut self, name: &Name) -> Result<Option<Constant>, String> {
        if self.binder.names.resolve(self.site, name).is_ok() { Ok(None) } else { constant(self.binder.job, name) }
    }

    fn list(&mut self, name: &str, key: Type, heading: &str) -> Result<(Arc<ListIndex>, StringArray), String> {
        let job = self.binder.job;
        Ok((list_index(job, name, key)?, job.list_named(name)?.column(heading)?))
    }
}

/// The test that framing found this repetition of the group with `rows = true`.
fn found_test(number: u32) -> BoundExpr {
    let expr = reaches(number, Type::Integer).expect("integers compare");
    BoundExpr { expr, inputs: vec![ColumnSource::RepetitionsFound], per_row: false, key: "rows" }
}

/// The test that its one input, a count of this type, is at least `number`.
fn reaches(number: u32, count: Type) -> Result<Expr, String> {
    Expr::compile(&format!("n >= {number}"), &mut |_| Ok((0, count))).and_then(Expr::into_test)
}
