//! Arithmetic on dates, and dates to and from their parts.

use arrow_buffer::BooleanBuffer;

use super::cast::{cast, literal};
use super::columns::{NumberColumn, column};
use super::failure::ExprFailure;
use super::node::{Node, NodeResult, map_numbers};
use crate::value::Type;
use crate::value::civil::{self, DAY_RANGE};
use crate::value::column::Values;

/// `sign` is 1 to add the days, and -1 to subtract them.
pub(super) fn add_days(date: Node, days: Node, sign: i64) -> NodeResult {
    let days = days.expect(Type::Integer, "the days added to or taken from a date")?;
    Ok(Node::apply(Type::Date, [date, days], move |machine, sides| {
        let date = NumberColumn::<i32>::of(&sides[0]);
        let days = NumberColumn::<i64>::of(&sides[1]);
        let moved = |row| {
            let day = days.at(row).checked_mul(sign)?.checked_add(date.at(row).into())?;
            i32::try_from(day).ok().filter(|day| DAY_RANGE.contains(day))
        };
        machine.map(Type::Date, sides, moved, |_| ExprFailure::OutOfRange)
    }))
}

pub(super) fn days_between(later: Node, earlier: Node) -> NodeResult {
    let earlier = literal(earlier, Type::Date)?.expect(Type::Date, "what is taken from a date")?;
    Ok(Node::apply(Type::Integer, [later, earlier], |machine, sides| {
        let [a, b] = sides.each_ref().map(NumberColumn::<i32>::of);
        machine.map(
            Type::Integer,
            sides,
            |row| Some(i64::from(a.at(row)) - i64::from(b.at(row))),
            |_| ExprFailure::OutOfRange,
        )
    }))
}

pub(super) fn year(date: Node) -> NodeResult {
    extract(date, |days| civil::date(days).0)
}

pub(super) fn month(date: Node) -> NodeResult {
    extract(date, |days| civil::date(days).1)
}

pub(super) fn day(date: Node) -> NodeResult {
    extract(date, |days| civil::date(days).2)
}

/// The integer that `component` takes from each date's day number.
fn extract(date: Node, component: impl Fn(i32) -> u32 + Send + Sync + 'static) -> NodeResult {
    Ok(map_numbers(Type::Integer, cast(date, Type::Date)?, move |days: i32| {
        DAY_RANGE.contains(&days).then(|| i64::from(component(days)))
    }))
}

/// Makes a date of a year, a month and a day. It is null if there is no such day.
pub(super) fn make_date(parts: [Node; 3]) -> Node {
    Node::apply(Type::Date, parts, |machine, parts| {
        let [year, month, day] = parts.each_ref().map(NumberColumn::<i64>::of);
        let mut days = vec![0; machine.rows];
        let exists = BooleanBuffer::collect_bool(machine.rows, |row| {
            let part = |numbers: &NumberColumn<i64>| u32::try_from(numbers.at(row)).unwrap_or(0);
            civil::days(part(&year), part(&month), part(&day)).map(|found| days[row] = found).is_some()
        });
        column(Type::Date, Values::Days(days), &(&exists & &machine.live(parts)))
    })
}
