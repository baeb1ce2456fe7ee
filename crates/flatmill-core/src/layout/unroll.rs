//! Unrolls a record's groups and repeats into plain fields, each with its name, address and spelling.

use std::rc::Rc;

use super::address::Address;
use super::column_keys::{FieldInRow, column_of, numbered};
use super::conventions::{Addressing, Conventions};
use super::element_keys::element_of;
use super::exact_length::make_exact;
use super::field::{Group, LayoutField, Presence};
use super::field_keys::{COLUMN_LIMIT, check_keys, name_of, too_wide};
use super::line::OptionalRoom;
use super::position_keys as position;
use super::record::{Layout, Named};
use super::repeats::{VaryingRoom, count_field};
use super::storage::cell_reader;
use super::when::when_test;
use crate::job::{At, Checked, Column, Field, Header, Record, Width};
use crate::problem::show::Quoted;

/// Ignored fields are no columns, but they take time to unroll.
const VISIT_LIMIT: usize = 50 * COLUMN_LIMIT;

/// `at` is where the record stands in its job.
pub fn lay_out_record<'a>(record: &'a Record, conventions: Conventions<'a>, at: &At) -> Checked<Layout<'a>> {
    let layout = Layout { stated_length: record.length, ..Layout::default() };
    let mut unroller = Unroller { layout, conventions, is_header: false, visits: 0 };
    unroller.add_list(&record.fields, Inherited::default(), at)?;
    for (index, when) in record.when.iter().flat_map(|tests| tests.iter()).enumerate() {
        unroller.layout.when.push(when_test(when, &conventions, &at.key("when").item(index))?);
    }
    if record.exact_length {
        make_exact(&mut unroller.layout, record, conventions.record_length, at)?;
    }
    Ok(unroller.layout)
}

/// One layout of all headers, in which each header is the outermost group of its fields.
pub fn lay_out_headers<'a>(headers: &'a [Header], conventions: Conventions<'a>) -> Checked<Layout<'a>> {
    let conventions = Conventions { addressing: Addressing::Positions, ..conventions };
    let mut unroller = Unroller { layout: Layout::default(), conventions, is_header: true, visits: 0 };
    for (index, header) in headers.iter().enumerate() {
        let at = At::table("header").item(index);
        let groups = vec![Rc::new(Group::of_header(&header.name, &at))];
        let count_before = unroller.layout.fields.len();
        unroller.add_list(&header.fields, Inherited { groups, ..Inherited::default() }, &at)?;
        if unroller.layout.fields.len() == count_before {
            return at.key("fields").refuse(format!("the header {} has no `fields`", Quoted(&header.name)));
        }
    }
    Ok(unroller.layout)
}

struct Unroller<'a> {
    layout: Layout<'a>,
    conventions: Conventions<'a>,
    is_header: bool,
    /// How many fields and repetitions have been looked at.
    visits: usize,
}

/// What a list of fields takes from the groups around it.
#[derive(Clone, Default)]
struct Inherited<'a> {
    /// Outermost first.
    groups: Vec<Rc<Group<'a>>>,
    /// What the names of its columns start with.
    name_prefix: String,
    /// The offset in the line at which the list starts.
    offset: u64,
    /// In a header, the last `line` that was given.
    line: Option<i64>,
    hidden: bool,
    ignored: bool,
    /// Whether one of the groups has `rows = true`.
    is_in_rows: bool,
}

impl Inherited<'_> {
    fn is_in_group(&self) -> bool {
        self.groups.iter().any(|group| group.keys.is_some())
    }

    /// The key in [`Layout::names`] of a name in this list.
    fn scoped(&self, name: &str) -> String {
        format!("{}{name}", self.groups.last().map_or("", |group| &group.scope))
    }
}

/// One repetition of a field or group. One that has no `repeat` is its own only repetition.
#[derive(Clone, Copy, Default)]
struct Repetition {
    /// From 1, if there is a `repeat`.
    number: Option<u32>,
    presence: Option<Presence>,
    /// Where it starts in the line.
    offset: u64,
    width: Option<u64>,
}

impl<'a> Unroller<'a> {
    fn has_positions(&self) -> bool {
        self.conventions.addressing == Addressing::Positions
    }

