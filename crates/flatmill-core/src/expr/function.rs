//! The functions by name, and the arguments that each takes.

use std::cmp::Ordering;

use super::arithmetic::{self, Operator};
use super::cast::{cast, literal};
use super::compare::{self, Comparison};
use super::node::{Node, Typed};
use super::tokens::shown;
use super::{calendar, logic, round, text};
use crate::problem::show::{counted, suggestion};
use crate::value::Type;

#[derive(Clone, Copy)]
enum Takes {
    Text,
    Integer,
    Number,
    Date,
    Any,
    /// One or more of any type.
    Many,
}
use Takes::*;

/// Arguments that have been checked against what their function takes.
struct Arguments(std::vec::IntoIter<Node>);

impl Arguments {
    fn one(&mut self) -> Node {
        self.0.next().expect("the arguments were counted")
    }

    fn take<const N: usize>(&mut self) -> [Node; N] {
        std::array::from_fn(|_| self.one())
    }

    fn or(&mut self, default: Node) -> Node {
        self.0.next().unwrap_or(default)
    }

    fn all(&mut self) -> Vec<Node> {
        self.0.by_ref().collect()
    }
}

/// A name, what the function takes, how many of those it needs, and how it is built.
type Function = (&'static str, &'static [Takes], usize, fn(&mut Arguments) -> Typed);

const FUNCTIONS: &[Function] = &[
    ("coalesce", &[Many], 1, |a| logic::coalesce(a.all())),
    ("nullif", &[Any, Any], 2, nullif),
    ("least", &[Many], 1, |a| compare::extreme(a.all(), Ordering::Less, "`least`")),
    ("greatest", &[Many], 1, |a| compare::extreme(a.all(), Ordering::Greater, "`greatest`")),
    ("abs", &[Number], 1, |a| Ok(arithmetic::abs(a.one()))),
    ("round", &[Number, Integer], 1, |a| round::round(a.one(), a.0.next())),
    ("floor", &[Number], 1, |a| Ok(round::whole(a.one(), false))),
    ("ceil", &[Number], 1, |a| Ok(round::whole(a.one(), true))),
    ("mod", &[Number, Number], 2, |a| arithmetic::binary(Operator::Remainder, a.one(), a.one())),
    ("upper", &[Text], 1, |a| Ok(text::recase(a.one(), true))),
    ("lower", &[Text], 1, |a| Ok(text::recase(a.one(), false))),
    ("trim", &[Text, Text], 1, |a| Ok(text::trim(a.one(), a.or(Node::text(" ")), true, true))),
    ("ltrim", &[Text, Text], 1, |a| Ok(text::trim(a.one(), a.or(Node::text(" ")), true, false))),
    ("rtrim", &[Text, Text], 1, |a| Ok(text::trim(a.one(), a.or(Node::text(" ")), false, true))),
    ("lpad", &[Text, Integer, Text], 2, |a| Ok(text::pad([a.one(), a.one(), a.or(Node::text(" "))], true))),
    ("rpad", &[Text, Integer, Text], 2, |a| Ok(text::pad([a.one(), a.one(), a.or(Node::text(" "))], false))),
    ("substr", &[Text, Integer, Integer], 2, |a| {
        Ok(text::cut([a.one(), a.one(), a.or(Node::integer(i64::MAX))], text::substr))
    }),
    ("left", &[Text, Integer], 2, |a| Ok(text::cut([a.one(), a.one(), Node::integer(0)], text::left))),
    ("right", &[Text, Integer], 2, |a| Ok(text::cut([a.one(), a.one(), Node::integer(0)], text::right))),
    ("replace", &[Text, Text, Text], 3, |a| Ok(text::replace(a.take()))),
    ("concat", &[Many], 1, concat),
    ("length", &[Text], 1, |a| Ok(text::measure(a.take(), |[text]| text.chars().count()))),
    ("strpos", &[Text, Text], 2, |a| {
        Ok(text::measure(a.take(), |[text, part]| text.find(part).map_or(0, |at| text[..at].chars().count() + 1)))
    }),
    ("starts_with", &[Text, Text], 2, |a| Ok(text::test(a.take(), |text, part| text.starts_with(part)))),
    ("ends_with", &[Text, Text], 2, |a| Ok(text::test(a.take(), |text, part| text.ends_with(part)))),
    ("contains", &[Text, Text], 2, |a| Ok(text::test(a.take(), |text, part| text.contains(part)))),
    ("make_date", &[Integer, Integer, Integer], 3, |a| Ok(calendar::make_date(a.take()))),
    ("year", &[Date], 1, |a| calendar::part(a.one(), 0)),
    ("month", &[Date], 1, |a| calendar::part(a.one(), 1)),
    ("day", &[Date], 1, |a| calendar::part(a.one(), 2)),
];

pub fn call(name: &str, arguments: Vec<Node>) -> Typed {
    let usual = match name {
        "substring" => "substr",
        "ceiling" => "ceil",
        _ => name,
    };
    let Some(&(_, takes, least, build)) = FUNCTIONS.iter().find(|function| function.0 == usual) else {
        let near = suggestion(name, FUNCTIONS.iter().map(|function| function.0));
        return Err(format!("there is no function {}{near}", shown(&name)));
    };
    let most = if matches!(takes, [Many]) { usize::MAX } else { takes.len() };
    if !(least..=most).contains(&arguments.len()) {
        let wanted = match most {
            usize::MAX => "at least 1 argument".into(),
            _ if most == least => counted(most as u64, "argument"),
            _ => format!("{least} or {most} arguments"),
        };
        return Err(format!("`{name}` takes {wanted}, not {}", arguments.len()));
    }
    let checked = arguments.into_iter().enumerate().map(|(place, node)| {
        let what = format!("argument {} of `{name}`", place + 1);
        match takes.get(place).unwrap_or(&Many) {
            Text => node.expect(Type::Text, &what),
            Integer => node.expect(Type::Integer, &what),
            Number => node.number(&what),
            Date if node.kind == Some(Type::DateTime) => Ok(node),
            Date => literal(node, Type::Date)?.expect(Type::Date, &what),
            Any | Many => Ok(node),
        }
    });
    build(&mut Arguments(checked.collect::<Result<Vec<_>, _>>()?.into_iter()))
}

fn nullif(arguments: &mut Arguments) -> Typed {
    let [value, other] = arguments.take();
    value.shared(|value| {
        logic::case(vec![compare::compare(Comparison::Equal, value.clone(), other)?, Node::null(), value], Ok)
    })
}

/// As `||`, but a null is an empty text.
fn concat(arguments: &mut Arguments) -> Typed {
    arguments.0.try_fold(Node::text(""), |so_far, node| {
        text::join(so_far, logic::coalesce(vec![cast(node, Type::Text)?, Node::text("")])?)
    })
}
