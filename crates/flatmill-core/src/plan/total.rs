//! Checks `[[total]]`.

use std::sync::Arc;

use super::bind::{Binder, Site};
use super::names::header_field;
use super::tree::type_named;
use crate::cleanse::{Source, Stated, Total};
use crate::job::{self, At, Checked};
use crate::problem::Label;
use crate::problem::show::{Quoted, suggestion};
use crate::value::Type;

/// `header_labels` are those of the binder's header fields.
pub fn total(binder: &mut Binder<'_>, total: &job::Total, header_labels: &[Arc<Label>], at: &At) -> Checked<Total> {
    let (job, tree) = (binder.job, binder.tree);
    let of = total.of.iter().map(|name| type_named(job, name, &at.key("of"))).collect::<Checked<Vec<_>>>()?;
    if of.is_empty() || (1..of.len()).any(|index| of[..index].contains(&of[index])) {
        return at.key("of").refuse("`of` names one or more record types, each once");
    }
    let (stated, kind, label) = stated(binder, &total.stated, header_labels, &at.key("stated"))?;
    if scale(kind).is_none() {
        return at.key("stated").refuse(format!(
            "`{}` is of type {}, but a total is an integer or a decimal",
            total.stated,
            kind.name()
        ));
    }
    // A record that stands above all that it adds up speaks for those under itself.
    let scopes = match stated {
        Stated::Field(table, _) if of.iter().all(|&other| tree.is_under(other, table)) => vec![table],
        Stated::Field(table, _) => tree.types[usize::from(table)].parents.clone(),
        Stated::Header(..) => Vec::new(),
    };
    let is_inside =
        |other: u16| scopes.is_empty() || scopes.iter().any(|&scope| scope == other || tree.is_under(other, scope));
    if let Some(outside) = of.iter().position(|&other| !is_inside(other)) {
        return at
            .key("of")
            .refuse(format!("`{}` is not under the parent of the record that states the total", total.of[outside]));
    }
    let mut terms = Vec::new();
    for table in of.into_iter().map(usize::from) {
        let site = Site { table, levels: &[], at };
        let sum = total.sum.as_ref().map(|text| binder.bind(site, "sum", text)).transpose()?;
        if let Some(kind) = sum.as_ref().map(|sum| sum.expr.kind()).filter(|&kind| scale(kind).is_none()) {
            return at
                .key("sum")
                .refuse(format!("`sum` is of type {}, but it must be an integer or a decimal", kind.name()));
        }
        terms.push((table, sum, total.only.as_ref().map(|text| binder.test(site, "where", text)).transpose()?));
    }
    let widest = terms.iter().filter_map(|(_, sum, _)| scale(sum.as_ref()?.expr.kind())).max().unwrap_or(0);
    for (_, sum, _) in &mut terms {
        if let Some(narrow) = sum.take_if(|sum| scale(sum.expr.kind()) != Some(widest)) {
            *sum = Some(narrow.with(at, |expr| expr.cast(Type::Decimal { precision: 38, scale: widest }))?);
        }
    }
    if total.modulo == Some(0) {
        return at.key("modulo").refuse("`modulo` cannot be 0");
    }
    let records = format!("`{}` records", total.of.join("` and `"));
    let mut what = total
        .sum
        .as_ref()
        .map_or_else(|| format!("the number of {records}"), |sum| format!("the sum of `{}` over the {records}", sum.0));
    what.extend(total.only.as_ref().map(|only| format!(" where `{only}`")));
    what.extend(total.modulo.map(|modulo| format!(", modulo {modulo},")));
    Ok(Total {
        stated,
        label,
        scopes,
        terms,
        scale: widest,
        modulo: total.modulo,
        name: format!("`{}`", total.stated),
        what,
    })
}

fn scale(kind: Type) -> Option<u8> {
    match kind {
        Type::Integer => Some(0),
        Type::Decimal { scale, .. } => Some(scale),
        _ => None,
    }
}

fn stated(
    binder: &Binder<'_>,
    text: &str,
    header_labels: &[Arc<Label>],
    at: &At,
) -> Checked<(Stated, Type, Arc<Label>)> {
    let Some((owner, name)) =
        text.split_once('.').map(|(owner, name)| (owner.trim_matches('"'), name.trim_matches('"')))
    else {
        return at.refuse(format!(
            "`stated` is a record's or a header's field, such as \"control.count\", not {}",
            Quoted(text)
        ));
    };
    if binder.tree.types.iter().all(|node| *node.name != *owner) {
        let headers = binder.headers.unwrap_or_default();
        let index = header_field(headers, owner, name, binder.tree, at)?;
        return Ok((Stated::Header(index), headers[index].kind, header_labels[index].clone()));
    }
    let table = type_named(binder.job, owner, at)?;
    let shape = &binder.shapes[usize::from(table)];
    match shape.names.get(name) {
        Some(&Source::Field(index)) if !binder.field(table.into(), index).per_row => {
            let field = binder.field(table.into(), index);
            Ok((Stated::Field(table, index), field.kind, field.label.clone()))
        }
        Some(_) => at.refuse(format!("`{text}` has a value for each row, so it cannot state a total")),
        None => at.refuse(format!(
            "`{owner}` has no field {}{}",
            Quoted(name),
            suggestion(name, shape.flats.iter().map(|flat| flat.name.as_str()))
        )),
    }
}
