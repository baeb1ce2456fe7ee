//! Plans `format = "json"`.

use std::sync::Arc;

use super::text::NativeSpelling;
use super::{Json, JsonField};
use crate::blocks::Nesting;
use crate::format::nested::{Paths, plan_paths};
use crate::format::{Format, FormatDefinition, FormatRequest};
use crate::job::{Checked, Job};
use crate::layout::{Addressing, Layout};

pub struct Definition;

impl FormatDefinition for Definition {
    fn nesting(&self) -> Nesting {
        Nesting::Inside
    }

    fn addressing(&self, _: &Job) -> Addressing {
        Addressing::Paths
    }

    fn plan(&self, request: FormatRequest<'_>) -> Checked<Arc<dyn Format>> {
        let FormatRequest { job, layouts, tree, lines, is_reject_file } = request;
        let paths = plan_paths(job, tree, layouts, |key, _| Ok(key.into()))?;
        let mut fields: Vec<_> = layouts.iter().map(json_fields).collect();
        find_ways(&paths, 0, &mut Vec::new(), &mut fields);
        let (encoding, keeps_all) = (lines.measure.encoding, job.output.is_source());
        Ok(Arc::new(Json { encoding, paths, fields, keeps_all, resubmit: is_reject_file }))
    }
}

/// A record type's fields, as yet without their ways.
pub fn json_fields(layout: &Layout<'_>) -> Vec<JsonField> {
    layout.fields.iter().map(|field| JsonField { way: None, spelling: NativeSpelling::of(field) }).collect()
}

/// Gives the fields at and under a branch their ways. `above` has the branches from the top down to it.
fn find_ways(paths: &Paths, branch: u32, above: &mut Vec<u32>, fields: &mut [Vec<JsonField>]) {
    above.push(branch);
    let at = |branch: u32| &paths.branches[branch as usize];
    for target in &at(branch).targets {
        let record_type = at(above[target.depth]).record.expect("a field is in a record");
        for (&field, mut repetition) in target.fields.iter().zip(0..) {
            let mut way: Vec<_> = above[target.depth + 1..].iter().map(|&step| (at(step).name.clone(), None)).collect();
            for &(depth, count) in target.repeats.iter().rev() {
                way[depth - target.depth - 1].1 = Some(repetition % count);
                repetition /= count;
            }
            fields[usize::from(record_type)][field as usize].way = Some(way);
        }
    }
    at(branch).children.iter().for_each(|&child| find_ways(paths, child, above, fields));
    above.pop();
}
