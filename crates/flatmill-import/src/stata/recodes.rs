//! The commands of a do-file that make values missing: `replace`, `mvdecode` and `recode`.

use super::{lists, prefixes};
use crate::layout::LayoutText;
use crate::missing::{self, Comparison, Constant, MissingCodes, Test};
use crate::tokens::{Cursor, Token, split_at_word};

/// A command in its parts: `name main if condition, options`.
struct Command<'a> {
    layout: &'a LayoutText,
    line: usize,
    main: &'a [Token<'a>],
    /// `None` if the condition has no translation, or the command is not sure to run.
    guard: Option<Test>,
    options: &'a [Token<'a>],
}

/// Carries out a command, and says whether all of it is translated. An error is why it must be refused.
pub(super) fn act(
    layout: &LayoutText,
    tokens: &[Token<'_>],
    is_sure: bool,
    codes: &mut MissingCodes<'_>,
) -> Result<bool, String> {
    let act = match tokens[0].text {
        "replace" => replace,
        "mvdecode" => mvdecode,
        "recode" => recode,
        "mvencode" => change,
        "for" => return each(layout, tokens, codes),
        _ => return Ok(false),
    };
    let (before, options) = split_at_word(&tokens[1..], ",");
    let (main, condition) = split_at_word(before, "if in");
    let guard = match condition {
        [] => Some(Test::ALWAYS),
        [word, condition @ ..] => codes.condition(Cursor::new(layout, condition)).filter(|_| word.is("if")),
    };
    act(&Command { layout, line: tokens[0].line, main, guard: guard.filter(|_| is_sure), options }, codes)
}

/// `for` replaces a letter in its commands by each of some words in turn, so they may work on any variable.
fn each(layout: &LayoutText, tokens: &[Token<'_>], codes: &mut MissingCodes<'_>) -> Result<bool, String> {
    let (_, commands) = split_at_word(tokens, ":");
    for command in commands.split(|token| token.is("\\")) {
        let (command, _) = prefixes::bare(command);
        if command.first().is_some_and(|word| word.is("replace mvdecode mvencode recode rename ren")) {
            codes.lose_names(|_| true);
            let is_sure = false;
            act(layout, command, is_sure, codes)?;
        }
    }
    Ok(false)
}

impl Command<'_> {
    fn set_missing(&self, index: usize, test: Option<Test>, codes: &mut MissingCodes<'_>) -> Result<(), String> {
        let test = self.guard.clone().zip(test).map(|(guard, test)| guard.and(test));
        codes.make_missing(index, test, self.line)
    }
}

fn unknown_variables() -> String {
    missing::untranslated("a list of variables")
}

fn replace(command: &Command<'_>, codes: &mut MissingCodes<'_>) -> Result<bool, String> {
    let (target, [_, value @ ..]) = split_at_word(command.main, "=") else { return Ok(false) };
    let value = Cursor { layout: command.layout, rest: value, line: command.line };
    match target {
        [name] => codes.assign(name.text, value, &|| command.guard.clone()),
        _ => codes.assign_any((0..codes.variables.len()).collect(), value),
    }
}

/// Records that a command gives other values to the variables that it lists first.
fn change(command: &Command<'_>, codes: &mut MissingCodes<'_>) -> Result<bool, String> {
    let indices = lists::variables(split_at_rules(command.main).0, codes);
    indices.unwrap_or_else(|| (0..codes.variables.len()).collect()).into_iter().for_each(|index| codes.change(index));
    Ok(false)
}

/// `mvdecode a b, mv(8 9)`, or `mv(8 = .a \ 9 = .b)`. It passes over text variables.
fn mvdecode(command: &Command<'_>, codes: &mut MissingCodes<'_>) -> Result<bool, String> {
    let indices = lists::variables(command.main, codes).ok_or_else(unknown_variables)?;
    let values = decoded(command);
    for index in indices.into_iter().filter(|&index| !codes.variables[index].is_text()) {
        let test = values.as_ref().and_then(|values| codes.one_of(index, values));
        command.set_missing(index, test, codes)?;
    }
    Ok(true)
}

fn decoded(command: &Command<'_>) -> Option<Vec<Constant>> {
    let [_, option, _, inside @ .., _] = command.options else { return None };
    option.is("mv").then_some(())?;
    let mut cursor = Cursor::new(command.layout, inside);
    let mut values = Vec::new();
    while !cursor.rest.is_empty() {
        values.extend(lists::numbers(&mut cursor)?);
        if cursor.eat("=") {
            Constant::take(&mut cursor)?;
        }
        cursor.eat("\\");
    }
    Some(values)
}

/// `recode a b (8 9 = .) (90/max = .a)`. Of its rules, the first that fits a value counts.
fn recode(command: &Command<'_>, codes: &mut MissingCodes<'_>) -> Result<bool, String> {
    let makes_new_variables = command.options.iter().any(|word| word.is("generate gen g prefix pre"));
    let gives_missing = command.main.windows(2).any(|two| two[0].is("=") && two[1].is(". missing $ `"));
    if makes_new_variables {
        return Ok(false);
    }
    if !gives_missing {
        return change(command, codes);
    }
    let (names, rules) = split_at_rules(command.main);
    if rules.is_empty() {
        return Err(unknown_variables());
    }
    let mut is_whole = true;
    for index in lists::variables(names, codes).ok_or_else(unknown_variables)? {
        let mut cursor = Cursor::new(command.layout, rules);
        let mut missing = Vec::new();
        let mut changed = Vec::new();
        while !cursor.rest.is_empty() {
            let (test, is_missing) = rule(&mut cursor, index, codes).ok_or_else(|| codes.refusal(index))?;
            if !is_missing {
                changed.push(test);
            } else if changed.is_empty() {
                missing.push(test);
            } else {
                missing.push(test.and(Test::Any(changed.clone()).negated()));
            }
        }
        is_whole &= changed.is_empty();
        command.set_missing(index, Some(Test::Any(missing)), codes)?;
        if !changed.is_empty() {
            codes.change(index);
        }
    }
    Ok(is_whole)
}

/// Splits what follows `recode` into its variables and its rules.
fn split_at_rules<'a>(words: &'a [Token<'a>]) -> (&'a [Token<'a>], &'a [Token<'a>]) {
    let is_rule = |two: &[Token<'_>]| {
        let is_negative = two[1].is("-") && !two[0].touches(two[1]);
        two[1].is("( . min else") || is_negative || two[1].text.starts_with(|c: char| c.is_ascii_digit())
    };
    words.split_at(words.windows(2).position(is_rule).map_or(words.len(), |last| last + 1))
}

/// The values that a rule takes, and whether it makes them missing.
fn rule(cursor: &mut Cursor<'_>, index: usize, codes: &MissingCodes<'_>) -> Option<(Test, bool)> {
    let in_brackets = cursor.eat("(");
    let mut tests = Vec::new();
    while !cursor.eat("=") {
        cursor.eat(",");
        tests.push(rule_values(cursor, index, codes)?);
    }
    let is_missing = cursor.eat("missing") || (!cursor.eat("min max") && Constant::take(cursor)? == Constant::Missing);
    cursor.take(Token::string);
    (!in_brackets || cursor.eat(")")).then_some((Test::Any(tests), is_missing))
}

fn rule_values(cursor: &mut Cursor<'_>, index: usize, codes: &MissingCodes<'_>) -> Option<Test> {
    if cursor.eat("else * nonmissing nonm") {
        return Some(Test::ALWAYS);
    }
    if cursor.eat("missing miss mis") {
        return Some(Test::NEVER);
    }
    if cursor.eat("min") {
        cursor.eat("/").then_some(())?;
        return codes.compare(index, Comparison::AT_MOST, &Constant::take(cursor)?);
    }
    let first = Constant::take(cursor)?;
    if !cursor.eat("/") {
        return codes.compare(index, Comparison::EQUAL, &first);
    }
    if cursor.eat("max") {
        return codes.compare(index, Comparison::AT_LEAST, &first);
    }
    let (Constant::Number(first), Constant::Number(last)) = (first, Constant::take(cursor)?) else { return None };
    let is_rising = first.parse::<f64>().ok()? <= last.parse().ok()?;
    if is_rising { codes.between(index, &first, &last) } else { codes.between(index, &last, &first) }
}
