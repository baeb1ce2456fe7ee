//! Finds what the names in an expression stand for, and puts each field after those that it uses.

use std::collections::HashMap;
use std::rc::Rc;

use super::field;
use super::shape::{Level, Shape};
use crate::cleanse::{Bound, Field, Repetitions, Source, Step};
use crate::expr::{Expr, Name};
use crate::format::Tree;
use crate::job::{At, Checked, Job, Refusal};
use crate::problem::show::{Escaped, suggestion};
use crate::value::Type;

/// How many fields may wait, each for a later one.
const WAITING_LIMIT: usize = 16;

/// A header's field, as a record sees it.
pub struct HeaderField {
    pub header: String,
    pub name: String,
    pub kind: Type,
    pub line: Option<i64>,
    /// Under `--resubmit`: whether its line is not in a reject file.
    pub lost: bool,
}

pub struct Binder<'a> {
    pub job: &'a Job,
    pub tree: &'a Tree,
    pub shapes: &'a [Shape<'a>],
    /// `None` while the headers themselves are bound.
    pub headers: Option<&'a [HeaderField]>,
    pub used_headers: Vec<usize>,
    pub fields: Vec<Vec<Option<Field>>>,
    pub rows: Vec<Option<Repetitions>>,
    pub steps: Vec<Step>,
    waiting: Vec<Step>,
}

/// What a name stands for.
#[derive(Clone)]
pub struct Meaning {
    pub source: Source,
    pub kind: Type,
    pub per_row: bool,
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
        let mut binder = Binder { job, tree, shapes, headers, used_headers, fields, rows, steps, waiting };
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

    fn need(&mut self, step: Step, at: &At) -> Checked<()> {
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

    fn meaning(&mut self, site: Site<'_, 'a>, Name { qualifier, name }: &Name) -> Checked<Meaning> {
        let (table, at) = (site.table, site.at);
        let Some(qualifier) = qualifier else { return self.own(site, name)?.ok_or_else(|| self.unknown(site, name)) };
        let Some(headers) = self.headers else {
            let level = Level { key: format!("{qualifier}\0"), group: None, number: None, at: at.clone() };
            let site = Site { levels: &[Rc::new(level)], ..site };
            return self.own(site, name)?.ok_or_else(|| self.unknown(site, name));
        };
        if let Some(other) = self.tree.types.iter().position(|node| *node.name == **qualifier) {
            let site = Site { table: other, levels: &[], at };
            let wrap = match (table as u16, other as u16) {
                _ if other == table => None,
                (own, other) if self.tree.is_under(own, other) => Some(Source::Ancestor as fn(_, _) -> _),
                _ if self.merged(table).any(|child| child == other) => Some(Source::Merged as fn(_, _) -> _),
                _ => {
                    return at.refuse(format!("`{qualifier}` is not an ancestor of `{}`", self.tree.types[table].name));
                }
            };
            let meaning = self.own(site, name)?.ok_or_else(|| self.unknown(site, name))?;
            return match wrap {
                None => Ok(meaning),
                Some(_) if meaning.per_row => {
                    at.refuse(format!("`{qualifier}.{name}` has a value for each row, and not one for the record"))
                }
                Some(wrap) => Ok(Meaning { source: wrap(other as u16, Box::new(meaning.source)), ..meaning }),
            };
        }
        let index = header_field(headers, qualifier, name, self.tree, at)?;
        if headers[index].line.is_some_and(|line| line < 0) {
            return at.refuse(format!(
                "`{qualifier}.{name}` has a negative `line`, so records come before it and cannot use it"
            ));
        }
        if headers[index].lost {
            return at.refuse(format!("`{qualifier}.{name}` is not on one of the `header_lines` that a reject file carries, so `--resubmit` cannot read it"));
        }
        self.used_headers.push(index);
        Ok(Meaning { source: Source::Header(index), kind: headers[index].kind, per_row: false })
    }

    /// A bare name: in the groups around it, in its record, among those merged into that, or built in.
    pub fn own(&mut self, site: Site<'_, 'a>, name: &str) -> Checked<Option<Meaning>> {
        let (table, names) = (site.table, &self.shapes[site.table].names);
        let within = site.levels.iter().rev().find_map(|level| {
            let number = level.number.filter(|_| level.group.is_some_and(|group| group.name.as_deref() == Some(name)));
            names.get(&format!("{}{name}", level.key)).cloned().or(number.map(Source::Constant))
        });
        let built_in = match name {
            "_file" => Some(Source::File),
            "_line" if self.headers.is_some() => Some(Source::Line),
            "_index" if self.headers.is_some() => Some(Source::Index),
            _ => None,
        };
        if let Some(source) = within.or_else(|| names.get(name).cloned()).or(built_in) {
            return self.typed(table, source, site.at).map(Some);
        }
        for child in self.merged(table).collect::<Vec<_>>() {
            if let Some(meaning) = self.own(Site { table: child, levels: &[], at: site.at }, name)? {
                return Ok(Some(Meaning { source: Source::Merged(child as u16, Box::new(meaning.source)), ..meaning }));
            }
        }
        Ok(None)
    }

    pub fn typed(&mut self, table: usize, source: Source, at: &At) -> Checked<Meaning> {
        let (kind, per_row) = match source {
            Source::Field(field) => {
                self.need(Step::Field(table, field), at)?;
                (self.field(table, field).kind, self.field(table, field).per_row)
            }
            Source::Member(member) => {
                self.need(Step::Rows(table), at)?;
                (self.field(table, self.shapes[table].members[member][0]).kind, true)
            }
            Source::Number => self.need(Step::Rows(table), at).map(|()| (Type::Integer, true))?,
            Source::File => (Type::Text, false),
            _ => (Type::Integer, false),
        };
        Ok(Meaning { source, kind, per_row })
    }

    /// The types that are merged into this one.
    pub fn merged(&self, table: usize) -> impl Iterator<Item = usize> + use<'a> {
        let types = self.tree.types.iter().enumerate();
        types.filter(move |(_, node)| node.merge && node.parents.contains(&(table as u16))).map(|(child, _)| child)
    }

