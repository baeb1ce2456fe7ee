//! Stops at an element or an attribute that the job does not name, under `extra_columns = "stop"`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::token::{Attribute, Name, ScanResult, refuse};
use crate::encoding::Encoding;
use crate::format::nested::{IgnoredTrail, KnownNames, Named};

const XSI_NAMESPACE: &[u8] = b"http://www.w3.org/2001/XMLSchema-instance";
/// Only this many prefixes are kept, so that memory does not grow with the input.
const XSI_PREFIX_LIMIT: usize = 100;

pub(super) struct NameWatch {
    known: Arc<KnownNames>,
    encoding: Encoding,
    trail: IgnoredTrail,
    /// `xsi:`, and each other prefix that the input has declared for that namespace.
    xsi_prefixes: HashSet<Vec<u8>>,
}

impl NameWatch {
    pub(super) fn new(known: Arc<KnownNames>, encoding: Encoding) -> NameWatch {
        NameWatch { known, encoding, trail: IgnoredTrail::default(), xsi_prefixes: HashSet::from([b"xsi:".into()]) }
    }

    /// Takes an element that is not read. It lies inside `skipped_depth` others of that kind, in the branch `parent`.
    #[inline(never)]
    pub(super) fn check_element(
        &mut self,
        bytes: &[u8],
        parent: u32,
        skipped_depth: usize,
        element: Name,
        attributes: &[Attribute],
    ) -> ScanResult<()> {
        if skipped_depth > 0 && !self.trail.is_followed() {
            return Ok(());
        }
        let name = self.decoded(element.local(bytes));
        let found = match skipped_depth {
            0 => self.known.follow(parent, Named::Element, &name).inspect(|&it| self.trail.start(&self.known, 0, it)),
            _ => self.trail.take_inner(&self.known, skipped_depth, Named::Element, &name),
        };
        let Some(place) = found.or_else(|why| refuse(element.start, why))? else { return Ok(()) };
        attributes.iter().for_each(|attribute| self.note_declaration(bytes, attribute));
        let mut proper = attributes.iter().filter(|attribute| !attribute.name.declares_namespace(bytes));
        proper.try_for_each(|attribute| self.check_attribute(bytes, place, element, attribute.name, attributes))
    }

    /// Takes an attribute that is not read, of the element at `place`. `attributes` has all of that element's.
    #[inline(never)]
    pub(super) fn check_attribute(
        &mut self,
        bytes: &[u8],
        place: u32,
        element: Name,
        name: Name,
        attributes: &[Attribute],
    ) -> ScanResult<()> {
        if !self.known.watches(place, Named::Attribute) {
            return Ok(());
        }
        let follow =
            |name: Name| self.known.follow(place, Named::Attribute, &format!("@{}", self.decoded(name.whole(bytes))));
        let is_xsi = |watch: &NameWatch| watch.xsi_prefixes.contains(name.prefix(bytes));
        if is_xsi(self) || name.find_unprefixed(bytes, element, attributes, |name| follow(name).ok()?).is_some() {
            return Ok(());
        }
        let Err(why) = follow(name) else { return Ok(()) };
        // Its prefix may be declared later in the same tag.
        attributes.iter().for_each(|attribute| self.note_declaration(bytes, attribute));
        if is_xsi(self) { Ok(()) } else { refuse(name.start, why) }
    }

    /// Notes the prefix that an attribute declares, if that stands for `xsi`.
    #[inline(never)]
    pub(super) fn note_declaration(&mut self, bytes: &[u8], Attribute { name, value }: &Attribute) {
        let declares_xsi = name.prefix(bytes) == b"xmlns:" && &bytes[value.clone()] == XSI_NAMESPACE;
        if declares_xsi && self.xsi_prefixes.len() < XSI_PREFIX_LIMIT {
            self.xsi_prefixes.insert([name.local(bytes), b":"].concat());
        }
    }

    fn decoded<'a>(&self, name: &'a [u8]) -> Cow<'a, str> {
        if name.is_ascii() { String::from_utf8_lossy(name) } else { self.encoding.decode_lossy(name).into() }
    }
}
