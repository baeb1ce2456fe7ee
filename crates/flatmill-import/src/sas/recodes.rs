//! Runs the statements of a DATA step that make values missing, with the blocks and loops around them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use flatmill_core::error::Result;

use super::arrays::{Arrays, Counter};
use super::macros;
use super::syntax::is_assignment;
use crate::layout::LayoutText;
use crate::missing::{self, MOST_STATEMENTS, MissingCodes, Test};
use crate::tokens::{Cursor, Token, split_at_word, written};

const MOST_DEPTH: usize = 50;
/// The statements after which later ones may be skipped, or may run only after the record has been written.
const JUMPS: &str = "goto go link return leave continue output";

/// The condition under which a statement runs. `None` if that has no translation.
type Guard = Option<Test>;

/// How a step reads one type of record. Statements are known by their indices.
#[derive(Default)]
pub(super) struct RecordReads {
    /// For each variable, the statement that reads it.
    pub statements: Vec<usize>,
    /// The IF statements that test the record's type, and whether they hold.
    pub branches: HashMap<usize, bool>,
}

pub(super) struct Recodes<'a> {
    pub layout: &'a LayoutText,
    pub statements: &'a [Vec<Token<'a>>],
    pub codes: MissingCodes<'a>,
    /// The indices of the statements that are translated.
    pub translated: HashSet<usize>,
    /// The line of each statement that makes a value missing and is not translated, and what to say of it.
    pub refusals: Vec<(usize, String)>,
    pub arrays: Arrays<'a>,
    counters: Vec<Counter<'a>>,
    /// For each statement that opens a block, the index of its END.
    ends: HashMap<usize, usize>,
    /// For each statement, whether the macro language decides if it runs.
    in_doubt: Vec<bool>,
    /// The variables that each statement reads.
    reads: HashMap<usize, Vec<usize>>,
    branches: HashMap<usize, bool>,
    /// Whether the rest of the step is sure to run on the data, before it is written.
    is_sure: bool,
    /// Whether the step is the one that reads the file. Only there may the lines that are left out have another layout.
    pub reads_file: bool,
    /// Whether a later step has left out records, so that what it does next is not meant for all.
    pub is_subset: bool,
    /// How many OUTPUT statements the step has.
    outputs: usize,
    /// How many statements have run, with loops written out.
    statements_run: usize,
}

