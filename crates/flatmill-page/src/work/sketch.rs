//! As much of a job as can be read, valid or not.

use flatmill_core::format::lines::Lines;
use flatmill_core::format::xml;
use flatmill_core::job::{Field, Input, InputFormat, Rule};
use flatmill_core::layout::sketch_slots;
use flatmill_core::plan::sketch;
use flatmill_core::preprocess::Rules;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::tree::{Entries, Tree};

pub(super) struct Sketch {
    tree: Tree,
    pub input: Input,
    pub lines: Lines,
    /// The pre-processing rules up to the first invalid one, whether or not pre-processing is enabled.
    pub rules: Rules,
    pub enabled: bool,
}

impl Sketch {
    /// `head` is the start of the file, which may name its own encoding.
    pub(super) fn new(text: &str, head: &[u8]) -> Sketch {
        let tree = Tree::parse(text).unwrap_or(Tree::Table(Entries::default()));
        let mut input: Input = tree.get("input").map(readable).unwrap_or_default();
        if input.format == InputFormat::Xml && input.encoding.is_none() {
            input.encoding = xml::encoding(head).map(|encoding| encoding.name().into());
        }
        let preprocess = tree.get("preprocess");
        let rules: Vec<Rule> = preprocess.iter().flat_map(|table| table.list("rules")).map_while(read).collect();
        let (lines, rules) = sketch::text(&input, &rules);
        let enabled = preprocess.and_then(|table| table.get("enabled")) != Some(&Tree::Flag(false));
        Sketch { tree, input, lines, rules, enabled }
    }

    /// The fields of each table of a section, "record" or "header", with their positions.
    pub(super) fn field_positions(&self, section: &str) -> Vec<Value> {
        let has_positions = section == "header" || self.input.format == InputFormat::Fixed;
        let describe = |(index, table): (usize, &Tree)| {
            let fields: Vec<Field> = table.list("fields").iter().map(readable).collect();
            let positions = fields.iter().zip(sketch_slots(&fields)).enumerate().map(|(field_index, (field, slot))| {
                let slot = slot.filter(|_| has_positions);
                json!({
                    "name": field.name.as_deref().unwrap_or_default(),
                    "path": [section, index, "fields", field_index],
                    "start": slot.map(|slot| slot.offset + 1),
                    "width": slot.and_then(|slot| slot.width),
                })
            });
            let name = table.get("name").and_then(read).unwrap_or_else(|| section.to_owned());
            json!({ "name": name, "path": [section, index], "fields": Vec::from_iter(positions) })
        };
        self.tree.list(section).iter().enumerate().map(describe).collect()
    }
}

fn read<T: DeserializeOwned>(tree: &Tree) -> Option<T> {
    T::deserialize(json!(tree)).ok()
}

/// A table without the keys that cannot be read.
fn readable<T: DeserializeOwned + Default>(table: &Tree) -> T {
    let of = |entries: Vec<(String, Tree)>| read::<T>(&Tree::Table(Entries(entries)));
    let is_readable = |entry: &&(String, Tree)| of(vec![(*entry).clone()]).is_some();
    read(table).or_else(|| of(table.entries().iter().filter(is_readable).cloned().collect())).unwrap_or_default()
}
