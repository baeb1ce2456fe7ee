//! Unrolls a record's groups and repeats into plain fields, each with its name, position and reader.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::keys::check_keys;
use super::repeats::{Presence, Varying};
use super::storage::cell_reader;
use super::{delimited, edi, position};
use crate::cleanse::Source;
use crate::format::Slot;
use crate::format::edi::Place;
use crate::job::{At, Checked, Column, Field, Job, Width};
use crate::problem::show::Quoted;
use crate::value::Reader;

pub const COLUMN_LIMIT: usize = 20_000;
/// Ignored fields are no columns, but take time to unroll.
const VISIT_LIMIT: usize = 50 * COLUMN_LIMIT;

/// A record type, or all headers together, unrolled.
#[derive(Default)]
pub struct Shape<'a> {
    /// The fields that are not ignored.
    pub flats: Vec<Flat<'a>>,
    /// What a name stands for. Names inside a level are behind its `key`.
    pub names: HashMap<String, Source>,
    /// The output's columns.
    pub columns: Vec<(String, Source)>,
    /// Each repetition of the group with `rows = true`, and each of its columns' fields in them.
    pub repetitions: Vec<Rc<Level<'a>>>,
    pub members: Vec<Vec<usize>>,
    /// The repetitions that take no room when they are absent, and their positions.
    pub optional: Vec<(Presence, Range<u32>)>,
    /// Where its furthest field ends, or its open-ended one starts.
    pub extent: u32,
    pub open_ended: bool,
    /// How many fields read input, ignored ones too.
    pub cells: usize,
    visits: usize,
}

pub struct Flat<'a> {
    pub field: &'a Field,
    pub at: At,
    pub name: String,
    /// The groups around it, outermost first.
    pub levels: Vec<Rc<Level<'a>>>,
    /// `None` for a computed field.
    pub reader: Option<Reader>,
    /// Its position in a line, where positions count.
    pub slot: Option<Slot>,
    /// Its column, in delimited input.
    pub column: Option<Column>,
    /// Its place in a segment, in EDI input.
    pub element: Option<Place>,
    /// In a header.
    pub line: Option<i64>,
    pub hidden: bool,
    pub presence: Option<Presence>,
    /// The most that it may count, if a `repeat_from` names it.
    pub most: Option<u32>,
    /// How messages name its position.
    pub place: String,
}

/// One repetition of a group, or a header.
pub struct Level<'a> {
    pub key: String,
    pub group: Option<&'a Field>,
    pub number: Option<u32>,
    pub presence: Option<Presence>,
    pub at: At,
}

/// What surrounds a list of fields.
#[derive(Clone)]
pub struct Around<'a> {
    pub job: &'a Job,
    /// Whether fields have columns in a line.
    pub positional: bool,
    pub in_header: bool,
    /// The record's `length`.
    pub length: Option<u32>,
    pub levels: Vec<Rc<Level<'a>>>,
    /// What the names of columns start with.
    prefix: String,
    base: u64,
    /// That of the repetition which is being added.
    presence: Option<Presence>,
    line: Option<i64>,
    hidden: bool,
    ignored: bool,
    pub in_group: bool,
    in_rows: bool,
}

