//! From one type to another: on request, and where values of two types meet.

use std::fmt::Write;

use arrow_buffer::BooleanBuffer;

use super::columns::{Native, NumberColumn, TextColumn, booleans, row_mask};
use super::decimal::{rounded, times, to_float, within};
use super::failure::{ExprFailure, with_article};
use super::node::{Node, NodeResult, decimal, map_numbers};
use super::origin::{MadeDatetime, Origin};
use crate::problem::Invalid;
use crate::value::civil::MICROS_PER_DAY;
use crate::value::column::{Column, value_at};
use crate::value::date::DateReader;
use crate::value::number::{NumberSyntax, TENS};
use crate::value::{CellReader, Syntax, Trim, Type, Value};

const ROUNDING: NumberSyntax = NumberSyntax { round: true, ..NumberSyntax::PLAIN };

pub(super) fn cast(node: Node, to: Type) -> NodeResult {
    use Type::*;
    let Some(from) = node.kind else { return Ok(node.or_type(to)) };
    Ok(match (from, to) {
        _ if from == to => node,
        (_, Text) => spell(node),
        (Text, _) => read(node, to),
        (Integer, Float) => map_numbers(to, node, |n: i64| Some(n as f64)),
        (Integer, Decimal { precision, scale }) => {
            let factor = TENS[usize::from(scale)];
            map_numbers(to, node, move |n: i64| within(times(n.into(), factor)?, precision))
        }
        (Decimal { scale, .. }, Integer) => {
            let unit = TENS[usize::from(scale)];
            map_numbers(to, node, move |digits: i128| i64::try_from(rounded(digits, unit)?).ok())
        }
        (Decimal { scale, .. }, Float) => map_numbers(to, node, move |digits: i128| to_float(digits, scale)),
        (Decimal { scale: old, .. }, Decimal { precision, scale }) => match TENS[usize::from(old.abs_diff(scale))] {
            factor if scale >= old => {
                map_numbers(to, node, move |digits: i128| within(times(digits, factor)?, precision))
            }
            unit => map_numbers(to, node, move |digits: i128| within(rounded(digits, unit)?, precision)),
        },
        (Float, Integer) => map_numbers(to, node, |x: f64| i64::try_from(x.round() as i128).ok()),
        // A float is rounded as it is spelled, so that 2.675 gives 2.68.
        (Float, Decimal { precision, scale }) => {
            map_numbers(to, node, move |x: f64| ROUNDING.decimal(&x.to_string(), precision, scale).ok())
        }
        (Boolean, _) if to.is_number() => cast(one_or_zero(node), to)?,
        (Integer, Boolean) => is_not_zero::<i64>(node),
        (Decimal { .. }, Boolean) => is_not_zero::<i128>(node),
        (Float, Boolean) => is_not_zero::<f64>(node),
        (Date, DateTime) => midnight(node),
        (DateTime, Date) => map_numbers(to, node, |micros: i64| Some(micros.div_euclid(MICROS_PER_DAY) as i32)),
        (DateTime, Time) => map_numbers(to, node, |micros: i64| Some(micros.rem_euclid(MICROS_PER_DAY))),
        _ => return Err(format!("{} cannot be cast to {}", with_article(from), with_article(to))),
    })
}

/// Turns a date into the datetime that starts it.
fn midnight(date: Node) -> Node {
    Node::apply(Type::DateTime, [date], |machine, operands @ [column]| {
        let days = NumberColumn::<i32>::of(column);
        let start = |row| i64::from(days.at(row)).checked_mul(MICROS_PER_DAY);
        let live = machine.live(operands);
        if let Some(made) = &mut machine.made {
            let of_row = |row| Some(MadeDatetime { row, micros: start(row)?, origin: Origin::Derived });
            made.extend(live.set_indices().filter_map(of_row));
        }
        machine.map(Type::DateTime, operands, start, |_| ExprFailure::OutOfRange)
    })
}

/// Turns true into 1 and false into 0.
fn one_or_zero(boolean: Node) -> Node {
    Node::apply(Type::Integer, [boolean], |machine, operands @ [column]| {
        let truths = machine.rows_that_are(column, true);
        machine.map(Type::Integer, operands, |row| Some(i64::from(truths.value(row))), |_| ExprFailure::OutOfRange)
    })
}

fn is_not_zero<T: Native>(number: Node) -> Node {
    Node::apply(Type::Boolean, [number], |machine, operands @ [column]| {
        let numbers = NumberColumn::<T>::of(column);
        let truths = BooleanBuffer::collect_bool(machine.rows, |row| numbers.at(row) != T::default());
        booleans(truths, machine.live(operands))
    })
}

/// Turns an integer into a decimal that is just wide enough for it. A decimal stays as it is.
pub(super) fn exact(node: Node) -> NodeResult {
    let (whole, scale) = node.digits();
    cast(node, decimal(whole, scale))
}

