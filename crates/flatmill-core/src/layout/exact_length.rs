//! Checks `exact_length`.

use super::record::Layout;
use crate::job::{At, Checked, Record};

/// Makes a record's layout exact. Refuses one that has no end, or whose lines could not all end there.
pub(super) fn make_exact(layout: &mut Layout<'_>, record: &Record, record_length: Option<u32>, at: &At) -> Checked<()> {
    let at = at.key("exact_length");
    if layout.is_open_ended() {
        let why = if layout.takes_rest { "its last field has `width = \"rest\"`" } else { "it has no fields" };
        return at.refuse(format!("`exact_length` needs a record that has an end, but {why}; give it a `length`"));
    }
    if record.write.length.is_some() {
        return at.refuse("with `exact_length` the layout gives each line its length, so `write.length` cannot");
    }
    if layout.optional.is_empty() {
        // A line is written to a stated length, and never ends early where its last values are null.
        layout.stated_length = Some(layout.length());
    }
    if let Some(length) = record_length.filter(|&length| layout.stated_length.is_none_or(|own| own < length)) {
        return at.refuse(format!(
            "each record is as long as `record_length`, so `exact_length` needs `length = {length}` beside it"
        ));
    }
    layout.is_exact = true;
    Ok(())
}
