//! Binds expressions, and puts each field after those that it uses.

use std::collections::HashMap;
use std::rc::Rc;

use super::field;
use super::names::HeaderField;
use super::repeats::found;
use super::shape::{Level, Shape};
use crate::cleanse::{Bound, Field, Repetitions, Step};
use crate::expr::Expr;
use crate::format::Tree;
use crate::job::{At, Checked, Job, Refusal};

/// How many fields may wait, each for a later one.
const WAITING_LIMIT: usize = 16;

pub struct Binder<'a> {
    pub job: &'a Job,
    pub tree: &'a Tree,
    pub shapes: &'a [Shape<'a>],
    /// `None` while the headers themselves are bound.
    pub headers: Option<&'a [HeaderField]>,
    pub used_headers: Vec<usize>,
    /// Whether `_line` or `_index` is used.
    pub numbers_records: bool,
    pub fields: Vec<Vec<Option<Field>>>,
    pub rows: Vec<Option<Repetitions>>,
    pub steps: Vec<Step>,
    waiting: Vec<Step>,
}

/// Where an expression is written.
#[derive(Clone, Copy)]
pub struct Site<'s, 'a> {
    pub table: usize,
    pub levels: &'s [Rc<Level<'a>>],
    /// The table that holds its key.
    pub at: &'s At,
}

impl<'a> Binder<'a> {
    /// Builds every field.
    pub fn new(
        job: &'a Job,
        tree: &'a Tree,
        shapes: &'a [Shape<'a>],
        headers: Option<&'a [HeaderField]>,
    ) -> Checked<Self> {
        let fields = shapes.iter().map(|shape| shape.flats.iter().map(|_| None).collect()).collect();
        let (rows, steps, waiting, used_headers) =
            (shapes.iter().map(|_| None).collect(), Vec::new(), Vec::new(), Vec::new());
        let mut binder =
            Binder { job, tree, shapes, headers, used_headers, numbers_records: false, fields, rows, steps, waiting };
        for (table, shape) in shapes.iter().enumerate() {
            for (field, flat) in shape.flats.iter().enumerate() {
                binder.need(Step::Field(table, field), &flat.at)?;
            }
            if let Some(level) = shape.repetitions.first() {
                binder.need(Step::Rows(table), &level.at)?;
            }
        }
        Ok(binder)
    }

    pub fn field(&self, table: usize, field: usize) -> &Field {
        self.fields[table][field].as_ref().expect("it was needed before")
    }

    pub fn need(&mut self, step: Step, at: &At) -> Checked<()> {
        match step {
            Step::Field(table, field) if self.fields[table][field].is_some() => return Ok(()),
            Step::Rows(table) if self.rows[table].is_some() => return Ok(()),
            _ if self.waiting.contains(&step) => return at.refuse("this field depends on itself"),
            _ if self.waiting.len() == WAITING_LIMIT => {
                return at.refuse("too many fields each use a later one; put a field after those that it uses");
            }
            _ => self.waiting.push(step),
        }
        let shapes = self.shapes;
        match step {
            Step::Field(table, index) => {
                self.fields[table][index] = Some(field::build(self, table, &shapes[table].flats[index])?)
            }
            Step::Rows(table) => {
                let Shape { repetitions, members, .. } = &shapes[table];
                members.iter().flatten().try_for_each(|&field| self.need(Step::Field(table, field), at))?;
                let present = repetitions.iter().map(|level| self.conditions(table, std::slice::from_ref(level)));
                self.rows[table] =
                    Some(Repetitions { present: present.collect::<Checked<_>>()?, members: members.clone() });
            }
        }
        self.steps.extend(self.waiting.pop());
        Ok(())
    }

    /// The tests that must hold for the innermost of these groups to be there.
    pub fn conditions(&mut self, table: usize, levels: &[Rc<Level<'a>>]) -> Checked<Vec<Bound>> {
        let mut tests = Vec::new();
        for (depth, level) in levels.iter().enumerate() {
            tests.extend(level.presence.map(|presence| self.presence(table, presence, &level.at)).transpose()?);
            let is_sparse = self.job.input.format.is_enclosed() && level.group.is_some_and(|group| group.rows);
            tests.extend(level.number.filter(|_| is_sparse && level.presence.is_none()).map(found));
            if let Some(text) = level.group.and_then(|group| group.only_if.as_ref()) {
                tests.push(self.test(Site { table, levels: &levels[..=depth], at: &level.at }, "only_if", text)?);
            }
        }
        Ok(tests)
    }

    pub fn test(&mut self, site: Site<'_, 'a>, key: &'static str, text: &str) -> Checked<Bound> {
        self.bind(site, key, text)?.with(site.at, Expr::into_test)
    }

    pub fn bind(&mut self, site: Site<'_, 'a>, key: &'static str, text: &str) -> Checked<Bound> {
        let at = site.at.key(key);
        let (mut inputs, mut slots, mut per_row, mut refusal) = (Vec::new(), HashMap::new(), false, None::<Refusal>);
        let expr = Expr::compile(text, &mut |name| match self.meaning(Site { at: &at, ..site }, name) {
            Ok(meaning) => {
                per_row |= meaning.per_row;
                let slot = *slots.entry(meaning.source.clone()).or_insert(inputs.len());
                inputs.extend((slot == inputs.len()).then_some(meaning.source));
                Ok((slot, meaning.kind))
            }
            Err(why) => Err(format!("{:?}", refusal.get_or_insert(why))),
        });
        match (refusal, expr) {
            (Some(refusal), _) => Err(refusal),
            (_, Err(why)) => at.refuse(format!("in `{key}`: {why}")),
            (_, Ok(expr)) => Ok(Bound { expr, inputs, per_row, key }),
        }
    }
}

impl Bound {
    /// The same inputs to a changed expression. `at` is the table that holds its key.
    pub(super) fn with(self, at: &At, change: impl FnOnce(Expr) -> Result<Expr, String>) -> Checked<Bound> {
        let expr = change(self.expr).map_err(|why| at.key(self.key).refusal(format!("in `{}`: {why}", self.key)))?;
        Ok(Bound { expr, ..self })
    }
}
