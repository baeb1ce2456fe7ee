//! Plans `format = "json"`.

use super::settings::{Json, JsonField};
use super::spelling::NativeSpelling;
use crate::format::FormatRequest;
use crate::format::nested::{PathStep, Paths, plan_paths};
use crate::job::Checked;
use crate::layout::Layout;

pub(super) fn plan(request: FormatRequest<'_>) -> Checked<Json> {
    let FormatRequest { job, layouts, tree, lines, is_reject_file } = request;
    let (paths, known_names) = plan_paths(job, tree, layouts, |key, _| Ok(key.into()))?;
    let mut fields: Vec<_> = layouts.iter().map(json_fields).collect();
    set_field_paths(&paths, 0, &mut Vec::new(), &mut fields);
    Ok(Json {
        encoding: lines.measure.encoding,
        paths,
        known_names,
        fields,
        keeps_all_bytes: job.output.is_source(),
        is_reject_file,
    })
}

/// A record type's fields, as yet without their paths.
pub fn json_fields(layout: &Layout<'_>) -> Vec<JsonField> {
    layout.fields.iter().map(|field| JsonField { path: None, spelling: NativeSpelling::of(field) }).collect()
}

/// Gives the fields at and under a branch their paths. `ancestry` has the branches above it, from the top down.
fn set_field_paths(paths: &Paths, branch: u32, ancestry: &mut Vec<u32>, fields: &mut [Vec<JsonField>]) {
    ancestry.push(branch);
    let branch_at = |index: u32| &paths.branches[index as usize];
    for target in &branch_at(branch).targets {
        let record_type = branch_at(ancestry[target.record_depth]).record_type.expect("a field is in a record");
        let first_depth = target.record_depth + 1;
        for (&field, mut repetition) in target.fields.iter().zip(0..) {
            let step = |&index: &u32| PathStep { name: branch_at(index).name.clone(), repetition: None };
            let mut path: Vec<_> = ancestry[first_depth..].iter().map(step).collect();
            // The innermost `repeat` counts fastest, like the last digit of a number.
            for repeated in target.repeats.iter().rev() {
                path[repeated.depth - first_depth].repetition = Some(repetition % repeated.count);
                repetition /= repeated.count;
            }
            fields[usize::from(record_type)][field as usize].path = Some(path);
        }
    }
    for &child in &branch_at(branch).children {
        set_field_paths(paths, child, ancestry, fields);
    }
    ancestry.pop();
}
