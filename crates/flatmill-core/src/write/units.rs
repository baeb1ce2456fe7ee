//! Works out from the fields' expressions what must be known before what.

use super::graph::{Edges, Used};
use super::writer::{Unit, Writer};
use crate::cleanse::UniqueKey;
use crate::job::Checked;
use crate::layout::Layout;
use crate::problem::Secrecy;

impl Writer {
    /// Whether a line depends on its own row alone, and the file is just its lines.
    pub(super) fn is_plain(&self) -> bool {
        let job = &self.whole_plan.job;
        let counts = |id| self.inputs_of(id, Edges::Writing).iter().any(|used| !matches!(used, Used::Field(_)));
        let has_edges = job.input.header_lines() > 0 || job.input.footer_lines() > 0 || !job.header.is_empty();
        job.record.len() == 1
            && !job.record[0].trailer
            && job.total.is_empty()
            && !has_edges
            && self.whole_plan.preprocess.is_empty()
            && !self.plan.cleanser.numbers_records
            && self.types[0].repetitions == 0
            && self.rules(0).writing.length.is_none()
            && self.types[0].row_keys.len() == self.rules(0).unique.len()
            && !self.field_ids(0).any(counts)
    }
}

pub(super) fn note_dependencies(writer: &mut Writer, layouts: &[Layout<'_>]) -> Checked<()> {
    let ids: Vec<_> = (0..writer.types.len()).flat_map(|record_type| writer.field_ids(record_type)).collect();
    let circular: Vec<_> = ids.iter().map(|&id| writer.circular_names(id)).collect();
    for (&id, takes_given) in ids.iter().zip(circular) {
        let is_trailer = writer.tree().types.get(id.record_type).is_some_and(|own| own.trailer);
        let field = &mut writer.types[id.record_type].fields[id.field];
        field.is_always_computed = is_trailer || takes_given.contains(&id);
        field.takes_given = takes_given;
    }
    for id in ids {
        let given = writer.field(id).takes_given.iter().map(|&other| Used::Field(other));
        let used = writer.all_used(given.chain([Used::Field(id)]).collect(), Edges::Writing);
        writer.types[id.record_type].fields[id.field].waits = used.iter().any(|&used| writer.is_late(used));
        let is_secret =
            |used: &Used| matches!(used, &Used::Field(other) if writer.field(other).label.secrecy != Secrecy::Open);
        if writer.field(id).secrecy == Secrecy::Open && used.iter().any(is_secret) {
            writer.types[id.record_type].fields[id.field].secrecy = Secrecy::Hidden;
        }
        let can_wait = writer.tree().types.get(id.record_type).is_none_or(|own| own.trailer);
        let has_write = writer.rules(id.record_type).fields[id.field].write.is_some();
        if has_write
            && !can_wait
            && used.iter().any(|&used| writer.is_late(used) && used.is_of_other_than(id.record_type))
        {
            let why =
                "only a trailer's `write` can use another record's total or `_children`, which is not known before";
            return layouts[id.record_type].fields[id.field].at.key("write").refuse(why);
        }
    }
    for own in 0..writer.header_type() {
        let keys = writer.rules(own).unique.iter().enumerate();
        writer.types[own].row_keys =
            keys.filter(|(_, key)| follows_from_row(writer, own, key)).map(|(at, _)| at).collect();
    }
    Ok(())
}

fn follows_from_row(writer: &Writer, own: usize, key: &UniqueKey) -> bool {
    let named = key.sources.iter().flat_map(|source| writer.resolve(own, source)).collect();
    writer
        .all_used(named, Edges::Writing)
        .into_iter()
        .all(|used| matches!(used, Used::Field(_)) && !writer.is_late(used))
}

pub(super) fn units(writer: &Writer) -> Vec<Unit> {
    let tree = writer.tree();
    let mut roots: Vec<_> =
        (0..tree.types.len()).filter(|&own| !tree.types[own].merge && !tree.types[own].ignore).collect();
    // A type has more ancestors than any of its parents. One that balances another comes after that.
    let ancestor_count =
        |own: usize| (0..tree.types.len()).filter(|&other| tree.is_under(own as u16, other as u16)).count();
    roots.sort_by_cached_key(|&own| (ancestor_count(own), writer.rules(own).writing.balance.is_some()));
    roots.into_iter().chain([writer.header_type()]).map(|root| unit(writer, root)).collect()
}

fn unit(writer: &Writer, root: usize) -> Unit {
    let mut types = vec![root];
    for next in 0.. {
        let Some(&parent) = types.get(next) else { break };
        let merged =
            writer.tree().types.iter().enumerate().filter(|(_, it)| it.merge && it.parents.contains(&(parent as u16)));
        let new: Vec<_> = merged.map(|(child, _)| child).filter(|child| !types.contains(child)).collect();
        types.extend(new);
    }
    let ids: Vec<_> = types.iter().flat_map(|&own| writer.field_ids(own)).collect();
    if root == writer.header_type() {
        let order = writer.order_of_work(&types, ids.iter().map(|&id| Used::Field(id)).collect());
        return Unit { types, order, has_expressions: true, is_read_back: false };
    }
    let mut roots: Vec<_> =
        ids.iter().filter(|&&id| writer.field(id).cell.is_some()).map(|&id| Used::Field(id)).collect();
    let mut has_expressions = false;
    let mut is_read_back = false;
    for &own in &types {
        let rules = writer.rules(own);
        roots.extend(rules.writing.length.iter().flat_map(|length| writer.named_by(own, length)));
        has_expressions |= rules.writing.length.is_some()
            || rules.fields.iter().any(|field| field.write.is_some() || !field.only_if.is_empty());
        let terms = writer.plan.cleanser.totals.iter().flat_map(|total| &total.terms);
        is_read_back |= !rules.checks.is_empty()
            || !rules.unique.is_empty()
            || rules.fields.iter().any(|field| field.value.is_some() || !field.only_if.is_empty())
            || writer.types[own].fields.iter().flat_map(|field| &field.cell).any(|cell| cell.is_overlapped)
            || writer.types[own].balanced_by.is_some()
            || rules.writing.balance.is_some()
            || terms.into_iter().any(|term| term.record_type == own);
    }
    Unit { order: writer.order_of_work(&types, roots), types, has_expressions, is_read_back }
}
