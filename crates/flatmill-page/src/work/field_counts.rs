//! How many problems and repairs each field has.

use std::collections::BTreeMap;

use flatmill_core::problem::{Problem, Repair};
use serde_json::{Value, json};

#[derive(Default)]
struct FieldCounts {
    problems: u64,
    repairs: u64,
}

/// The key is the name of a record type and that of a field. A problem may lack either.
#[derive(Default)]
pub(super) struct CountsByField(BTreeMap<[Option<String>; 2], FieldCounts>);

impl CountsByField {
    pub(super) fn add(&mut self, problems: &[&Problem], repairs: &[Repair]) {
        // A block is counted on its own first, so that each name is copied once.
        let mut in_block = BTreeMap::<_, FieldCounts>::new();
        for problem in problems {
            in_block.entry([problem.record(), problem.field()]).or_default().problems += 1;
        }
        for repair in repairs {
            in_block.entry([Some(&*repair.record), Some(&*repair.field.name)]).or_default().repairs += 1;
        }
        for (names, counts) in in_block {
            let total = self.0.entry(names.map(|name| name.map(String::from))).or_default();
            total.problems += counts.problems;
            total.repairs += counts.repairs;
        }
    }

    pub(super) fn to_json(&self) -> Vec<Value> {
        let rows = self.0.iter().map(|([record, field], counts)| {
            json!({ "record": record, "field": field, "problems": counts.problems, "repairs": counts.repairs })
        });
        rows.collect()
    }
}
