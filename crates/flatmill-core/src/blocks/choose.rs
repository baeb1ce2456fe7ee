//! Chooses the record type that takes a record.

use super::tree::RecordTree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChosenType {
    pub record_type: usize,
    /// How many of the open records stay open above the record.
    pub depth: usize,
}

/// No type takes the record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoType {
    /// The type that would have taken it, if one of that type's parents had been open.
    pub nearest: Option<usize>,
}

/// Tries the types that have a `when`, in the job's order, and then those that have none.
///
/// `depth_of` says at which depth a type can stand here, if at all. `passes_when` tests the record against its `when`.
#[inline]
pub fn choose_type(
    tree: &RecordTree,
    depth_of: impl Fn(usize) -> Option<usize>,
    mut passes_when: impl FnMut(usize) -> bool,
) -> Result<ChosenType, NoType> {
    let mut nearest = None;
    for has_when in [true, false] {
        for record_type in (0..tree.types.len()).filter(|&index| tree.types[index].has_when == has_when) {
            if !has_when || passes_when(record_type) {
                match depth_of(record_type) {
                    Some(depth) => return Ok(ChosenType { record_type, depth }),
                    None => nearest = nearest.or(Some(record_type)),
                }
            }
        }
        // A record that passes a `when` is never given to a type that takes all the rest.
        if nearest.is_some() {
            break;
        }
    }
    Err(NoType { nearest })
}
