//! From one type to another: on request, and where values of two types meet.

use std::fmt::Write;

use super::Failure;
use super::arithmetic::each;
use super::columns::{Texts, stride};
use super::compare::{Comparison, compare};
use super::decimal::{rounded, times, to_float, within};
use super::failure::a;
use super::node::{Node, Typed, decimal};
use crate::problem::Invalid;
use crate::value::civil::MICROS_PER_DAY;
use crate::value::column::{Column, value_at};
use crate::value::date::{DateReader, Locale};
use crate::value::number::{NumberSyntax, TENS};
use crate::value::{Reader, Syntax, Trim, Type, Value};

const ROUNDING: NumberSyntax = NumberSyntax { round: true, ..NumberSyntax::PLAIN };

pub fn cast(node: Node, to: Type) -> Typed {
    use Type::*;
    let Some(from) = node.kind else { return Ok(node.or_type(to)) };
    Ok(match (from, to) {
        _ if from == to => node,
        (_, Text) => spell(node),
        (Text, _) => read(node, to),
        (Integer, Float) => each(to, node, |n: i64| Some(n as f64)),
        (Integer, Decimal { precision, scale }) => {
            let factor = TENS[usize::from(scale)];
            each(to, node, move |n: i64| within(times(n.into(), factor)?, precision))
        }
        (Decimal { scale, .. }, Integer) => {
            let unit = TENS[usize::from(scale)];
            each(to, node, move |digits: i128| i64::try_from(rounded(digits, unit)?).ok())
        }
        (Decimal { scale, .. }, Float) => each(to, node, move |digits: i128| to_float(digits, scale)),
        (Decimal { scale: old, .. }, Decimal { precision, scale }) => match TENS[usize::from(old.abs_diff(scale))] {
            factor if scale >= old => each(to, node, move |digits: i128| within(times(digits, factor)?, precision)),
            unit => each(to, node, move |digits: i128| within(rounded(digits, unit)?, precision)),
        },
        (Float, Integer) => each(to, node, |x: f64| i64::try_from(x.round() as i128).ok()),
        // A float is rounded as it is spelled, so that 2.675 gives 2.68.
        (Float, Decimal { precision, scale }) => {
            each(to, node, move |x: f64| ROUNDING.decimal(&x.to_string(), precision, scale).ok())
        }
        (Boolean, _) if to.is_number() => {
            let bits = Node::apply(Integer, [node], |machine, bits| {
                let truths = machine.rows_that_are(&bits[0], true);
                machine.map(Integer, bits, |row| Some(i64::from(truths.value(row))), |_| Failure::OutOfRange)
            });
            cast(bits, to)?
        }
        (_, Boolean) if from.is_number() => compare(Comparison::Unequal, node, Node::integer(0))?,
        (Date, DateTime) => each(to, node, |days: i32| i64::from(days).checked_mul(MICROS_PER_DAY)),
        (DateTime, Date) => each(to, node, |micros: i64| Some(micros.div_euclid(MICROS_PER_DAY) as i32)),
        (DateTime, Time) => each(to, node, |micros: i64| Some(micros.rem_euclid(MICROS_PER_DAY))),
        _ => return Err(format!("{} cannot be cast to {}", a(from), a(to))),
    })
}

/// An integer or a decimal, as a decimal.
pub fn exact(node: Node) -> Typed {
    let (whole, scale) = node.digits();
    cast(node, decimal(whole, scale))
}

/// Reads a constant text as a date or time, if `kind` is one. Any other node stays as it is.
pub fn literal(node: Node, kind: Type) -> Typed {
    match node.value() {
        Some(Value::Text(text)) if kind.is_temporal() => match reader(kind)(&text) {
            Ok(value) => Ok(Node::constant(kind, value)),
            Err(_) => Err(Failure::unreadable(&text, kind).to_string()),
        },
        _ => Ok(node),
    }
}

