//! Forms of an XML record that stay the same when it is reformatted. Reasons files store their hashes.

use std::ops::Range;

use super::cell_kind::OWN_TEXT_ONLY;
use super::content::{ContentToken, content_tokens, text_runs, trimmed, unescape};
use super::token::Attribute;
use crate::blocks::VALUE_SEPARATOR;

/// A record's tags, their attributes in the order of their names, and its texts without the space around them.
pub(super) fn canonical_xml(record: &str) -> String {
    let mut tokens = Vec::new();
    let mut text_start = 0;
    for (token, tag) in content_tokens(record.as_bytes(), 0..record.len()).filter(|(token, _)| token.is_tag()) {
        tokens.push(unescaped(record, text_start..tag.start).trim().to_owned());
        text_start = tag.end;
        if let ContentToken::StartTag { name, attributes, is_self_closing } = token {
            let name = &record[name.start..name.end];
            tokens.push(format!("<{name}"));
            tokens.extend(sorted_attributes(record, attributes));
            if is_self_closing {
                tokens.extend([String::new(), format!("</{name}")]);
            }
        } else {
            tokens.push(record[tag.start..tag.end - ">".len()].trim_ascii_end().into());
        }
    }
    tokens.join(VALUE_SEPARATOR).replace('\r', "")
}

/// The bytes of a cell that count towards its record's identity: all, but for child elements that have their own paths.
pub(super) fn identifying_bytes(bytes: &[u8], cell: Range<usize>, kind: u8) -> Vec<u8> {
    if kind & OWN_TEXT_ONLY == 0 {
        return bytes[cell].into();
    }
    text_runs(bytes, cell, kind).flat_map(|run| &bytes[trimmed(bytes, run.bytes)]).copied().collect()
}

fn sorted_attributes(record: &str, attributes: Vec<Attribute>) -> Vec<String> {
    let pair = |Attribute { name, value }| format!("{}={}", &record[name.start..name.end], unescaped(record, value));
    let mut pairs: Vec<_> = attributes.into_iter().map(pair).collect();
    pairs.sort();
    pairs
}

/// The value of some text that has no tag in it.
fn unescaped(record: &str, text: Range<usize>) -> String {
    let mut value = String::new();
    let push_plain = |value: &mut String, bytes: &[u8]| value.push_str(&String::from_utf8_lossy(bytes));
    let no_flags = 0;
    unescape(record.as_bytes(), text, no_flags, &mut value, push_plain, String::push);
    value
}

#[cfg(test)]
mod tests {
    use super::canonical_xml;

    #[test]
    fn spelling_does_not_count_and_values_do() {
        let record =
            canonical_xml("<b j='\"' k='1'>\n <!-- A's --><id><![CDATA[O'N a]]></id>\n <!-- B's --><es></es></b>");
        assert_eq!(record, canonical_xml(r#"<b k="1" j="&quot;"><id> O&apos;N a </id><es/></b>"#));
        for other in ["O'N=a", "O'N  a", "O'Na"] {
            assert_ne!(record, canonical_xml(&format!(r#"<b k="1" j="&quot;"><id><![CDATA[{other}]]></id><es/></b>"#)));
        }
    }
}