    /// Adds the `fields` of the table at `at`, and says how far they reach from their own start.
    fn add_list(&mut self, fields: &'a [Field], mut inherited: Inherited<'a>, at: &At) -> Checked<u64> {
        let last_with_cell = fields.iter().rposition(|field| field.value.is_none());
        let mut varying = VaryingRoom::default();
        let mut cursor = 0;
        let mut furthest = 0;
        for (index, field) in fields.iter().enumerate() {
            let at = at.key("fields").item(index);
            self.visit(&at)?;
            check_keys(field, self.conventions.key_check, inherited.groups.len(), &at)?;
            let can_move_up = self.has_positions() && !self.is_header;
            let counted_by = count_field(&mut self.layout, field, &inherited.groups, can_move_up, &at)?;
            if field.value.is_some() {
                self.add_field(field, &inherited, Repetition::default(), &at)?;
                continue;
            }
            if field.line.is_some_and(|line| inherited.line != Some(line)) {
                inherited.line = field.line;
                cursor = 0;
            }
            let offset = position::offset(field, cursor, &at)?;
            let width = self.width(field, offset, &inherited, Some(index) == last_with_cell, &at)?;
            let optional_before = self.layout.optional.len();
            let first = Repetition { offset: inherited.offset + offset, width, ..Repetition::default() };
            let width = self.add_repetitions(field, &inherited, first, counted_by, &at)?;

            cursor = offset + u64::from(field.repeat.unwrap_or(1)) * width.unwrap_or(0);
            let end = if width.is_some() { cursor } else { u64::MAX };
            varying.add(offset..end, self.layout.optional.len() > optional_before, furthest, &at)?;
            furthest = furthest.max(cursor);
            self.reach(inherited.offset + cursor, &at)?;
        }
        Ok(furthest)
    }

    fn visit(&mut self, at: &At) -> Checked<()> {
        self.visits += 1;
        if self.layout.fields.len() > COLUMN_LIMIT || self.visits > VISIT_LIMIT {
            return at.refuse(too_wide());
        }
        Ok(())
    }

    /// The width of one repetition. Where fields have no positions, each is 0 wide.
    fn width(
        &mut self,
        field: &Field,
        offset: u64,
        inherited: &Inherited<'a>,
        is_last: bool,
        at: &At,
    ) -> Checked<Option<u64>> {
        if !self.has_positions() {
            return Ok(Some(0));
        }
        if !matches!(field.width, Some(Width::Rest(_))) {
            return position::width(field, offset, at);
        }
        let is_plain = !inherited.is_in_group() && field.repeat.is_none() && field.fields.is_none();
        if !is_plain || !(is_last || self.is_header) {
            return at
                .key("width")
                .refuse("only the last field may have `width = \"rest\"`, outside any group or repeat");
        }
        let width = self.layout.stated_length.map(|length| u64::from(length).saturating_sub(offset).max(1));
        self.layout.takes_rest = width.is_none();
        Ok(width)
    }

    /// Notes that a field ends at this offset of the line.
    fn reach(&mut self, end: u64, at: &At) -> Checked<()> {
        let end = position::slot(end, None, at)?.offset;
        for (key, length) in [("length", self.layout.stated_length), ("record_length", self.conventions.record_length)]
        {
            if let Some(length) = length.filter(|&length| end > length) {
                return at.refuse(format!("the field ends at column {end}, past `{key}`, {length}"));
            }
        }
        self.layout.extent = self.layout.extent.max(end);
        Ok(())
    }

    /// Adds all repetitions of a field or group, and gives the width of one.
    fn add_repetitions(
        &mut self,
        field: &'a Field,
        inherited: &Inherited<'a>,
        first: Repetition,
        counted_by: Option<usize>,
        at: &At,
    ) -> Checked<Option<u64>> {
        let mut width = first.width;
        for number in 1..=field.repeat.unwrap_or(1) {
            self.visit(at)?;
            let offset = first.offset + u64::from(number - 1) * width.unwrap_or(0);
            let presence = counted_by.map(|count_field| Presence { count_field, number });
            let repetition = Repetition { number: field.repeat.map(|_| number), presence, offset, width };
            // Its room is listed before that of any repetition inside it, but a group's width is known only afterwards.
            let optional = presence.filter(|_| !field.keep_room).map(|presence| {
                self.layout.optional.push(OptionalRoom { presence, room: 0..0 });
                self.layout.optional.len() - 1
            });
            match &field.fields {
                Some(fields) => width = Some(self.add_group(field, fields, inherited, repetition, at)?),
                None => self.add_field(field, inherited, repetition, at)?,
            }
            if let Some(index) = optional {
                self.layout.optional[index].room = offset as u32..(offset + width.unwrap_or(0)) as u32;
            }
        }
        Ok(width)
    }

    /// Adds one repetition of a group, and gives its width.
    fn add_group(
        &mut self,
        keys: &'a Field,
        fields: &'a [Field],
        inherited: &Inherited<'a>,
        repetition: Repetition,
        at: &At,
    ) -> Checked<u64> {
        let Repetition { number, presence, offset, width } = repetition;
        let ignored = inherited.ignored || keys.ignore;
        let hidden = inherited.hidden || keys.hidden;
        let name = if ignored { "" } else { name_of(keys, at)? };
        let own_prefix = numbered(name, number) + "_";
        // No expression can spell a NUL, so none outside a group with `rows = true` can name one of its repetitions.
        let scope = if keys.rows { format!("\0{own_prefix}") } else { inherited.scoped(&own_prefix) };
        let group = Rc::new(Group { scope, keys: Some(keys), number, presence, at: at.clone() });
        if keys.rows {
            self.add_row_group(group.clone(), name, hidden, at)?;
        }
        let inner = Inherited {
            groups: inherited.groups.iter().cloned().chain([group]).collect(),
            name_prefix: if keys.rows { String::new() } else { format!("{}{own_prefix}", inherited.name_prefix) },
            offset,
            line: inherited.line,
            hidden,
            ignored,
            is_in_rows: inherited.is_in_rows || keys.rows,
        };
        let reach = self.add_list(fields, inner, at)?;
        match width {
            Some(width) if reach > width => {
                at.refuse(format!("the group is {width} wide, but its fields take {reach}"))
            }
            _ => Ok(width.unwrap_or(reach)),
        }
    }

