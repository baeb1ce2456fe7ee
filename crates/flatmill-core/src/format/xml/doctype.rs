//! Finds the attribute defaults of a DOCTYPE that would change a job's values. None is ever applied.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::settings::Xml;

/// A list of attributes, with its element's name and its definitions. Comments match too, to skip the lists in them.
static ATTRIBUTE_LIST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)<!--.*?-->|<!ATTLIST\s+([^\s>]+)((?:"[^"]*"|'[^']*'|[^>"'])*)>"#).expect("the pattern is valid")
});

/// One definition: a name, a type, and either a keyword or a default in quotes.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(\S+)\s+(?:NOTATION\s+)?(?:\([^)]*\)|\S+)\s+(?:#REQUIRED|#IMPLIED|(?:#FIXED\s+)?("[^"]*"|'[^']*'))"#)
        .expect("the pattern is valid")
});

/// The first attribute, as in `price/@currency`, that has a default in this DOCTYPE and none in its field.
pub(super) fn unapplied_default(doctype: &str, settings: &Xml) -> Option<String> {
    let without_default = paths_without_default(settings);
    for list in ATTRIBUTE_LIST.captures_iter(doctype).filter(|list| list.get(1).is_some()) {
        let element = list[1].rsplit(':').next().unwrap_or_default();
        for definition in DEFINITION.captures_iter(&list[2]).filter(|definition| definition.get(2).is_some()) {
            let path = format!("{element}/@{}", &definition[1]);
            if without_default.contains(&path) {
                return Some(path);
            }
        }
    }
    None
}

/// The last two names in the path of each field that has no `if_empty`.
fn paths_without_default(settings: &Xml) -> HashSet<String> {
    let mut paths = HashSet::new();
    for branch in &settings.paths.branches {
        let fields = branch.record_type.iter().flat_map(|&record_type| &settings.fields[usize::from(record_type)]);
        for path in fields.filter(|field| !field.has_default).filter_map(|field| field.path.as_deref()) {
            match path {
                [.., element, last] => paths.insert(format!("{}/{}", element.name, last.name)),
                [last] => paths.insert(format!("{}/{}", branch.name, last.name)),
                [] => continue,
            };
        }
    }
    paths
}
