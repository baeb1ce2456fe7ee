//! Checks `[[total]]`.

use std::sync::Arc;

use super::bind::Binder;
use super::field::change_expr;
use super::mode::Mode;
use super::names::Site;
use super::tree::type_named;
use crate::blocks::RecordTree;
use crate::cleanse::{Stated, Term, Total};
use crate::job::{self, At, Checked};
use crate::layout::Named;
use crate::problem::show::{Quoted, suggestion};
use crate::problem::{Label, Secrecy};
use crate::value::Type;

pub(super) fn plan_totals(binder: &mut Binder<'_>, mode: Mode) -> Checked<Vec<Total>> {
    let headers = binder.names.header_fields();
    let job = binder.job;
    let totals = job.total.iter().enumerate().filter(|(_, total)| job.is_strict || !total.strict());
    let totals = totals.map(|(index, total)| plan_total(binder, total, &At::table("total").item(index)));
    // The job was accepted in its first mode. So a total can fail now only because it uses a header line that a reject
    // file lacks, and it is then left out.
    let can_be_checked = |total: &Total| !matches!(total.stated, Stated::Header(field) if headers[field].is_lost);
    totals.filter(|total| mode == Mode::First || total.as_ref().is_ok_and(can_be_checked)).collect()
}

fn plan_total(binder: &mut Binder<'_>, total: &job::Total, at: &At) -> Checked<Total> {
    let of = total.of.iter().map(|name| type_named(binder.job, name, &at.key("of"))).collect::<Checked<Vec<_>>>()?;
    if of.is_empty() || (1..of.len()).any(|index| of[..index].contains(&of[index])) {
        return at.key("of").refuse("`of` names one or more record types, each once");
    }
    let StatingField { stated, kind, label } = stating_field(binder, &total.stated, &at.key("stated"))?;
    // A strict total is never written, so a string of digits can state it, such as a flag that is read as text.
    let is_strict = total.strict();
    if scale_of(kind).is_none() && !(is_strict && kind == Type::Text) {
        let (name, kind) = (&total.stated, kind.name());
        return at.key("stated").refuse(format!("`{name}` is of type {kind}, but a total is an integer or a decimal"));
    }
    let scopes = scopes(binder.names.tree, stated, &of, total, at)?;
    let mut terms = of.iter().map(|&own| term(binder, own.into(), total, at)).collect::<Checked<Vec<_>>>()?;
    let scale = give_one_scale(&mut terms, at)?;
    if total.modulo == Some(0) {
        return at.key("modulo").refuse("`modulo` cannot be 0");
    }
    let name = format!("`{}`", total.stated);
    // The sum over one record is that record's own value.
    let of_term = |term: &Term| binder.secrecy_of(term.record_type, term.sum.as_ref().map_or(&[], |sum| &sum.inputs));
    let secrecy = terms.iter().map(of_term).fold(label.secrecy, Ord::max);
    if let (Stated::Field { record_type, field }, true) = (stated, secrecy != Secrecy::Open) {
        binder.hide(record_type.into(), field);
    }
    let (modulo, message) = (total.modulo, total.message.clone());
    Ok(Total { stated, label, scopes, terms, scale, modulo, name, what: describe(total), message, secrecy, is_strict })
}

/// The types of the records under each of which the total is taken. With none, it is taken over the file.
fn scopes(tree: &RecordTree, stated: Stated, of: &[u16], total: &job::Total, at: &At) -> Checked<Vec<u16>> {
    let scopes = match stated.record_type() {
        // A record that stands above all that it adds up speaks for the records under itself.
        Some(stating) if of.iter().all(|&added| tree.is_under(added, stating)) => vec![stating],
        Some(stating) => tree.types[usize::from(stating)].parents.clone(),
        None => Vec::new(),
    };
    let is_inside = |added: u16| scopes.is_empty() || scopes.iter().any(|&it| it == added || tree.is_under(added, it));
    match of.iter().position(|&added| !is_inside(added)) {
        Some(outside) => {
            let name = &total.of[outside];
            at.key("of").refuse(format!("`{name}` is not under the parent of the record that states the total"))
        }
        None => Ok(scopes),
    }
}

