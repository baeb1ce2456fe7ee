//! Builds the format of JSON input.

use std::sync::Arc;

use super::Mode;
use super::paths::paths;
use super::shape::{Flat, Shape};
use crate::encoding::Encoding;
use crate::format::json::{Field, Json, Spelling};
use crate::format::{Format, Paths, Tree};
use crate::job::{Checked, Job};
use crate::value::{Syntax, Type};

pub fn format(
    job: &Job,
    mode: Mode,
    encoding: Encoding,
    tree: &Tree,
    shapes: &[Shape<'_>],
) -> Checked<Box<dyn Format>> {
    let paths = paths(job, tree, shapes, |key, _| Ok(key.into()))?;
    let mut fields: Vec<_> = shapes.iter().map(fields).collect();
    find_ways(&paths, 0, &mut Vec::new(), &mut fields);
    Ok(Box::new(Arc::new(Json {
        encoding,
        paths,
        fields,
        keeps_all: job.output.is_source(),
        resubmit: mode == Mode::Resubmit,
    })))
}

/// A record type's fields, as yet without their ways.
pub fn fields(shape: &Shape<'_>) -> Vec<Field> {
    let nulls = |flat: &Flat<'_>| flat.reader.as_ref().map(|reader| reader.nulls.clone()).unwrap_or_default();
    shape.flats.iter().map(|flat| Field { way: None, spelling: spelling(flat), nulls: nulls(flat) }).collect()
}

fn spelling(flat: &Flat<'_>) -> Spelling {
    match flat.reader.as_ref().map(|reader| (&reader.syntax, reader.kind)) {
        Some((Syntax::Number(syntax), Type::Integer)) => Spelling::Integer { point: syntax.point },
        Some((Syntax::Number(syntax), Type::Float)) => Spelling::Float { point: syntax.point },
        Some((Syntax::Number(syntax), _)) => Spelling::Decimal { point: syntax.point },
        Some((Syntax::Boolean(words), _)) => Spelling::Boolean([false, true].map(|value| {
            let (own, alike) = (value.to_string(), words.iter().filter(|word| word.1 == value));
            alike.min_by_key(|(word, _)| *word != own).map_or_else(|| own.clone(), |(word, _)| word.clone())
        })),
        _ => Spelling::AsWritten,
    }
}

/// Gives the fields at and under a branch their ways. `above` has the branches from the top down to it.
fn find_ways(paths: &Paths, branch: u32, above: &mut Vec<u32>, fields: &mut [Vec<Field>]) {
    above.push(branch);
    let at = |branch: u32| &paths.branches[branch as usize];
    for target in &at(branch).targets {
        let table = at(above[target.depth]).record.expect("a field is in a record");
        for (&field, mut repetition) in target.fields.iter().zip(0..) {
            let mut way: Vec<_> = above[target.depth + 1..].iter().map(|&step| (at(step).name.clone(), None)).collect();
            for &(depth, count) in target.repeats.iter().rev() {
                way[depth - target.depth - 1].1 = Some(repetition % count);
                repetition /= count;
            }
            fields[usize::from(table)][field as usize].way = Some(way);
        }
    }
    at(branch).children.iter().for_each(|&child| find_ways(paths, child, above, fields));
    above.pop();
}
