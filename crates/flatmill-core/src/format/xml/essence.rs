//! What stays the same in an XML record when it is laid out anew.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::token;
use crate::format::entry::BETWEEN;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is a pattern")
}

/// A comment, an instruction, a CDATA section, a tag, or a run of text.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?sx) <!--.*?--> | <\?.*?\?> | <!\[CDATA\[(?<cdata>.*?)\]\]>
        | <(?<name>/?[^\s/>]+)(?<rest>(?:"[^"]*"|'[^']*'|[^"'>])*)> | (?<text>[^<]+)"#,
    )
});
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)')"#));
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"&#?\w+;"));

/// Its elements, their attributes in the order of their names, and its texts without the space around them.
pub fn of(record: &str) -> String {
    let (mut pieces, mut text) = (Vec::new(), String::new());
    for part in PART.captures_iter(record) {
        text.extend(part.name("cdata").map(|cdata| cdata.as_str()));
        text.extend(part.name("text").map(|run| resolved(run.as_str())));
        let Some(name) = part.name("name").map(|name| name.as_str()) else { continue };
        pieces.push(std::mem::take(&mut text).trim().to_owned());
        pieces.push(format!("<{name}"));
        pieces.extend(attributes(&part["rest"]));
        if part["rest"].ends_with('/') {
            pieces.extend([String::new(), format!("</{name}")]);
        }
    }
    pieces.join(BETWEEN).replace('\r', "")
}

fn attributes(tag: &str) -> Vec<String> {
    let each = ATTRIBUTE.captures_iter(tag).map(|attribute| attribute.extract().1);
    let mut attributes: Vec<_> = each.map(|[name, value]| format!("{name}={}", resolved(value))).collect();
    attributes.sort();
    attributes
}

/// A text with characters in place of their references.
fn resolved(text: &str) -> String {
    let character = |found: &Captures<'_>| {
        token::reference(found[0].as_bytes(), 0).map_or_else(|_| found[0].to_owned(), |(c, _)| c.into())
    };
    REFERENCE.replace_all(text, character).into()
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
