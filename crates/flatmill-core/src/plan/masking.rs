//! What the code around a plan asks of it, to keep its sensitive values out of messages.

use super::build::Plan;
use crate::cleanse::ColumnSource;
use crate::error::Error;
use crate::layout::folded;
use crate::problem::{Secrecy, mask_quoted_numbers};

impl Plan {
    /// Whether a field or column that has this name, behind any record type's, may hold a part of a sensitive value.
    pub fn is_sensitive(&self, name: &str) -> bool {
        let last_part = |name: &str| folded(name.rsplit('.').next().unwrap_or(name));
        let is_named = |own: &str| last_part(own) == last_part(name);
        let cleansers = self.headers.iter().map(|headers| &headers.picker.cleanser).chain([&self.cleanser]);
        cleansers.flat_map(|cleanser| &cleanser.rules).any(|rules| {
            let is_secret = |field: usize| rules.fields[field].label.secrecy != Secrecy::Open;
            let mut columns = rules.output.iter().flat_map(|output| output.schema.fields().iter().zip(&output.columns));
            (0..rules.fields.len()).any(|field| is_secret(field) && is_named(&rules.fields[field].label.name))
                || columns.any(|(column, source)| match (source, &rules.row_group) {
                    (&ColumnSource::RowColumn(at), Some(group)) => {
                        is_named(column.name()) && is_secret(group.columns[at][0])
                    }
                    _ => false,
                })
        })
    }

    /// A failure to divide an input into records, or to find its headings, as it may be shown. It may quote that input.
    pub(crate) fn masked(&self, failure: Error) -> Error {
        let words = format!("{failure:#}");
        let masked = mask_quoted_numbers(&words);
        if self.cleanser.has_sensitive_fields && masked != words { Error::new(failure.kind, masked) } else { failure }
    }
}
