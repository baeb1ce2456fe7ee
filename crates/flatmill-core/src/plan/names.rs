//! Finds what the names in an expression stand for.

use std::rc::Rc;
use std::sync::Arc;

use crate::blocks::RecordTree;
use crate::cleanse::{ColumnSource, Counter};
use crate::expr::Name;
use crate::job::{At, Checked, Refusal};
use crate::layout::{Group, Layout, Named};
use crate::problem::Label;
use crate::problem::show::{Escaped, suggestion};
use crate::value::Type;

/// A header's field, as a record sees it.
pub(super) struct HeaderField {
    pub header: String,
    pub label: Arc<Label>,
    pub kind: Type,
    pub line: Option<i64>,
    /// Under `--resubmit`: whether it needs a line that a reject file lacks.
    pub is_lost: bool,
}

/// Where an expression is written.
#[derive(Clone, Copy)]
pub(super) struct Site<'s, 'a> {
    pub record_type: usize,
    /// The groups around it, outermost first.
    pub groups: &'s [Rc<Group<'a>>],
    /// The table that holds its key.
    pub at: &'s At,
}

impl<'s> Site<'s, '_> {
    /// A key of a record type that is in no group.
    pub(super) fn of_record(record_type: usize, at: &'s At) -> Self {
        Site { record_type, groups: &[], at }
    }
}

/// All that an expression can name.
#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub tree: &'a RecordTree,
    /// One for each record type.
    pub layouts: &'a [Layout<'a>],
    /// `None` for the expressions of the headers themselves, whose one layout is then in `layouts`.
    pub headers: Option<&'a [HeaderField]>,
    /// Set for the expressions that are evaluated only when writing.
    pub writing: Option<WritingNames>,
}

/// What such an expression can name besides the counters.
#[derive(Clone, Copy)]
pub(super) struct WritingNames {
    /// The type that the expression's own type balances. The last record of the run counts as its parent.
    pub balanced: Option<u16>,
}

pub(super) fn source_of(named: Named) -> ColumnSource {
    match named {
        Named::Field(field) => ColumnSource::Field(field),
        Named::RowColumn(column) => ColumnSource::RowColumn(column),
        Named::RowNumber => ColumnSource::RowNumber,
    }
}

impl<'a> Names<'a> {
    pub(super) fn resolve(&self, site: Site<'_, 'a>, Name { qualifier, name }: &Name) -> Checked<ColumnSource> {
        let Some(qualifier) = qualifier else { return self.bare_name(site, name) };
        if self.headers.is_none() {
            let groups = [Rc::new(Group::of_header(qualifier, site.at))];
            return self.bare_name(Site { groups: &groups, ..site }, name);
        }
        match self.tree.types.iter().position(|own| *own.name == **qualifier) {
            Some(other) => self.field_of_type(site, other, name),
            None => self.usable_header_field(qualifier, name, site.at).map(ColumnSource::Header),
        }
    }

    fn bare_name(&self, site: Site<'_, 'a>, name: &str) -> Checked<ColumnSource> {
        self.look_up(site, name).ok_or_else(|| self.unknown(site, name))
    }

