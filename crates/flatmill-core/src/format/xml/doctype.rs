//! Finds the attribute defaults of a DOCTYPE that would change a job's values. None is ever applied.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Xml;

/// A comment, or a list of attributes with its element's name and its definitions.
static LIST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)<!--.*?-->|<!ATTLIST\s+([^\s>]+)((?:"[^"]*"|'[^']*'|[^>"'])*)>"#).expect("the pattern is valid")
});

/// One definition: a name, a type, and either a keyword or a default in quotes.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(\S+)\s+(?:NOTATION\s+)?(?:\([^)]*\)|\S+)\s+(?:#REQUIRED|#IMPLIED|(?:#FIXED\s+)?("[^"]*"|'[^']*'))"#)
        .expect("the pattern is valid")
});

/// The first attribute, as in `price/@currency`, that has a default in this DOCTYPE and none in its field.
pub(super) fn defaulted(doctype: &str, job: &Xml) -> Option<String> {
    let wanting = wanting_defaults(job);
    for list in LIST.captures_iter(doctype).filter(|list| list.get(1).is_some()) {
        let element = list[1].rsplit(':').next().unwrap_or_default();
        for definition in DEFINITION.captures_iter(&list[2]).filter(|definition| definition.get(2).is_some()) {
            let path = format!("{element}/@{}", &definition[1]);
            if wanting.contains(&path) {
                return Some(path);
            }
        }
    }
    None
}

/// The last two steps to each field that is null when it is absent.
fn wanting_defaults(job: &Xml) -> HashSet<String> {
    let mut wanting = HashSet::new();
    for branch in &job.paths.branches {
        let places = branch.record.iter().flat_map(|&record_type| &job.places[usize::from(record_type)]);
        for way in places.filter(|place| !place.has_default).filter_map(|place| place.way.as_deref()) {
            match way {
                [.., (element, _), (last, _)] => wanting.insert(format!("{element}/{last}")),
                [(last, _)] => wanting.insert(format!("{}/{last}", branch.name)),
                [] => continue,
            };
        }
    }
    wanting
}
