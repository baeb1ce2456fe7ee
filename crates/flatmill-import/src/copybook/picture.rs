//! What a PICTURE string says.

use flatmill_core::layout::LINE_LIMIT;

pub(super) const MOST_DIGITS: u64 = 38;

#[derive(Clone, Debug)]
pub(super) struct Picture {
    pub written: String,
    /// Whether its program says DECIMAL-POINT IS COMMA.
    pub has_decimal_comma: bool,
    /// Each run of one symbol, with its length. CR and DB are `C`.
    runs: Vec<(char, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Text,
    /// Two bytes for each character.
    Wide,
    Numeric,
    Edited,
}

impl Picture {
    pub(super) fn parse(written: &str) -> Result<Picture, String> {
        let mut runs = Vec::<(char, u64)>::new();
        let mut rest = written;
        while let Some(first) = rest.chars().next() {
            let is_credit = rest.starts_with("CR") || rest.starts_with("DB");
            if !is_credit && !"AXNG9SVPZ*+-.,B0/E$£€¥".contains(first) {
                return Err(format!("`{first}` is no symbol of a picture"));
            }
            let symbol = if is_credit {
                'C'
            } else if first.is_ascii() {
                first
            } else {
                '$'
            };
            rest = &rest[if is_credit { 2 } else { first.len_utf8() }..];
            let mut count = 1;
            if let Some(inner) = rest.strip_prefix('(') {
                let (number, after) = inner.split_once(')').ok_or("its `(` is not closed")?;
                let number = number.parse().ok().filter(|count| (1..=u64::from(LINE_LIMIT)).contains(count));
                count = number.ok_or(format!("a count in brackets is from 1 to {LINE_LIMIT}"))?;
                rest = after;
            }
            match runs.last_mut() {
                Some((last, length)) if *last == symbol => *length += count,
                _ => runs.push((symbol, count)),
            }
        }
        let picture = Picture { written: written.into(), has_decimal_comma: false, runs };
        picture.check().map(|()| picture)
    }

    fn check(&self) -> Result<(), String> {
        let places: Vec<_> = self.symbols().filter(|symbol| !"SV".contains(*symbol)).collect();
        let is_number = matches!(self.class(), Class::Numeric | Class::Edited);
        let is_inner = |(at, &symbol): (usize, &char)| symbol == 'P' && at > 0 && at + 1 < places.len();
        Err(if self.size() == 0 {
            "it has no place for a character"
        } else if self.count("S") > u64::from(self.symbols().next() == Some('S')) {
            "`S` stands once, at the start"
        } else if self.count("V") > 1 {
            "it has more than one `V`"
        } else if !is_number && self.count("SVPZ*+-C$E") > 0 {
            "it mixes the symbols of text and of numbers"
        } else if self.class() == Class::Numeric
            && (places.iter().enumerate().any(is_inner) || places.iter().filter(|&&symbol| symbol == 'P').count() > 1)
        {
            "`P` stands at one end of the digits"
        } else {
            return Ok(());
        }
        .into())
    }

    /// The symbols in order, each run once.
    pub(super) fn symbols(&self) -> impl DoubleEndedIterator<Item = char> {
        self.runs.iter().map(|&(symbol, _)| symbol)
    }

    pub(super) fn count(&self, symbols: &str) -> u64 {
        count(&self.runs, symbols)
    }

    pub(super) fn class(&self) -> Class {
        match () {
            () if self.count("NG") > 0 => Class::Wide,
            () if self.count("AX") > 0 => Class::Text,
            () if self.symbols().all(|symbol| "9SVP".contains(symbol)) => Class::Numeric,
            () => Class::Edited,
        }
    }

    /// How many characters it takes.
    pub(super) fn size(&self) -> u64 {
        self.count("AXNG9Z*+-.,B0/E$") + 2 * self.count("C")
    }

    /// Unless the program says, a comma is the decimal separator where it follows a period, or stands alone and in no
    /// place for thousands.
    pub(super) fn point(&self) -> char {
        let last = self.runs.iter().rposition(|(symbol, _)| ".,".contains(*symbol));
        let is_comma = |at: usize| {
            let is_alone = self.count(",") == 1 && self.count("V") == 0;
            self.runs[at].0 == ',' && is_alone && (self.count(".") > 0 || self.places(at + 1) != 3)
        };
        if self.has_decimal_comma || last.is_some_and(is_comma) { ',' } else { '.' }
    }

    /// How many digits fit from the run at `from` on. A sign or currency symbol counts only if it is repeated.
    fn places(&self, from: usize) -> u64 {
        let floating: String = "+-$".chars().filter(|&symbol| self.count(&symbol.to_string()) > 1).collect();
        count(&self.runs[from..], &format!("9Z*P{floating}"))
    }

    /// How many digits follow the decimal point; negative for the zeros that `P` adds at the end.
    pub(super) fn scale(&self) -> i64 {
        let find = |symbols: &str| self.symbols().position(|symbol| symbols.contains(symbol));
        match (find("P"), find("9Z*"), find(&format!("V{}", self.point()))) {
            (Some(scaling), Some(digit), _) if scaling < digit => self.places(scaling) as i64,
            (Some(_), ..) => -(self.count("P") as i64),
            (None, _, point) => point.map_or(0, |point| self.places(point) as i64),
        }
    }

    /// Whether separators are only where a number may have them, and nothing else parts the digits.
    pub(super) fn is_one_number(&self) -> bool {
        let inner = self.written.trim_end_matches("CR").trim_end_matches("DB").trim_matches(['B', '+', '-', '$']);
        let point = self.point();
        let whole = self.symbols().position(|symbol| symbol == point || symbol == 'V').unwrap_or(self.runs.len());
        let groups = self.symbols().enumerate().filter(|&(_, symbol)| ".,".contains(symbol) && symbol != point);
        let mut groups = groups.collect::<Vec<_>>().into_iter().rev().zip(1..);
        self.count("0/") == 0
            && !inner.contains('B')
            && self.count(&point.to_string()) <= 1
            && self.runs.len() < 100
            && !self.has_inner_sign()
            && groups.all(|((at, _), number)| at < whole && self.places(at) - self.places(whole) == 3 * number)
    }

    /// As in `999-99-9999`.
    fn has_inner_sign(&self) -> bool {
        let from_digit = self.symbols().skip_while(|&symbol| symbol != '9').collect::<String>();
        from_digit.trim_end_matches(['+', '-', 'B']).contains(['+', '-'])
    }
}

fn count(runs: &[(char, u64)], symbols: &str) -> u64 {
    runs.iter().filter(|(symbol, _)| symbols.contains(*symbol)).map(|(_, length)| length).sum()
}
