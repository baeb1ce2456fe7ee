//! Writes out the calls of a program's own macros, so that a macro's statements count where they run.

use std::collections::HashMap;

use flatmill_core::error::Result;

use crate::layout::LayoutText;
use crate::tokens::{Token, split_at_word};

const MOST_DEPTH: usize = 50;
/// The most tokens that calls may add.
const MOST_TOKENS: usize = 4_000_000;
/// The words of the macro language that start a statement. Any other word behind a `%` calls a macro.
const KEYWORDS: &str =
    "macro mend if then else do end let put include inc global local goto return abort symdel sysexec";

type Tokens<'a> = Vec<Token<'a>>;

#[derive(Clone)]
struct Macro<'a> {
    /// Each with its default.
    parameters: Vec<(&'a str, Tokens<'a>)>,
    body: Tokens<'a>,
}

/// When a macro that has an INPUT statement runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InputMacros {
    RunWhenCalled,
    /// For a program that only defines the macro, and leaves it for another to call.
    RunWhereDefined,
}

struct Expansion<'a> {
    layout: &'a LayoutText,
    macros: HashMap<String, Macro<'a>>,
    input_macros: InputMacros,
    added: usize,
    written: Tokens<'a>,
}

/// The tokens without definitions, and with each call replaced by the macro's body.
pub(super) fn expanded<'a>(
    layout: &'a LayoutText,
    tokens: &[Token<'a>],
    input_macros: InputMacros,
) -> Result<Tokens<'a>> {
    let mut expansion = Expansion { layout, macros: HashMap::new(), input_macros, added: 0, written: Vec::new() };
    expansion.write(tokens, 0)?;
    Ok(expansion.written)
}

impl<'a> Expansion<'a> {
    fn write(&mut self, mut tokens: &[Token<'a>], depth: usize) -> Result<()> {
        while let Some(&first) = tokens.first() {
            let called = call(tokens).and_then(|name| self.macros.get(&name.to_lowercase()));
            let body = if starts_with(tokens, "macro") {
                self.define(&mut tokens)
            } else if let Some(called) = called {
                tokens = &tokens[2..];
                called.with_arguments(&take_list(&mut tokens))
            } else {
                self.written.push(first);
                tokens = &tokens[1..];
                continue;
            };
            self.added += body.len() + 1;
            if self.added > MOST_TOKENS || depth > MOST_DEPTH {
                return self.layout.refuse(first.line, "the macros here pass the limit");
            }
            self.write(&body, depth + 1)?;
        }
        Ok(())
    }

    /// Takes a definition up to its `%MEND`, and gives what runs instead.
    fn define(&mut self, tokens: &mut &[Token<'a>]) -> Tokens<'a> {
        let mut open = 0;
        let closes = |&at: &usize| {
            open += i32::from(starts_with(&tokens[at..], "macro")) - i32::from(starts_with(&tokens[at..], "mend"));
            open == 0
        };
        let (definition, rest) = tokens.split_at((0..tokens.len()).find(closes).unwrap_or(tokens.len()));
        *tokens = after_statement(rest);
        let [_, _, name, after_name @ ..] = definition else { return Vec::new() };
        let mut rest = after_name;
        let named = |item: &&[Token<'a>]| Some((item.first()?.text, item.get(2..).unwrap_or_default().to_vec()));
        let parameters = take_list(&mut rest).iter().filter_map(named).collect();
        let body = after_statement(rest).to_vec();
        if self.input_macros == InputMacros::RunWhereDefined && body.iter().any(|token| token.is("input")) {
            return body;
        }
        self.macros.insert(name.text.to_lowercase(), Macro { parameters, body });
        Vec::new()
    }
}

impl<'a> Macro<'a> {
    /// Its body for one call. A parameter that is only part of a word stays as it is.
    fn with_arguments(&self, arguments: &[&[Token<'a>]]) -> Tokens<'a> {
        let mut values: HashMap<_, _> = self.parameters.iter().map(|(name, value)| (key(name), &value[..])).collect();
        for (index, &argument) in arguments.iter().enumerate() {
            match argument {
                [name, equals, value @ ..] if equals.is("=") => _ = values.insert(key(name.text), value),
                _ => values.extend(self.parameters.get(index).map(|(name, _)| (key(name), argument))),
            }
        }
        // A parameter that the body sets has no one value.
        for at in (0..self.body.len()).filter(|&at| starts_with(&self.body[at..], "let do")) {
            self.body.get(at + 2).and_then(|name| values.remove(&key(name.text)));
        }
        let is_word = |token: &Token<'_>| token.text.starts_with(|c: char| c.is_alphanumeric() || "_.&".contains(c));
        let mut body = Vec::new();
        let mut at = 0;
        while at < self.body.len() && body.len() <= MOST_TOKENS {
            let value = match self.body[at..] {
                [mark, name, ref after @ ..] if mark.is("&") && mark.touches(name) => {
                    let ends_word = self.body[..at].last().is_some_and(|last| is_word(last) && last.touches(mark));
                    let starts_word = after.first().is_some_and(|next| is_word(next) && name.touches(*next));
                    values.get(&key(name.text)).filter(|_| !ends_word && !starts_word)
                }
                _ => None,
            };
            body.extend_from_slice(value.unwrap_or(&&self.body[at..=at]));
            at += if value.is_some() { 2 } else { 1 };
        }
        body
    }
}

/// A parameter's name in lower case, without the point that may end it.
fn key(name: &str) -> String {
    name.trim_end_matches('.').to_lowercase()
}

/// Whether the tokens start with `%` and one of some words.
pub(super) fn starts_with(tokens: &[Token<'_>], words: &str) -> bool {
    matches!(tokens, [mark, word, ..] if mark.text == "%" && word.is(words))
}

/// The name of the macro that the tokens start by calling.
pub(super) fn call<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let [mark, name, ..] = tokens else { return None };
    (mark.text == "%" && !name.is(KEYWORDS)).then_some(())?;
    name.name()
}

/// If the tokens start with a macro call, gives how many of them it takes. A call needs no `;` after it.
pub(super) fn call_length(tokens: &[Token<'_>]) -> Option<usize> {
    call(tokens)?;
    let mut rest = &tokens[2..];
    take_list(&mut rest);
    Some(tokens.len() - rest.len())
}

/// Takes a list such as `(a, b = 1)`, if there is one, and gives its items.
fn take_list<'t, 'a>(tokens: &mut &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut items = Vec::new();
    let mut marks = "(";
    while tokens.first().is_some_and(|mark| mark.is(marks)) {
        let (item, rest) = split_at_word(&tokens[1..], ", )");
        items.push(item);
        *tokens = rest;
        marks = ",";
    }
    if !items.is_empty() {
        *tokens = tokens.get(1..).unwrap_or_default();
    }
    items
}

fn after_statement<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    tokens.iter().position(|token| token.is(";")).map_or(&[], |end| &tokens[end + 1..])
}

/// For each statement, whether the macro language may leave it out or repeat it.
pub(super) fn in_doubt(statements: &[Tokens<'_>]) -> Vec<bool> {
    let mut open = 0usize;
    let mut has_jumped = false;
    let is_in_doubt = |statement: &Tokens<'_>| {
        let count = |words| (0..statement.len()).filter(|&at| starts_with(&statement[at..], words)).count();
        open = (open + count("do")).saturating_sub(count("end"));
        has_jumped |= count("goto return") > 0;
        open > 0 || has_jumped || starts_with(statement, "if else")
    };
    statements.iter().map(is_in_doubt).collect()
}