/// Reads a constant text as a date or time, if `kind` is one. Any other node stays as it is.
pub(super) fn literal(node: Node, kind: Type) -> NodeResult {
    match node.value() {
        Some(Value::Text(text)) if kind.is_temporal() => match reader(kind)(&text) {
            Ok(_) => Ok(read(node.clone(), kind)),
            Err(_) => Err(ExprFailure::unreadable(&text, kind).to_string()),
        },
        _ => Ok(node),
    }
}

/// The type that holds the values of all the nodes, or `None` if each is a bare `NULL`.
pub(super) fn common(nodes: &[Node], what: &str) -> Result<Option<Type>, String> {
    let has_temporal = nodes.iter().any(|node| node.kind.is_some_and(Type::is_temporal));
    let is_literal = |node: &Node| has_temporal && matches!(node.value(), Some(Value::Text(_)));
    let mut kinds = nodes.iter().filter(|node| !is_literal(node)).filter_map(|node| node.kind);
    let Some(first) = kinds.next() else { return Ok(None) };
    let kind = kinds.try_fold(first, |so_far, kind| match (so_far, kind) {
        _ if so_far == kind => Ok(kind),
        (Type::Date, Type::DateTime) | (Type::DateTime, Type::Date) => Ok(Type::DateTime),
        (Type::Float, other) | (other, Type::Float) if other.is_number() => Ok(Type::Float),
        _ if so_far.is_number() && kind.is_number() => Ok(decimal(38, 0)),
        _ => Err(format!(
            "{what} cannot mix {} with {}; use CAST, or give the field a `type`",
            with_article(so_far),
            with_article(kind)
        )),
    })?;
    let Type::Decimal { .. } = kind else { return Ok(Some(kind)) };
    let digits = nodes.iter().filter(|node| node.kind.is_some()).map(Node::digits);
    Ok(digits.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))).map(|(whole, scale)| decimal(whole, scale)))
}

/// The nodes, each cast to their common type.
pub(super) fn unify(nodes: Vec<Node>, what: &str) -> Result<(Option<Type>, Vec<Node>), String> {
    let kind = common(&nodes, what)?;
    let to = kind.unwrap_or(Type::Text);
    Ok((kind, nodes.into_iter().map(|node| cast(literal(node, to)?, to)).collect::<Result<_, _>>()?))
}

fn spell(node: Node) -> Node {
    Node::apply(Type::Text, [node], |machine, column| {
        let row_mask = row_mask(&column[0]);
        machine.texts(&machine.live(column), |row, out| {
            write!(out, "{}", value_at(&column[0], row & row_mask)).map_err(|_| ExprFailure::LongText)
        })
    })
}

/// Makes a function that reads a text as outputs spell it. If that fails, an integer may also be spelled with decimals,
/// which are rounded, and a datetime as a date alone.
fn reader(kind: Type) -> impl Fn(&str) -> Result<Value<'static>, Invalid> {
    let own = cell_reader(kind);
    let fallback = cell_reader(if kind == Type::Integer { decimal(38, 0) } else { Type::Date });
    move |text| {
        own.value(text).map(Value::into_owned).or_else(|invalid| match (kind, fallback.value(text)) {
            (Type::Integer, Ok(Value::Decimal(n, _))) => n.try_into().map(Value::Integer).or(Err(Invalid::Overflow)),
            (Type::DateTime, Ok(Value::Date(days))) => Ok(Value::DateTime(i64::from(days) * MICROS_PER_DAY)),
            _ => Err(invalid),
        })
    }
}

fn cell_reader(kind: Type) -> CellReader {
    let syntax = match kind {
        Type::Boolean => {
            let truths = ["true", "t", "yes", "y", "1"].map(|word| (word.into(), true));
            let falsehoods = ["false", "f", "no", "n", "0"].map(|word| (word.into(), false));
            Syntax::Boolean([truths, falsehoods].concat())
        }
        _ if kind.is_number() => Syntax::Number(ROUNDING),
        _ => Syntax::Temporal(Box::new(DateReader::iso(kind))),
    };
    CellReader { kind, trim: Trim::default(), nulls: Vec::new(), syntax }
}

fn read(node: Node, to: Type) -> Node {
    let reader = reader(to);
    let iso = DateReader::iso(Type::DateTime);
    Node::apply(to, [node], move |machine, column| {
        let texts = TextColumn::of(&column[0]);
        let live = machine.live(column);
        let mut result = Column::nulls(to, machine.rows);
        result.patch(live.set_indices().filter_map(|row| {
            let text = texts.at(row);
            match reader(text) {
                Ok(value) => {
                    if let (Some(made), &Value::DateTime(micros)) = (&mut machine.made, &value) {
                        let is_zoned = iso.states_offset(Trim::default().apply(text), micros) == Some(true);
                        made.push(MadeDatetime {
                            row,
                            micros,
                            origin: if is_zoned { Origin::Zoned } else { Origin::Derived },
                        });
                    }
                    return Some((row, value));
                }
                Err(Invalid::Overflow) => machine.fail(row, ExprFailure::OutOfRange),
                Err(_) => machine.fail(row, ExprFailure::unreadable(text, to)),
            }
            None
        }));
        result.finish()
    })
}