impl<'a> Recodes<'a> {
    pub(super) fn new(
        layout: &'a LayoutText,
        statements: &'a [Vec<Token<'a>>],
        codes: MissingCodes<'a>,
    ) -> Recodes<'a> {
        Recodes {
            layout,
            statements,
            arrays: Arrays::new(&codes),
            codes,
            translated: HashSet::new(),
            refusals: Vec::new(),
            counters: Vec::new(),
            ends: block_ends(statements),
            in_doubt: macros::in_doubt(statements),
            reads: HashMap::new(),
            branches: HashMap::new(),
            is_sure: true,
            reads_file: true,
            is_subset: false,
            outputs: 0,
            statements_run: 0,
        }
    }

    /// Runs the statements of one step.
    /// `is_sure` says that it works on the data as the steps before have left it.
    pub(super) fn step(&mut self, step: Range<usize>, reading: RecordReads, is_sure: bool) -> Result<()> {
        self.reads.clear();
        for (index, at) in reading.statements.into_iter().enumerate() {
            self.codes.is_read[index] = false;
            self.reads.entry(at).or_default().push(index);
        }
        self.branches = reading.branches;
        self.is_sure = is_sure;
        self.outputs = self.statements[step.clone()].iter().flatten().filter(|word| word.is("output")).count();
        self.block(step.start, step.end, &Some(Test::ALWAYS), 0)?;
        self.apply_statements(&self.statements[step]);
        self.arrays.clear();
        Ok(())
    }

    fn block(&mut self, mut at: usize, end: usize, outer: &Guard, depth: usize) -> Result<()> {
        let mut chain = ElseChain::default();
        while at < end {
            let written = &self.statements[at];
            self.statements_run += 1;
            if self.statements_run > MOST_STATEMENTS || depth > MOST_DEPTH {
                return self.layout.refuse(written[0].line, "the loops and blocks here pass the limit");
            }
            let statement = self.arrays.resolved(written, &self.counters);
            let mut action = &statement[..];
            if action[0].is("else") && !is_assignment(action) {
                action = &action[1..];
            } else {
                chain.close(&mut self.codes);
            }
            let branch = self.branches.get(&at).copied();
            if !chain.is_decided && branch != Some(false) {
                if branch.is_some() {
                    action = split_at_word(action, "then").1.get(1..).unwrap_or_default();
                    chain.is_decided = true;
                }
                self.link(at, end, action, outer, &mut chain, depth)?;
            }
            at = self.ends.get(&at).unwrap_or(&at) + 1;
        }
        chain.close(&mut self.codes);
        Ok(())
    }

    /// Runs one statement, with the block that it opens, as one branch of an IF and its ELSE statements.
    fn link(
        &mut self,
        at: usize,
        end: usize,
        mut action: &[Token<'a>],
        outer: &Guard,
        chain: &mut ElseChain,
        depth: usize,
    ) -> Result<()> {
        for &index in self.reads.get(&at).into_iter().flatten() {
            self.codes.is_read[index] = true;
        }
        if let [_, colon, rest @ ..] = action
            && colon.is(":")
        {
            // Any statement may jump to a label.
            self.is_sure = false;
            action = rest;
        }
        // An ELSE belongs to the last of several IFs.
        let is_nested = action.iter().filter(|word| word.is("then")).count() > 1;
        let own = self.conditions(&mut action);
        let is_sure = self.is_sure && !self.is_subset && !self.in_doubt[at];
        // Working this out for every link of a long ELSE chain would take quadratic time.
        let guard = || {
            let mut guard = outer.clone().filter(|_| is_sure)?;
            for test in &chain.conditions {
                guard = guard.and(test.clone()?.negated());
            }
            Some(guard.and(own.clone()?))
        };
        let changes = self.codes.change_count();
        if let Some(&last) = self.ends.get(&at) {
            self.repeat(action, at, last.min(end), &guard(), depth + 1)?;
        } else {
            match self.act(action, &guard) {
                Ok(true) => _ = self.translated.insert(at),
                Ok(false) => {}
                Err(why) => self.refusals.push((self.statements[at][0].line, why)),
            }
        }
        chain.changes.extend(self.codes.undo_changes(changes));
        chain.conditions.push(own.filter(|_| !is_nested));
        Ok(())
    }

    /// Takes any `IF … THEN`, `WHEN (…)` or `OTHERWISE` from a statement's start, and any `%IF … %THEN` or `%ELSE`.
    fn conditions(&self, action: &mut &[Token<'a>]) -> Guard {
        let mut guard = Some(Test::ALWAYS);
        while let Some(first) = action.first().filter(|_| !is_assignment(action)) {
            let end = match first.text.to_lowercase().as_str() {
                "if" => action.iter().position(|token| token.is("then")),
                "%" if macros::starts_with(action, "if else") => action.iter().position(|token| token.is("then else")),
                "when" => closing_bracket(action),
                "otherwise" => Some(0),
                _ => None,
            };
            let Some(end) = end else { break };
            let test = first.is("if").then(|| self.codes.condition(Cursor::new(self.layout, &action[1..end])));
            guard = guard.zip(test.flatten()).map(|(guard, test)| guard.and(test));
            *action = &action[end + 1..];
        }
        guard
    }

    /// Runs the block that the statement at `at` opens, once for each turn of its loop.
    fn repeat(&mut self, opening: &[Token<'a>], at: usize, end: usize, guard: &Guard, depth: usize) -> Result<()> {
        let before = self.translated.len();
        if let [_, counter, equals, ..] = opening
            && equals.is("=")
        {
            self.change_named(&[*counter]);
        }
        if matches!(opening, [word] if word.is("do")) {
            self.block(at + 1, end, guard, depth)?;
        } else if let Some(turns) = self.arrays.turns(opening) {
            for counter in turns {
                self.counters.push(counter);
                self.block(at + 1, end, guard, depth)?;
                self.counters.pop();
            }
        } else {
            self.block(at + 1, end, &None, depth)?;
        }
        if self.translated.len() > before {
            self.translated.insert(at);
        }
        Ok(())
    }

    /// Carries out what a statement does, and says whether that is translated. An error is why it must be refused.
    fn act(&mut self, action: &[Token<'a>], guard: missing::LazyGuard<'_>) -> Result<bool, String> {
        if let (target @ [first, ..], [_, value @ ..]) = split_at_word(action, "=") {
            let value = Cursor { layout: self.layout, rest: value, line: first.line };
            let is_array = self.arrays.has(first.text);
            if is_array || is_made_by_macro(target) {
                let indices = match self.arrays.get(first.text) {
                    Some(names) => names.iter().filter_map(|name| self.codes.find(name)).collect(),
                    None => (0..self.codes.variables.len()).collect(),
                };
                return self.codes.assign_any(indices, value);
            } else if target.len() == 1 {
                return self.codes.assign(first.text, value, guard);
            }
        }
        match action {
            [array, rest @ ..] if array.is("array") => {
                return Ok(self.arrays.declare(Cursor::new(self.layout, rest), &self.codes).is_some());
            }
            [call, routine, _, list @ .., _] if call.is("call") && routine.is("missing") => {
                return self.call_missing(list, guard);
            }
            [call, routine, rest @ ..] if call.is("call") && !routine.is("symput symputx execute") => {
                self.change_named(rest);
            }
            [function, _, name, ..] if function.is("substr") => self.change_named(&[*name]),
            [name, plus, ..] if plus.is("+") => self.change_named(&[*name]),
            [word, rest @ ..] if word.is("if delete stop abort") || word.is(JUMPS) => {
                let always_ends = word.is("stop abort") && guard().is_some_and(|guard| guard.is_always());
                self.is_sure &= !word.is(JUMPS) && !always_ends;
                return self.select(*word, rest, guard);
            }
            _ if macros::starts_with(action, "include inc") => self.codes.has_unseen_code = true,
            [_, _, arguments @ ..] if macros::call(action).is_some() => {
                self.codes.has_unseen_code = true;
                if let Some(index) = arguments.iter().find_map(|word| self.codes.find(word.text)) {
                    return Err(self.codes.refusal(index));
                }
            }
            _ => {}
        }
        Ok(false)
    }

    /// Carries out what a subsetting IF, a DELETE or a jump does to the lines that are kept.
    fn select(&mut self, word: Token<'a>, rest: &[Token<'a>], guard: missing::LazyGuard<'_>) -> Result<bool, String> {
        if !self.reads_file {
            let picks = word.is("output") && !guard().is_some_and(|guard| guard.is_always());
            self.is_subset |= picks || word.is("if delete");
            return Ok(false);
        }
        let kept = match word.text.to_lowercase().as_str() {
            "if" => {
                let test = self.codes.condition(Cursor::new(self.layout, rest));
                guard().zip(test).map(|(guard, test)| guard.and(test.negated()).negated())
            }
            "delete" => guard().map(Test::negated),
            // A filter cannot leave out all the lines behind the one that a test finds.
            "stop" if guard().is_some_and(|guard| !guard.is_always()) => return Err(missing::UNKNOWN_LINES.into()),
            "output" if self.outputs == 1 => guard(),
            "goto" | "go" | "return" | "stop" => None,
            _ => return Ok(false),
        };
        let is_translated = self.codes.keep_lines(kept, word.line);
        let is_between_inputs = self.codes.is_read.contains(&true) && self.codes.is_read.contains(&false);
        if !is_translated && is_between_inputs { Err(missing::UNKNOWN_LINES.into()) } else { Ok(is_translated) }
    }

    fn call_missing(&mut self, list: &[Token<'a>], guard: missing::LazyGuard<'_>) -> Result<bool, String> {
        let names = self.arrays.variables(Cursor::new(self.layout, list), &self.codes);
        let is_known = |names: &Vec<&str>| !names.iter().any(|name| self.codes.may_be_lost(name));
        let names = names.filter(is_known).ok_or_else(|| missing::untranslated("a list of variables"))?;
        let indices: Vec<_> = names.iter().filter_map(|name| self.codes.find(name)).collect();
        for &index in &indices {
            self.codes.make_missing(index, guard(), list[0].line)?;
        }
        Ok(!indices.is_empty())
    }

    /// Records that the variables and arrays among these words may get other values.
    fn change_named(&mut self, words: &[Token<'a>]) {
        for word in words {
            for name in self.arrays.get(word.text).unwrap_or(&[word.text]) {
                self.codes.find(name).into_iter().for_each(|index| self.codes.change(index));
            }
        }
    }
}

/// A statement and the ELSE statements that have followed it.
#[derive(Default)]
struct ElseChain {
    conditions: Vec<Guard>,
    /// Whether one of them is sure to hold.
    is_decided: bool,
    /// The variables that they change. Only one link runs, so no other sees these changes.
    changes: Vec<usize>,
}

impl ElseChain {
    fn close(&mut self, codes: &mut MissingCodes<'_>) {
        std::mem::take(self).changes.into_iter().for_each(|index| codes.change(index));
    }
}

/// Whether the left side of an `=` is one word with a macro variable in it, as `q&i` is.
fn is_made_by_macro(target: &[Token<'_>]) -> bool {
    let name = written(split_at_word(target, "( { [").0);
    name.contains('&') && !name.contains(' ')
}

/// Where the first bracket of a statement closes.
fn closing_bracket(statement: &[Token<'_>]) -> Option<usize> {
    let mut depth = 0;
    statement.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0 && token.is(")")
    })
}

fn block_ends(statements: &[Vec<Token<'_>>]) -> HashMap<usize, usize> {
    let mut ends = HashMap::new();
    let mut open = Vec::new();
    for (at, statement) in statements.iter().enumerate() {
        let opens = |word: usize| {
            let starts_action = statement[..word].last().is_none_or(|before| before.is("then else otherwise ) :"));
            statement[word].is("do select") && starts_action && !is_assignment(&statement[word..])
        };
        if (0..statement.len()).any(opens) {
            open.push(at);
        } else if matches!(statement[..], [word] if word.is("end")) {
            ends.extend(open.pop().map(|start| (start, at)));
        }
    }
    ends.extend(open.into_iter().map(|start| (start, statements.len())));
    ends
}