    /// Notes one repetition of the group with `rows = true`. The group's name is that of the column of row numbers.
    fn add_row_group(&mut self, group: Rc<Group<'a>>, name: &str, hidden: bool, at: &At) -> Checked<()> {
        if group.number == Some(1) {
            if !self.layout.row_groups.is_empty() {
                return at.key("rows").refuse("only one group of a record may have `rows = true`");
            }
            self.add_name(name.into(), name, Named::RowNumber, !hidden, at)?;
        }
        self.layout.row_groups.push(group);
        Ok(())
    }

    /// Adds one repetition of a field that is no group.
    fn add_field(
        &mut self,
        keys: &'a Field,
        inherited: &Inherited<'a>,
        repetition: Repetition,
        at: &At,
    ) -> Checked<()> {
        let mut address = None;
        let mut reader = None;
        if keys.value.is_none() {
            self.layout.cell_count += 1;
            let slot =
                self.has_positions().then(|| position::slot(repetition.offset, repetition.width, at)).transpose()?;
            reader = Some(cell_reader(keys, &self.conventions, slot.and_then(|slot| slot.width), at)?);
            let field = FieldInRow { keys, groups: &inherited.groups, number: repetition.number };
            address =
                Some(slot.map_or_else(|| self.address_without_position(&field, at), |slot| Ok(Address::Slot(slot)))?);
        }
        if keys.ignore || inherited.ignored {
            self.layout.ignored_columns.extend(address.as_ref().and_then(Address::column).cloned());
            if let Some(address) = address.as_ref().and_then(Address::element) {
                let mut all_keys = inherited.groups.iter().filter_map(|group| group.keys).chain([keys]);
                let component = all_keys.any(|keys| keys.component.is_some()).then_some(address.component);
                self.layout.ignored_elements.push((address.element, component));
            }
            return Ok(());
        }
        if self.layout.fields.len() == COLUMN_LIMIT {
            return at.refuse(too_wide());
        }
        if self.is_header && inherited.line.is_none() && reader.is_some() {
            return at.refuse("a header's field needs a `line`");
        }
        let own_name = numbered(name_of(keys, at)?, repetition.number);
        let name = format!("{}{own_name}", inherited.name_prefix);
        let index = self.layout.fields.len();
        let hidden = inherited.hidden || keys.hidden;
        let is_column = !hidden && !inherited.is_in_rows;
        self.add_name(inherited.scoped(&own_name), &name, Named::Field(index), is_column, at)?;
        if inherited.is_in_rows {
            self.add_to_row_column(index, &name, hidden, at)?;
        }
        self.layout.fields.push(LayoutField {
            keys,
            at: at.clone(),
            name,
            groups: inherited.groups.clone(),
            line: inherited.line.filter(|_| reader.is_some()),
            address,
            reader,
            hidden,
            presence: repetition.presence,
            greatest_count: None,
        });
        Ok(())
    }

    fn address_without_position(&mut self, field: &FieldInRow<'_, 'a>, at: &At) -> Checked<Address> {
        match self.conventions.addressing {
            Addressing::Columns { has_headings } => {
                let column = column_of(field, has_headings, self.layout.cell_count as u32, at)?;
                if let Column::Number(number) = column {
                    self.layout.extent = self.layout.extent.max(number);
                }
                Ok(Address::Column(column))
            }
            Addressing::Elements => element_of(field, at).map(Address::Element),
            Addressing::Paths | Addressing::Positions => Ok(Address::Path(field.keys.path.clone())),
        }
    }

    /// The first repetition of the group with `rows = true` names its columns. Each later one has the same fields in order.
    fn add_to_row_column(&mut self, field: usize, name: &str, hidden: bool, at: &At) -> Checked<()> {
        if self.layout.row_groups.len() == 1 {
            self.add_name(name.into(), name, Named::RowColumn(self.layout.row_columns.len()), !hidden, at)?;
            self.layout.row_columns.push(vec![field]);
        } else {
            let columns = &mut self.layout.row_columns;
            let first_of_group = columns[0][0];
            let column = (field - first_of_group) % columns.len();
            columns[column].push(field);
        }
        Ok(())
    }

    fn add_name(&mut self, scoped_name: String, name: &str, named: Named, is_column: bool, at: &At) -> Checked<()> {
        if self.layout.names.insert(scoped_name, named).is_some() {
            return at.key("name").refuse(format!("duplicate field name {}", Quoted(name)));
        }
        self.layout.columns.extend(is_column.then(|| (name.to_owned(), named)));
        Ok(())
    }
}
