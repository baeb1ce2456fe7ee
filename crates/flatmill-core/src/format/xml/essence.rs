//! What stays the same in an XML record when it is laid out anew.

use std::ops::Range;

use super::text::{Part, parts, resolve};
use super::token::Attribute;
use crate::blocks::VALUE_SEPARATOR;

/// Its elements, their attributes in the order of their names, and its texts without the space around them.
pub(super) fn of(record: &str) -> String {
    let (mut pieces, mut text_start) = (Vec::new(), 0);
    for (part, tag) in parts(record.as_bytes(), 0..record.len()) {
        if !matches!(part, Part::Start(..) | Part::End) {
            continue;
        }
        pieces.push(value(record, text_start..tag.start).trim().to_owned());
        text_start = tag.end;
        let Part::Start(name, attributes, is_empty) = part else {
            pieces.push(record[tag.start..tag.end - ">".len()].trim_ascii_end().into());
            continue;
        };
        let name = &record[name.start..name.end];
        pieces.push(format!("<{name}"));
        pieces.extend(sorted(record, attributes));
        if is_empty {
            pieces.extend([String::new(), format!("</{name}")]);
        }
    }
    pieces.join(VALUE_SEPARATOR).replace('\r', "")
}

fn sorted(record: &str, attributes: Vec<Attribute>) -> Vec<String> {
    let spelled =
        |Attribute { name, value: range }| format!("{}={}", &record[name.start..name.end], value(record, range));
    let mut attributes: Vec<_> = attributes.into_iter().map(spelled).collect();
    attributes.sort();
    attributes
}

/// What a stretch with no tag in it stands for.
fn value(record: &str, stretch: Range<usize>) -> String {
    let mut value = String::new();
    let plain = |value: &mut String, bytes: &[u8]| value.push_str(&String::from_utf8_lossy(bytes));
    resolve(record.as_bytes(), stretch, 0, &mut value, plain, String::push);
    value
}

#[cfg(test)]
mod tests {
    use super::of;

    #[test]
    fn spelling_does_not_count_and_values_do() {
        let record = of("<b j='\"' k='1'>\n <!-- A's --><id><![CDATA[O'N a]]></id>\n <!-- B's --><es></es></b>");
        assert_eq!(record, of(r#"<b k="1" j="&quot;"><id> O&apos;N a </id><es/></b>"#));
        for other in ["O'N=a", "O'N  a", "O'Na"] {
            assert_ne!(record, of(&format!(r#"<b k="1" j="&quot;"><id><![CDATA[{other}]]></id><es/></b>"#)));
        }
    }
}
