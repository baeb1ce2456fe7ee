//! The flags in the `kind` of a [`RawCell`](crate::format::nested::RawCell) in XML. Such a cell is the content of an
//! element, or what stands between the quotes of an attribute.

/// The record has a value for the field.
pub(super) const FOUND: u8 = 1;
pub(super) const ATTRIBUTE: u8 = 2;
/// The element holds more than plain text: references, comments, CDATA sections or other elements.
pub(super) const MARKUP: u8 = 4;
/// Paths name elements inside this one, so the text of its child elements is no part of its value.
pub(super) const OWN_TEXT_ONLY: u8 = 8;
/// The field has had a value too many, and that has been reported.
pub(super) const TWICE: u8 = 16;
