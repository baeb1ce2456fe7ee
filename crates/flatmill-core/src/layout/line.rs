//! The positions of a fixed-width record's fields.

use std::ops::Range;
use std::sync::Arc;

use super::field::{LayoutField, Presence};
use super::slot::Slot;
use crate::job::Align;
use crate::value::Syntax;

/// The first four lists have an entry for each field. All positions are those of a record that lacks no repetition.
pub struct LineLayout {
    pub slots: Arc<[Slot]>,
    pub truncations: Vec<Truncation>,
    pub right_aligned: Vec<bool>,
    /// Whether each field is a stored number.
    pub stored: Arc<[bool]>,
    /// In the order of their starts, each before those inside it.
    pub optional: Vec<OptionalRoom>,
    /// Where the layout ends, or where its open-ended field starts.
    pub length: u32,
    /// Whether the job states that length. A record may then reach it whatever repetitions it lacks.
    pub is_stated: bool,
    /// Whether a line must end just where the layout does, even if only spaces differ.
    pub is_exact: bool,
    /// Whether a line may go on past that length.
    pub open_ended: bool,
}

/// What a field loses when its line ends inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    /// Only padding.
    LosesPadding,
    /// Perhaps digits.
    MayLoseDigits,
    /// So much that what is left is no value.
    LosesValue,
    /// Spaces that are part of its value, and must be put back.
    LosesSpaces,
}

/// The positions of a repetition that takes no room when it is absent.
#[derive(Clone)]
pub struct OptionalRoom {
    pub presence: Presence,
    pub room: Range<u32>,
}

impl LineLayout {
    /// The layout of some fields of a line, which may go on past them.
    pub fn of_fields<'a>(fields: impl Iterator<Item = &'a LayoutField<'a>> + Clone) -> LineLayout {
        let slots: Arc<[Slot]> = fields.clone().map(|field| field.slot().unwrap_or(Slot::EMPTY)).collect();
        LineLayout {
            length: slots.iter().map(|slot| slot.offset + slot.width.unwrap_or(0)).max().unwrap_or(0),
            slots,
            truncations: fields.clone().map(truncation).collect(),
            right_aligned: fields.clone().map(is_right_aligned).collect(),
            stored: fields.map(|field| field.keys.is_binary()).collect(),
            optional: Vec::new(),
            is_stated: false,
            is_exact: false,
            open_ended: true,
        }
    }
}

fn truncation(field: &LayoutField<'_>) -> Truncation {
    let Some(reader) = &field.reader else { return Truncation::LosesPadding };
    let may_reach_the_end = field.keys.align != Some(Align::Left);
    match reader.syntax {
        Syntax::Stored(_) => Truncation::LosesValue,
        Syntax::Overpunch(_) if may_reach_the_end => Truncation::LosesValue,
        _ if may_reach_the_end && (reader.kind.is_number() || reader.kind.is_temporal()) => Truncation::MayLoseDigits,
        _ if reader.trim.keep_spaces => Truncation::LosesSpaces,
        _ => Truncation::LosesPadding,
    }
}

fn is_right_aligned(field: &LayoutField<'_>) -> bool {
    match field.keys.align {
        Some(align) => align == Align::Right,
        None => field.reader.as_ref().is_some_and(|reader| reader.kind.is_number()),
    }
}
