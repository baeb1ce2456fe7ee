//! Parsed items to one typed node.

use sqlparser::ast::{BinaryOperator, UnaryOperator, Value as Literal};

use super::arithmetic::{self, Operator};
use super::compare::{self, Comparison, compare};
use super::node::{Node, Typed};
use super::syntax::Item;
use super::tokens::shown;
use super::{Resolve, cast, function, like, logic, text};
use crate::value::number::NumberSyntax;
use crate::value::{Type, Value};

pub fn bind(items: Vec<(Item, usize)>, resolve: &mut Resolve<'_>) -> Typed {
    let mut stack = Vec::new();
    for (item, count) in items {
        let operands = stack.split_off(stack.len() - count);
        stack.push(node(item, operands, resolve)?);
    }
    Ok(stack.pop().expect("the last item is the whole expression"))
}

fn node(item: Item, operands: Vec<Node>, resolve: &mut Resolve<'_>) -> Typed {
    let mut rest = operands.into_iter();
    let mut next = || rest.next().expect("an item has its operands");
    match item {
        Item::Name(name) => resolve(&name).map(|(slot, kind)| Node::input(slot, kind)),
        Item::Literal(Literal::Null) => Ok(Node::null()),
        Item::Literal(Literal::Boolean(truth)) => Ok(Node::constant(Type::Boolean, Value::Boolean(truth))),
        Item::Literal(Literal::SingleQuotedString(text)) => Ok(Node::text(&text)),
        Item::Literal(Literal::Number(text, _)) => {
            number(&text).ok_or_else(|| format!("{} is not a number that fits 38 digits or a float", shown(&text)))
        }
        Item::Literal(other) => Err(format!("{} is not supported", shown(&other))),
        Item::Typed(kind) => cast::literal(next(), kind),
        Item::Cast(kind) => cast::cast(next(), kind),
        Item::Call(name) => function::call(&name, rest.collect()),
        Item::Unary(UnaryOperator::Not) => logic::not(next()),
        Item::Unary(UnaryOperator::Minus) => arithmetic::negate(next()),
        Item::Unary(UnaryOperator::Plus) => next().number("the value after `+`"),
        Item::Unary(other) => Err(format!("{} is not supported", shown(&other))),
        Item::Binary(operator) => binary(&operator, next(), next()),
        Item::IsNull => Ok(logic::is_null(next())),
        Item::Is(truth) => logic::is(next(), truth),
        Item::Distinct => compare(Comparison::Distinct, next(), next()),
        Item::In => compare::among(next(), rest.collect()),
        Item::Between => next().shared(|subject| {
            let above = compare(Comparison::AtLeast, subject.clone(), next())?;
            logic::and(above, compare(Comparison::AtMost, subject, next())?)
        }),
        Item::Like { any_case } => like::like(next(), next(), rest.next(), any_case),
        Item::Case { subject: false } => logic::case(rest.collect(), Ok),
        Item::Case { subject: true } => next()
            .shared(|subject| logic::case(rest.collect(), |when| compare(Comparison::Equal, subject.clone(), when))),
    }
}

fn binary(operator: &BinaryOperator, a: Node, b: Node) -> Typed {
    match operator {
        BinaryOperator::Plus => arithmetic::binary(Operator::Add, a, b),
        BinaryOperator::Minus => arithmetic::binary(Operator::Subtract, a, b),
        BinaryOperator::Multiply => arithmetic::binary(Operator::Multiply, a, b),
        BinaryOperator::Divide => arithmetic::binary(Operator::Divide, a, b),
        BinaryOperator::Modulo => arithmetic::binary(Operator::Remainder, a, b),
        BinaryOperator::Eq => compare(Comparison::Equal, a, b),
        BinaryOperator::NotEq => compare(Comparison::Unequal, a, b),
        BinaryOperator::Lt => compare(Comparison::Less, a, b),
        BinaryOperator::LtEq => compare(Comparison::AtMost, a, b),
        BinaryOperator::Gt => compare(Comparison::Greater, a, b),
        BinaryOperator::GtEq => compare(Comparison::AtLeast, a, b),
        BinaryOperator::And => logic::and(a, b),
        BinaryOperator::Or => logic::or(a, b),
        BinaryOperator::StringConcat => text::join(a, b),
        other => Err(format!("{} is not supported", shown(other))),
    }
}

fn number(text: &str) -> Option<Node> {
    let plain = NumberSyntax::PLAIN;
    if text.contains(['e', 'E']) {
        return Some(Node::constant(Type::Float, Value::Float(plain.float(text).ok()?)));
    }
    if let Ok(n) = plain.integer(text) {
        return Some(Node::integer(n));
    }
    let scale = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let scale = u8::try_from(scale).ok().filter(|&scale| scale <= 38)?;
    let digits = plain.decimal(text, 38, scale).ok()?;
    let precision = scale.max(digits.max(1).ilog10() as u8 + 1);
    Some(Node::constant(Type::Decimal { precision, scale }, Value::Decimal(digits, scale)))
}
