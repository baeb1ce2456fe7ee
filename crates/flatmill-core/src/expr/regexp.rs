//! Functions that take a regular expression. It is a constant, so it is compiled once, when the job is loaded.

use std::convert::Infallible;

use arrow_buffer::BooleanBuffer;
use regex::{Regex, RegexBuilder};
use regex_syntax::ast::{self, AssertionKind, Ast, ClassPerl, ClassPerlKind, ClassSetItem, Span};

use super::columns::{TextColumn, booleans};
use super::failure::ExprFailure;
use super::node::{Node, NodeResult};
use super::text::{check_length, from_texts};
use crate::problem::show::Quoted;
use crate::value::{Type, Value};

/// The most memory that a pattern may take once its counts are written out.
const SIZE_LIMIT: usize = 10 << 20;

pub(super) fn matches(text: Node, pattern: Node, options: Option<Node>) -> NodeResult {
    const NAME: &str = "regexp_matches";
    let regex = compile(NAME, &pattern, letters(NAME, options, "i")?.contains('i'))?;
    Ok(Node::apply(Type::Boolean, [text], move |machine, operands @ [texts]| {
        let texts = TextColumn::of(texts);
        let live = machine.live(operands);
        booleans(
            BooleanBuffer::collect_bool(machine.rows, |row| live.value(row) && regex.is_match(texts.at(row))),
            live,
        )
    }))
}

pub(super) fn extract(text: Node, pattern: Node, group: Option<Node>) -> NodeResult {
    let regex = compile("regexp_extract", &pattern, false)?;
    let last = regex.captures_len() - 1;
    let group = match group.as_ref().map(Node::value) {
        None => 0,
        Some(Some(Value::Integer(group))) if (0..=last as i64).contains(&group) => group as usize,
        _ => return Err(format!("the group of `regexp_extract` must be a constant from 0 to {last}, the last group")),
    };
    Ok(from_texts([text], move |[text], out| {
        let found = if group == 0 { regex.find(text) } else { regex.captures(text).and_then(|all| all.get(group)) };
        out.push_str(found.map_or("", |found| found.as_str()));
        Ok(())
    }))
}

pub(super) fn replace([text, pattern, replacement]: [Node; 3], options: Option<Node>) -> NodeResult {
    const NAME: &str = "regexp_replace";
    let options = letters(NAME, options, "gi")?;
    let regex = compile(NAME, &pattern, options.contains('i'))?;
    let last_group = regex.captures_len() - 1;
    if let Some(Value::Text(constant)) = replacement.value() {
        each_piece(&constant, last_group, |_| Ok(())).map_err(|failure| failure.to_string())?;
    }
    let most = if options.contains('g') { usize::MAX } else { 1 };
    Ok(from_texts([text, replacement], move |[text, replacement], out| {
        let start = out.len();
        let mut put = |part: &str| check_length(out.len() - start + part.len()).map(|()| out.push_str(part));
        let mut copied = 0;
        for groups in regex.captures_iter(text).take(most) {
            let whole = groups.get(0).expect("a match is its own group 0");
            put(&text[copied..whole.start()])?;
            each_piece(replacement, last_group, |piece| match piece {
                Piece::Text(part) => put(part),
                Piece::Group(group) => put(groups.get(group).map_or("", |found| found.as_str())),
            })?;
            copied = whole.end();
        }
        put(&text[copied..])
    }))
}

/// A part of a replacement.
enum Piece<'a> {
    Text(&'a str),
    Group(usize),
}

