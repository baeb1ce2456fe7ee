//! Tells what kind of statement some tokens make.

use crate::tokens::Token;

/// Whether a statement is like `MISSING A B`, which lets letters stand for missing numbers.
pub(super) fn is_missing_statement(statement: &[Token<'_>]) -> bool {
    let is_letter = |word: &Token<'_>| word.name().is_some_and(|name| name.len() == 1);
    statement.len() > 1 && statement[0].is("missing") && statement[1..].iter().all(is_letter)
}

/// Whether a statement starts or ends a step.
pub(super) fn is_boundary(statement: &[Token<'_>]) -> bool {
    statement[0].is("data proc run") && !is_assignment(statement)
}

/// Where the step that holds the statement at `inside` ends.
pub(super) fn step_end(statements: &[Vec<Token<'_>>], inside: usize) -> usize {
    (inside + 1..statements.len()).find(|&at| is_boundary(&statements[at])).unwrap_or(statements.len())
}

pub(super) fn is_assignment(statement: &[Token<'_>]) -> bool {
    statement.get(1).is_some_and(|token| token.is("="))
}

/// Where INPUT stands in a statement, as a statement and not as the function.
pub(super) fn input_at(statement: &[Token<'_>]) -> Option<usize> {
    let follows = |before: &Token<'_>| before.is("then else otherwise") || before.is(")") && statement[0].is("when");
    (0..statement.len()).find(|&at| {
        statement[at].is("input") && statement[..at].last().is_none_or(follows) && !is_assignment(&statement[at..])
    })
}