    fn unknown(&self, site: Site<'_, 'a>, name: &str) -> Refusal {
        let key = site.levels.last().map_or("", |level| &level.key);
        let own = self.shapes[site.table].names.keys().map(|known| known.strip_prefix(key).unwrap_or(known));
        let mut known: Vec<_> =
            own.filter(|known| !known.starts_with('\0')).map(|known| known.replace('\0', ".")).collect();
        known.extend(self.headers.into_iter().flatten().map(|field| format!("{}.{}", field.header, field.name)));
        known.sort();
        let qualified = known.iter().find(|known| known.split_once('.').is_some_and(|(_, field)| field == name));
        let advice = match qualified {
            Some(known) => format!("; did you mean `{known}`?"),
            None => suggestion(name, known.iter().map(String::as_str).chain(["_file", "_line", "_index"])),
        };
        site.at.refusal(format!(
            "no field is named `{}{}`{advice}",
            key.strip_suffix('\0').map_or(String::new(), |header| format!("{header}.")),
            Escaped(name)
        ))
    }
}

/// The place of a header's field.
pub fn header_field(headers: &[HeaderField], header: &str, name: &str, tree: &Tree, at: &At) -> Checked<usize> {
    headers.iter().position(|field| field.header == header && field.name == name).ok_or_else(|| {
        let fields = headers.iter().filter(|field| field.header == header).map(|field| field.name.as_str());
        let names = headers.iter().map(|field| field.header.as_str()).chain(tree.types.iter().map(|node| &*node.name));
        at.refusal(match fields.clone().next() {
            Some(_) => format!("the header `{header}` has no field `{name}`{}", suggestion(name, fields)),
            None => format!("no header or record type is named `{header}`{}", suggestion(header, names)),
        })
    })
}

impl Bound {
    /// The same inputs to a changed expression. `at` is the table that holds its key.
    pub(super) fn with(self, at: &At, change: impl FnOnce(Expr) -> Result<Expr, String>) -> Checked<Bound> {
        let expr = change(self.expr).map_err(|why| at.key(self.key).refusal(format!("in `{}`: {why}", self.key)))?;
        Ok(Bound { expr, ..self })
    }
}
