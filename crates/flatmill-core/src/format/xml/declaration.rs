//! Finds an input's encoding from its BOM, its declaration and the job. Where they disagree, none is preferred.

use std::sync::LazyLock;

use regex::Regex;

use crate::encoding::Encoding;
use crate::problem::show::Quoted;

/// A declaration must end within this many bytes.
pub(super) const REACH: usize = 4096;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let pair = |key: &str, value: &str| format!(r#"[ \t\r\n]+{key}[ \t\r\n]*=[ \t\r\n]*(?:"{value}"|'{value}')"#);
    let (version, alone) = (pair("version", r"1\.[0-9]+"), pair("standalone", "(?:yes|no)"));
    let encoding = pair("encoding", "([A-Za-z][A-Za-z0-9._-]*)");
    Regex::new(&format!(r"\A<\?xml{version}(?:{encoding})?(?:{alone})?[ \t\r\n]*\?>"))
        .expect("it is a regular expression")
});

/// The encoding of the input that starts with `head`, and its declaration, which is ASCII and may be empty.
pub(super) fn read(given: Option<Encoding>, has_rules: bool, head: &[u8]) -> Result<(Encoding, String), String> {
    let known = |name| Encoding::named(name).expect("it is in the catalog");
    let (marked, bom) = Encoding::UTF_8.with_bom(head);
    // What the first bytes show: enough to read the declaration by.
    let shown = match head {
        _ if bom > 0 => marked,
        [0, b'<', ..] => known("UTF-16BE"),
        [b'<', 0, ..] => known("UTF-16LE"),
        [0x4C, 0x6F, 0xA7, 0x94, ..] => given.filter(|stated| stated.is_ebcdic()).unwrap_or(known("IBM037")),
        _ => given.unwrap_or(Encoding::UTF_8),
    };
    let text = shown.decode_lossy(&head[bom..]);
    let found = DECLARATION.captures(&text);
    if found.is_none() && text.strip_prefix("<?xml").is_some_and(|rest| rest.starts_with([' ', '\t', '\r', '\n', '?']))
    {
        return Err("the declaration is not of the form <?xml version=\"1.0\" encoding=\"UTF-8\"?>".into());
    }
    let name = found.as_ref().and_then(|found| found.get(1).or(found.get(2))).map(|name| name.as_str());
    let declared = name.map(|name| {
        Encoding::named(name).or(given).ok_or_else(|| {
            format!("the declaration has the unknown encoding {}; set `encoding` to its usual name", Quoted(name))
        })
    });
    let declared = declared.transpose()?;
    let is_settled = bom > 0 || shown.unit() == 2;
    let encoding = if is_settled { shown } else { declared.or(given).unwrap_or(Encoding::UTF_8) };
    let agrees = |other: Encoding| other == encoding || (other.name() == "UTF-16" && encoding.unit() == 2);
    let repair = "a `replace` rule can correct the declaration";
    if let Some(stated) = given.filter(|&stated| !(agrees(stated) || (bom > 0 && stated.is_unicode()))) {
        let (stated, own, source) =
            (stated.name(), encoding.name(), if is_settled { "first bytes say" } else { "declaration says" });
        return Err(format!(
            "`encoding` is {stated}, but the input's {source} {own}; leave `encoding` out, or {repair}"
        ));
    }
    let (own, is_like) =
        (encoding.name(), (encoding.unit(), encoding.is_ebcdic()) == (shown.unit(), shown.is_ebcdic()));
    match declared {
        Some(declared) if !agrees(declared) || !is_like => {
            Err(format!("the declaration says {}, but the input's first bytes are not that; {repair}", declared.name()))
        }
        None if !is_like => Err("the input is in EBCDIC, but its declaration names no page; set `encoding`".into()),
        _ if has_rules && given.is_none() && bom == 0 && !encoding.is_utf8() => Err(format!(
            "the input is in {own}, and pre-processing rules need to know that; set `encoding = \"{own}\"`"
        )),
        _ => Ok((encoding, found.map_or(String::new(), |found| found[0].into()))),
    }
}
