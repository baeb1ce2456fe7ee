//! Checks that the input is well-formed, and tells the outline of each element. It can pause between any two bytes of
//! text, of a comment or of a CDATA section, so that none of them is held.

use super::key::Key;
use super::outline::Outline;
use super::token::{self, Attribute, Halt, Lexed, bad, byte, find, has, is_space};
use crate::encoding::Encoding;
use crate::format::nested::DEPTH_LIMIT;
use crate::problem::show::{Escaped, Quoted, first_chars};

/// Markup that goes on to its closing word, and what messages call it.
type Section = (&'static [u8], &'static str);

const COMMENT: Section = (b"--", "a comment");
const CDATA: Section = (b"]]>", "a CDATA section");
const INSTRUCTION: Section = (b"?>", "a processing instruction");

pub(super) struct Scanner {
    /// All before this is scanned.
    pub at: usize,
    encoding: Encoding,
    section: Option<Section>,
    /// The names of the open elements, and the long ones in full.
    open: Vec<Key>,
    long: Vec<u8>,
    attributes: Vec<Attribute>,
    /// Whether the innermost open element has held only plain text so far.
    plain: bool,
    has_doctype: bool,
    /// Whether there has been anything but white space before the root.
    pub has_prolog: bool,
    pub has_root: bool,
}

impl Scanner {
    /// `at` is the end of the declaration.
    pub(super) fn new(at: usize, encoding: Encoding) -> Scanner {
        let (section, open, long, attributes, plain, has_doctype, has_root) = Default::default();
        Scanner { at, encoding, section, open, long, attributes, plain, has_doctype, has_prolog: at > 0, has_root }
    }

    pub(super) fn is_in_root(&self) -> bool {
        !self.open.is_empty()
    }

    /// Goes on until the outline has a full block.
    pub(super) fn run(&mut self, bytes: &[u8], outline: &mut Outline) -> Lexed<()> {
        self.section(bytes)?;
        loop {
            let at = if self.is_in_root() { find(bytes, self.at, *b"<&]") } else { self.outside(bytes)? };
            self.at = at;
            let full = match (byte(bytes, at)?, byte(bytes, at + 1)?) {
                (b'<', b'/') => self.end_tag(bytes, outline)?,
                (b'<', b'!' | b'?') | (b'&' | b']', _) => self.other(bytes, outline).map(|()| false)?,
                _ => self.start_tag(bytes, outline)?,
            };
            if full {
                return Ok(());
            }
        }
    }

    /// What is still open where the input ends, `rest` bytes after what is scanned.
    pub(super) fn unfinished(&self, rest: usize) -> Option<String> {
        let within = match (self.section, self.open.last()) {
            (Some((_, what)), _) => what.into(),
            (_, Some(key)) => format!("the element `{}`", self.shown(&key.name(&self.long))),
            _ if rest > 0 => "a tag".into(),
            _ => return None,
        };
        Some(format!("the input ends inside {within}, so it may be cut short"))
    }

    fn shown(&self, name: &[u8]) -> String {
        Escaped(first_chars(&self.encoding.decode_lossy(name), 80)).to_string()
    }

    #[cold]
    fn outside(&mut self, bytes: &[u8]) -> Lexed<usize> {
        self.at += bytes[self.at..].iter().take_while(|&&byte| is_space(byte)).count();
        match byte(bytes, self.at)? {
            b'<' => Ok(self.at),
            _ if self.has_root => bad(self.at, "text follows the root element; a pre-processing rule can remove it"),
            _ => bad(self.at, "XML starts with `<`, but here is text; check `format` and `encoding`"),
        }
    }

    #[inline(always)]
    fn start_tag(&mut self, bytes: &[u8], outline: &mut Outline) -> Lexed<bool> {
        let (start, name) = (self.at, token::name(bytes, self.at + 1)?);
        let (end, is_empty) = token::attributes(bytes, name.end, &mut self.attributes)?;
        if self.attributes.len() > 1 {
            self.check_unique(bytes)?;
        }
        if self.open.len() == DEPTH_LIMIT {
            return bad(start, format!("elements nest deeper than {DEPTH_LIMIT}, which is the limit"));
        }
        if self.open.is_empty() && std::mem::replace(&mut self.has_root, true) {
            return bad(start, "here is a second root element, and XML has one; put each in a file of its own");
        }
        outline.open(bytes, name, &self.attributes, end)?;
        (self.at, self.plain) = (end, !is_empty);
        if is_empty {
            return Ok(outline.close(bytes, end..end, true));
        }
        let key = Key::new(bytes, name.start..name.end);
        self.open.push(key);
        if !key.is_whole() {
            self.long.extend_from_slice(name.whole(bytes));
        }
        Ok(false)
    }

