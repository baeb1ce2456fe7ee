//! Builds all that reads records: their layouts, the input's format, and the cleanser behind it.

use std::sync::Arc;

use super::bind::Binder;
use super::header::HeaderPlan;
use super::mode::Mode;
use super::names::Names;
use super::rules::{add_fields, record_rules};
use super::total::plan_totals;
use super::tree::{plan_document, plan_tree};
use super::writing::bind_writing;
use crate::blocks::RecordTree;
use crate::cleanse::{Cleanser, Policies, Total};
use crate::format::lines::Lines;
use crate::format::{Format, FormatRequest, definition_of};
use crate::job::{Action, At, Checked, Job};
use crate::layout::{Conventions, Layout, lay_out_record};
use crate::problem::Kind;

pub(super) struct RecordPlan {
    pub format: Arc<dyn Format>,
    pub cleanser: Cleanser,
    pub used_headers: Vec<usize>,
}

pub(super) fn plan_records(job: &Job, mode: Mode, lines: Lines, headers: Option<&HeaderPlan>) -> Checked<RecordPlan> {
    let definition = definition_of(job.input.format);
    let mut tree = plan_tree(job, definition.nesting())?;
    let layouts = lay_out_records(job, Conventions::of(job, definition.addressing(job))?)?;
    let is_reject_file = mode == Mode::Resubmit;
    let format = definition.plan(FormatRequest { job, layouts: &layouts, tree: &mut tree, lines, is_reject_file })?;
    let document = plan_document(job, &mut tree, &layouts)?;
    let policies = policies(job, &tree);

    let headers = headers.map_or(&[][..], |headers| &headers.fields);
    let mut binder = Binder::new(job, Names { tree: &tree, layouts: &layouts, headers: Some(headers), writing: None })?;
    let mut rules = record_rules(&mut binder, mode)?;
    let totals = plan_totals(&mut binder, mode)?;
    if mode == Mode::First {
        bind_writing(&mut binder, &mut rules)?;
    }
    add_fields(&mut binder, &mut rules);
    let Binder { computations, used_headers, numbers_records, .. } = binder;

    if policies.of(Kind::ControlTotal).action == Action::Discard {
        hold_until_totals_are_known(&mut tree, &totals);
    }
    let cleanser = Cleanser {
        policies,
        document,
        totals,
        wants_trailers: tree.types.iter().any(|own| own.trailer),
        context: job.rejects.context(),
        copies_source: job.output.is_source(),
        numbers_records,
        has_sensitive_fields: job.has_sensitive_fields(),
        file: job.whole.as_ref().map(|whole| whole.name.clone()),
        ..Cleanser::new(Arc::new(tree), rules, computations)
    };
    Ok(RecordPlan { format, cleanser, used_headers })
}

fn lay_out_records<'a>(job: &'a Job, conventions: Conventions<'a>) -> Checked<Vec<Layout<'a>>> {
    let records = job.record.iter().enumerate();
    records.map(|(index, record)| lay_out_record(record, conventions, &At::table("record").item(index))).collect()
}

fn policies(job: &Job, tree: &RecordTree) -> Policies {
    let mut errors = job.errors.clone();
    // An unknown line may be a damaged parent, and its children would then be rejected too. So by default it stops the run.
    if tree.has_parents() {
        errors.unknown_record.action.get_or_insert(Action::Stop);
    }
    Policies(errors)
}

/// Where a wrong total discards a parent with all under it, none of those records can be delivered before its end.
fn hold_until_totals_are_known(tree: &mut RecordTree, totals: &[Total]) {
    let with_trailers = tree.types.iter().filter(|own| own.trailer).flat_map(|own| &own.parents);
    let judged: Vec<u16> = with_trailers.chain(totals.iter().flat_map(|total| &total.scopes)).copied().collect();
    let advice = "it waits for its totals and trailer, so give `control_total` another action than \"discard\"";
    for record_type in judged {
        tree.types[usize::from(record_type)].held_whole.get_or_insert(advice);
    }
}
