//! Comparisons, `least` and `greatest`.

use std::cmp::Ordering;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use super::cast::{cast, common, exact, literal, unify};
use super::columns::{Native, NumberColumn, TextColumn, booleans};
use super::decimal::times;
use super::machine::{Choice, Machine};
use super::node::{Node, NodeResult, decimal, map_numbers};
use crate::value::Type;
use crate::value::number::TENS;

#[derive(Clone, Copy)]
pub(super) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// Unequal, with null as a value like any other.
    Distinct,
}

pub(super) fn compare(comparison: Comparison, a: Node, b: Node) -> NodeResult {
    let sides = [a, b];
    let kind = common(&sides, "a comparison")?.unwrap_or(Type::Text);
    let [a, b] = sides.map(|side| comparable(side, kind));
    Ok(Node::apply(Type::Boolean, [a?, b?], move |machine, sides @ [a, b]| {
        let bits = match comparison {
            Comparison::Equal => rows_where::<EQUAL>(machine, a, b),
            Comparison::Unequal | Comparison::Distinct => !&rows_where::<EQUAL>(machine, a, b),
            Comparison::Less => rows_where::<LESS>(machine, a, b),
            Comparison::AtLeast => !&rows_where::<LESS>(machine, a, b),
            Comparison::Greater => rows_where::<LESS>(machine, b, a),
            Comparison::AtMost => !&rows_where::<LESS>(machine, b, a),
        };
        let live = machine.live(sides);
        match comparison {
            Comparison::Distinct => {
                booleans(&(&bits & &live) | &(&machine.valid(a) ^ &machine.valid(b)), machine.active.clone())
            }
            _ => booleans(bits, live),
        }
    }))
}

/// Converts one side of a comparison to `kind`, the common type of both.
///
/// A decimal that overflows at the common scale does not fail. It becomes the largest number of its sign, which lies
/// beyond every value of the other side.
fn comparable(side: Node, kind: Type) -> NodeResult {
    let Type::Decimal { scale, .. } = kind else { return cast(literal(side, kind)?, kind) };
    let side = exact(side)?;
    Ok(match TENS[usize::from(scale - side.digits().1)] {
        1 => side,
        factor => map_numbers(decimal(38, scale), side, move |digits: i128| {
            times(digits, factor).or(Some(digits.signum() * i128::MAX))
        }),
    })
}

/// The two relations of [`rows_where`]. Every comparison is one of them, perhaps negated or with its sides swapped.
const EQUAL: bool = true;
const LESS: bool = false;

/// The rows where `a = b`, or where `a < b`. The relation is a constant so that each gets a loop of its own.
fn rows_where<const IS_EQUALITY: bool>(machine: &Machine<'_>, a: &ArrayRef, b: &ArrayRef) -> BooleanBuffer {
    fn numbers<T: Native, const IS_EQUALITY: bool>(rows: usize, a: &ArrayRef, b: &ArrayRef) -> BooleanBuffer {
        let a = NumberColumn::<T>::of(a);
        let b = NumberColumn::<T>::of(b);
        BooleanBuffer::collect_bool(
            rows,
            |row| if IS_EQUALITY { a.at(row) == b.at(row) } else { a.at(row) < b.at(row) },
        )
    }
    let rows = machine.rows;
    match Type::of(a.data_type()) {
        Type::Date => numbers::<i32, IS_EQUALITY>(rows, a, b),
        Type::Integer | Type::Time | Type::DateTime => numbers::<i64, IS_EQUALITY>(rows, a, b),
        Type::Decimal { .. } => numbers::<i128, IS_EQUALITY>(rows, a, b),
        Type::Float => numbers::<f64, IS_EQUALITY>(rows, a, b),
        Type::Text => {
            let a = TextColumn::of(a);
            let b = TextColumn::of(b);
            BooleanBuffer::collect_bool(rows, |row| {
                if IS_EQUALITY { texts_are_equal(a.at(row), b.at(row)) } else { a.at(row) < b.at(row) }
            })
        }
        Type::Boolean => {
            let not_a = machine.rows_that_are(a, false);
            let b = machine.rows_that_are(b, true);
            if IS_EQUALITY { &not_a ^ &b } else { &not_a & &b }
        }
    }
}

#[inline(always)]
fn texts_are_equal(a: &str, b: &str) -> bool {
    match (short_key(a), short_key(b)) {
        (None, None) => a == b,
        (a, b) => a == b,
    }
}

/// Packs a text of under eight bytes into a number, which is quicker to compare. No two texts get the same number.
#[inline(always)]
pub(super) fn short_key(text: &str) -> Option<u64> {
    (text.len() < 8).then(|| text.bytes().fold(1, |key, byte| key << 8 | u64::from(byte)))
}

/// The least of the values that are not null if `end` is `Less`, and else the greatest.
pub(super) fn extreme(nodes: Vec<Node>, end: Ordering, what: &str) -> NodeResult {
    let (Some(kind), nodes) = unify(nodes, what)? else { return Ok(Node::null()) };
    let pair = |a, b| {
        Node::apply(kind, [a, b], move |machine, sides @ [a, b]| {
            let beats = if end.is_lt() { rows_where::<LESS>(machine, b, a) } else { rows_where::<LESS>(machine, a, b) };
            let wins = &(&beats | &!&machine.valid(a)) & &machine.valid(b);
            machine.gather(&Choice { columns: sides.to_vec(), picks: wins.iter().map(usize::from).collect() })
        })
    };
    Ok(nodes.into_iter().reduce(pair).unwrap_or_else(Node::null))
}