    /// Looks in the groups around the site, in its record, among the built-in names, and in the merged records.
    fn look_up(&self, site: Site<'_, 'a>, name: &str) -> Option<ColumnSource> {
        let names = &self.layouts[site.record_type].names;
        let in_group = |group: &Rc<Group<'_>>| {
            let is_named = group.keys.is_some_and(|keys| keys.name.as_deref() == Some(name));
            let own_number = group.number.filter(|_| is_named).map(ColumnSource::Constant);
            names.get(&format!("{}{name}", group.scope)).copied().map(source_of).or(own_number)
        };
        let built_in = || match name {
            "_file" => Some(ColumnSource::File),
            "_text" if self.headers.is_some() => Some(ColumnSource::Text),
            "_line" if self.headers.is_some() => Some(ColumnSource::Line),
            "_index" if self.headers.is_some() => Some(ColumnSource::Index),
            _ if self.headers.is_none() || self.writing.is_none() => None,
            "_number" => Some(ColumnSource::Counter(Counter::Number)),
            "_number_in_parent" => Some(ColumnSource::Counter(Counter::NumberInParent)),
            "_children" => Some(ColumnSource::Counter(Counter::Children)),
            _ => None,
        };
        let in_merged = |child: usize| {
            let source = self.look_up(Site::of_record(child, site.at), name)?;
            Some(ColumnSource::Merged(child as u16, Box::new(source)))
        };
        (site.groups.iter().rev().find_map(in_group))
            .or_else(|| names.get(name).copied().map(source_of))
            .or_else(built_in)
            .or_else(|| self.merged_into(site.record_type).find_map(in_merged))
    }

    /// A field of the site's own record type, of an ancestor or of a merged child.
    fn field_of_type(&self, site: Site<'_, 'a>, other: usize, name: &str) -> Checked<ColumnSource> {
        let own = site.record_type;
        let source = || self.bare_name(Site::of_record(other, site.at), name);
        if other == own {
            source()
        } else if self.tree.is_under(own as u16, other as u16)
            || self.writing.is_some_and(|writing| writing.balanced == Some(other as u16))
        {
            Ok(ColumnSource::Ancestor(other as u16, Box::new(source()?)))
        } else if self.merged_into(own).any(|child| child == other) {
            Ok(ColumnSource::Merged(other as u16, Box::new(source()?)))
        } else {
            let (other, own) = (&self.tree.types[other].name, &self.tree.types[own].name);
            site.at.refuse(format!("`{other}` is not an ancestor of `{own}`"))
        }
    }

    /// The index of a header's field that is known before the records are read.
    fn usable_header_field(&self, header: &str, name: &str, at: &At) -> Checked<usize> {
        let index = self.header_field(header, name, at)?;
        let field = &self.header_fields()[index];
        if field.line.is_some_and(|line| line < 0) {
            return at.refuse(format!(
                "`{header}.{name}` has a negative `line`, so records come before it and cannot use it"
            ));
        }
        if field.is_lost {
            return at.refuse(format!(
                "`{header}.{name}` is not on one of the `header_lines` that a reject file carries, so `--resubmit` \
                 cannot read it"
            ));
        }
        Ok(index)
    }

    pub(super) fn header_fields(&self) -> &'a [HeaderField] {
        self.headers.unwrap_or_default()
    }

    /// The index of a header's field.
    pub(super) fn header_field(&self, header: &str, name: &str, at: &At) -> Checked<usize> {
        let all = self.header_fields();
        if let Some(index) = all.iter().position(|field| field.header == header && field.label.name == name) {
            return Ok(index);
        }
        let fields = all.iter().filter(|field| field.header == header).map(|field| field.label.name.as_str());
        if fields.clone().next().is_some() {
            return at.refuse(format!("the header `{header}` has no field `{name}`{}", suggestion(name, fields)));
        }
        let owners = all.iter().map(|field| field.header.as_str()).chain(self.tree.types.iter().map(|own| &*own.name));
        at.refuse(format!("no header or record type is named `{header}`{}", suggestion(header, owners)))
    }

    /// The types that are merged into this one.
    pub(super) fn merged_into(&self, record_type: usize) -> impl Iterator<Item = usize> + use<'a> {
        let types = self.tree.types.iter().enumerate();
        types.filter(move |(_, own)| own.merge && own.parents.contains(&(record_type as u16))).map(|(child, _)| child)
    }

    /// The refusal of a name that stands for nothing, with the nearest one that does.
    fn unknown(&self, site: Site<'_, 'a>, name: &str) -> Refusal {
        let scope = site.groups.last().map_or("", |group| &group.scope);
        let own = self.layouts[site.record_type].names.keys().map(|known| known.strip_prefix(scope).unwrap_or(known));
        // A NUL starts the names that no expression here can spell, and ends the name of a header.
        let mut known: Vec<_> = own.filter(|known| !known.starts_with('\0')).map(|it| it.replace('\0', ".")).collect();
        known.extend(self.header_fields().iter().map(|field| format!("{}.{}", field.header, field.label.name)));
        known.sort();
        let qualified = known.iter().find(|known| known.split_once('.').is_some_and(|(_, field)| field == name));
        let advice = match qualified {
            Some(known) => format!("; did you mean `{known}`?"),
            None => suggestion(name, known.iter().map(String::as_str).chain(["_file", "_line", "_index"])),
        };
        let header = scope.strip_suffix('\0').map_or(String::new(), |header| format!("{header}."));
        site.at.refusal(format!("no field is named `{header}{}`{advice}", Escaped(name)))
    }
}
