//! The functions by name, and the arguments that each takes.

use std::cmp::Ordering;

use super::arithmetic::{self, Operator};
use super::cast::{cast, literal};
use super::compare::{self, Comparison};
use super::node::{Node, NodeResult};
use super::round::{self, Direction};
use super::text::{self, PadAt};
use super::tokens::shown;
use super::{calendar, logic, regexp};
use crate::problem::show::{counted, suggestion};
use crate::value::Type;

/// What a function takes as one argument.
#[derive(Clone, Copy)]
enum Parameter {
    Text,
    Integer,
    Number,
    Date,
    Any,
    /// One or more of any type.
    Many,
}
use Parameter::*;

/// Arguments that have been checked against what their function takes.
struct Arguments(std::vec::IntoIter<Node>);

impl Arguments {
    fn one(&mut self) -> Node {
        self.0.next().expect("the arguments were counted")
    }

    fn take<const N: usize>(&mut self) -> [Node; N] {
        std::array::from_fn(|_| self.one())
    }

    fn optional(&mut self) -> Option<Node> {
        self.0.next()
    }

    fn or_space(&mut self) -> Node {
        self.optional().unwrap_or_else(|| Node::text(" "))
    }

    fn all(&mut self) -> Vec<Node> {
        self.0.by_ref().collect()
    }
}

/// Makes the node of a call.
type Build = fn(&mut Arguments) -> NodeResult;

struct Function {
    name: &'static str,
    parameters: &'static [Parameter],
    /// How many arguments a call must give. The parameters after those are optional.
    required: usize,
    build: Build,
}

impl Function {
    const fn new(name: &'static str, parameters: &'static [Parameter], build: Build) -> Function {
        Function { name, parameters, required: parameters.len(), build }
    }

    const fn last_optional(self) -> Function {
        Function { required: self.required - 1, ..self }
    }

    /// `name` is the name that the call used, which may be an alias.
    fn check_count(&self, name: &str, given: usize) -> Result<(), String> {
        let least = self.required;
        let most = if matches!(self.parameters, [Many]) { usize::MAX } else { self.parameters.len() };
        if (least..=most).contains(&given) {
            return Ok(());
        }
        let wanted = match most {
            usize::MAX => "at least 1 argument".into(),
            _ if most == least => counted(most as u64, "argument"),
            _ => format!("{least} or {most} arguments"),
        };
        Err(format!("`{name}` takes {wanted}, not {given}"))
    }

    fn check_type(&self, name: &str, index: usize, argument: Node) -> NodeResult {
        let what = format!("argument {} of `{name}`", index + 1);
        match self.parameters.get(index).unwrap_or(&Many) {
            Text => argument.expect(Type::Text, &what),
            Integer => argument.expect(Type::Integer, &what),
            Number => argument.number(&what),
            Date if argument.kind == Some(Type::DateTime) => Ok(argument),
            Date => literal(argument, Type::Date)?.expect(Type::Date, &what),
            Any | Many => Ok(argument),
        }
    }
}