impl<'a> Around<'a> {
    pub fn record(job: &'a Job, positional: bool, length: Option<u32>) -> Around<'a> {
        let (levels, prefix, base, line, hidden, ignored, in_group, in_rows) = Default::default();
        Around {
            job,
            positional,
            in_header: false,
            length,
            levels,
            prefix,
            base,
            presence: None,
            line,
            hidden,
            ignored,
            in_group,
            in_rows,
        }
    }

    pub fn header(job: &'a Job, name: &str, at: &At) -> Around<'a> {
        let level = Level { key: format!("{name}\0"), group: None, number: None, presence: None, at: at.clone() };
        Around { in_header: true, levels: vec![Rc::new(level)], ..Around::record(job, true, None) }
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.levels.last().map_or("", |level| &level.key))
    }
}

impl<'a> Shape<'a> {
    /// Adds the `fields` of the table at `at`, and says how far they reach from their own start.
    pub fn add(&mut self, fields: &'a [Field], around: &Around<'a>, at: &At) -> Checked<u64> {
        let (mut around, mut cursor, mut furthest) = (around.clone(), 0, 0);
        let last_read = fields.iter().rposition(|field| field.value.is_none());
        let mut varying = Varying::default();
        for (index, field) in fields.iter().enumerate() {
            let at = at.key("fields").item(index);
            self.visit(&at)?;
            check_keys(field, &around, &at)?;
            let (counted, optionals) = (self.count(field, &around, &at)?, self.optional.len());
            around.presence = None;
            if field.value.is_some() {
                self.push(field, &around, None, None, &at)?;
                continue;
            }
            if field.line.is_some_and(|line| around.line != Some(line)) {
                (around.line, cursor) = (field.line, 0);
            }
            let offset = position::offset(field, cursor, &at)?;
            let mut width = if around.positional { position::width(field, offset, &at)? } else { Some(0) };
            if matches!(field.width, Some(Width::Rest(_))) {
                if around.in_group
                    || field.repeat.is_some()
                    || field.fields.is_some()
                    || (Some(index) != last_read && !around.in_header)
                {
                    return at
                        .key("width")
                        .refuse("only the last field may have `width = \"rest\"`, outside any group or repeat");
                }
                width = around.length.map(|length| u64::from(length).saturating_sub(offset).max(1));
                self.open_ended = width.is_none();
            }
            let count = field.repeat.unwrap_or(1);
            for number in 1..=count {
                self.visit(&at)?;
                let base = around.base + offset + u64::from(number - 1) * width.unwrap_or(0);
                around.presence = counted.map(|count| Presence { count, number });
                let (optional, own) = (around.presence.filter(|_| !field.keep_room), self.optional.len());
                self.optional.extend(optional.map(|presence| (presence, 0..0)));
                let number = field.repeat.map(|_| number);
                match &field.fields {
                    Some(inner) => width = Some(self.group(field, inner, &around, (base, width), number, &at)?),
                    None => {
                        let slot = around.positional.then(|| position::slot(base, width, &at)).transpose()?;
                        self.push(field, &around, slot, number, &at)?;
                    }
                }
                if optional.is_some() {
                    self.optional[own].1 = base as u32..(base + width.unwrap_or(0)) as u32;
                }
            }
            cursor = offset + u64::from(count) * width.unwrap_or(0);
            let end = if width.is_some() { cursor } else { u64::MAX };
            varying.add(offset..end, self.optional.len() > optionals, furthest, &at)?;
            furthest = furthest.max(cursor);
            let end = position::slot(around.base + cursor, None, &at)?.offset;
            for (key, length) in [("length", around.length), ("record_length", around.job.input.fixed_length())] {
                if let Some(length) = length.filter(|&length| end > length) {
                    return at.refuse(format!("the field ends at column {end}, past `{key}`, {length}"));
                }
            }
            self.extent = self.extent.max(end);
        }
        Ok(furthest)
    }

    fn visit(&mut self, at: &At) -> Checked<()> {
        self.visits += 1;
        if self.flats.len() > COLUMN_LIMIT || self.visits > VISIT_LIMIT {
            return at.refuse(too_wide());
        }
        Ok(())
    }

    /// Adds one repetition of a group, and gives its width.
    fn group(
        &mut self,
        group: &'a Field,
        fields: &'a [Field],
        around: &Around<'a>,
        (base, width): (u64, Option<u64>),
        number: Option<u32>,
        at: &At,
    ) -> Checked<u64> {
        let ignored = around.ignored || group.ignore;
        let name = if ignored { "" } else { name_of(group, at)? };
        let own = number.map_or_else(|| format!("{name}_"), |number| format!("{name}_{number}_"));
        let key = if group.rows { format!("\0{own}") } else { around.key(&own) };
        let level = Rc::new(Level { key, group: Some(group), number, presence: around.presence, at: at.clone() });
        let hidden = around.hidden || group.hidden;
        if group.rows {
            if number == Some(1) {
                if !self.repetitions.is_empty() {
                    return at.key("rows").refuse("only one group of a record may have `rows = true`");
                }
                self.column(name.into(), name.into(), Source::Number, hidden, at)?;
            }
            self.repetitions.push(level.clone());
        }
        let inner = Around {
            levels: around.levels.iter().cloned().chain([level]).collect(),
            prefix: if group.rows { String::new() } else { format!("{}{own}", around.prefix) },
            in_rows: around.in_rows || group.rows,
            base,
            hidden,
            ignored,
            in_group: true,
            ..around.clone()
        };
        let reach = self.add(fields, &inner, at)?;
        match width {
            Some(width) if reach > width => {
                at.refuse(format!("the group is {width} wide, but its fields take {reach}"))
            }
            _ => Ok(width.unwrap_or(reach)),
        }
    }

