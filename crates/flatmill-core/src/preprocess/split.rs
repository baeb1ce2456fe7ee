//! Splits a text at its line ends, or at another separator, for a rule that takes it line by line.

use super::chars;
use super::transform::{RuleResult, Transform, is_plenty};
use crate::encoding::{Encoding, Finder};

/// A rule that gets each line in one or more fragments, so that a long line need not be held in memory.
pub(super) trait LineRule: Send {
    /// `end` is `None` until the line's last fragment. Then it is the line end, which is empty if the input ends
    /// without one.
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult;
}

/// Writes a fragment as it is.
#[inline]
pub(super) fn copy(text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) {
    out.extend_from_slice(text);
    out.extend_from_slice(end.unwrap_or_default());
}

/// Refuses to hold more characters than `max_line_length`.
pub(super) fn check_held(chars: usize, limit: usize) -> RuleResult {
    if chars > limit {
        return Err(format!("is longer than `max_line_length`, which is {limit}; raise that, or `slice` first"));
    }
    Ok(())
}

/// Writes this text in place of each separator.
pub(super) struct RewriteSeparator(pub Vec<u8>);

impl LineRule for RewriteSeparator {
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        copy(text, end.filter(|end| !end.is_empty()).map(|_| &self.0[..]), out);
        Ok(())
    }
}

/// What a text is split at.
pub(super) struct Separators {
    encoding: Encoding,
    /// Longest first, so that the longer wins where two start at the same byte.
    finders: Vec<Finder>,
    /// The bytes of CR, LF and NL, if the separators are the usual line ends and each of those takes one byte. One
    /// search then finds any of them.
    usual: Option<[u8; 3]>,
    /// What is left as it is at the very end of the input.
    closing: Vec<u8>,
}

impl Separators {
    pub(super) fn exactly(encoding: Encoding, texts: &[&str]) -> Separators {
        let mut finders: Vec<_> =
            texts.iter().map(|text| Finder::new(encoding, chars::spell(encoding, text))).collect();
        finders.sort_by_key(|finder| std::cmp::Reverse(finder.needle().len()));
        Separators { encoding, finders, usual: None, closing: Vec::new() }
    }

    /// The `named` line ends, or else the usual ones. A Ctrl-Z that ends the input is in no line.
    pub(super) fn line_ends(encoding: Encoding, named: Option<&[&str]>) -> Separators {
        // In EBCDIC, NL is as good as LF, after a CR too.
        let usual = ["\r\n", "\r", "\n", if encoding.is_ebcdic() { "\u{85}" } else { "\n" }];
        let bytes = chars::spell(encoding, usual[1..].concat()).try_into().ok();
        Separators {
            usual: bytes.filter(|_| named.is_none()),
            closing: chars::spell(encoding, '\x1a'),
            ..Separators::exactly(encoding, named.unwrap_or(&usual))
        }
    }

    /// The start and end of the first separator from `at` on. `next` remembers where each finder's next match is.
    #[inline]
    fn find(&self, text: &[u8], at: usize, next: &mut [Option<usize>]) -> Option<(usize, usize)> {
        if let Some([cr, lf, nl]) = self.usual {
            let start = at + memchr::memchr3(cr, lf, nl, &text[at..])?;
            let is_pair = text[start] == cr && text.get(start + 1).is_some_and(|&byte| byte == lf || byte == nl);
            return Some((start, start + 1 + usize::from(is_pair)));
        }
        let matches = self.finders.iter().zip(next).map(|(finder, next)| {
            let search = || finder.find(&text[at..]).map_or(text.len(), |found| at + found);
            let start = next.filter(|&start| start >= at).unwrap_or_else(search);
            *next = Some(start);
            (start, start + finder.needle().len())
        });
        matches.min_by_key(|&(start, _)| start).filter(|&(start, _)| start < text.len())
    }

    /// Makes the transform that splits its input here, and gives the lines to `rule`.
    pub(super) fn feeding(self, rule: impl LineRule + 'static) -> Box<dyn Transform> {
        Box::new(LineSplitter { separators: self, rule, line: 1, open: false })
    }
}

struct LineSplitter<R> {
    separators: Separators,
    rule: R,
    /// The number of the current line, for messages.
    line: u64,
    /// Whether the rule has had a fragment of the current line.
    open: bool,
}

impl<R: LineRule> LineSplitter<R> {
    #[inline]
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        self.rule.feed_fragment(text, end, out).map_err(|why| format!("line {} {why}", self.line))?;
        self.line += u64::from(end.is_some());
        self.open = end.is_none();
        Ok(())
    }
}

impl<R: LineRule> Transform for LineSplitter<R> {
    fn feed(&mut self, all: &[u8], last: bool, out: &mut Vec<u8>) -> RuleResult<usize> {
        let Separators { encoding, finders, closing, .. } = &self.separators;
        let is_closed = last && all.len().is_multiple_of(encoding.unit()) && all.ends_with(closing);
        let (text, closed) = all.split_at(all.len() - if is_closed { closing.len() } else { 0 });
        // The last bytes may start a separator whose rest has not come yet, so only those before `sure` are used.
        let unsure = finders[0].needle().len() + closing.len();
        let sure = if last { text } else { chars::whole(*encoding, &text[..text.len().saturating_sub(unsure)]) }.len();
        let mut at = 0;
        let mut next = vec![None; finders.len()];
        let before = out.len();
        while let Some((start, end)) = self.separators.find(text, at, &mut next).filter(|&(start, _)| start < sure) {
            if is_plenty(out.len() - before, all) {
                return Ok(at);
            }
            self.feed_fragment(&text[at..start], Some(&text[start..end]), out)?;
            at = end;
        }
        if at < sure || last && self.open {
            self.feed_fragment(&text[at..sure], last.then_some(&[]), out)?;
        }
        out.extend_from_slice(closed);
        Ok(at.max(sure) + closed.len())
    }
}
