//! Finds an interchange's syntax in its first characters.

use super::envelope::{INTERCHANGE, Standard};
use super::failure::ScanFailure;
use super::syntax::{Separators, Syntax, is_blank, is_line_end};
use super::values::Split;
use crate::encoding::Encoding;
use crate::layout::ElementAddress;
use crate::problem::show::Quoted;

/// How many characters of an ISA are looked at. It should have 106, but some senders pad it further.
const ISA_LIMIT: usize = 1_000;
/// The element of ISA that holds the repetition separator. Older versions of X12 have a letter there.
const ISA_REPETITION_ELEMENT: usize = 11;
/// The last element of ISA, which holds the component separator.
const ISA_COMPONENT_ELEMENT: usize = 16;

/// Where UNB names its character set, such as `UNOC`.
const UNB_CHARACTER_SET: ElementAddress = ElementAddress::element(1);
const UNB_SYNTAX_VERSION: ElementAddress = ElementAddress { element: 1, repetition: 1, component: 2 };
/// Earlier versions of EDIFACT's syntax have no repetitions, and reserve the position of that separator in UNA.
const FIRST_VERSION_WITH_REPETITIONS: u32 = 4;

/// The separators of an EDIFACT interchange that has no UNA.
pub(super) const EDIFACT_SEPARATORS: Separators =
    Separators { element: '+', component: ':', repetition: None, release: Some('?'), terminator: '\'' };
/// The repetition separator that goes with them, where the version has one.
const EDIFACT_REPETITION: char = '*';
/// The control characters that syntax level B has in their place.
const LEVEL_B_SEPARATORS: Separators =
    Separators { element: '\u{1D}', component: '\u{1F}', repetition: None, release: None, terminator: '\u{1C}' };

/// The encoding in which the reading of an input starts.
#[derive(Clone, Copy)]
pub struct InputEncoding {
    pub encoding: Encoding,
    /// Whether the job or a BOM gives it. If not, each UNB may name another for its interchange.
    pub is_stated: bool,
}

/// What the start of an interchange says.
pub(super) struct Opening {
    pub syntax: Syntax,
    /// How many bytes its UNA takes, or 0 if it has none.
    pub una_length: usize,
}

/// Reads the start of the interchange that `bytes` start with.
pub(super) fn read_opening(standard: Standard, bytes: &[u8], input: InputEncoding) -> Result<Opening, ScanFailure> {
    let mut chars = CharReader { bytes, at: 0, encoding: input.encoding };
    let tag = String::from_iter([chars.next()?, chars.next()?, chars.next()?]);
    let mut una_length = 0;
    let separators = match (standard, tag.as_str()) {
        (Standard::X12, "ISA") => {
            let syntax = checked_syntax(isa_separators(&mut chars)?, input.encoding, &tag)?;
            return Ok(Opening { syntax, una_length });
        }
        (Standard::Edifact, "UNA") => {
            let separators = una_separators(&mut chars)?;
            una_length = chars.at;
            separators
        }
        (Standard::Edifact, "UNB") => {
            let is_level_b = chars.next()? == LEVEL_B_SEPARATORS.element;
            if is_level_b { LEVEL_B_SEPARATORS } else { EDIFACT_SEPARATORS }
        }
        _ => return Err(wrong_start(standard, &tag)),
    };

    // UNB decides on repetitions and on the encoding, so it is first read without knowing either.
    let provisional = checked_syntax(Separators { repetition: None, ..separators }, input.encoding, &tag)?;
    let unb = read_unb(&provisional, bytes, una_length)?;
    let default_repetition = (una_length == 0 && separators == EDIFACT_SEPARATORS).then_some(EDIFACT_REPETITION);
    let repetition = separators.repetition.or(default_repetition).filter(|_| unb.has_repetitions);
    let encoding = unb.encoding.filter(|_| !input.is_stated).unwrap_or(input.encoding);
    Ok(Opening { syntax: checked_syntax(Separators { repetition, ..separators }, encoding, &tag)?, una_length })
}

fn wrong_start(standard: Standard, found: &str) -> ScanFailure {
    let hint = match found {
        "ISA" => "; this is X12, so set `format = \"x12\"`",
        "UNA" | "UNB" => "; this is EDIFACT, so set `format = \"edifact\"`",
        _ if found.contains([char::REPLACEMENT_CHARACTER, '\0']) => {
            "; if the file has another encoding, set `encoding`"
        }
        _ => "",
    };
    let header = standard.envelopes()[INTERCHANGE].header;
    ScanFailure::Malformed(format!("an interchange starts with {header}, not {}{hint}", Quoted(found)))
}

/// What the first element of UNB says about the syntax.
struct SyntaxIdentifier {
    encoding: Option<Encoding>,
    has_repetitions: bool,
}

fn read_unb(syntax: &Syntax, bytes: &[u8], start: usize) -> Result<SyntaxIdentifier, ScanFailure> {
    let at_end = false;
    let segment = syntax.segment(bytes, start, at_end).ok_or(ScanFailure::NeedsMoreInput)?;
    let content = &bytes[segment.content()];
    let mut buffer = String::new();
    let encoding = encoding_of(syntax.read(content, Split::ALL, UNB_CHARACTER_SET, &mut buffer));
    let version = syntax.read(content, Split::ALL, UNB_SYNTAX_VERSION, &mut buffer).parse::<u32>();
    let has_repetitions = version.is_ok_and(|version| version >= FIRST_VERSION_WITH_REPETITIONS);
    Ok(SyntaxIdentifier { encoding, has_repetitions })
}

