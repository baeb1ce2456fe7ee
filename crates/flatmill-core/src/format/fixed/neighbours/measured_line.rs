//! What can be told of a line's length without reading its values.

use super::tally::LengthSample;
use crate::format::lines::Measure;
use crate::job::Unit;
use crate::layout::{FieldPositions, LineLayout};

pub(crate) struct MeasuredLine<'a> {
    /// The line as it stood, without its separator.
    pub raw: &'a [u8],
    pub measure: Measure,
    pub layout: &'a LineLayout,
    pub positions: &'a FieldPositions,
    /// Its length in the job's unit.
    pub length: u32,
    /// Where its layout ends, less the repetitions that it lacks.
    pub layout_end: u32,
    /// Whether it is the file's last line and has no line end.
    pub unended: bool,
}

impl MeasuredLine<'_> {
    pub(crate) fn sample(&self) -> LengthSample {
        LengthSample {
            length: self.length,
            other_length: self.other_length(),
            layout_end: self.layout_end,
            ends_in_space: self.ends_in_space(),
            unended: self.unended,
        }
    }

    /// NULs pad a line as spaces do.
    fn is_padding(&self, unit: &[u8]) -> bool {
        matches!(self.measure.encoding.first_char(unit), Some((' ' | '\0', _)))
    }

    pub(crate) fn ends_in_space(&self) -> bool {
        self.raw.rchunks(self.measure.encoding.unit()).next().is_some_and(|last| self.is_padding(last))
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.raw.chunks(self.measure.encoding.unit()).all(|unit| self.is_padding(unit))
    }

    /// Whether the layout's length varies with counts of repetitions, and the line has the length that its own counts
    /// give or the greatest length.
    pub(crate) fn fits_its_counts(&self) -> bool {
        !self.layout.optional.is_empty() && [self.layout_end, self.layout.length].contains(&self.length)
    }

    /// The columns after which a field starts or ends.
    fn boundaries(&self) -> impl Iterator<Item = usize> {
        let slots = self.layout.slots.iter().filter_map(|&slot| self.positions.slot(slot));
        slots.flat_map(|slot| [slot.offset as usize, slot.end()])
    }

    pub(crate) fn ends_inside_a_field(&self) -> bool {
        self.boundaries().all(|boundary| boundary != self.length as usize)
    }

    /// Its length in the unit that the job does not count in.
    /// UTF-16 is never padded in bytes, so it has only one length.
    fn other_length(&self) -> u32 {
        match self.measure.unit {
            _ if self.measure.encoding.unit() > 1 => self.length,
            Unit::Chars => self.raw.len() as u32,
            Unit::Bytes => Measure { unit: Unit::Chars, ..self.measure }.length(self.raw) as u32,
        }
    }

    /// Whether the line seems to be padded to `wanted` in the unit that the job does not count in.
    ///
    /// A stripped line can have that length by chance. It is let through if both units give the same values, as they
    /// do when its characters of several bytes are all in its last field.
    pub(crate) fn is_padded_in_other_unit(&self, wanted: u32) -> bool {
        if self.length == wanted || self.other_length() != wanted {
            return false;
        }
        let first_wide = self.raw.iter().position(|byte| !byte.is_ascii()).unwrap_or(self.raw.len());
        self.ends_in_space() || self.boundaries().any(|boundary| first_wide < boundary && boundary < self.raw.len())
    }
}
