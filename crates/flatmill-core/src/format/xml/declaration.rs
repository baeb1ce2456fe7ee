//! Finds an input's encoding from its BOM, its declaration and the job. If they disagree, the run stops.

use std::sync::LazyLock;

use regex::Regex;

use super::settings::JobEncoding;
use crate::encoding::Encoding;
use crate::problem::show::Quoted;

/// A declaration must end within this many bytes.
pub(super) const HEAD_BYTES: usize = 4096;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let pair = |key: &str, value: &str| format!(r#"[ \t\r\n]+{key}[ \t\r\n]*=[ \t\r\n]*(?:"{value}"|'{value}')"#);
    let version = pair("version", r"1\.[0-9]+");
    let standalone = pair("standalone", "(?:yes|no)");
    let encoding = pair("encoding", "([A-Za-z][A-Za-z0-9._-]*)");
    Regex::new(&format!(r"\A<\?xml{version}(?:{encoding})?(?:{standalone})?[ \t\r\n]*\?>"))
        .expect("it is a regular expression")
});

const HOW_TO_CORRECT: &str = "a `replace` rule can correct the declaration";

pub(super) struct InputStart {
    pub encoding: Encoding,
    /// How many characters the declaration has, all of which are ASCII. It is 0 if there is none.
    pub declaration_len: usize,
}

/// Reads the `head` of an input, or says why its encoding cannot be known.
pub(super) fn read(job: JobEncoding, head: &[u8]) -> Result<InputStart, String> {
    let (bom_encoding, bom_len) = Encoding::UTF_8.with_bom(head);
    let has_bom = bom_len > 0;
    let apparent = if has_bom { bom_encoding } else { apparent_encoding(head, job.stated) };
    let declaration = parse(&apparent.decode_lossy(&head[bom_len..]), job.stated)?;
    let first_bytes_decide = has_bom || apparent.unit() == 2;
    let encoding =
        if first_bytes_decide { apparent } else { declaration.encoding.or(job.stated).unwrap_or(Encoding::UTF_8) };

    let name = encoding.name();
    let agrees = |other: Encoding| other == encoding || (other.name() == "UTF-16" && encoding.unit() == 2);
    if let Some(stated) = job.stated.filter(|&stated| !(agrees(stated) || (has_bom && stated.is_unicode()))) {
        let stated = stated.name();
        let source = if first_bytes_decide { "first bytes say" } else { "declaration says" };
        return Err(format!(
            "`encoding` is {stated}, but the input's {source} {name}; leave `encoding` out, or {HOW_TO_CORRECT}"
        ));
    }
    let fits_first_bytes = encoding.unit() == apparent.unit() && encoding.is_ebcdic() == apparent.is_ebcdic();
    match declaration.encoding {
        Some(declared) if !agrees(declared) || !fits_first_bytes => {
            let declared = declared.name();
            Err(format!("the declaration says {declared}, but the input's first bytes are not that; {HOW_TO_CORRECT}"))
        }
        None if !fits_first_bytes => {
            Err("the input is in EBCDIC, but its declaration names no page; set `encoding`".into())
        }
        _ if job.has_rules && job.stated.is_none() && !has_bom && !encoding.is_utf8() => Err(format!(
            "the input is in {name}, and pre-processing rules need to know that; set `encoding = \"{name}\"`"
        )),
        _ => Ok(InputStart { encoding, declaration_len: declaration.len }),
    }
}

/// An encoding that is near enough to read the declaration in, going by the first bytes of an input without a BOM.
fn apparent_encoding(head: &[u8], stated: Option<Encoding>) -> Encoding {
    let named = |name| Encoding::named(name).expect("it is in the catalog");
    match head {
        [0, b'<', ..] => named("UTF-16BE"),
        [b'<', 0, ..] => named("UTF-16LE"),
        // This is `<?xm` in EBCDIC.
        [0x4C, 0x6F, 0xA7, 0x94, ..] => stated.filter(|stated| stated.is_ebcdic()).unwrap_or(named("IBM037")),
        _ => stated.unwrap_or(Encoding::UTF_8),
    }
}

struct Declaration {
    len: usize,
    encoding: Option<Encoding>,
}

/// The declaration that `text` starts with, which may be empty. The job's encoding stands in for an unknown name.
fn parse(text: &str, stated: Option<Encoding>) -> Result<Declaration, String> {
    let Some(found) = DECLARATION.captures(text) else {
        if text.strip_prefix("<?xml").is_some_and(|rest| rest.starts_with([' ', '\t', '\r', '\n', '?'])) {
            return Err("the declaration is not of the form <?xml version=\"1.0\" encoding=\"UTF-8\"?>".into());
        }
        return Ok(Declaration { len: 0, encoding: None });
    };
    // The name is in the first group if it has double quotes, and in the second if it has single ones.
    let name = found.get(1).or(found.get(2)).map(|name| name.as_str());
    let encoding = name.map(|name| {
        Encoding::named(name).or(stated).ok_or_else(|| {
            format!("the declaration has the unknown encoding {}; set `encoding` to its usual name", Quoted(name))
        })
    });
    Ok(Declaration { len: found[0].len(), encoding: encoding.transpose()? })
}