/// Reads an ISA from behind its tag.
fn isa_separators(chars: &mut CharReader<'_>) -> Result<Separators, ScanFailure> {
    let element = chars.next()?;
    let mut element_number = 1;
    let mut repetition_text = String::new();
    for _ in 0..ISA_LIMIT {
        match chars.next()? {
            component if element_number == ISA_COMPONENT_ELEMENT => {
                let repetition = repetition_text.parse().ok().filter(|&c: &char| !c.is_alphanumeric() && c != ' ');
                let terminator = chars.terminator()?;
                return Ok(Separators { element, component, repetition, release: None, terminator });
            }
            c if c == element => element_number += 1,
            c if element_number == ISA_REPETITION_ELEMENT => repetition_text.push(c),
            _ => {}
        }
    }
    Err(ScanFailure::Malformed(format!("ISA does not have 16 elements behind its separator, {element:?}")))
}

/// Reads a UNA from behind its tag. A space in it stands for a separator that is not used.
fn una_separators(chars: &mut CharReader<'_>) -> Result<Separators, ScanFailure> {
    let unless_space = |c: char| (c != ' ').then_some(c);
    let component = chars.next()?;
    let element = chars.next()?;
    let _decimal_mark = chars.next()?;
    let release = unless_space(chars.next()?);
    let repetition = unless_space(chars.next()?);
    let terminator = chars.terminator()?;
    Ok(Separators { element, component, repetition, release, terminator })
}

/// Makes a syntax, unless the separators that the segment `tag` gives cannot be right.
fn checked_syntax(separators: Separators, encoding: Encoding, tag: &str) -> Result<Syntax, ScanFailure> {
    for (index, c) in separators.all().enumerate() {
        let why = match c {
            char::REPLACEMENT_CHARACTER => format!("a separator that is not {}; set `encoding`", encoding.name()),
            _ if c.is_ascii_alphanumeric() || c == ' ' => format!("{c:?} as a separator, so it lacks a part"),
            _ if separators.all().take(index).any(|other| other == c) => format!("{c:?} as two different separators"),
            _ => continue,
        };
        return Err(ScanFailure::Malformed(format!("{tag} gives {why}")));
    }
    Ok(Syntax::new(separators, encoding))
}

/// The encoding of a character set that UNB names, if UTF-8 will not do.
/// UNOW and UNOY are UTF-8, and UNOA and UNOB are subsets of it.
fn encoding_of(character_set: &str) -> Option<Encoding> {
    Encoding::named(match character_set {
        "UNOC" => "ISO-8859-1",
        "UNOD" => "ISO-8859-2",
        "UNOE" => "ISO-8859-5",
        "UNOF" => "ISO-8859-7",
        "UNOG" => "ISO-8859-3",
        "UNOH" => "ISO-8859-4",
        "UNOI" => "ISO-8859-6",
        "UNOJ" => "ISO-8859-8",
        "UNOK" => "ISO-8859-9",
        "UNOL" => "ISO-8859-15",
        _ => return None,
    })
}

/// Reads characters while the separators are not yet known.
struct CharReader<'a> {
    bytes: &'a [u8],
    at: usize,
    encoding: Encoding,
}

impl CharReader<'_> {
    /// The next character, even if it is a line end.
    fn next_raw(&mut self) -> Result<char, ScanFailure> {
        let rest = &self.bytes[self.at..];
        if rest.is_empty() {
            return Err(ScanFailure::NeedsMoreInput);
        }
        let (c, len) = self.encoding.first_char(rest).ok_or(ScanFailure::NeedsMoreInput)?;
        self.at += len;
        Ok(c)
    }

    /// The next character that is no line end.
    fn next(&mut self) -> Result<char, ScanFailure> {
        loop {
            let c = self.next_raw()?;
            if !is_line_end(c, self.encoding) {
                return Ok(c);
            }
        }
    }

    /// Reads the terminator at the end of an ISA or UNA.
    ///
    /// A line end there is the terminator only if a segment follows it. Otherwise the file is merely wrapped at that
    /// point, and the terminator starts the next line.
    fn terminator(&mut self) -> Result<char, ScanFailure> {
        let first = self.next_raw()?;
        let mut past_spaces = first;
        for _ in 0..ISA_LIMIT {
            if past_spaces != ' ' {
                break;
            }
            past_spaces = self.next_raw()?;
        }
        if !is_line_end(past_spaces, self.encoding) {
            return Ok(first);
        }

        let after_line_end = self.at;
        let is_cr_lf = past_spaces == '\r' && self.next_raw()? == '\n';
        self.at = after_line_end;
        let on_next_line = self.next()?;
        if !on_next_line.is_alphanumeric() && !is_blank(on_next_line) {
            return Ok(on_next_line);
        }
        // The line end is left unread, so that the scanner counts its line.
        self.at = after_line_end - self.encoding.unit();
        Ok(if is_cr_lf { '\n' } else { past_spaces })
    }
}