    fn push(
        &mut self,
        field: &'a Field,
        around: &Around<'a>,
        slot: Option<Slot>,
        number: Option<u32>,
        at: &At,
    ) -> Checked<()> {
        let digits = slot.and_then(|slot| slot.width);
        let reader = field.value.is_none().then(|| cell_reader(field, around.job, digits, at)).transpose()?;
        self.cells += usize::from(reader.is_some());
        let levels = around.levels.iter().map(|level| &**level);
        let element = (reader.is_some() && edi::standard(around.job).is_some())
            .then(|| edi::place(field, levels.clone(), number, at))
            .transpose()?;
        let column = (reader.is_some() && !around.positional && !around.job.input.format.is_enclosed())
            .then(|| delimited::column(around.job, field, levels, (number, self.cells), at))
            .transpose()?;
        if let Some(Column::Number(number)) = column {
            self.extent = self.extent.max(number);
        }
        if field.ignore || around.ignored {
            return Ok(());
        }
        if self.flats.len() == COLUMN_LIMIT {
            return at.refuse(too_wide());
        }
        if around.in_header && around.line.is_none() && reader.is_some() {
            return at.refuse("a header's field needs a `line`");
        }
        let name = name_of(field, at)?;
        let own = number.map_or_else(|| name.to_owned(), |number| format!("{name}_{number}"));
        let (name, index, hidden) =
            (format!("{}{own}", around.prefix), self.flats.len(), around.hidden || field.hidden);
        self.column(around.key(&own), name.clone(), Source::Field(index), hidden || around.in_rows, at)?;
        if around.in_rows {
            if self.repetitions.len() == 1 {
                self.column(name.clone(), name.clone(), Source::Member(self.members.len()), hidden, at)?;
                self.members.push(Vec::new());
            }
            let member = self
                .members
                .first()
                .and_then(|fields| fields.first())
                .map_or(0, |first| (index - first) % self.members.len());
            self.members[member].push(index);
        }
        let path = field.path.as_deref().map(|path| format!("path {}", Quoted(path)));
        let (levels, line, place) = (
            around.levels.clone(),
            around.line.filter(|_| reader.is_some()),
            slot.map(|slot| slot.to_string())
                .or(column.as_ref().map(delimited::place))
                .or(path)
                .or(element.map(edi::named))
                .unwrap_or_default(),
        );
        self.flats.push(Flat {
            field,
            at: at.clone(),
            name,
            levels,
            reader,
            slot,
            column,
            element,
            line,
            hidden,
            presence: around.presence,
            most: None,
            place,
        });
        Ok(())
    }

    fn column(&mut self, key: String, name: String, source: Source, hidden: bool, at: &At) -> Checked<()> {
        if self.names.insert(key, source.clone()).is_some() {
            return at.key("name").refuse(format!("duplicate field name {}", Quoted(&name)));
        }
        self.columns.extend((!hidden).then_some((name, source)));
        Ok(())
    }
}

pub fn too_wide() -> String {
    "the record has more than 20,000 columns after repeats, which is the limit".into()
}

fn name_of<'a>(field: &'a Field, at: &At) -> Checked<&'a str> {
    field.name.as_deref().filter(|name| !name.is_empty()).ok_or_else(|| at.refusal("a field needs a `name`"))
}
