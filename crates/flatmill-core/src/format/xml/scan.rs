//! Checks that the input is well-formed, and hands each tag to the collector. It can pause between any two bytes of
//! text, of a comment or of a CDATA section, so that none of them has to be held whole.

use super::collect::{ElementContent, RecordCollector};
use super::token::{
    self, Attribute, CDATA_END, CDATA_START, ScanResult, ScanStop, TagEnd, byte_at, find, is_space, refuse, starts_at,
};
use crate::encoding::Encoding;
use crate::format::nested::{DEPTH_LIMIT, PackedName};
use crate::problem::show::{Escaped, Quoted, first_chars};

/// Markup in which nothing has a meaning until its terminator.
#[derive(Clone, Copy, PartialEq, Eq)]
struct OpaqueSection {
    terminator: &'static [u8],
    /// What messages call it.
    name: &'static str,
}

/// A comment ends at its first `--`, which `>` must follow.
const COMMENT: OpaqueSection = OpaqueSection { terminator: b"--", name: "a comment" };
const CDATA: OpaqueSection = OpaqueSection { terminator: CDATA_END, name: "a CDATA section" };
const INSTRUCTION: OpaqueSection = OpaqueSection { terminator: b"?>", name: "a processing instruction" };

const DOCTYPE_START: &[u8] = b"<!DOCTYPE";
/// Up to this many attributes are compared with each other, which is quicker than hashing them.
const FEW_ATTRIBUTES: usize = 12;

pub(super) struct Scanner {
    /// All before this offset has been scanned.
    pub at: usize,
    encoding: Encoding,
    /// The section inside which the scanner is.
    section: Option<OpaqueSection>,
    /// The names of the open elements, outermost first.
    open: Vec<PackedName>,
    /// Those of the open names that are too long to be packed, one after the other.
    long_names: Vec<u8>,
    /// The attributes of the last start tag.
    attributes: Vec<Attribute>,
    /// What the innermost open element has held so far.
    content: ElementContent,
    has_doctype: bool,
    /// Whether there has been anything but white space before the root.
    pub has_prolog: bool,
    pub has_root: bool,
}

impl Scanner {
    pub(super) fn new(declaration_end: usize, encoding: Encoding) -> Scanner {
        Scanner {
            at: declaration_end,
            encoding,
            section: None,
            open: Vec::new(),
            long_names: Vec::new(),
            attributes: Vec::new(),
            content: ElementContent::Markup,
            has_doctype: false,
            has_prolog: declaration_end > 0,
            has_root: false,
        }
    }

    pub(super) fn is_in_root(&self) -> bool {
        !self.open.is_empty()
    }

    /// Scans until the collector has a full block. If `bytes` end before that, it says that it needs more.
    pub(super) fn run(&mut self, bytes: &[u8], collector: &mut RecordCollector) -> ScanResult<()> {
        self.pass_section(bytes)?;
        loop {
            let at = if self.is_in_root() { find(bytes, self.at, *b"<&]") } else { self.next_outside_root(bytes)? };
            self.at = at;
            let is_full = match (byte_at(bytes, at)?, byte_at(bytes, at + 1)?) {
                (b'<', b'/') => self.pass_end_tag(bytes, collector)?,
                (b'<', b'!' | b'?') | (b'&' | b']', _) => self.pass_other_markup(bytes, collector).map(|()| false)?,
                _ => self.pass_start_tag(bytes, collector)?,
            };
            if is_full {
                return Ok(());
            }
        }
    }

    /// Why the input cannot end here, if something is still open. `rest` is how many bytes are left unscanned.
    pub(super) fn unfinished(&self, rest: usize) -> Option<String> {
        let within = match (self.section, self.open.last()) {
            (Some(section), _) => section.name.into(),
            (_, Some(packed)) => format!("the element `{}`", self.shown(&packed.unpack(&self.long_names))),
            _ if rest > 0 => "a tag".into(),
            _ => return None,
        };
        Some(format!("the input ends inside {within}, so it may be cut short"))
    }

    fn shown(&self, name: &[u8]) -> String {
        Escaped(first_chars(&self.encoding.decode_lossy(name), 80)).to_string()
    }

    /// Before or after the root, passes white space and gives the offset of the next `<`.
    #[cold]
    fn next_outside_root(&mut self, bytes: &[u8]) -> ScanResult<usize> {
        self.at += bytes[self.at..].iter().take_while(|&&byte| is_space(byte)).count();
        match byte_at(bytes, self.at)? {
            b'<' => Ok(self.at),
            _ if self.has_root => refuse(self.at, "text follows the root element; a pre-processing rule can remove it"),
            _ => refuse(self.at, "XML starts with `<`, but here is text; check `format` and `encoding`"),
        }
    }

    /// Passes a start tag, and says whether the block is full.
    #[inline(always)]
    fn pass_start_tag(&mut self, bytes: &[u8], collector: &mut RecordCollector) -> ScanResult<bool> {
        let start = self.at;
        let name = token::name(bytes, start + 1)?;
        let TagEnd { end, is_self_closing } = token::attributes(bytes, name.end, &mut self.attributes)?;
        if self.attributes.len() > 1 {
            self.check_attributes_differ(bytes)?;
        }
        if self.open.len() == DEPTH_LIMIT {
            return refuse(start, format!("elements nest deeper than {DEPTH_LIMIT}, which is the limit"));
        }
        if self.open.is_empty() && std::mem::replace(&mut self.has_root, true) {
            return refuse(start, "here is a second root element, and XML has one; put each in a file of its own");
        }
        collector.open_element(bytes, name, &self.attributes, end)?;
        self.at = end;
        // After a tag such as `<a/>`, the innermost open element is the parent, which now holds markup.
        self.content = if is_self_closing { ElementContent::Markup } else { ElementContent::PlainText };
        if is_self_closing {
            return Ok(collector.close_element(bytes, end..end, ElementContent::PlainText));
        }
        let packed = PackedName::new(bytes, name.start..name.end);
        self.open.push(packed);
        if !packed.is_whole() {
            self.long_names.extend_from_slice(name.whole(bytes));
        }
        Ok(false)
    }

