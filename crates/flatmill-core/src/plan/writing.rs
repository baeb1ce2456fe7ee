//! Checks the keys that apply only when a layout is written, and binds their expressions.

use super::bind::Binder;
use super::field::change_expr;
use super::names::{Site, WritingNames};
use super::tree::type_named;
use crate::cleanse::{Balance, BoundExpr, RecordRules, WritingRules};
use crate::job::{At, Checked, Record};
use crate::problem::show::{Quoted, suggestion};
use crate::value::Type;

/// The greatest `fills`.
const BLOCK_LIMIT: u32 = 10_000;

/// Gives the binder's fields their `write`, and `all` their rules for writing. Every field must have been built.
pub(super) fn bind_writing(binder: &mut Binder<'_>, all: &mut [RecordRules]) -> Checked<()> {
    // What these expressions use must not change how the job reads.
    let for_reading = (binder.used_headers.clone(), binder.numbers_records);
    for (record_type, rules) in all.iter_mut().enumerate() {
        binder.names.writing = Some(WritingNames { balanced: None });
        if binder.names.headers.is_some() {
            rules.writing = writing_rules(binder, record_type)?;
        }
        binder.names.writing = Some(WritingNames { balanced: rules.writing.balance.as_ref().map(|it| it.of) });
        for (index, field) in binder.names.layouts[record_type].fields.iter().enumerate() {
            let Some(text) = &field.keys.write else { continue };
            let bound =
                bind_for_record(binder, Site { record_type, groups: &field.groups, at: &field.at }, "write", text)?;
            binder.fields[record_type][index].as_mut().expect("every field is built").write = Some(bound);
        }
    }
    binder.names.writing = None;
    (binder.used_headers, binder.numbers_records) = for_reading;
    Ok(())
}

fn bind_for_record<'a>(
    binder: &mut Binder<'a>,
    site: Site<'_, 'a>,
    key: &'static str,
    text: &str,
) -> Checked<BoundExpr> {
    match binder.bind(site, key, text)? {
        bound if bound.per_row => {
            site.at.key(key).refuse(format!("`{key}` gives one value, so it cannot use a row's values"))
        }
        bound => Ok(bound),
    }
}

fn writing_rules(binder: &mut Binder<'_>, record_type: usize) -> Checked<WritingRules> {
    let record = &binder.job.record[record_type];
    let at = At::table("record").item(record_type).key("write");
    check_fills(record, &at.key("fills"))?;
    let length = record.write.length.as_ref().map(|text| {
        let bound = bind_for_record(binder, Site::of_record(record_type, &at), "length", text)?;
        change_expr(bound, &at, |expr| expr.cast(Type::Integer))
    });
    Ok(WritingRules { length: length.transpose()?, balance: balance(binder, record_type, &at)? })
}

fn check_fills(record: &Record, at: &At) -> Checked<()> {
    match record.write.fills {
        Some(_) if !record.ignore => at.refuse("`fills` is for a record type with `ignore = true`"),
        Some(lines) if !(1..=BLOCK_LIMIT).contains(&lines) => {
            at.refuse(format!("`fills` is from 1 to {BLOCK_LIMIT}, not {lines}"))
        }
        _ => Ok(()),
    }
}

fn balance(binder: &Binder<'_>, record_type: usize, at: &At) -> Checked<Option<Balance>> {
    let keys = &binder.job.record[record_type].write;
    let Some(text) = &keys.balances else {
        return if keys.by.is_empty() { Ok(None) } else { at.key("by").refuse("`by` needs `balances`") };
    };
    let at_balances = at.key("balances");
    let Some((owner, name)) = text.split_once('.') else {
        return at_balances
            .refuse(format!("`balances` is a record's field, such as \"entry.amount\", not {}", Quoted(text)));
    };
    let of = type_named(binder.job, owner, &at_balances)?;
    let (own, other) = (&binder.names.tree.types[record_type], &binder.names.tree.types[usize::from(of)]);
    let is_plain = [own, other].iter().all(|it| !it.trailer && !it.merge && !it.ignore);
    if usize::from(of) == record_type || own.parents != other.parents || own.has_children || !is_plain {
        return at_balances.refuse("`balances` needs two plain record types that have the same `parent`");
    }
    let summed = field_named(binder, of.into(), name, &at_balances)?;
    if !matches!(binder.field(of.into(), summed).kind, Type::Integer | Type::Decimal { .. }) {
        return at_balances.refuse(format!("`{text}` is no integer or decimal"));
    }
    let by = keys.by.iter().map(|name| field_named(binder, of.into(), name, &at.key("by"))).collect::<Checked<_>>()?;
    let field = field_named(binder, record_type, name, &at_balances)?;
    let scale =
        |kind| if let Type::Decimal { scale, .. } = kind { Some(scale) } else { (kind == Type::Integer).then_some(0) };
    if scale(binder.field(record_type, field).kind) != scale(binder.field(of.into(), summed).kind) {
        return at_balances.refuse(format!("both fields `{name}` need the same `scale`"));
    }
    Ok(Some(Balance { of, summed, by, field }))
}

/// The index of a field that has one value for its record.
fn field_named(binder: &Binder<'_>, record_type: usize, name: &str, at: &At) -> Checked<usize> {
    let layout = &binder.names.layouts[record_type];
    layout.field_named(name).filter(|&field| !binder.field(record_type, field).per_row).ok_or_else(|| {
        let advice = suggestion(name, layout.fields.iter().map(|field| field.name.as_str()));
        at.refusal(format!("`{}` has no field {}{advice}", binder.names.tree.types[record_type].name, Quoted(name)))
    })
}
