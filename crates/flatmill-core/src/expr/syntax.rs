//! Parses an expression into a flat list in which each operation follows its operands. The code that reads the list
//! then needs no recursion, so a deep expression cannot overflow the stack.

use sqlparser::ast::{
    BinaryOperator, DataType, Expr as Tree, Function, FunctionArg, FunctionArgExpr, FunctionArguments, InTarget,
    UnaryOperator, Value,
};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::name::Name;
use super::tokens::{QUOTE_HINT, SqlDialect, shown, tokens};
use crate::problem::show::{Escaped, first_chars};
use crate::value::Type;

const DEEPEST: usize = 128;
/// The parser recurses once for each level of precedence inside each level of nesting, with large frames.
const PARSER_DEPTH: usize = DEEPEST * 8;
const PARSER_STACK: usize = 128 << 20;

/// An operation, which applies to the results of the last `operand_count` subexpressions before it.
pub(super) struct Term {
    pub operation: Operation,
    pub operand_count: usize,
}

pub(super) enum Operation {
    Name(Name),
    Literal(Value),
    /// `DATE '…'` and its like.
    TypedLiteral(Type),
    Cast(Type),
    Call(String),
    Unary(UnaryOperator),
    Binary(BinaryOperator),
    IsNull,
    Is(bool),
    Distinct,
    In,
    Between,
    Like {
        any_case: bool,
    },
    Case {
        has_subject: bool,
    },
}

pub(super) fn parse(text: &str) -> Result<Vec<Term>, String> {
    let tokens = tokens(text)?;
    let parser = std::thread::Builder::new().stack_size(PARSER_STACK).spawn(|| flatten(tree(tokens)?));
    let parser = parser.map_err(|error| format!("cannot start a thread to read the expression: {error}"))?;
    parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn too_deep() -> String {
    format!("the expression is nested more than {DEEPEST} deep")
}

fn tree(tokens: Vec<Token>) -> Result<Tree, String> {
    let mut parser = Parser::new(&SqlDialect).with_recursion_limit(PARSER_DEPTH).with_tokens(tokens);
    let tree = parser.parse_expr().map_err(|error| match error {
        ParserError::RecursionLimitExceeded => too_deep(),
        ParserError::ParserError(message) | ParserError::TokenizerError(message) => {
            let message = message.replace("Expected:", "expected").replace("found: EOF", "found the end");
            format!("{} ({QUOTE_HINT})", Escaped(first_chars(&message.replace("found:", "found"), 200)))
        }
    })?;
    match parser.peek_token().token {
        Token::EOF => Ok(tree),
        rest => Err(format!("{} follows the end of the expression ({QUOTE_HINT})", shown(&rest))),
    }
}

fn flatten(tree: Tree) -> Result<Vec<Term>, String> {
    let mut terms = Vec::new();
    let mut waiting = vec![(tree, 0)];
    while let Some((tree, depth)) = waiting.pop() {
        if depth > DEEPEST {
            return Err(too_deep());
        }
        if let Tree::Nested(inner) = tree {
            waiting.push((*inner, depth + 1));
            continue;
        }
        if is_negated(&tree) {
            terms.push(Term { operation: Operation::Unary(UnaryOperator::Not), operand_count: 1 });
        }
        let (operation, operands) = split(tree)?;
        let nests = matches!(
            operation,
            Operation::Cast(_) | Operation::Call(_) | Operation::Unary(_) | Operation::In | Operation::Case { .. }
        );
        terms.push(Term { operation, operand_count: operands.len() });
        waiting.extend(operands.into_iter().map(|operand| (operand, depth + usize::from(nests))));
    }
    terms.reverse();
    Ok(terms)
}

fn is_negated(tree: &Tree) -> bool {
    use Tree::*;
    match tree {
        In { negated, .. } | Between { negated, .. } | Like { negated, .. } | ILike { negated, .. } => *negated,
        _ => matches!(tree, IsNotNull(_) | IsNotTrue(_) | IsNotFalse(_) | IsNotDistinctFrom(..)),
    }
}

/// Splits a tree into its outermost operation and the operands of that. A negation, as in `NOT IN`, is left out.
fn split(tree: Tree) -> Result<(Operation, Vec<Tree>), String> {
    let any_case = matches!(tree, Tree::ILike { .. });
    Ok(match tree {
        Tree::Identifier(name) => (Operation::Name(Name { qualifier: None, name: name.value }), vec![]),
        Tree::CompoundIdentifier(parts) => match <[_; 2]>::try_from(parts) {
            Ok([qualifier, name]) => {
                (Operation::Name(Name { qualifier: Some(qualifier.value), name: name.value }), vec![])
            }
            Err(parts) => return Err(format!("{} has more than two parts", shown(&Tree::CompoundIdentifier(parts)))),
        },
        Tree::Value(value) => (Operation::Literal(value.value), vec![]),
        Tree::TypedString(typed) => (Operation::TypedLiteral(kind(&typed.data_type)?), vec![Tree::Value(typed.value)]),
        Tree::Cast { expr, data_type, format: None, .. } => (Operation::Cast(kind(&data_type)?), vec![*expr]),
        Tree::Function(function) => call(function)?,
        Tree::UnaryOp { op, expr } => (Operation::Unary(op), vec![*expr]),
        Tree::BinaryOp { left, op, right } => (Operation::Binary(op), vec![*left, *right]),
        Tree::IsNull(expr) | Tree::IsNotNull(expr) => (Operation::IsNull, vec![*expr]),
        Tree::IsTrue(expr) | Tree::IsNotTrue(expr) => (Operation::Is(true), vec![*expr]),
        Tree::IsFalse(expr) | Tree::IsNotFalse(expr) => (Operation::Is(false), vec![*expr]),
        Tree::IsDistinctFrom(a, b) | Tree::IsNotDistinctFrom(a, b) => (Operation::Distinct, vec![*a, *b]),
        Tree::In { expr, target: InTarget::List(list), .. } => {
            (Operation::In, [*expr].into_iter().chain(list).collect())
        }
        Tree::Between { expr, low, high, .. } => (Operation::Between, vec![*expr, *low, *high]),
        Tree::Like { expr, pattern, escape_char, any: false, .. }
        | Tree::ILike { expr, pattern, escape_char, any: false, .. } => {
            (Operation::Like { any_case }, [*expr, *pattern].into_iter().chain(escape_char.map(|tree| *tree)).collect())
        }
        Tree::Case { operand, conditions, else_result, .. } => {
            let operation = Operation::Case { has_subject: operand.is_some() };
            let branches = conditions.into_iter().flat_map(|when| [when.condition, when.result]);
            let otherwise = else_result.map_or(Tree::value(Value::Null), |tree| *tree);
            (operation, operand.map(|tree| *tree).into_iter().chain(branches).chain([otherwise]).collect())
        }
        Tree::Tuple(_) => return Err("a list in brackets is supported only after IN".into()),
        Tree::In { .. } => return Err("IN needs a list in brackets".into()),
        Tree::CompoundFieldAccess { .. } => return Err("`.` is supported only between two names".into()),
        _ => return Err("this form of SQL is not supported".into()),
    })
}

fn call(function: Function) -> Result<(Operation, Vec<Tree>), String> {
    let refusal = || format!("{} takes only a plain list of arguments", shown(&function.name));
    let (FunctionArguments::None, FunctionArguments::List(list)) = (function.parameters, function.args) else {
        return Err(refusal());
    };
    if list.duplicate_treatment.is_some() || !list.clauses.is_empty() {
        return Err(refusal());
    }
    let arguments = list.args.into_iter().map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(tree)) => Ok(tree),
        _ => Err(refusal()),
    });
    Ok((Operation::Call(function.name.to_string().to_lowercase()), arguments.collect::<Result<_, _>>()?))
}

