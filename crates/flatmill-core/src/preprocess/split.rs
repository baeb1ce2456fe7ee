//! Splits a text at its line ends, or at another mark, for a rule that takes it line by line.

use super::{Applied, Step, chars, is_plenty};
use crate::encoding::{Encoding, Finder};

/// A rule that sees each line as one or more parts, and so holds only what it must.
pub trait LineRule: Send {
    /// `end` comes with the line's last part, and is empty if the input ends without one.
    fn part(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> Applied;
}

/// Writes a part as it is.
#[inline]
pub fn copy(text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) {
    out.extend_from_slice(text);
    out.extend_from_slice(end.unwrap_or_default());
}

/// Refuses to hold more characters than `max_line_length`.
pub fn check_held(chars: usize, limit: usize) -> Applied {
    if chars > limit {
        return Err(format!("is longer than `max_line_length`, which is {limit}; raise that, or `slice` first"));
    }
    Ok(())
}

/// Writes each end as this text.
pub struct Rewrite(pub Vec<u8>);

impl LineRule for Rewrite {
    fn part(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> Applied {
        copy(text, end.filter(|end| !end.is_empty()).map(|_| &self.0[..]), out);
        Ok(())
    }
}

/// What a text is split at.
pub struct Marks {
    encoding: Encoding,
    /// Longest first, so that of two at one place the longer wins.
    finders: Vec<Finder>,
    /// CR, LF and NL, where those bytes and CRLF are all the marks: one search then finds any of them.
    usual: Option<[u8; 3]>,
    /// What is left as it is at the very end of the input.
    closing: Vec<u8>,
}

impl Marks {
    pub fn exactly(encoding: Encoding, texts: &[&str]) -> Marks {
        let mut finders: Vec<_> =
            texts.iter().map(|text| Finder::new(encoding, chars::spell(encoding, text))).collect();
        finders.sort_by_key(|finder| std::cmp::Reverse(finder.needle().len()));
        Marks { encoding, finders, usual: None, closing: Vec::new() }
    }

    /// The `named` line ends, or else the usual ones. A Ctrl-Z that ends the input is in no line.
    pub fn line_ends(encoding: Encoding, named: Option<&[&str]>) -> Marks {
        // In EBCDIC, NL is as good as LF, after a CR too.
        let usual = ["\r\n", "\r", "\n", if encoding.is_ebcdic() { "\u{85}" } else { "\n" }];
        let bytes = chars::spell(encoding, usual[1..].concat()).try_into().ok();
        Marks {
            usual: bytes.filter(|_| named.is_none()),
            closing: chars::spell(encoding, '\x1a'),
            ..Marks::exactly(encoding, named.unwrap_or(&usual))
        }
    }

    /// The start and end of the first mark from `at` on. `next` remembers where each finder's next match is.
    #[inline]
    fn find(&self, text: &[u8], at: usize, next: &mut [Option<usize>]) -> Option<(usize, usize)> {
        if let Some([cr, lf, nl]) = self.usual {
            let start = at + memchr::memchr3(cr, lf, nl, &text[at..])?;
            let is_pair = text[start] == cr && text.get(start + 1).is_some_and(|&byte| byte == lf || byte == nl);
            return Some((start, start + 1 + usize::from(is_pair)));
        }
        let matches = self.finders.iter().zip(next).map(|(finder, next)| {
            let search = || finder.find(&text[at..]).map_or(text.len(), |found| at + found);
            let start = *next.insert(next.filter(|&start| start >= at).unwrap_or_else(search));
            (start, start + finder.needle().len())
        });
        matches.min_by_key(|&(start, _)| start).filter(|&(start, _)| start < text.len())
    }

    pub fn feeding(self, rule: impl LineRule + 'static) -> Box<dyn Step> {
        Box::new(Split { marks: self, rule, line: 1, open: false })
    }
}

struct Split<R> {
    marks: Marks,
    rule: R,
    line: u64,
    /// Whether the line has begun.
    open: bool,
}

impl<R: LineRule> Split<R> {
    #[inline]
    fn part(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> Applied {
        self.rule.part(text, end, out).map_err(|why| format!("line {} {why}", self.line))?;
        self.line += u64::from(end.is_some());
        self.open = end.is_none();
        Ok(())
    }
}

impl<R: LineRule> Step for Split<R> {
    fn feed(&mut self, all: &[u8], last: bool, out: &mut Vec<u8>) -> Applied<usize> {
        let Marks { encoding, finders, closing, .. } = &self.marks;
        let is_closed = last && all.len().is_multiple_of(encoding.unit()) && all.ends_with(closing);
        let (text, closed) = all.split_at(all.len() - if is_closed { closing.len() } else { 0 });
        // What starts later may be the start of a mark whose rest has not come yet.
        let unsure = finders[0].needle().len() + closing.len();
        let sure = if last { text } else { chars::whole(*encoding, &text[..text.len().saturating_sub(unsure)]) }.len();
        let (mut at, mut next, before) = (0, vec![None; finders.len()], out.len());
        while let Some((start, end)) = self.marks.find(text, at, &mut next).filter(|&(start, _)| start < sure) {
            if is_plenty(out.len() - before, all) {
                return Ok(at);
            }
            self.part(&text[at..start], Some(&text[start..end]), out)?;
            at = end;
        }
        if at < sure || last && self.open {
            self.part(&text[at..sure], last.then_some(&[]), out)?;
        }
        out.extend_from_slice(closed);
        Ok(at.max(sure) + closed.len())
    }
}
