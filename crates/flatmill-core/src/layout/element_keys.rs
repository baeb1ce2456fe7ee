//! Finds the element of a field or of a `when`.

use super::address::ElementAddress;
use super::column_keys::FieldInRow;
use crate::job::{At, Checked};

/// No standard has more than 99 elements in a segment, or components in an element.
const NUMBER_LIMIT: u32 = 999;

/// A field that lacks `element` or `component` takes it from the innermost group that has it.
pub(super) fn element_of(field: &FieldInRow<'_, '_>, at: &At) -> Checked<ElementAddress> {
    let mut numbers = field.groups.iter().filter_map(|group| group.number).chain(field.number);
    let repetition = numbers.next().unwrap_or(1);
    if numbers.next().is_some() {
        return at.refuse("the repetitions of an element do not nest, so a field has at most one `repeat` around it");
    }
    let outwards = || std::iter::once(field.keys).chain(field.groups.iter().rev().filter_map(|group| group.keys));
    let element = outwards().find_map(|keys| keys.element);
    let component = outwards().find_map(|keys| keys.component).unwrap_or(field.keys.component());
    Ok(ElementAddress { repetition, ..checked(element, component, "a field", at)? })
}

/// `what` is what messages call the owner of the keys.
pub(super) fn checked(element: Option<u32>, component: u32, what: &str, at: &At) -> Checked<ElementAddress> {
    let element = element.ok_or_else(|| at.refusal(format!("{what} needs `element`, its number in the segment")))?;
    for (key, number) in [("element", element), ("component", component)] {
        if !(1..=NUMBER_LIMIT).contains(&number) {
            return at.key(key).refuse(format!("`{key}` is from 1 to {NUMBER_LIMIT}, not {number}"));
        }
    }
    Ok(ElementAddress { element, repetition: 1, component })
}