/// The type that holds the values of all the nodes, or `None` if each is a bare `NULL`.
pub fn common(nodes: &[Node], what: &str) -> Result<Option<Type>, String> {
    let has_temporal = nodes.iter().any(|node| node.kind.is_some_and(Type::is_temporal));
    let is_literal = |node: &Node| has_temporal && matches!(node.value(), Some(Value::Text(_)));
    let mut kinds = nodes.iter().filter(|node| !is_literal(node)).filter_map(|node| node.kind);
    let Some(first) = kinds.next() else { return Ok(None) };
    let kind = kinds.try_fold(first, |so_far, kind| match (so_far, kind) {
        _ if so_far == kind => Ok(kind),
        (Type::Date, Type::DateTime) | (Type::DateTime, Type::Date) => Ok(Type::DateTime),
        (Type::Float, other) | (other, Type::Float) if other.is_number() => Ok(Type::Float),
        _ if so_far.is_number() && kind.is_number() => Ok(decimal(38, 0)),
        _ => Err(format!("{what} cannot mix {} with {}; use CAST, or give the field a `type`", a(so_far), a(kind))),
    })?;
    let Type::Decimal { .. } = kind else { return Ok(Some(kind)) };
    let digits = nodes.iter().filter(|node| node.kind.is_some()).map(Node::digits);
    Ok(digits.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))).map(|(whole, scale)| decimal(whole, scale)))
}

/// The nodes, each cast to their common type.
pub fn unify(nodes: Vec<Node>, what: &str) -> Result<(Option<Type>, Vec<Node>), String> {
    let kind = common(&nodes, what)?;
    let to = kind.unwrap_or(Type::Text);
    Ok((kind, nodes.into_iter().map(|node| cast(literal(node, to)?, to)).collect::<Result<_, _>>()?))
}

fn spell(node: Node) -> Node {
    Node::apply(Type::Text, [node], |machine, column| {
        let stride = stride(&column[0]);
        machine.texts(&machine.live(column), |row, out| {
            write!(out, "{}", value_at(&column[0], row & stride)).map_err(|_| Failure::LongText)
        })
    })
}

/// Reads the spelling of outputs. A decimal is rounded to an integer, and a date alone is a datetime too.
fn reader(kind: Type) -> impl Fn(&str) -> Result<Value<'static>, Invalid> {
    let (own, other) =
        (cell_reader(kind), cell_reader(if kind == Type::Integer { decimal(38, 0) } else { Type::Date }));
    move |text| {
        own.value(text).map(Value::into_owned).or_else(|invalid| match (kind, other.value(text)) {
            (Type::Integer, Ok(Value::Decimal(n, _))) => n.try_into().map(Value::Integer).or(Err(Invalid::Overflow)),
            (Type::DateTime, Ok(Value::Date(days))) => Ok(Value::DateTime(i64::from(days) * MICROS_PER_DAY)),
            _ => Err(invalid),
        })
    }
}

fn cell_reader(kind: Type) -> Reader {
    let syntax = match kind {
        Type::Boolean => {
            let words = [["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]].into_iter().zip([true, false]);
            Syntax::Boolean(words.flat_map(|(words, truth)| words.map(|word| (word.into(), truth))).collect())
        }
        _ if kind.is_number() => Syntax::Number(ROUNDING),
        _ => {
            let reader = DateReader::new(kind, &[], &Locale::default(), 1969);
            Syntax::Temporal(Box::new(reader.unwrap_or_else(|error| unreachable!("{}", error.message))))
        }
    };
    Reader { kind, trim: Trim::default(), nulls: Vec::new(), syntax }
}

fn read(node: Node, to: Type) -> Node {
    let reader = reader(to);
    Node::apply(to, [node], move |machine, column| {
        let (texts, live, mut result) = (Texts::of(&column[0]), machine.live(column), Column::nulls(to, machine.rows));
        result.patch(live.set_indices().filter_map(|row| {
            let text = texts.at(row);
            match reader(text) {
                Ok(value) => return Some((row, value)),
                Err(Invalid::Overflow) => machine.fail(row, Failure::OutOfRange),
                Err(_) => machine.fail(row, Failure::unreadable(text, to)),
            }
            None
        }));
        result.finish()
    })
}
