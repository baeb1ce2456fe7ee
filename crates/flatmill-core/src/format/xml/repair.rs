//! Writes repaired values into a top record, and adds the elements and attributes that they lack.

use std::ops::Range;

use super::cell_kind::{ATTRIBUTE, FOUND, OWN_TEXT_ONLY};
use super::content::{ContentToken, content_tokens, text_runs, trimmed};
use super::edit::TextEdit;
use super::escape::{encoded, escaped};
use super::settings::{Xml, XmlField};
use super::token::Attribute;
use crate::blocks::Block;
use crate::format::nested::{Enclosure, NestedNotes, PathStep};

/// A tree of one top record's elements. Repairs are [set](Repairer::set) in it, and then turned into edits.
pub(super) struct Repairer<'a> {
    block: &'a Block,
    /// Those of the input in their order, and then the added ones.
    elements: Vec<Element<'a>>,
    /// How many of `elements` are the input's.
    original_count: usize,
}

#[derive(Default)]
struct Element<'a> {
    /// With its prefix.
    name: Vec<u8>,
    /// How many bytes of `name` are its prefix and colon.
    prefix_len: usize,
    attributes: Vec<Attribute>,
    /// Where it lies in the block, with its tags and without them. Both are empty for an added element.
    whole: Range<usize>,
    content: Range<usize>,
    /// Indexes of `Repairer::elements`.
    children: Vec<usize>,
    new_values: Vec<NewValue<'a>>,
}

/// A repaired value that is to be written in an element.
#[derive(Clone, Copy)]
struct NewValue<'a> {
    /// The attribute that takes it, without `@`, or `None` for the element's text.
    attribute: Option<&'a str>,
    text: &'a str,
    /// The kind of the cell that it replaces.
    cell_kind: u8,
}

impl<'a> Repairer<'a> {
    pub(super) fn new(block: &'a Block, top_record: Range<usize>) -> Repairer<'a> {
        let mut elements: Vec<Element<'_>> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        for (token, range) in content_tokens(&block.bytes, top_record) {
            match token {
                ContentToken::StartTag { name, attributes, is_self_closing } => {
                    let index = elements.len();
                    if let Some(&parent) = open.last() {
                        elements[parent].children.push(index);
                    }
                    if !is_self_closing {
                        open.push(index);
                    }
                    elements.push(Element {
                        name: name.whole(&block.bytes).into(),
                        prefix_len: name.local_start - name.start,
                        attributes,
                        content: range.end..range.end,
                        whole: range,
                        ..Element::default()
                    });
                }
                ContentToken::EndTag => {
                    if let Some(index) = open.pop() {
                        elements[index].content.end = range.start;
                        elements[index].whole.end = range.end;
                    }
                }
                _ => {}
            }
        }
        Repairer { block, original_count: elements.len(), elements }
    }

    /// Gives a field of the record with this index a new value.
    pub(super) fn set(&mut self, settings: &'a Xml, index: u32, field: usize, text: &'a str) -> Result<(), String> {
        let record = &self.block.records[index as usize];
        let cell = NestedNotes::of(self.block).cells_of(index)[field];
        let fields = &settings.fields[usize::from(record.record_type)];
        let Some(path) = fields[field].path.as_deref() else { return Ok(()) };
        let attribute = path.last().and_then(|last| last.name.strip_prefix('@'));
        if cell.kind & FOUND != 0 {
            let element = self.last_element_before(cell.bytes(record).start);
            return self.add_value(element, NewValue { attribute, text, cell_kind: cell.kind });
        }
        let element_path = if attribute.is_some() { &path[..path.len() - 1] } else { path };
        let record_element = self.last_element_before(record.start as usize + 1);
        let element = self.find_or_add_path(record_element, element_path, &fields[..field])?;
        if let Some(attribute) = attribute {
            self.check_prefix(index, element, attribute)?;
        }
        self.add_value(element, NewValue { attribute, text, cell_kind: OWN_TEXT_ONLY })
    }

    /// The last of the input's elements that starts before this offset.
    fn last_element_before(&self, at: usize) -> usize {
        self.elements[..self.original_count].partition_point(|element| element.whole.start < at) - 1
    }

    fn add_value(&mut self, element: usize, value: NewValue<'a>) -> Result<(), String> {
        let values = &mut self.elements[element].new_values;
        match values.iter().find(|known| known.attribute == value.attribute) {
            Some(known) if known.text != value.text => {
                return Err("two fields have the same `path`, and their repairs differ".into());
            }
            Some(_) => {}
            None => values.push(value),
        }
        Ok(())
    }

