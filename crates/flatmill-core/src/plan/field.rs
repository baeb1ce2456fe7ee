//! Builds the rules of one field, once its expressions are bound.

use std::sync::Arc;

use crate::cleanse::{BoundExpr, ColumnReader, FieldRules};
use crate::expr::Expr;
use crate::job::{At, Checked, Defaults, Job, KeyCheck, Stage};
use crate::layout::{CellStyle, LayoutField, plain_reader, reader};
use crate::problem::show::Quoted;
use crate::problem::{Label, Secrecy};
use crate::restrictions::restrictions_of;
use crate::value::{CellReader, Type};

pub(super) fn field_rules(
    field: &LayoutField<'_>,
    value: Option<BoundExpr>,
    only_if: Vec<BoundExpr>,
    job: &Job,
) -> Checked<FieldRules> {
    let (value, reader) = match value {
        Some(value) => computed(value, field, job).map(|(value, reader)| (Some(value), reader))?,
        None => (None, field.reader.clone()),
    };
    let per_row = value.iter().chain(&only_if).any(|bound| bound.per_row);
    if per_row && value.is_none() {
        let why = "the field is read once for its record, so `only_if` cannot use a row's values";
        return field.at.key("only_if").refuse(why);
    }
    let kind = match (&reader, &value) {
        (Some(reader), _) => reader.kind,
        (None, Some(value)) => value.expr.kind(),
        (None, None) => unreachable!("a field is read or computed"),
    };
    check_count(field, kind)?;
    let label = Arc::new(Label {
        name: field.name.clone(),
        position: field.address.as_ref().map(ToString::to_string).unwrap_or_default(),
        expected: reader.as_ref().map(CellReader::expected).unwrap_or_default(),
        message: job.keys_in_force(field.keys).message.clone(),
        secrecy: if field.keys.sensitive { Secrecy::OnlyEnd } else { Secrecy::Open },
    });
    let reader = match reader {
        Some(reader) => {
            let restrictions = restrictions_of(field, &reader, job)?;
            Some(ColumnReader::new(reader, restrictions, field.width()))
        }
        None => None,
    };
    let style = CellStyle::of(field);
    Ok(FieldRules {
        hidden: field.hidden,
        label,
        source: field.source().into(),
        kind,
        value,
        write: None,
        only_if,
        per_row,
        reader,
        style,
    })
}

/// A computed field's expression, and the reader of its result if that must be read as a cell would be.
fn computed(value: BoundExpr, field: &LayoutField<'_>, job: &Job) -> Checked<(BoundExpr, Option<CellReader>)> {
    let LayoutField { keys, at, .. } = field;
    if value.expr.kind() == Type::Text && keys.reads_text() {
        return Ok((value, Some(reader(keys, &job.defaults, None, at)?)));
    }
    KeyCheck::of_type(value.expr.kind().name()).table(*keys, Stage::Computed, at)?;
    let kind = match keys.kind {
        Some(_) => reader(keys, &Defaults::default(), None, at)?.kind,
        None => value.expr.kind(),
    };
    let value = change_expr(value, at, |expr| expr.cast(kind))?;
    let is_restricted = job.keys_in_force(keys).is_restricted() || field.greatest_count.is_some();
    Ok((value, is_restricted.then(|| plain_reader(kind))))
}

/// Refuses a field that counts repetitions, but is no whole number.
fn check_count(field: &LayoutField<'_>, kind: Type) -> Checked<()> {
    if field.greatest_count.is_none() || matches!(kind, Type::Integer | Type::Decimal { scale: 0, .. }) {
        return Ok(());
    }
    field.at.refuse(format!("a `repeat_from` names {}, so it needs `type = \"integer\"`", Quoted(&field.name)))
}

/// Gives the same inputs to a changed expression. `at` is the table that holds its key.
pub(super) fn change_expr(
    bound: BoundExpr,
    at: &At,
    change: impl FnOnce(Expr) -> Result<Expr, String>,
) -> Checked<BoundExpr> {
    let key = bound.key;
    let expr = change(bound.expr).map_err(|why| at.key(key).refusal(format!("in `{key}`: {why}")))?;
    Ok(BoundExpr { expr, ..bound })
}