fn kind(written: &DataType) -> Result<Type, String> {
    let text = written.to_string().to_lowercase();
    let mut parts = text.split(['(', ',', ')', ' ']).filter(|part| !part.is_empty());
    let name = parts.next().unwrap_or_default();
    let sizes: Vec<u8> = parts.map(|size| size.parse().unwrap_or(u8::MAX)).collect();
    Ok(match (name, &sizes[..]) {
        ("varchar" | "text" | "string", []) => Type::Text,
        ("integer" | "int" | "bigint", []) => Type::Integer,
        ("decimal" | "numeric", &[precision @ 1..=38]) => Type::Decimal { precision, scale: 0 },
        ("decimal" | "numeric", &[precision @ 1..=38, scale]) if scale <= precision => {
            Type::Decimal { precision, scale }
        }
        ("decimal" | "numeric", _) => return Err("write DECIMAL(p, s), with p from 1 to 38 and s from 0 to p".into()),
        ("double" | "float", []) => Type::Float,
        ("boolean", []) => Type::Boolean,
        ("date", []) => Type::Date,
        ("time", []) => Type::Time,
        ("timestamp" | "datetime", []) => Type::DateTime,
        _ => {
            let types = "VARCHAR, INTEGER, BIGINT, DECIMAL(p, s), DOUBLE, BOOLEAN, DATE, TIME or TIMESTAMP";
            return Err(format!("the type {} is not supported; use {types}", shown(written)));
        }
    })
}
