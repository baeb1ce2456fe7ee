//! An expression's tokens, vetted before they are parsed. A word is a keyword only where a name cannot stand.

use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

use crate::problem::show::{Escaped, first_chars};

const MOST_TOKENS: usize = 100_000;

pub const QUOTE_HINT: &str = "a field whose name is a keyword, or holds other signs, needs double quotes";

#[derive(Debug)]
pub struct Sql;

impl Dialect for Sql {
    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_'
    }

    fn is_delimited_identifier_start(&self, c: char) -> bool {
        c == '"'
    }

    /// Names are no longer keywords when the parser meets them, so it need not try a keyword as one.
    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        keyword != Keyword::NoKeyword
    }

    /// `||` binds less tightly than arithmetic.
    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        (parser.peek_token_ref().token == Token::StringConcat).then(|| Ok(self.prec_value(Precedence::PgOther)))
    }
}

pub fn tokens(text: &str) -> Result<Vec<Token>, String> {
    use Keyword::*;
    let mut tokens = Tokenizer::new(&Sql, text).tokenize().map_err(|error| Escaped(&error.message).to_string())?;
    tokens
        .retain(|token| !matches!(token, Token::Whitespace(Whitespace::Space | Whitespace::Tab | Whitespace::Newline)));
    tokens.dedup_by(|next, token| (keyword(token), keyword(next)) == (DOUBLE, PRECISION));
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
        let (token, rest) = rest.split_first_mut().expect("`at` is a token's place");
        let (last, next) = (before.last().unwrap_or(&Token::EOF), rest.first().unwrap_or(&Token::EOF));
        after_value = match (&mut *token, after_value) {
            (Token::Word(word), false) => match word.keyword {
                _ if *last == Token::Period || *next == Token::Period => name(&mut word.keyword),
                NULL | TRUE | FALSE => true,
                NOT | CASE if starts_value(next) => false,
                WHEN if keyword(last) == CASE => false,
                CAST if *next == Token::LParen => false,
                DATE | TIME | TIMESTAMP if matches!(next, Token::SingleQuotedString(_)) => false,
                DISTINCT if keyword(next) == FROM => true,
                _ => name(&mut word.keyword),
            },
            (Token::Word(word), true) => match word.keyword {
                AND | OR | IS | IN | BETWEEN | LIKE | ILIKE | ESCAPE | WHEN | THEN | ELSE | AS => false,
                FROM if keyword(last) == DISTINCT => false,
                NOT | END => true,
                _ => return Err(misplaced(token, last)),
            },
            (Token::Number(_, false) | Token::SingleQuotedString(_), false) | (Token::RParen, _) => true,
            (Token::LParen | Token::Plus | Token::Minus, _) => false,
            (Token::Mul | Token::Div | Token::Mod | Token::StringConcat | Token::DoubleColon, true) => false,
            (Token::Eq | Token::DoubleEq | Token::Neq | Token::Lt | Token::LtEq | Token::Gt | Token::GtEq, true) => {
                false
            }
            (Token::Comma | Token::Period, true) => false,
            (Token::Whitespace(_), _) => return Err("comments (`--` and `/*`) are not supported".into()),
            _ => return Err(misplaced(token, last)),
        };
    }
    Ok(tokens)
}

/// Makes a word a plain name, which is a value.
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

/// A piece of an expression, for a message.
pub fn shown(piece: &impl ToString) -> String {
    format!("`{}`", Escaped(first_chars(&piece.to_string(), 80)))
}
