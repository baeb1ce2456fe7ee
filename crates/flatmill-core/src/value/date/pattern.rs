//! A Java date pattern as a list of tokens.

/// What a pattern letter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DateComponent {
    Year,
    Month,
    Day,
    DayOfYear,
    Hour,
    /// The hour from 1 to 12.
    ClockHour,
    Minute,
    Second,
    Fraction,
    HalfDay,
    Weekday,
    Zone,
}

/// A run of one letter, such as `yyyy`.
#[derive(Clone, Copy, Debug)]
pub(super) struct LetterRun {
    pub component: DateComponent,
    pub letter: char,
    pub count: usize,
}

impl LetterRun {
    pub(super) fn is_number(self) -> bool {
        match self.component {
            DateComponent::Month => self.count <= 2,
            DateComponent::HalfDay | DateComponent::Weekday | DateComponent::Zone => false,
            _ => true,
        }
    }

    /// How many digits this number has with all its leading zeros.
    pub(super) fn full_width(self) -> usize {
        match self.component {
            DateComponent::Year if self.count != 2 => 4,
            DateComponent::DayOfYear => 3,
            DateComponent::Fraction => self.count,
            _ => 2,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum PatternToken {
    Text(String),
    Letters(LetterRun),
}

/// The tokens of a pattern, or what is wrong with it.
pub(super) fn tokens(pattern: &str) -> Result<Vec<PatternToken>, String> {
    if pattern.as_bytes().windows(2).any(|pair| matches!(pair, [b'%', b'Y' | b'm' | b'H'])) {
        return Err("it is in strftime style; write a Java pattern, such as yyyy-MM-dd for %Y-%m-%d".into());
    }
    let mut tokens = Vec::new();
    let mut chars = pattern.chars().peekable();
    let mut quoted = false;
    while let Some(c) = chars.next() {
        if c == '\'' && chars.next_if_eq(&'\'').is_none() {
            quoted = !quoted;
        } else if c.is_ascii_alphabetic() && !quoted {
            let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
            tokens.push(PatternToken::Letters(run(c, count)?));
        } else if let Some(PatternToken::Text(text)) = tokens.last_mut() {
            text.push(c);
        } else {
            tokens.push(PatternToken::Text(c.into()));
        }
    }
    if quoted {
        return Err("a quote is not closed; write '' for an apostrophe".into());
    }
    Ok(tokens)
}

fn run(letter: char, count: usize) -> Result<LetterRun, String> {
    let (component, most) = match letter {
        'y' => (DateComponent::Year, 4),
        'M' => (DateComponent::Month, 4),
        'd' => (DateComponent::Day, 2),
        'D' => (DateComponent::DayOfYear, 3),
        'H' => (DateComponent::Hour, 2),
        'h' => (DateComponent::ClockHour, 2),
        'm' => (DateComponent::Minute, 2),
        's' => (DateComponent::Second, 2),
        'S' => (DateComponent::Fraction, 9),
        'a' => (DateComponent::HalfDay, 3),
        'E' => (DateComponent::Weekday, 4),
        'X' | 'Z' => (DateComponent::Zone, 3),
        _ => return Err(unknown_letter(letter)),
    };
    if count > most {
        let hint = match component {
            DateComponent::Day => "; the name of a day is EEE",
            DateComponent::Minute => "; the name of a month is MMM",
            _ => "",
        };
        return Err(format!("it has {letter} {count} times, and at most {most} are allowed{hint}"));
    }
    Ok(LetterRun { component, letter, count })
}

fn unknown_letter(letter: char) -> String {
    let fix = match letter {
        'Y' => return "YYYY is the year of a week date; the year is yyyy".into(),
        'u' | 'C' => "the year is yyyy",
        'L' => "the month is MM, or MMM for its name",
        'k' | 'K' => "the hour is HH, or hh with a",
        'f' | 'n' => "a fraction of a second is SSS",
        'A' | 't' => "AM or PM is a",
        'z' | 'x' | 'O' | 'V' => "an offset from UTC is XXX",
        _ => "the letters are y M d D H h m s S a E X Z",
    };
    format!("{letter} is not a pattern letter: {fix}, and plain text goes in quotes, as in '{letter}'")
}

/// The other ways to divide digits that touch: in each, one number that follows another has a digit more. Under
/// `Mdyyyy`, 1252024 is 5 December, but under its rival `Mddyyyy` it is 25 January.
pub(super) fn rivals(tokens: &[PatternToken]) -> Vec<Vec<PatternToken>> {
    let widened = |at: usize| match tokens[at - 1..=at] {
        [PatternToken::Letters(before), PatternToken::Letters(run)]
            if before.is_number()
                && run.is_number()
                && run.component != DateComponent::Year
                && run.count < run.full_width() =>
        {
            let mut rival = tokens.to_vec();
            rival[at] = PatternToken::Letters(LetterRun { count: run.count + 1, ..run });
            Some(rival)
        }
        _ => None,
    };
    (1..tokens.len()).filter_map(widened).collect()
}

/// The message for a pattern that cannot be used.
pub(super) fn complaint(pattern: &str, reason: &str) -> String {
    format!("the pattern \"{pattern}\" cannot be used: {reason}")
}
