//! Tells a line's record type by the text at given columns.

use super::settings::Fixed;
use crate::blocks::{Block, Record, WhenTester};
use crate::encoding::Encoding;
use crate::layout::{TextTest, WhenTest};

pub(super) fn tester<'a>(fixed: &'a Fixed, block: &'a Block) -> WhenTester<'a> {
    let measure = fixed.measure(block);
    let encoding = measure.encoding;
    let space = measure.ascii(" ");
    let positions_are_bytes = measure.counts_bytes() || (encoding.is_ascii_compatible() && block.bytes.is_ascii());
    let encode_all = |tests: &'a [WhenTest]| tests.iter().map(|test| EncodedTest::new(test, encoding)).collect();
    // Both lists have one entry for each record type.
    let tests: Vec<Vec<EncodedTest<'a>>> = fixed.types.iter().map(|line_type| encode_all(&line_type.when)).collect();
    let first_bytes: Vec<_> =
        tests.iter().map(|tests| FirstByteTest::new(tests).filter(|_| positions_are_bytes)).collect();
    Box::new(move |record: &Record, record_type: usize| {
        let line = &block.bytes[record.content()];
        if let Some(verdict) = first_bytes[record_type].as_ref().and_then(|test| test.verdict(line)) {
            return verdict;
        }
        tests[record_type].iter().all(|test| {
            let offset = if positions_are_bytes { Some(test.position) } else { measure.offset(line, test.position) };
            let rest = offset.and_then(|offset| line.get(offset..)).unwrap_or_default();
            match test.wanted {
                TextTest::OneOf(_) => test.texts.iter().any(|text| starts_with_padded(rest, text, &space)),
                TextTest::Matches(pattern) => pattern.is_match(&encoding.decode_lossy(rest)),
            }
        })
    })
}

/// A `when` test, prepared for the input's encoding.
struct EncodedTest<'a> {
    /// Where in a line it looks.
    position: usize,
    wanted: &'a TextTest,
    /// The texts that it allows, encoded. A test by a pattern has none.
    texts: Vec<Vec<u8>>,
}

impl EncodedTest<'_> {
    fn new(test: &WhenTest, encoding: Encoding) -> EncodedTest<'_> {
        let texts = match &test.text {
            TextTest::OneOf(texts) => texts.iter().filter_map(|text| encoding.encode(text).ok()).collect(),
            TextTest::Matches(_) => Vec::new(),
        };
        EncodedTest { position: test.address.slot().map_or(0, |slot| slot.offset as usize), wanted: &test.text, texts }
    }
}

/// A test of the first byte that a record type's first `when` looks at. That is enough to tell most types.
struct FirstByteTest {
    offset: usize,
    allowed: [bool; 256],
    /// Whether an allowed byte is all that the record type asks for.
    is_sufficient: bool,
}

impl FirstByteTest {
    fn new(tests: &[EncodedTest<'_>]) -> Option<FirstByteTest> {
        let first = tests.first().filter(|first| !first.texts.is_empty())?;
        let mut allowed = [false; 256];
        for text in &first.texts {
            allowed[usize::from(text[0])] = true;
        }
        let is_sufficient = tests.len() == 1 && first.texts.iter().all(|text| text.len() == 1);
        Some(FirstByteTest { offset: first.position, allowed, is_sufficient })
    }

    /// Whether the line has the record type, if this one byte settles it.
    #[inline(always)]
    fn verdict(&self, line: &[u8]) -> Option<bool> {
        let is_allowed = self.allowed[usize::from(*line.get(self.offset)?)];
        (self.is_sufficient || !is_allowed).then_some(is_allowed)
    }
}

/// Whether the rest of a line starts with `text`. A line that ends early is taken to have lost its trailing spaces.
#[inline(always)]
fn starts_with_padded(rest: &[u8], text: &[u8], space: &[u8]) -> bool {
    rest.iter().zip(text).all(|(a, b)| a == b)
        && text[rest.len().min(text.len())..].chunks(space.len()).all(|unit| unit == space)
}
