//! Turns a parsed expression into one typed node.

use sqlparser::ast::{BinaryOperator, UnaryOperator, Value as Literal};

use super::arithmetic::{self, Operator};
use super::compare::{Comparison, compare};
use super::name::{Name, Scope};
use super::node::{Node, NodeResult};
use super::syntax::{Operation, Term};
use super::tokens::shown;
use super::{cast, function, in_list, like, logic, lookup, text};
use crate::value::number::NumberSyntax;
use crate::value::{Type, Value};

pub(super) fn bind(terms: Vec<Term>, scope: &mut dyn Scope) -> NodeResult {
    let mut stack = Vec::new();
    for Term { operation, operand_count } in terms {
        let operands = stack.split_off(stack.len() - operand_count);
        stack.push(node(operation, operands, scope)?);
    }
    Ok(stack.pop().expect("the last term is the whole expression"))
}

fn node(operation: Operation, operands: Vec<Node>, scope: &mut dyn Scope) -> NodeResult {
    let has_no_operands = operands.is_empty();
    let mut rest = operands.into_iter();
    let mut next = || rest.next().expect("an operation has its operands");
    match operation {
        Operation::Name(name) => named(&name, scope),
        Operation::Literal(Literal::Null) => Ok(Node::null()),
        Operation::Literal(Literal::Boolean(truth)) => Ok(Node::constant(Type::Boolean, Value::Boolean(truth))),
        Operation::Literal(Literal::SingleQuotedString(text)) => Ok(Node::text(&text)),
        Operation::Literal(Literal::Number(text, _)) => {
            number(&text).ok_or_else(|| format!("{} is not a number that fits 38 digits or a float", shown(&text)))
        }
        Operation::Literal(other) => Err(format!("{} is not supported", shown(&other))),
        Operation::TypedLiteral(kind) => cast::literal(next(), kind),
        Operation::Cast(kind) => cast::cast(next(), kind),
        Operation::Call(name) if name == "lookup" => lookup::lookup(rest.collect(), scope),
        Operation::Call(name) if name == "current_date" && has_no_operands => {
            named(&Name { qualifier: None, name }, scope)
        }
        Operation::Call(name) => function::call(&name, rest.collect()),
        Operation::Unary(UnaryOperator::Not) => logic::not(next()),
        Operation::Unary(UnaryOperator::Minus) => arithmetic::negate(next()),
        Operation::Unary(UnaryOperator::Plus) => next().number("the value after `+`"),
        Operation::Unary(other) => Err(format!("{} is not supported", shown(&other))),
        Operation::Binary(operator) => binary(&operator, next(), next()),
        Operation::IsNull => Ok(logic::is_null(next())),
        Operation::Is(truth) => logic::is(next(), truth),
        Operation::Distinct => compare(Comparison::Distinct, next(), next()),
        Operation::In => in_list::is_in(next(), rest.collect()),
        Operation::Between => next().shared(|subject| {
            let above = compare(Comparison::AtLeast, subject.clone(), next())?;
            logic::and(above, compare(Comparison::AtMost, subject, next())?)
        }),
        Operation::Like { any_case } => like::like(next(), next(), rest.next(), any_case),
        Operation::Case { has_subject: false } => logic::case(rest.collect(), Ok),
        Operation::Case { has_subject: true } => next()
            .shared(|subject| logic::case(rest.collect(), |when| compare(Comparison::Equal, subject.clone(), when))),
    }
}

fn named(name: &Name, scope: &mut dyn Scope) -> NodeResult {
    match scope.constant(name)? {
        Some((kind, Value::Text(text))) => cast::literal(Node::text(&text), kind),
        Some((kind, value)) => Ok(Node::constant(kind, value)),
        None => scope.input(name).map(|(slot, kind)| Node::input(slot, kind)),
    }
}

fn binary(operator: &BinaryOperator, a: Node, b: Node) -> NodeResult {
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
