//! Tests of the declarations themselves, and of the files that are generated from them.

use std::path::Path;
use std::{env, fs};

use super::forms::forms;
use super::key::{Key, KeyValue, ValueType};
use super::preprocess::{Rule, RuleName};
use super::reference::reference;
use super::requirement::Condition;
use super::source::Source;
use super::top_level::Job;

#[test]
fn the_generated_files_are_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for (file, text) in [("ui/src/forms/declared.json", forms()), ("docs/reference/keys.md", reference())] {
        if env::var_os("UPDATE_KEYS").is_some() {
            fs::write(root.join(file), &text).unwrap();
        }
        let committed = fs::read_to_string(root.join(file)).unwrap_or_default().replace("\r\n", "\n");
        assert!(committed == text, "{file} is stale; run `UPDATE_KEYS=1 cargo test --workspace --lib job::`");
    }
}

fn key<'a>(keys: &'a [Key], name: &str) -> &'a Key {
    keys.iter().find(|key| key.name == name).unwrap_or_else(|| panic!("a declaration names `{name}`, which is no key"))
}

fn takes(value_type: &ValueType, word: &str) -> bool {
    match value_type {
        ValueType::Flag => ["true", "false"].contains(&word),
        ValueType::Words(words) => words.iter().any(|(known, _)| *known == word),
        ValueType::Either(types) => types.iter().any(|value_type| takes(value_type, word)),
        _ => false,
    }
}

fn keys_in(key: &Key) -> &'static [Key] {
    (key.value_type)().table().unwrap_or_else(|| panic!("`{}` takes no table", key.name)).1
}

fn check_names(condition: &Condition, keys: &[Key]) {
    match *condition {
        Condition::Input(_) | Condition::Output(_) | Condition::Type(_) | Condition::InGroup => {}
        Condition::Has(name) => _ = key(keys, name),
        Condition::Is(name, words) => {
            let value_type = (key(keys, name).value_type)();
            assert!(words.iter().all(|word| takes(&value_type, word)), "`{name}` does not take all of {words:?}");
        }
        Condition::In(path, inner) => check_names(inner, path.iter().fold(Job::KEYS, |keys, n| keys_in(key(keys, n)))),
        Condition::Under(name) => {
            let tables = Job::value_type().tables();
            assert!(tables.iter().flat_map(|(_, keys)| *keys).any(|key| key.name == name), "`{name}` is no key");
        }
        Condition::Not(inner) => check_names(inner, keys),
        Condition::Any(all) | Condition::All(all) => all.iter().for_each(|inner| check_names(inner, keys)),
        Condition::If(premise, conclusion) => [premise, conclusion].iter().for_each(|inner| check_names(inner, keys)),
    }
}

#[test]
fn declarations_name_only_keys_and_words_that_exist() {
    for (_, keys) in Job::value_type().tables() {
        for declared in keys {
            assert!(!declared.label.is_empty(), "`{}` needs a `label`", declared.name);
            declared.needs.iter().for_each(|need| check_names(&need.condition, keys));
            declared.replaces.iter().for_each(|name| _ = key(keys, name));
            declared.presets.iter().flat_map(|preset| preset.asks).for_each(|name| _ = key(keys_in(declared), name));
        }
    }
    RuleName::ALL.iter().flat_map(|rule| rule.keys()).for_each(|name| _ = key(Rule::KEYS, name));
}

#[test]
fn a_refusal_gives_its_line_as_a_number() {
    let source = Source { name: "the job".into(), text: "name = \"a\"\n\nnmae = 1\n".into() };
    assert_eq!(source.line_of(&source.read().unwrap_err()), Some(3));
}
