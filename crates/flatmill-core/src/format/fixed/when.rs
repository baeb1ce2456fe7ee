//! Tells a line's record type by the text at given columns.

use super::Fixed;
use crate::blocks::{Block, Record, WhenTester};
use crate::layout::{TextTest, WhenTest};

/// Where in a line a test looks.
fn offset(test: &WhenTest) -> usize {
    test.address.slot().map_or(0, |slot| slot.offset as usize)
}

pub(super) fn tester<'a>(fixed: &'a Fixed, block: &'a Block) -> WhenTester<'a> {
    let measure = fixed.measure(block);
    let (space, encoding) = (measure.ascii(" "), measure.encoding);
    let by_byte = measure.counts_bytes() || (encoding.is_ascii_compatible() && block.bytes.is_ascii());
    let encode = |test: &WhenTest| match &test.text {
        TextTest::OneOf(texts) => texts.iter().filter_map(|text| encoding.encode(text).ok()).collect(),
        TextTest::Matches(_) => Vec::new(),
    };
    let encoded: Vec<Vec<Vec<Vec<u8>>>> =
        fixed.types.iter().map(|layout| layout.when.iter().map(encode).collect()).collect();
    // A line that ends early is taken to have lost its trailing spaces.
    let starts = move |rest: &[u8], text: &Vec<u8>| {
        rest.iter().zip(text).all(|(a, b)| a == b)
            && text[rest.len().min(text.len())..].chunks(space.len()).all(|unit| unit == space)
    };
    // Most types are told by one byte: where it is, which it may be, and whether that is all there is to test.
    let firsts = fixed.types.iter().zip(&encoded).map(|(layout, tests)| {
        let texts = tests.first().filter(|texts| by_byte && !texts.is_empty())?;
        let mut allowed = [false; 256];
        texts.iter().for_each(|text| allowed[usize::from(text[0])] = true);
        Some((offset(&layout.when[0]), allowed, tests.len() == 1 && texts.iter().all(|text| text.len() == 1)))
    });
    let firsts: Vec<_> = firsts.collect();
    Box::new(move |record: &Record, record_type: usize| {
        let line = &block.bytes[record.content()];
        if let Some((first_offset, allowed, decides)) = &firsts[record_type]
            && let Some(&byte) = line.get(*first_offset)
            && (*decides || !allowed[usize::from(byte)])
        {
            return allowed[usize::from(byte)];
        }
        fixed.types[record_type].when.iter().zip(&encoded[record_type]).all(|(test, texts)| {
            let skipped = if by_byte { Some(offset(test)) } else { measure.prefix(line, offset(test), true) };
            let rest = skipped.and_then(|skipped| line.get(skipped..)).unwrap_or_default();
            match &test.text {
                TextTest::OneOf(_) => texts.iter().any(|text| starts(rest, text)),
                TextTest::Matches(pattern) => pattern.is_match(&encoding.decode_lossy(rest)),
            }
        })
    })
}