    fn check_unique(&self, bytes: &[u8]) -> Lexed<()> {
        let mut names = self.attributes.iter().map(|attribute| attribute.name);
        let twice = if self.attributes.len() <= 12 {
            let later = |from: usize| self.attributes[from..].iter().map(|later| later.name.whole(bytes));
            names
                .zip(1..)
                .find(|&(name, next)| later(next).any(|later| later == name.whole(bytes)))
                .map(|(name, _)| name)
        } else {
            let mut seen = std::collections::HashSet::new();
            names.find(|name| !seen.insert(name.whole(bytes)))
        };
        twice.map_or(Ok(()), |name| {
            bad(name.start, format!("a tag has the attribute `{}` twice", self.shown(name.whole(bytes))))
        })
    }

    #[inline(always)]
    fn end_tag(&mut self, bytes: &[u8], outline: &mut Outline) -> Lexed<bool> {
        let (start, Some(&key)) = (self.at, self.open.last()) else { return self.wrong_end(bytes) };
        let name = start + 2..start + 2 + key.len;
        if name.end >= bytes.len()
            || Key::new(bytes, name.clone()) != key
            || !(key.is_whole() || self.long.ends_with(&bytes[name.clone()]))
        {
            return self.wrong_end(bytes);
        }
        let last = token::spaces(bytes, name.end)?;
        if bytes[last] != b'>' {
            return self.wrong_end(bytes);
        }
        self.open.pop();
        if !key.is_whole() {
            self.long.truncate(self.long.len() - key.len);
        }
        self.at = last + 1;
        Ok(outline.close(bytes, start..self.at, std::mem::take(&mut self.plain)))
    }

    #[cold]
    fn wrong_end(&self, bytes: &[u8]) -> Lexed<bool> {
        let name = token::name(bytes, self.at + 2)?.whole(bytes);
        let (found, open) = (self.shown(name), self.open.last().map(|key| key.name(&self.long)));
        bad(
            self.at,
            match open {
                Some(open) if open == name => format!("the end tag of `{found}` lacks its `>`"),
                Some(open) => format!("here is `</{found}>`, but the open element is `{}`", self.shown(&open)),
                None => format!("here is `</{found}>`, but no element is open"),
            },
        )
    }

    /// Passes whatever is neither plain text nor a tag.
    #[inline(never)]
    fn other(&mut self, bytes: &[u8], outline: &mut Outline) -> Lexed<()> {
        let at = self.at;
        (self.at, self.section) = match bytes[at] {
            b'&' => (token::reference(bytes, at)?.1, None),
            b']' if has(bytes, at, b"]]>")? => return bad(at, "`]]>` ends no CDATA section here; write `]]&gt;`"),
            b']' => (at + 1, None),
            _ if has(bytes, at, b"<!--")? => (at + 4, Some(COMMENT)),
            _ if self.is_in_root() && has(bytes, at, b"<![CDATA[")? => (at + 9, Some(CDATA)),
            _ if has(bytes, at, b"<?")? => {
                let name = token::name(bytes, at + 2)?;
                if name.whole(bytes).eq_ignore_ascii_case(b"xml") {
                    return bad(at, "the declaration, `<?xml`, can only be the very start of the input");
                }
                if !is_space(bytes[name.end]) && !has(bytes, name.end, b"?>")? {
                    return bad(at, "a processing instruction's name ends with a space or `?>`");
                }
                (name.end, Some(INSTRUCTION))
            }
            _ if !self.has_root && !self.has_doctype && has(bytes, at, b"<!DOCTYPE")? => {
                let end = token::doctype(bytes, at + 2)?;
                outline.check_doctype(bytes, at..end)?;
                self.has_doctype = true;
                (end, None)
            }
            _ => {
                let len = if has(bytes, at, b"<!DOCTYPE")? || has(bytes, at, b"<![CDATA[")? { 9 } else { 2 };
                let text = self.encoding.decode_lossy(&bytes[at..at + len]);
                return bad(at, format!("{} cannot stand here", Quoted(&text)));
            }
        };
        if self.section == Some(CDATA) || &bytes[at..self.at] == b"&lt;" {
            outline.escaped_markup(&bytes[at..self.at]);
        }
        (self.plain, self.has_prolog) = (false, true);
        self.section(bytes)
    }

    /// Goes to the end of the open section, if there is one.
    fn section(&mut self, bytes: &[u8]) -> Lexed<()> {
        let Some(section @ (word, _)) = self.section else { return Ok(()) };
        loop {
            self.at = find(bytes, self.at, [word[0]]);
            if self.at == bytes.len() {
                return Err(Halt::More);
            }
            if has(bytes, self.at, word)? {
                break;
            }
            self.at += 1;
        }
        if section == COMMENT && byte(bytes, self.at + 2)? != b'>' {
            return bad(self.at, "a comment cannot hold `--`");
        }
        (self.at, self.section) = (self.at + word.len() + usize::from(section == COMMENT), None);
        Ok(())
    }
}
