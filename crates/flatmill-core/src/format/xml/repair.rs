//! Writes repaired values into a top record, and adds the elements and attributes that they lack.

use std::ops::Range;

use super::spell::{encoded, escaped};
use super::text::{Part, parts, runs, trimmed};
use super::token::Attribute;
use super::{ATTRIBUTE, FOUND, OWN_TEXT, Xml};
use crate::blocks::Block;
use crate::format::nested::{Enclosure, NestedNotes};

/// Some of a block's bytes, and what takes their place.
pub(super) type Edit = (Range<usize>, Vec<u8>);

/// The elements of a top record: those of the input in their order, and then the added ones.
pub(super) struct Repairer<'a> {
    block: &'a Block,
    elements: Vec<Element<'a>>,
    read: usize,
}

#[derive(Default)]
struct Element<'a> {
    name: Vec<u8>,
    prefix: usize,
    attributes: Vec<Attribute>,
    /// Empty for an added one.
    whole: Range<usize>,
    content: Range<usize>,
    children: Vec<usize>,
    /// The values to write, by `@` and an attribute's name or by nothing for the text, with the kind of their cell.
    values: Vec<(&'a str, &'a str, u8)>,
}

impl<'a> Repairer<'a> {
    pub(super) fn new(block: &'a Block, top: Range<usize>) -> Repairer<'a> {
        let (mut elements, mut open) = (Vec::<Element<'_>>::new(), Vec::<usize>::new());
        for (part, range) in parts(&block.bytes, top) {
            let index = elements.len();
            match (part, open.last()) {
                (Part::Start(name, attributes, is_empty), parent) => {
                    parent.into_iter().for_each(|&parent| elements[parent].children.push(index));
                    open.extend((!is_empty).then_some(index));
                    let (name, prefix) = (name.whole(&block.bytes).into(), name.local - name.start);
                    let (content, whole) = (range.end..range.end, range);
                    elements.push(Element { name, prefix, attributes, whole, content, ..Element::default() });
                }
                (Part::End, Some(&own)) => {
                    (elements[own].content.end, elements[own].whole.end) = (range.start, range.end);
                    open.pop();
                }
                _ => {}
            }
        }
        Repairer { block, read: elements.len(), elements }
    }

    pub(super) fn set(&mut self, job: &'a Xml, index: u32, field: usize, value: &'a str) -> Result<(), String> {
        let (record, spot) = (&self.block.records[index as usize], NestedNotes::of(self.block).cells_of(index)[field]);
        let places = &job.places[usize::from(record.record_type)];
        let Some(way) = places[field].way.as_deref() else { return Ok(()) };
        let (way, key) = match way.split_last() {
            Some(((name, _), way)) if name.starts_with('@') => (way, name.as_str()),
            _ => (way, ""),
        };
        let starting_before = |at: usize| self.elements[..self.read].partition_point(|own| own.whole.start < at) - 1;
        let is_found = spot.kind & FOUND != 0;
        let mut element = starting_before(if is_found { spot.bytes(record).start } else { record.start as usize + 1 });
        for depth in (0..way.len()).filter(|_| !is_found) {
            // The steps that earlier fields take from here, nearest first.
            let earlier = places[..field].iter().rev().filter_map(|place| place.way.as_deref());
            element = self.child(
                element,
                &way[depth],
                earlier.filter_map(|other| other.strip_prefix(&way[..depth])?.first()),
            )?;
        }
        if !is_found {
            self.check_prefix(index, element, key)?;
        }
        let values = &mut self.elements[element].values;
        match values.iter().find(|known| known.0 == key) {
            Some(known) if known.1 != value => {
                return Err("two fields have the same `path`, and their repairs differ".into());
            }
            Some(_) => {}
            None => values.push((key, value, if is_found { spot.kind } else { OWN_TEXT })),
        }
        Ok(())
    }

    /// The places among an element's children of those that have a name.
    fn named(&self, parent: usize, name: &str) -> Vec<usize> {
        let name = encoded(&self.block.origin, name).unwrap_or_default();
        let children = self.elements[parent].children.iter().map(|&child| &self.elements[child]).enumerate();
        children.filter(|(_, child)| child.name[child.prefix..] == name).map(|(place, _)| place).collect()
    }

    /// Finds a child or adds it, with any of its name that must come before it.
    fn child<'w>(
        &mut self,
        parent: usize,
        (name, before): &(String, u32),
        mut earlier: impl Iterator<Item = &'w (String, u32)>,
    ) -> Result<usize, String> {
        let same = self.named(parent, name);
        if let Some(&place) = same.get(*before as usize) {
            return Ok(self.elements[parent].children[place]);
        }
        let after = same.last().copied().or_else(|| earlier.find_map(|(name, _)| self.named(parent, name).pop()));
        // A neighbour's prefix is the one in use, unless it holds only inside that neighbour.
        let declares =
            |own: &Element<'_>| own.attributes.iter().any(|it| it.name.declares_namespace(&self.block.bytes));
        let neighbour = self.elements[parent].children.get(after.unwrap_or(0)).map(|&child| &self.elements[child]);
        let Element { name: model, prefix, .. } =
            neighbour.filter(|own| !declares(own)).unwrap_or(&self.elements[parent]);
        let (name, prefix) = ([&model[..*prefix], &encoded(&self.block.origin, name)?].concat(), *prefix);
        let (first, place) = (self.elements.len(), after.map_or(0, |after| after + 1));
        let added =
            (same.len()..=*before as usize).map(|_| Element { name: name.clone(), prefix, ..Element::default() });
        self.elements.extend(added);
        let end = self.elements.len();
        self.elements[parent].children.splice(place..place, first..end);
        Ok(end - 1)
    }

    pub(super) fn edits(&self, edits: &mut Vec<Edit>) -> Result<(), String> {
        let bytes = &self.block.bytes;
        for own in &self.elements[..self.read] {
            if own.values.is_empty() && own.children.iter().all(|&child| child < self.read) {
                continue;
            }
            let (mut inside, mut at) = (Vec::new(), own.content.start);
            let tag_end = own.attributes.last().map_or(own.whole.start + 1 + own.name.len(), |last| last.value.end + 1);
            for &(key, value, kind) in &own.values {
                if key.is_empty() {
                    let mut runs = runs(bytes, own.content.clone(), kind).map(|(run, _)| run);
                    let first = runs.find(|run| kind & OWN_TEXT == 0 || !trimmed(bytes, run.clone()).is_empty());
                    inside.push((first.unwrap_or(at..at), escaped(&self.block.origin, value, None)?));
                    let is_text = |run: &Range<usize>| kind & OWN_TEXT == 0 || !trimmed(bytes, run.clone()).is_empty();
                    inside.extend(runs.filter(is_text).map(|run| (run, Vec::new())));
                } else if let Some(old) = self.attribute(own, &key[1..]).filter(|_| kind & ATTRIBUTE != 0) {
                    edits.push((old.value.clone(), escaped(&self.block.origin, value, Some(bytes[old.value.end]))?));
                } else {
                    edits.push((tag_end..tag_end, self.spelled(key, value)?));
                }
            }
            for &child in &own.children {
                match child < self.read {
                    true => at = self.elements[child].whole.end,
                    false => inside.push((at..at, self.added(child)?)),
                }
            }
            if inside.is_empty() {
                continue;
            }
            let nil = own.attributes.iter().find(|Attribute { name, .. }| {
                name.local > name.start && name.bare(bytes) == b"nil" && !name.declares_namespace(bytes)
            });
            edits.extend(nil.map(|nil| (nil.value.clone(), b"false".into())));
            if own.content.end == own.whole.end {
                let inside: Vec<u8> = inside.into_iter().flat_map(|(_, text)| text).collect();
                edits.push((own.whole.end - 2..own.whole.end, [b">", &inside[..], b"</", &own.name, b">"].concat()));
            } else {
                edits.append(&mut inside);
            }
        }
        Ok(())
    }

    /// The attribute that a path's name reads: as it is written, or else behind its element's own prefix.
    fn attribute<'e>(&self, element: &'e Element<'_>, name: &str) -> Option<&'e Attribute> {
        let (bytes, name) = (&self.block.bytes, encoded(&self.block.origin, name).ok()?);
        let named = |name: &[u8]| element.attributes.iter().find(|own| own.name.whole(bytes) == name);
        named(&name).or_else(|| named(&[&element.name[..element.prefix], &name].concat()))
    }

    /// Refuses to add an attribute to an element of a record, if its prefix would be undeclared there.
    fn check_prefix(&self, record: u32, element: usize, key: &str) -> Result<(), String> {
        let Some((prefix, _)) = key.trim_start_matches('@').split_once(':').filter(|(prefix, _)| *prefix != "xml")
        else {
            return Ok(());
        };
        let (bytes, nest) = (&self.block.bytes, NestedNotes::of(self.block));
        let declaration = encoded(&self.block.origin, &format!("xmlns:{prefix}"))?;
        let declares = |bytes: &[u8], attributes: &[Attribute]| {
            attributes.iter().any(|attribute| attribute.name.whole(bytes) == declaration)
        };
        let parent = |child: &usize| self.elements.iter().position(|parent| parent.children.contains(child));
        let mut inner = std::iter::successors(Some(element), parent);
        let enclosures = Enclosure::chain(&nest.top_records[nest.top_of(record)].within);
        let mut outer = enclosures.iter().map(|enclosure| &enclosure.opening[..]);
        let is_declared = outer.any(|tag| {
            matches!(parts(tag, 0..tag.len()).next(), Some((Part::Start(_, attributes, _), _)) if declares(tag, &attributes))
        }) || inner.any(|own| declares(bytes, &self.elements[own].attributes));
        if is_declared { Ok(()) } else { Err(format!("the prefix of `{key}` is not declared there")) }
    }

    /// A new attribute, behind a space.
    fn spelled(&self, key: &str, value: &str) -> Result<Vec<u8>, String> {
        let origin = &self.block.origin;
        Ok([&b" "[..], &encoded(origin, &key[1..])?[..], b"=\"", &escaped(origin, value, Some(b'"'))?, b"\""].concat())
    }

    fn added(&self, index: usize) -> Result<Vec<u8>, String> {
        let (own, mut attributes, mut inside) = (&self.elements[index], Vec::new(), Vec::new());
        for &(key, value, _) in &own.values {
            match key {
                "" => inside = escaped(&self.block.origin, value, None)?,
                _ => attributes.extend(self.spelled(key, value)?),
            }
        }
        for &child in &own.children {
            inside.extend(self.added(child)?);
        }
        Ok([b"<", &own.name[..], &attributes, b">", &inside, b"</", &own.name, b">"].concat())
    }
}
