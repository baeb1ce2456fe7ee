//! An expression's tokens, vetted before they are parsed. A word is a keyword only where a name cannot stand.

use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

use crate::problem::show::{Escaped, first_chars};

const MOST_TOKENS: usize = 100_000;

pub(super) const QUOTE_HINT: &str = "a field whose name is a keyword, or holds other signs, needs double quotes";

#[derive(Debug)]
pub(super) struct SqlDialect;

impl Dialect for SqlDialect {
    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_'
    }

    fn is_delimited_identifier_start(&self, c: char) -> bool {
        c == '"'
    }

    /// [`tokens`] has turned every keyword that is used as a name into a plain word, so all that are left are reserved.
    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        keyword != Keyword::NoKeyword
    }

    /// `||` binds less tightly than arithmetic.
    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        (parser.peek_token_ref().token == Token::StringConcat).then(|| Ok(self.prec_value(Precedence::PgOther)))
    }
}

pub(super) fn tokens(text: &str) -> Result<Vec<Token>, String> {
    let mut tokens =
        Tokenizer::new(&SqlDialect, text).tokenize().map_err(|error| Escaped(&error.message).to_string())?;
    tokens
        .retain(|token| !matches!(token, Token::Whitespace(Whitespace::Space | Whitespace::Tab | Whitespace::Newline)));
    tokens.dedup_by(|next, token| (keyword(token), keyword(next)) == (Keyword::DOUBLE, Keyword::PRECISION));
    if tokens.is_empty() {
        return Err("the expression is empty".into());
    }
    if tokens.len() > MOST_TOKENS {
        return Err(format!("the expression has more than {MOST_TOKENS} words and signs"));
    }
    // Whether the tokens so far end with a value, so that an operator must follow.
    let mut after_value = false;
    for at in 0..tokens.len() {
        let (before, rest) = tokens.split_at_mut(at);
        let (token, rest) = rest.split_first_mut().expect("`at` is the index of a token");
        let last = before.last().unwrap_or(&Token::EOF);
        let next = rest.first().unwrap_or(&Token::EOF);
        if let Token::Whitespace(_) = token {
            return Err("comments (`--` and `/*`) are not supported".into());
        }
        let ends_value = if after_value { vet_after_value(token, last) } else { vet_start_of_value(token, last, next) };
        after_value = ends_value.ok_or_else(|| misplaced(token, last))?;
    }
    Ok(tokens)
}

/// Checks a token that stands where a value must start. A keyword that has no meaning there becomes a name.
///
/// Returns whether the token ends a value, or `None` if it cannot stand there.
fn vet_start_of_value(token: &mut Token, last: &Token, next: &Token) -> Option<bool> {
    use Keyword::*;
    match token {
        Token::Word(word) => Some(match word.keyword {
            _ if *last == Token::Period || *next == Token::Period => name(&mut word.keyword),
            NULL | TRUE | FALSE => true,
            NOT | CASE if starts_value(next) => false,
            WHEN if keyword(last) == CASE => false,
            CAST if *next == Token::LParen => false,
            DATE | TIME | TIMESTAMP if matches!(next, Token::SingleQuotedString(_)) => false,
            DISTINCT if keyword(next) == FROM => true,
            _ => name(&mut word.keyword),
        }),
        Token::Number(_, false) | Token::SingleQuotedString(_) | Token::RParen => Some(true),
        Token::LParen | Token::Plus | Token::Minus => Some(false),
        _ => None,
    }
}

/// Checks a token that follows a value. It returns what [`vet_start_of_value`] does.
fn vet_after_value(token: &Token, last: &Token) -> Option<bool> {
    use Keyword::*;
    match token {
        Token::Word(word) => match word.keyword {
            AND | OR | IS | IN | BETWEEN | LIKE | ILIKE | ESCAPE | WHEN | THEN | ELSE | AS => Some(false),
            FROM if keyword(last) == DISTINCT => Some(false),
            NOT | END => Some(true),
            _ => None,
        },
        Token::RParen => Some(true),
        Token::LParen | Token::Comma | Token::Period | Token::DoubleColon | Token::StringConcat => Some(false),
        Token::Plus | Token::Minus | Token::Mul | Token::Div | Token::Mod => Some(false),
        Token::Eq | Token::DoubleEq | Token::Neq | Token::Lt | Token::LtEq | Token::Gt | Token::GtEq => Some(false),
        _ => None,
    }
}

/// Makes a word a plain name. Returns true, since a name ends a value.
fn name(keyword: &mut Keyword) -> bool {
    *keyword = Keyword::NoKeyword;
    true
}

fn keyword(token: &Token) -> Keyword {
    if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword }
}

fn starts_value(token: &Token) -> bool {
    use Token::*;
    matches!(token, Word(_) | Number(..) | SingleQuotedString(_) | LParen | Plus | Minus)
}

fn misplaced(token: &Token, last: &Token) -> String {
    let place = if *last == Token::EOF { "at the start".into() } else { format!("after {}", shown(last)) };
    let hint = if matches!(last, Token::Word(_)) { format!(" ({QUOTE_HINT})") } else { String::new() };
    format!("{} is not supported {place}{hint}", shown(token))
}

/// Quotes some of an expression for a message.
pub(super) fn shown(text: &impl ToString) -> String {
    format!("`{}`", Escaped(first_chars(&text.to_string(), 80)))
}