const FUNCTIONS: &[Function] = &[
    Function::new("coalesce", &[Many], |a| logic::coalesce(a.all())),
    Function::new("nullif", &[Any, Any], nullif),
    Function::new("least", &[Many], |a| compare::extreme(a.all(), Ordering::Less, "`least`")),
    Function::new("greatest", &[Many], |a| compare::extreme(a.all(), Ordering::Greater, "`greatest`")),
    Function::new("abs", &[Number], |a| Ok(arithmetic::abs(a.one()))),
    Function::new("round", &[Number, Integer], |a| round::round(a.one(), a.optional())).last_optional(),
    Function::new("floor", &[Number], |a| Ok(round::to_whole(a.one(), Direction::Down))),
    Function::new("ceil", &[Number], |a| Ok(round::to_whole(a.one(), Direction::Up))),
    Function::new("mod", &[Number, Number], |a| arithmetic::binary(Operator::Remainder, a.one(), a.one())),
    Function::new("upper", &[Text], |a| Ok(text::upper(a.one()))),
    Function::new("lower", &[Text], |a| Ok(text::lower(a.one()))),
    Function::new("trim", &[Text, Text], |a| Ok(text::trim([a.one(), a.or_space()]))).last_optional(),
    Function::new("ltrim", &[Text, Text], |a| Ok(text::trim_start([a.one(), a.or_space()]))).last_optional(),
    Function::new("rtrim", &[Text, Text], |a| Ok(text::trim_end([a.one(), a.or_space()]))).last_optional(),
    Function::new("lpad", &[Text, Integer, Text], |a| pad(a, PadAt::Start)).last_optional(),
    Function::new("rpad", &[Text, Integer, Text], |a| pad(a, PadAt::End)).last_optional(),
    Function::new("substr", &[Text, Integer, Integer], substr).last_optional(),
    Function::new("left", &[Text, Integer], |a| Ok(text::left(a.one(), a.one()))),
    Function::new("right", &[Text, Integer], |a| Ok(text::right(a.one(), a.one()))),
    Function::new("replace", &[Text, Text, Text], |a| Ok(text::replace(a.take()))),
    Function::new("split_part", &[Text, Text, Integer], |a| Ok(text::split_part(a.take()))),
    Function::new("regexp_matches", &[Text; 3], |a| regexp::matches(a.one(), a.one(), a.optional())).last_optional(),
    Function::new("regexp_extract", &[Text, Text, Integer], |a| regexp::extract(a.one(), a.one(), a.optional()))
        .last_optional(),
    Function::new("regexp_replace", &[Text; 4], |a| regexp::replace(a.take(), a.optional())).last_optional(),
    Function::new("concat", &[Many], concat),
    Function::new("length", &[Text], |a| Ok(text::measure(a.take(), |[text]| text.chars().count()))),
    Function::new("strpos", &[Text, Text], |a| Ok(text::measure(a.take(), text::position))),
    Function::new("starts_with", &[Text, Text], |a| Ok(text::test(a.take(), |text, part| text.starts_with(part)))),
    Function::new("ends_with", &[Text, Text], |a| Ok(text::test(a.take(), |text, part| text.ends_with(part)))),
    Function::new("contains", &[Text, Text], |a| Ok(text::test(a.take(), |text, part| text.contains(part)))),
    Function::new("make_date", &[Integer, Integer, Integer], |a| Ok(calendar::make_date(a.take()))),
    Function::new("year", &[Date], |a| calendar::year(a.one())),
    Function::new("month", &[Date], |a| calendar::month(a.one())),
    Function::new("day", &[Date], |a| calendar::day(a.one())),
];

pub(super) fn call(name: &str, arguments: Vec<Node>) -> NodeResult {
    let function = named(name)?;
    function.check_count(name, arguments.len())?;
    let mut checked = Vec::new();
    for (index, argument) in arguments.into_iter().enumerate() {
        checked.push(function.check_type(name, index, argument)?);
    }
    (function.build)(&mut Arguments(checked.into_iter()))
}

fn named(name: &str) -> Result<&'static Function, String> {
    let usual = match name {
        "substring" => "substr",
        "ceiling" => "ceil",
        _ => name,
    };
    FUNCTIONS.iter().find(|function| function.name == usual).ok_or_else(|| {
        let near = suggestion(name, FUNCTIONS.iter().map(|function| function.name));
        format!("there is no function {}{near}", shown(&name))
    })
}

fn pad(arguments: &mut Arguments, at: PadAt) -> NodeResult {
    let [text, width] = arguments.take();
    Ok(text::pad([text, width, arguments.or_space()], at))
}

fn substr(arguments: &mut Arguments) -> NodeResult {
    let [text, start] = arguments.take();
    let count = arguments.optional().unwrap_or_else(|| Node::integer(i64::MAX));
    Ok(text::substr(text, start, count))
}

fn nullif(arguments: &mut Arguments) -> NodeResult {
    let [value, other] = arguments.take();
    value.shared(|value| {
        logic::case(vec![compare::compare(Comparison::Equal, value.clone(), other)?, Node::null(), value], Ok)
    })
}

/// Joins texts as `||` does, but takes a null as an empty text.
fn concat(arguments: &mut Arguments) -> NodeResult {
    arguments.0.try_fold(Node::text(""), |so_far, node| {
        text::join(so_far, logic::coalesce(vec![cast(node, Type::Text)?, Node::text("")])?)
    })
}