    fn check_attributes_differ(&self, bytes: &[u8]) -> ScanResult<()> {
        let mut names = self.attributes.iter().map(|attribute| attribute.name);
        let twice = if self.attributes.len() <= FEW_ATTRIBUTES {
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
            refuse(name.start, format!("a tag has the attribute `{}` twice", self.shown(name.whole(bytes))))
        })
    }

    /// Passes an end tag, and says whether the block is full.
    #[inline(always)]
    fn pass_end_tag(&mut self, bytes: &[u8], collector: &mut RecordCollector) -> ScanResult<bool> {
        let start = self.at;
        let Some(&packed) = self.open.last() else { return self.refuse_end_tag(bytes) };
        let name = start + 2..start + 2 + packed.len;
        if name.end >= bytes.len()
            || PackedName::new(bytes, name.clone()) != packed
            || !(packed.is_whole() || self.long_names.ends_with(&bytes[name.clone()]))
        {
            return self.refuse_end_tag(bytes);
        }
        let last = token::skip_spaces(bytes, name.end)?;
        if bytes[last] != b'>' {
            return self.refuse_end_tag(bytes);
        }
        self.open.pop();
        if !packed.is_whole() {
            self.long_names.truncate(self.long_names.len() - packed.len);
        }
        self.at = last + 1;
        let content = std::mem::replace(&mut self.content, ElementContent::Markup);
        Ok(collector.close_element(bytes, start..self.at, content))
    }

    /// Refuses an end tag that does not close the open element, unless the bytes end inside its name.
    #[cold]
    fn refuse_end_tag(&self, bytes: &[u8]) -> ScanResult<bool> {
        let name = token::name(bytes, self.at + 2)?.whole(bytes);
        let found = self.shown(name);
        let open = self.open.last().map(|packed| packed.unpack(&self.long_names));
        refuse(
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
    fn pass_other_markup(&mut self, bytes: &[u8], collector: &mut RecordCollector) -> ScanResult<()> {
        let at = self.at;
        (self.at, self.section) = self.read_markup_start(bytes, collector)?;
        if self.section == Some(CDATA) || &bytes[at..self.at] == b"&lt;" {
            collector.note_escaped_markup(&bytes[at..self.at]);
        }
        self.content = ElementContent::Markup;
        self.has_prolog = true;
        self.pass_section(bytes)
    }

    /// Reads a reference, a DOCTYPE or the start of a section. It gives the offset after that, and the section if any.
    #[inline(always)]
    fn read_markup_start(
        &mut self,
        bytes: &[u8],
        collector: &RecordCollector,
    ) -> ScanResult<(usize, Option<OpaqueSection>)> {
        let at = self.at;
        let is_next = |literal: &[u8]| starts_at(bytes, at, literal);
        Ok(match bytes[at] {
            b'&' => (token::reference(bytes, at)?.1, None),
            b']' if is_next(CDATA_END)? => return refuse(at, "`]]>` ends no CDATA section here; write `]]&gt;`"),
            b']' => (at + 1, None),
            _ if is_next(b"<!--")? => (at + "<!--".len(), Some(COMMENT)),
            _ if self.is_in_root() && is_next(CDATA_START)? => (at + CDATA_START.len(), Some(CDATA)),
            _ if is_next(b"<?")? => (instruction_name_end(bytes, at)?, Some(INSTRUCTION)),
            _ if !self.has_root && !self.has_doctype && is_next(DOCTYPE_START)? => {
                let end = token::doctype_end(bytes, at + "<!".len())?;
                collector.check_doctype(bytes, at..end)?;
                self.has_doctype = true;
                (end, None)
            }
            _ => {
                let misplaced = if is_next(DOCTYPE_START)? {
                    DOCTYPE_START
                } else if is_next(CDATA_START)? {
                    CDATA_START
                } else {
                    &bytes[at..at + 2]
                };
                return refuse(at, format!("{} cannot stand here", Quoted(&self.encoding.decode_lossy(misplaced))));
            }
        })
    }

    /// Goes to the end of the open section, if there is one.
    fn pass_section(&mut self, bytes: &[u8]) -> ScanResult<()> {
        let Some(section @ OpaqueSection { terminator, .. }) = self.section else { return Ok(()) };
        loop {
            self.at = find(bytes, self.at, [terminator[0]]);
            if self.at == bytes.len() {
                return Err(ScanStop::NeedsMore);
            }
            if starts_at(bytes, self.at, terminator)? {
                break;
            }
            self.at += 1;
        }
        let mut end = self.at + terminator.len();
        if section == COMMENT {
            if byte_at(bytes, end)? != b'>' {
                return refuse(self.at, "a comment cannot hold `--`");
            }
            end += 1;
        }
        self.at = end;
        self.section = None;
        Ok(())
    }
}

/// Checks the name of the processing instruction that starts at `at`, and gives the name's end.
fn instruction_name_end(bytes: &[u8], at: usize) -> ScanResult<usize> {
    let name = token::name(bytes, at + "<?".len())?;
    if name.whole(bytes).eq_ignore_ascii_case(b"xml") {
        return refuse(at, "the declaration, `<?xml`, can only be the very start of the input");
    }
    if !is_space(bytes[name.end]) && !starts_at(bytes, name.end, b"?>")? {
        return refuse(at, "a processing instruction's name ends with a space or `?>`");
    }
    Ok(name.end)
}