    /// Follows a path down from an element, and adds the elements that are missing. Each goes after the nearest of the
    /// `earlier_fields` that is there, so that the job's order is kept.
    fn find_or_add_path(
        &mut self,
        start: usize,
        path: &[PathStep],
        earlier_fields: &[XmlField],
    ) -> Result<usize, String> {
        let mut element = start;
        for (depth, step) in path.iter().enumerate() {
            let earlier_paths = earlier_fields.iter().rev().filter_map(|field| field.path.as_deref());
            let earlier_siblings = earlier_paths.filter_map(|other| other.strip_prefix(&path[..depth])?.first());
            element = self.find_or_add_child(element, step, earlier_siblings)?;
        }
        Ok(element)
    }

    /// Finds a child or adds it, together with any of its name that must come before it.
    fn find_or_add_child<'s>(
        &mut self,
        parent: usize,
        step: &PathStep,
        mut earlier_siblings: impl Iterator<Item = &'s PathStep>,
    ) -> Result<usize, String> {
        let same_name = self.positions_of(parent, &step.name);
        if let Some(&position) = same_name.get(step.index()) {
            return Ok(self.elements[parent].children[position]);
        }
        let last_earlier = || earlier_siblings.find_map(|sibling| self.positions_of(parent, &sibling.name).pop());
        let after = same_name.last().copied().or_else(last_earlier);
        let prefix = self.prefix_for_new_child(parent, after.unwrap_or(0));
        let prefix_len = prefix.len();
        let name = [prefix, &encoded(&self.block.origin, &step.name)?].concat();

        let first_added = self.elements.len();
        for _ in same_name.len()..=step.index() {
            self.elements.push(Element { name: name.clone(), prefix_len, ..Element::default() });
        }
        let added = first_added..self.elements.len();
        let position = after.map_or(0, |after| after + 1);
        self.elements[parent].children.splice(position..position, added);
        Ok(self.elements.len() - 1)
    }

    /// The positions among an element's children of those that have this name, whatever their prefix.
    fn positions_of(&self, parent: usize, name: &str) -> Vec<usize> {
        let name = encoded(&self.block.origin, name).unwrap_or_default();
        let children = self.elements[parent].children.iter().map(|&child| &self.elements[child]).enumerate();
        children.filter(|(_, child)| child.name[child.prefix_len..] == name).map(|(position, _)| position).collect()
    }

    /// A new element takes the prefix of the sibling at this position. If there is none, or it declares a namespace
    /// that would not hold outside it, the new element takes its parent's.
    fn prefix_for_new_child(&self, parent: usize, sibling_position: usize) -> &[u8] {
        let declares_namespace = |element: &Element<'_>| {
            element.attributes.iter().any(|attribute| attribute.name.declares_namespace(&self.block.bytes))
        };
        let parent = &self.elements[parent];
        let sibling = parent.children.get(sibling_position).map(|&child| &self.elements[child]);
        let model = sibling.filter(|sibling| !declares_namespace(sibling)).unwrap_or(parent);
        &model.name[..model.prefix_len]
    }

    /// Refuses to add an attribute to an element of a record, if its prefix would be undeclared there.
    fn check_prefix(&self, record: u32, element: usize, attribute: &str) -> Result<(), String> {
        let Some((prefix, _)) = attribute.split_once(':').filter(|(prefix, _)| *prefix != "xml") else { return Ok(()) };
        let declaration = encoded(&self.block.origin, &format!("xmlns:{prefix}"))?;
        let declares = |bytes: &[u8], attributes: &[Attribute]| {
            attributes.iter().any(|attribute| attribute.name.whole(bytes) == declaration)
        };
        let tag_declares = |tag: &[u8]| match content_tokens(tag, 0..tag.len()).next() {
            Some((ContentToken::StartTag { attributes, .. }, _)) => declares(tag, &attributes),
            _ => false,
        };
        let notes = NestedNotes::of(self.block);
        let enclosures = Enclosure::chain(&notes.top_records[notes.top_of(record)].enclosure);
        let parent = |child: &usize| self.elements.iter().position(|parent| parent.children.contains(child));
        let mut ancestry = std::iter::successors(Some(element), parent);
        let is_declared = enclosures.iter().any(|enclosure| tag_declares(&enclosure.opening))
            || ancestry.any(|index| declares(&self.block.bytes, &self.elements[index].attributes));
        if is_declared { Ok(()) } else { Err(format!("the prefix of `@{attribute}` is not declared there")) }
    }

    /// Adds the edits that write all the values which have been set.
    pub(super) fn add_edits(&self, edits: &mut Vec<TextEdit>) -> Result<(), String> {
        for element in &self.elements[..self.original_count] {
            let has_new_child = element.children.iter().any(|&child| child >= self.original_count);
            if has_new_child || !element.new_values.is_empty() {
                self.edit_element(element, edits)?;
            }
        }
        Ok(())
    }

    fn edit_element(&self, element: &Element<'_>, edits: &mut Vec<TextEdit>) -> Result<(), String> {
        let mut content_edits = Vec::new();
        for &value in &element.new_values {
            match value.attribute {
                Some(name) => edits.push(self.edit_attribute(element, name, value)?),
                None => self.replace_text(element, value, &mut content_edits)?,
            }
        }
        self.insert_new_children(element, &mut content_edits)?;
        if content_edits.is_empty() {
            return Ok(());
        }
        // An element with content cannot be nil.
        if let Some(nil) = self.nil_attribute(element) {
            edits.push(TextEdit { bytes: nil.value.clone(), text: b"false".into() });
        }
        let end = element.whole.end;
        let is_self_closing = element.content.end == end;
        if is_self_closing {
            let content: Vec<u8> = content_edits.into_iter().flat_map(|edit| edit.text).collect();
            let text = [b">", &content[..], b"</", &element.name, b">"].concat();
            edits.push(TextEdit { bytes: end - "/>".len()..end, text });
        } else {
            edits.append(&mut content_edits);
        }
        Ok(())
    }

    /// Puts the new value in place of the first run of the old one, and removes the other runs.
    fn replace_text(
        &self,
        element: &Element<'_>,
        value: NewValue<'_>,
        edits: &mut Vec<TextEdit>,
    ) -> Result<(), String> {
        let bytes = &self.block.bytes;
        // The white space around child elements that have paths of their own stays as it is.
        let is_old_value =
            |run: &Range<usize>| value.cell_kind & OWN_TEXT_ONLY == 0 || !trimmed(bytes, run.clone()).is_empty();
        let runs = text_runs(bytes, element.content.clone(), value.cell_kind);
        let mut old_runs = runs.map(|run| run.bytes).filter(is_old_value);
        let first = old_runs.next().unwrap_or(element.content.start..element.content.start);
        edits.push(TextEdit { bytes: first, text: escaped(&self.block.origin, value.text, None)? });
        edits.extend(old_runs.map(TextEdit::removal));
        Ok(())
    }

    /// Replaces an attribute's value, or adds the attribute after the others.
    fn edit_attribute(&self, element: &Element<'_>, name: &str, value: NewValue<'_>) -> Result<TextEdit, String> {
        if let Some(old) = self.find_attribute(element, name).filter(|_| value.cell_kind & ATTRIBUTE != 0) {
            let quote = self.block.bytes[old.value.end];
            let text = escaped(&self.block.origin, value.text, Some(quote))?;
            return Ok(TextEdit { bytes: old.value.clone(), text });
        }
        let name_end = element.whole.start + "<".len() + element.name.len();
        let attributes_end = element.attributes.last().map_or(name_end, |last| last.value.end + 1);
        Ok(TextEdit::insertion(attributes_end, self.new_attribute(name, value.text)?))
    }

    fn insert_new_children(&self, element: &Element<'_>, edits: &mut Vec<TextEdit>) -> Result<(), String> {
        let mut at = element.content.start;
        for &child in &element.children {
            if child < self.original_count {
                at = self.elements[child].whole.end;
            } else {
                edits.push(TextEdit::insertion(at, self.new_element(child)?));
            }
        }
        Ok(())
    }

    /// The attribute that a path's name reads: as it is written, or else with its element's own prefix.
    fn find_attribute<'e>(&self, element: &'e Element<'_>, name: &str) -> Option<&'e Attribute> {
        let name = encoded(&self.block.origin, name).ok()?;
        let named =
            |name: &[u8]| element.attributes.iter().find(|attribute| attribute.name.whole(&self.block.bytes) == name);
        named(&name).or_else(|| named(&[&element.name[..element.prefix_len], &name].concat()))
    }

    /// An element's `xsi:nil`, under any prefix.
    fn nil_attribute<'e>(&self, element: &'e Element<'_>) -> Option<&'e Attribute> {
        let bytes = &self.block.bytes;
        element.attributes.iter().find(|Attribute { name, .. }| {
            name.has_prefix() && name.local(bytes) == b"nil" && !name.declares_namespace(bytes)
        })
    }

    /// The text of a new attribute, with a space before it.
    fn new_attribute(&self, name: &str, value: &str) -> Result<Vec<u8>, String> {
        let name = encoded(&self.block.origin, name)?;
        let value = escaped(&self.block.origin, value, Some(b'"'))?;
        Ok([b" ", &name[..], b"=\"", &value, b"\""].concat())
    }

    /// The text of an added element, with all that is in it.
    fn new_element(&self, index: usize) -> Result<Vec<u8>, String> {
        let element = &self.elements[index];
        let mut attributes = Vec::new();
        let mut content = Vec::new();
        for value in &element.new_values {
            match value.attribute {
                Some(name) => attributes.extend(self.new_attribute(name, value.text)?),
                None => content = escaped(&self.block.origin, value.text, None)?,
            }
        }
        for &child in &element.children {
            content.extend(self.new_element(child)?);
        }
        Ok([b"<", &element.name[..], &attributes, b">", &content, b"</", &element.name, b">"].concat())
    }
}
