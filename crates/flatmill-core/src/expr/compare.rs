//! Comparisons, `IN`, `least` and `greatest`.

use std::cmp::Ordering;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use super::arithmetic::each;
use super::cast::{cast, common, exact, literal, unify};
use super::columns::{Native, Numbers, Texts, booleans};
use super::decimal::times;
use super::logic;
use super::machine::{Choice, Machine};
use super::node::{Node, Typed, decimal};
use crate::value::number::TENS;
use crate::value::{Type, Value};

#[derive(Clone, Copy)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// Unequal, with null as a value like any other.
    Distinct,
}

pub fn compare(comparison: Comparison, a: Node, b: Node) -> Typed {
    let sides = [a, b];
    let kind = common(&sides, "a comparison")?.unwrap_or(Type::Text);
    let [a, b] = sides.map(|side| comparable(side, kind));
    Ok(Node::apply(Type::Boolean, [a?, b?], move |machine, sides @ [a, b]| {
        let bits = match comparison {
            Comparison::Equal => holds::<true>(machine, a, b),
            Comparison::Unequal | Comparison::Distinct => !&holds::<true>(machine, a, b),
            Comparison::Less => holds::<false>(machine, a, b),
            Comparison::AtLeast => !&holds::<false>(machine, a, b),
            Comparison::Greater => holds::<false>(machine, b, a),
            Comparison::AtMost => !&holds::<false>(machine, b, a),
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

/// A side in the form that `kind` is compared in. A decimal too large for the other side's scale stays larger than
/// any value of that side, and does not fail.
fn comparable(side: Node, kind: Type) -> Typed {
    let Type::Decimal { scale, .. } = kind else { return cast(literal(side, kind)?, kind) };
    let side = exact(side)?;
    Ok(match TENS[usize::from(scale - side.digits().1)] {
        1 => side,
        factor => each(decimal(38, scale), side, move |digits: i128| {
            times(digits, factor).or(Some(digits.signum() * i128::MAX))
        }),
    })
}

/// The rows where `a = b` if `EQUAL`, and else where `a < b`.
fn holds<const EQUAL: bool>(machine: &Machine<'_>, a: &ArrayRef, b: &ArrayRef) -> BooleanBuffer {
    fn numbers<T: Native, const EQUAL: bool>(rows: usize, a: &ArrayRef, b: &ArrayRef) -> BooleanBuffer {
        let (a, b) = (Numbers::<T>::of(a), Numbers::<T>::of(b));
        BooleanBuffer::collect_bool(rows, |row| if EQUAL { a.at(row) == b.at(row) } else { a.at(row) < b.at(row) })
    }
    let rows = machine.rows;
    match Type::of(a.data_type()) {
        Type::Date => numbers::<i32, EQUAL>(rows, a, b),
        Type::Integer | Type::Time | Type::DateTime => numbers::<i64, EQUAL>(rows, a, b),
        Type::Decimal { .. } => numbers::<i128, EQUAL>(rows, a, b),
        Type::Float => numbers::<f64, EQUAL>(rows, a, b),
        Type::Text => {
            let (a, b) = (Texts::of(a), Texts::of(b));
            BooleanBuffer::collect_bool(
                rows,
                |row| if EQUAL { same(a.at(row), b.at(row)) } else { a.at(row) < b.at(row) },
            )
        }
        Type::Boolean => {
            let (not_a, b) = (machine.rows_that_are(a, false), machine.rows_that_are(b, true));
            if EQUAL { &not_a ^ &b } else { &not_a & &b }
        }
    }
}

#[inline(always)]
fn same(a: &str, b: &str) -> bool {
    match (short(a), short(b)) {
        (None, None) => a == b,
        (a, b) => a == b,
    }
}

/// A text of under eight bytes as a number that no other text has, which is quicker to compare.
#[inline(always)]
fn short(text: &str) -> Option<u64> {
    (text.len() < 8).then(|| text.bytes().fold(1, |key, byte| key << 8 | u64::from(byte)))
}

/// `IN`. Constants are looked up in a sorted list, and other items are compared one by one.
pub fn among(subject: Node, items: Vec<Node>) -> Typed {
    subject.shared(|subject| {
        let (mut listed, mut tests) = (Vec::new(), Vec::new());
        for item in items {
            match as_listed(&subject, &item)? {
                Some(value) => listed.push(value),
                None => tests.push(compare(Comparison::Equal, subject.clone(), item)?),
            }
        }
        tests.into_iter().try_fold(look_up(subject, &listed), logic::or)
    })
}

/// The item as a value of the subject's type, if it is a constant that equals just that value.
fn as_listed(subject: &Node, item: &Node) -> Result<Option<Value<'static>>, String> {
    let (Some(kind), Some(_)) = (subject.kind, item.value()) else { return Ok(None) };
    let shared = common(&[subject.clone(), item.clone()], "IN")?;
    let subject_changes = shared != Some(kind) && (shared == Some(Type::Float) || kind == Type::Text);
    if kind == Type::Boolean || subject_changes {
        return Ok(None);
    }
    let converted = cast(literal(item.clone(), kind)?, kind)?;
    let is_exact = compare(Comparison::Equal, converted.clone(), item.clone())?.value() == Some(Value::Boolean(true));
    Ok(converted.value().filter(|_| is_exact).map(Value::into_owned))
}

fn look_up(subject: Node, listed: &[Value<'static>]) -> Node {
    let (mut numbers, mut shorts, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for value in listed {
        match *value {
            Value::Text(ref text) => match short(text) {
                Some(key) => shorts.push(key),
                None => texts.push(text.to_string()),
            },
            Value::Integer(n) | Value::Time(n) | Value::DateTime(n) => numbers.push(n.into()),
            Value::Date(days) => numbers.push(days.into()),
            Value::Decimal(digits, _) => numbers.push(digits),
            Value::Float(x) => numbers.push(float_key(x)),
            Value::Null | Value::Boolean(_) => unreachable!("{value:?} is compared, not listed"),
        }
    }
    numbers.sort_unstable();
    shorts.sort_unstable();
    texts.sort_unstable();
    Node::apply(Type::Boolean, [subject], move |machine, subject @ [column]| {
        fn keyed<T: Native>(rows: usize, column: &ArrayRef, keys: &[i128], key: impl Fn(T) -> i128) -> BooleanBuffer {
            let values = Numbers::of(column);
            BooleanBuffer::collect_bool(rows, |row| has(keys, key(values.at(row))))
        }
        let rows = machine.rows;
        let bits = match Type::of(column.data_type()) {
            Type::Date => keyed::<i32>(rows, column, &numbers, i128::from),
            Type::Integer | Type::Time | Type::DateTime => keyed::<i64>(rows, column, &numbers, i128::from),
            Type::Decimal { .. } => keyed::<i128>(rows, column, &numbers, i128::from),
            Type::Float => keyed(rows, column, &numbers, float_key),
            Type::Boolean => BooleanBuffer::new_unset(rows),
            Type::Text => {
                let column = Texts::of(column);
                BooleanBuffer::collect_bool(rows, |row| match short(column.at(row)) {
                    Some(key) => has(&shorts, key),
                    None => texts.binary_search_by(|text| text.as_str().cmp(column.at(row))).is_ok(),
                })
            }
        };
        booleans(bits, machine.live(subject))
    })
}

#[inline(always)]
fn has<T: Ord + Copy>(sorted: &[T], key: T) -> bool {
    match sorted.len() {
        ..=8 => sorted.iter().fold(false, |found, &other| found | (other == key)),
        _ => sorted.binary_search(&key).is_ok(),
    }
}

/// Adding zero gives both zeros the same bits.
fn float_key(x: f64) -> i128 {
    (x + 0.0).to_bits().into()
}

/// The least or the greatest of the values that are not null.
pub fn extreme(nodes: Vec<Node>, end: Ordering, what: &str) -> Typed {
    let (Some(kind), nodes) = unify(nodes, what)? else { return Ok(Node::null()) };
    let pair = |a, b| {
        Node::apply(kind, [a, b], move |machine, sides @ [a, b]| {
            let beats = if end.is_lt() { holds::<false>(machine, b, a) } else { holds::<false>(machine, a, b) };
            let wins = &(&beats | &!&machine.valid(a)) & &machine.valid(b);
            machine.gather(&Choice { columns: sides.to_vec(), picks: wins.iter().map(usize::from).collect() })
        })
    };
    Ok(nodes.into_iter().reduce(pair).unwrap_or_else(Node::null))
}