fn term(binder: &mut Binder<'_>, record_type: usize, total: &job::Total, at: &At) -> Checked<Term> {
    let site = Site::of_record(record_type, at);
    let sum = total.sum.as_ref().map(|text| binder.bind(site, "sum", text)).transpose()?;
    if let Some(kind) = sum.as_ref().map(|sum| sum.expr.kind()).filter(|&kind| scale_of(kind).is_none()) {
        return at
            .key("sum")
            .refuse(format!("`sum` is of type {}, but it must be an integer or a decimal", kind.name()));
    }
    let condition = total.only.as_ref().map(|text| binder.bind_test(site, "where", text)).transpose()?;
    Ok(Term { record_type, sum, condition })
}

/// Casts every term to the greatest scale that any has, and gives that scale.
fn give_one_scale(terms: &mut [Term], at: &At) -> Checked<u8> {
    let scale = terms.iter().filter_map(|term| scale_of(term.sum.as_ref()?.expr.kind())).max().unwrap_or(0);
    for term in terms {
        if let Some(narrow) = term.sum.take_if(|sum| scale_of(sum.expr.kind()) != Some(scale)) {
            term.sum = Some(change_expr(narrow, at, |expr| expr.cast(Type::Decimal { precision: 38, scale }))?);
        }
    }
    Ok(scale)
}

/// `None` for a type that is no exact number.
fn scale_of(kind: Type) -> Option<u8> {
    match kind {
        Type::Integer => Some(0),
        Type::Decimal { scale, .. } => Some(scale),
        _ => None,
    }
}

/// How messages say what a total is.
fn describe(total: &job::Total) -> String {
    let records = format!("`{}` records", total.of.join("` and `"));
    let mut words = match &total.sum {
        Some(sum) => format!("the sum of `{}` over the {records}", sum.0),
        None => format!("the number of {records}"),
    };
    words.extend(total.only.as_ref().map(|condition| format!(" where `{condition}`")));
    words.extend(total.modulo.map(|modulo| format!(", modulo {modulo},")));
    words
}

struct StatingField {
    stated: Stated,
    kind: Type,
    label: Arc<Label>,
}

/// Finds the field that `stated` names.
fn stating_field(binder: &Binder<'_>, text: &str, at: &At) -> Checked<StatingField> {
    let Some((owner, name)) = text.split_once('.') else {
        let example = "such as \"control.count\"";
        return at.refuse(format!("`stated` is a record's or a header's field, {example}, not {}", Quoted(text)));
    };
    let (owner, name) = (owner.trim_matches('"'), name.trim_matches('"'));
    if binder.names.tree.types.iter().all(|own| *own.name != *owner) {
        let index = binder.names.header_field(owner, name, at)?;
        let field = &binder.names.header_fields()[index];
        return Ok(StatingField { stated: Stated::Header(index), kind: field.kind, label: field.label.clone() });
    }
    let record_type = type_named(binder.job, owner, at)?;
    let layout = &binder.names.layouts[usize::from(record_type)];
    match layout.names.get(name) {
        Some(&Named::Field(field)) if !binder.field(record_type.into(), field).per_row => {
            let rules = binder.field(record_type.into(), field);
            Ok(StatingField {
                stated: Stated::Field { record_type, field },
                kind: rules.kind,
                label: rules.label.clone(),
            })
        }
        Some(_) => at.refuse(format!("`{text}` has a value for each row, so it cannot state a total")),
        None => {
            let advice = suggestion(name, layout.fields.iter().map(|field| field.name.as_str()));
            at.refuse(format!("`{owner}` has no field {}{advice}", Quoted(name)))
        }
    }
}
