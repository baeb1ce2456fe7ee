//! Moves bytes through the transforms, a buffer at a time.

use std::io::{self, Read};

use super::margins::WithoutMargins;
use super::rules::Rules;
use super::transform::{RuleResult, Transform, is_plenty};
use super::{assemble, chars};
use crate::encoding::Encoding;
use crate::foreign::Screened;

const LONGEST_BOM: u64 = 3;
/// Small enough that a chain's buffers stay in the processor's cache.
const BUFFER_BYTES: usize = 64 << 10;

impl Rules {
    /// `input` after the rules. Nothing is read from it before the first `read`.
    pub fn apply<R: Read>(&self, input: R) -> Prepared<R> {
        self.apply_in_buffers(input, BUFFER_BYTES)
    }

    /// The same with buffers of another size, on which the result never depends.
    pub fn apply_in_buffers<R: Read>(&self, input: R, bytes: usize) -> Prepared<R> {
        Prepared::new(self, input, bytes.max(1))
    }
}

/// An input after its rules. A rule that cannot apply is an error that names it, and so is a foreign file.
pub struct Prepared<R> {
    input: WithoutMargins<Screened<R>>,
    chain: Option<Box<Chain>>,
}

impl<R> Prepared<R> {
    fn new(rules: &Rules, input: R, buffer_bytes: usize) -> Prepared<R> {
        let chain = (!rules.list.is_empty()).then(|| Box::new(Chain::new(rules, buffer_bytes)));
        // A BOM among the `header_bytes` is not read.
        let encoding = (rules.margins.header == 0).then_some(rules.measure.encoding);
        Prepared { input: WithoutMargins::new(Screened::new(input, encoding), rules.margins), chain }
    }

    pub fn into_inner(self) -> R {
        self.input.input.into_inner()
    }
}

impl<R: Read> Read for Prepared<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Some(chain) = &mut self.chain else { return self.input.read(into) };
        if chain.transforms.is_empty() {
            chain.start(&mut self.input)?;
        }
        if chain.result().pending().is_empty() && !chain.result().ended {
            chain.result().compact();
            chain.fill(&mut self.input)?;
        }
        let result = chain.result();
        let count = result.pending().read(into)?;
        result.at += count;
        Ok(count)
    }
}

struct ChainBuffer {
    bytes: Vec<u8>,
    /// How many of the bytes have been used.
    at: usize,
    /// Whether no more bytes will be added.
    ended: bool,
    /// How many bytes are offered at once to the transform that reads this buffer.
    wanted: usize,
}

impl ChainBuffer {
    fn pending(&self) -> &[u8] {
        &self.bytes[self.at..]
    }

    fn compact(&mut self) {
        self.bytes.drain(..std::mem::take(&mut self.at));
    }

    fn read(&mut self, input: &mut dyn Read, count: u64) -> io::Result<()> {
        self.ended = (input.take(count).read_to_end(&mut self.bytes)? as u64) < count;
        Ok(())
    }
}

struct Chain {
    rules: Rules,
    encoding: Encoding,
    /// Made once the BOM has decided the encoding.
    transforms: Vec<Box<dyn Transform>>,
    /// Transform `n` reads buffer `n` and writes the next.
    buffers: Vec<ChainBuffer>,
    failure: Option<String>,
}

impl Chain {
    fn new(rules: &Rules, buffer_bytes: usize) -> Chain {
        let transform_count = rules.list.len() + usize::from(rules.drops_later_boms);
        let empty_buffer = || ChainBuffer { bytes: Vec::new(), at: 0, ended: false, wanted: buffer_bytes };
        Chain {
            rules: rules.clone(),
            encoding: rules.measure.encoding,
            transforms: Vec::new(),
            buffers: std::iter::repeat_with(empty_buffer).take(transform_count + 1).collect(),
            failure: None,
        }
    }

    fn result(&mut self) -> &mut ChainBuffer {
        self.buffers.last_mut().expect("there is a buffer")
    }

    /// Reads the BOM, which goes straight to the result, and makes the transforms for the encoding that it names.
    fn start(&mut self, input: &mut dyn Read) -> io::Result<()> {
        let head = &mut self.buffers[0];
        head.read(input, LONGEST_BOM)?;
        (self.encoding, head.at) = self.encoding.with_bom(&head.bytes);
        let bom = head.bytes[..head.at].to_vec();
        self.result().bytes = bom;
        self.transforms = assemble::transforms(&self.rules, self.encoding);
        Ok(())
    }

    /// Works until the last transform has written something or finished. It goes back to an earlier transform whenever
    /// one lacks input, and on to the next whenever one has written something.
    fn fill(&mut self, input: &mut dyn Read) -> io::Result<()> {
        let mut index = self.transforms.len() - 1;
        while index < self.transforms.len() {
            if let Some(failure) = &self.failure {
                return Err(io::Error::new(io::ErrorKind::InvalidData, failure.as_str()));
            }
            let buffer = &mut self.buffers[index];
            if buffer.pending().len() < buffer.wanted && !buffer.ended {
                buffer.compact();
                match index {
                    0 => buffer.read(input, (buffer.wanted - buffer.bytes.len()) as u64)?,
                    _ => index -= 1,
                }
                continue;
            }
            match self.feed(index) {
                Ok(moved) => index += usize::from(moved),
                Err(why) => {
                    // The transform that drops BOMs may come before those of the rules, but it cannot fail.
                    let rule = index + self.rules.list.len() - self.transforms.len();
                    let name = self.rules.list[rule].name;
                    self.failure = Some(format!("pre-processing rule {} (`{name}`) cannot apply: {why}", rule + 1));
                }
            }
        }
        Ok(())
    }

    /// Feeds a transform once, and says whether it wrote something or finished.
    fn feed(&mut self, index: usize) -> RuleResult<bool> {
        let [from, to, ..] = &mut self.buffers[index..] else { unreachable!("each transform has two buffers") };
        let pending = from.pending();
        let last = from.ended && pending.len() <= from.wanted;
        let text = if last { pending } else { chars::whole(self.encoding, &pending[..from.wanted]) };
        let before = to.bytes.len();
        let used = self.transforms[index].feed(text, last, &mut to.bytes)?;
        let written = to.bytes.len() - before;
        to.ended = last && used == text.len();
        // A transform that used under half of its text needs to look further ahead. Offering it the same text again and
        // again would take quadratic time, so it gets twice as much.
        if !last && 2 * used < from.wanted && !is_plenty(written, text) {
            from.wanted *= 2;
        }
        from.at += used;
        Ok(written > 0 || to.ended)
    }
}