/// Goes through a replacement, in which `\1` stands for a group and `\\` for a backslash.
fn each_piece(
    mut replacement: &str,
    last_group: usize,
    mut take: impl FnMut(Piece<'_>) -> Result<(), ExprFailure>,
) -> Result<(), ExprFailure> {
    while let Some((before, after)) = replacement.split_once('\\') {
        take(Piece::Text(before))?;
        take(match after.bytes().next() {
            Some(b'\\') => Piece::Text("\\"),
            Some(digit @ b'0'..=b'9') if usize::from(digit - b'0') <= last_group => Piece::Group((digit - b'0').into()),
            _ => return Err(ExprFailure::BadReplacement { last_group }),
        })?;
        replacement = &after[1..];
    }
    take(Piece::Text(replacement))
}

/// The letters of a call's options, each of which must be one of `known`.
fn letters(function: &str, options: Option<Node>, known: &str) -> Result<String, String> {
    match options.as_ref().map(Node::value) {
        None => Ok(String::new()),
        Some(Some(Value::Text(text))) if text.chars().all(|letter| known.contains(letter)) => Ok(text.into()),
        _ => {
            let known: Vec<_> = known.chars().map(|letter| format!("'{letter}'")).collect();
            Err(format!(
                "the options of `{function}` must be a constant text of no other letter than {}",
                known.join(" and ")
            ))
        }
    }
}

fn compile(function: &str, pattern: &Node, any_case: bool) -> Result<Regex, String> {
    let Some(Value::Text(pattern)) = pattern.value() else {
        return Err(format!("the pattern of `{function}` must be a constant text, such as '[0-9]+'"));
    };
    let refusal = |why: String| format!("the pattern {} of `{function}` {why}", Quoted(&pattern));
    let malformed = |error: String| {
        let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        refusal(format!("is not a regular expression: {why}"))
    };
    let narrowed = with_ascii_shorthands(&pattern).map_err(malformed)?;
    RegexBuilder::new(&narrowed).case_insensitive(any_case).size_limit(SIZE_LIMIT).build().map_err(
        |error| match error {
            regex::Error::CompiledTooBig(_) => refusal(format!(
                "is too large: with its counts written out it passes the limit of {} MiB; use + or * for a count",
                SIZE_LIMIT >> 20
            )),
            other => malformed(other.to_string()),
        },
    )
}

/// The pattern with `\d`, `\s`, `\w`, `\b` and their opposites spelled out, since DuckDB takes them to mean ASCII.
fn with_ascii_shorthands(pattern: &str) -> Result<String, String> {
    let syntax = ast::parse::Parser::new().parse(pattern).map_err(|error| error.to_string())?;
    let Ok(shorthands) = ast::visit(&syntax, Shorthands::default());
    let mut narrowed = String::new();
    let mut copied = 0;
    for (span, spelling) in shorthands {
        narrowed.extend([&pattern[copied..span.start.offset], &spelling]);
        copied = span.end.offset;
    }
    Ok(narrowed + &pattern[copied..])
}

/// Each shorthand of a pattern from left to right, with what is to stand in its place.
#[derive(Default)]
struct Shorthands(Vec<(Span, String)>);

impl Shorthands {
    fn add_class(&mut self, class: &ClassPerl) {
        let members = match class.kind {
            ClassPerlKind::Digit => "0-9",
            ClassPerlKind::Space => r"\t\n\f\r\x20",
            ClassPerlKind::Word => "0-9A-Za-z_",
        };
        self.0.push((class.span, format!("[{}{members}]", if class.negated { "^" } else { "" })));
    }
}

impl ast::Visitor for Shorthands {
    type Output = Vec<(Span, String)>;
    type Err = Infallible;

    fn finish(self) -> Result<Self::Output, Infallible> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, syntax: &Ast) -> Result<(), Infallible> {
        match syntax {
            Ast::ClassPerl(class) => self.add_class(class),
            Ast::Assertion(edge) if edge.kind == AssertionKind::WordBoundary => {
                self.0.push((edge.span, r"(?-u:\b)".into()));
            }
            Ast::Assertion(edge) if edge.kind == AssertionKind::NotWordBoundary => {
                self.0.push((edge.span, r"(?-u:\B)".into()));
            }
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        if let ClassSetItem::Perl(class) = item {
            self.add_class(class);
        }
        Ok(())
    }
}
