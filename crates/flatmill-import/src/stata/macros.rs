//! Writes out a do-file's loops and local macros, so that each command names its variables.

use std::collections::HashMap;

use flatmill_core::error::Result;
use regex::Captures;

use super::commands;
use super::lists;
use crate::layout::LayoutText;
use crate::missing::{Constant, MOST_STATEMENTS, MissingCodes};
use crate::tokens::{Cursor, Token, written};

const MOST_DEPTH: usize = 50;
/// The most bytes that the commands may have once they are written out.
const MOST_BYTES: usize = 64 << 20;

/// The values of the local macros, by name.
#[derive(Default)]
pub(super) struct Macros {
    values: HashMap<String, String>,
    commands_run: usize,
    bytes: usize,
}

/// The blocks around a command.
struct Nesting {
    /// Whether they are sure to run.
    is_sure: bool,
    depth: usize,
}

/// Carries out one command. It is told whether the command is sure to run.
pub(super) type CommandHandler<'r, 'a> = dyn FnMut(&[Token<'_>], bool, &mut MissingCodes<'a>) + 'r;

impl Macros {
    /// A command's text, with each known macro replaced by its value.
    pub(super) fn expanded(&self, command: &[Token<'_>]) -> String {
        let mut room = MOST_BYTES;
        let value = |found: &Captures<'_>| {
            let value = self.values.get(&found[1]).filter(|value| value.len() <= room);
            room -= value.map_or(0, String::len);
            value.map_or(&found[0], String::as_str).to_owned()
        };
        pattern!(r"`(\w+)'").replace_all(&written(command), value).into()
    }

    /// Carries out `local name text`, and says whether the command was of that form.
    pub(super) fn define(&mut self, command: &[Token<'_>]) -> bool {
        let [local, name, value @ ..] = command else { return false };
        if !local.is("local loc") {
            return false;
        }
        let value = match value {
            [equals, only] if equals.is("=") => Some(only.string().unwrap_or(only.text.into())),
            [first, ..] if first.is("= :") => None,
            [only] => Some(only.string().unwrap_or(only.text.into())),
            _ => Some(written(value)),
        };
        match value {
            Some(value) => self.values.insert(name.text.into(), value),
            None => self.values.remove(name.text),
        };
        true
    }

    /// Calls `act` for each command, with its loops and macros written out.
    pub(super) fn run<'a>(
        &mut self,
        layout: &LayoutText,
        commands: &[Vec<Token<'_>>],
        codes: &mut MissingCodes<'a>,
        act: &mut CommandHandler<'_, 'a>,
    ) -> Result<()> {
        self.run_block(layout, commands, Nesting { is_sure: true, depth: 0 }, codes, act)
    }

    fn run_block<'a>(
        &mut self,
        layout: &LayoutText,
        mut commands: &[Vec<Token<'_>>],
        Nesting { is_sure, depth }: Nesting,
        codes: &mut MissingCodes<'a>,
        act: &mut CommandHandler<'_, 'a>,
    ) -> Result<()> {
        while let Some((first, rest)) = commands.split_first() {
            let text = self.expanded(first);
            self.commands_run += 1;
            self.bytes += text.len();
            if self.commands_run > MOST_STATEMENTS || self.bytes > MOST_BYTES || depth > MOST_DEPTH {
                return layout.refuse(first[0].line, "the loops and macros here pass the limit");
            }
            let command = commands::tokens(&text, first[0].line);
            commands = rest;
            if !opens_block(first) {
                if !command.is_empty() && !self.define(&command) {
                    act(&command, is_sure, codes);
                } else if let Some(name) = command.get(1).filter(|_| !is_sure) {
                    self.values.remove(name.text);
                }
                continue;
            }
            let (body, after) = rest.split_at(block_length(rest));
            commands = after.get(1..).unwrap_or_default();
            let opening = &command[..command.len().saturating_sub(1)];
            let Some((name, values)) = self.turns(layout, opening, codes) else {
                // Only a block that a prefix such as `quietly` opens has no condition.
                let inner = Nesting { is_sure: is_sure && opening.is_empty(), depth: depth + 1 };
                self.run_block(layout, body, inner, codes, act)?;
                continue;
            };
            for value in values {
                self.values.insert(name.into(), value);
                self.run_block(layout, body, Nesting { is_sure, depth: depth + 1 }, codes, act)?;
            }
            self.values.remove(name);
        }
        Ok(())
    }

    /// The macro of a `foreach` or `forvalues`, and its values.
    fn turns<'t>(
        &self,
        layout: &LayoutText,
        opening: &[Token<'t>],
        codes: &MissingCodes<'_>,
    ) -> Option<(&'t str, Vec<String>)> {
        let [word, name, kind, rest @ ..] = opening else { return None };
        word.is("foreach forvalues forval forv").then_some(())?;
        let words = |text: &str| text.split_whitespace().map(|word| word.trim_matches('"').to_owned()).collect();
        let numbers = |tokens| -> Option<Vec<String>> {
            let numbers = lists::numbers(&mut Cursor::new(layout, tokens))?.into_iter();
            numbers.map(|number| if let Constant::Number(text) = number { Some(text) } else { None }).collect()
        };
        let values = match rest {
            _ if kind.is("in") => words(&written(rest)),
            _ if kind.is("=") => numbers(rest)?,
            [list, tokens @ ..] if list.is("numlist num") => numbers(tokens)?,
            [list, macro_name] if list.is("local loc") => words(self.values.get(macro_name.text)?),
            [list, tokens @ ..] if list.is("varlist var") => {
                let names: HashMap<_, _> = codes.names().map(|(name, index)| (index, name)).collect();
                let indices = lists::variables(tokens, codes)?;
                indices.iter().filter_map(|index| names.get(index)).map(|&name| name.to_owned()).collect()
            }
            _ => return None,
        };
        Some((name.text, values))
    }
}

fn opens_block(command: &[Token<'_>]) -> bool {
    command.last().is_some_and(|last| last.is("{"))
}

/// How many commands come before the `}` that closes the block.
fn block_length(commands: &[Vec<Token<'_>>]) -> usize {
    let mut depth = 1;
    let closes = |command: &Vec<Token<'_>>| {
        depth += i32::from(opens_block(command)) - i32::from(command[0].is("}"));
        depth == 0
    };
    commands.iter().position(closes).unwrap_or(commands.len())
}
