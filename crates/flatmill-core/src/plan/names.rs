//! Finds what the names in an expression stand for.

use std::rc::Rc;

use super::bind::{Binder, Site};
use super::shape::Level;
use crate::cleanse::{Source, Step};
use crate::expr::Name;
use crate::format::Tree;
use crate::job::{At, Checked, Refusal};
use crate::problem::show::{Escaped, suggestion};
use crate::value::Type;

/// A header's field, as a record sees it.
pub struct HeaderField {
    pub header: String,
    pub name: String,
    pub kind: Type,
    pub line: Option<i64>,
    /// Under `--resubmit`: whether its line is not in a reject file.
    pub lost: bool,
}

/// What a name stands for.
#[derive(Clone)]
pub struct Meaning {
    pub source: Source,
    pub kind: Type,
    pub per_row: bool,
}

impl<'a> Binder<'a> {
    pub fn meaning(&mut self, site: Site<'_, 'a>, Name { qualifier, name }: &Name) -> Checked<Meaning> {
        let (table, at) = (site.table, site.at);
        let Some(qualifier) = qualifier else { return self.own(site, name)?.ok_or_else(|| self.unknown(site, name)) };
        let Some(headers) = self.headers else {
            let level =
                Level { key: format!("{qualifier}\0"), group: None, number: None, presence: None, at: at.clone() };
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
        self.numbers_records |= matches!(source, Source::Line | Source::Index);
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
