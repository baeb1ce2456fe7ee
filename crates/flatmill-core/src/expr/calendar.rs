//! Arithmetic on dates, and dates to and from their parts.

use arrow_buffer::BooleanBuffer;

use super::Failure;
use super::arithmetic::each;
use super::cast::{cast, literal};
use super::columns::{Numbers, column};
use super::node::{Node, Typed};
use crate::value::Type;
use crate::value::civil::{self, DAY_RANGE};
use crate::value::column::Values;

pub fn add_days(date: Node, days: Node, sign: i64) -> Typed {
    let days = days.expect(Type::Integer, "the days added to or taken from a date")?;
    Ok(Node::apply(Type::Date, [date, days], move |machine, sides| {
        let (date, days) = (Numbers::<i32>::of(&sides[0]), Numbers::<i64>::of(&sides[1]));
        let moved = |row| {
            let day = days.at(row).checked_mul(sign)?.checked_add(date.at(row).into())?;
            i32::try_from(day).ok().filter(|day| DAY_RANGE.contains(day))
        };
        machine.map(Type::Date, sides, moved, |_| Failure::OutOfRange)
    }))
}

pub fn days_between(later: Node, earlier: Node) -> Typed {
    let earlier = literal(earlier, Type::Date)?.expect(Type::Date, "what is taken from a date")?;
    Ok(Node::apply(Type::Integer, [later, earlier], |machine, sides| {
        let [a, b] = sides.each_ref().map(Numbers::<i32>::of);
        machine.map(
            Type::Integer,
            sides,
            |row| Some(i64::from(a.at(row)) - i64::from(b.at(row))),
            |_| Failure::OutOfRange,
        )
    }))
}

/// The year, month or day, by its place in that list.
pub fn part(date: Node, place: usize) -> Typed {
    Ok(each(Type::Integer, cast(date, Type::Date)?, move |days: i32| {
        DAY_RANGE.contains(&days).then(|| i64::from(<[u32; 3]>::from(civil::date(days))[place]))
    }))
}

/// Null for a day that does not exist.
pub fn make_date(parts: [Node; 3]) -> Node {
    Node::apply(Type::Date, parts, |machine, parts| {
        let [year, month, day] = parts.each_ref().map(Numbers::<i64>::of);
        let mut days = vec![0; machine.rows];
        let exists = BooleanBuffer::collect_bool(machine.rows, |row| {
            let part = |numbers: &Numbers<i64>| u32::try_from(numbers.at(row)).unwrap_or(0);
            civil::days(part(&year), part(&month), part(&day)).map(|found| days[row] = found).is_some()
        });
        column(Type::Date, Values::Days(days), &(&exists & &machine.live(parts)))
    })
}
