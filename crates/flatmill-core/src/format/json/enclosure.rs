//! The things that can stand around a top record in JSON.

use crate::format::nested::Enclosure;

/// The `kind` of an [`Enclosure`].
#[derive(Clone, Copy)]
pub(super) enum EnclosureKind {
    Object,
    /// A key and its colon.
    Member,
    Array,
}

impl EnclosureKind {
    #[inline(always)]
    pub(super) fn is_kind_of(self, enclosure: &Enclosure) -> bool {
        enclosure.kind == self as u8
    }
}
