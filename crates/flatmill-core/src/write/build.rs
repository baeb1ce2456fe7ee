//! Checks a job for writing, and builds its [`Writer`].

use super::canvas::Framing;
use super::draw::LineWriter;
use super::field::{field_writers, note_overlaps};
use super::units::{note_dependencies, units};
use super::writer::{TypeWriter, Writer};
use crate::blocks::{BlockSize, Origin};
use crate::cleanse::{RecordRules, Stated};
use crate::error::Result;
use crate::format::lines::OddLines;
use crate::format::{FramerSettings, definition_of};
use crate::job::{At, Checked, InputFormat, Job, Output, Source};
use crate::layout::LayoutField;
use crate::layout::{Addressing, Conventions, Layout, Named, lay_out_headers, lay_out_record};
use crate::plan::Plan;
use std::io;
use std::sync::Arc;

impl Writer {
    /// `job` is what `source` says, with any changes that the caller made.
    pub fn new(source: &Source, job: Job) -> Result<Writer> {
        let separator = line_separator(&job).map_err(|refusal| source.refuse(refusal))?;
        let mut job = Job { output: Output::default(), is_strict: true, ..job };
        job.input.line_separator = job.input.line_separator.map(|_| separator.clone());
        job.input.filter = None;
        job.cleanse = Default::default();
        let whole_plan = Arc::new(Plan::new(source, job.clone())?);
        job.preprocess.rules.clear();
        job.total.0.retain(|total| !total.strict());
        let plan = Arc::new(Plan::new(source, job)?);
        let size = BlockSize { bytes: 1, records: 1 };
        let settings = FramerSettings { name: "".into(), size, odd_lines: &OddLines::default() };
        let origin =
            plan.format.clone().framer(settings).next(&mut io::empty())?.expect("every input has a block").origin;
        build(plan, whole_plan, origin, &separator).map_err(|refusal| source.refuse(refusal))
    }
}

/// What ends the written lines. It refuses a job that is not fixed-width.
fn line_separator(job: &Job) -> Checked<String> {
    if job.input.format != InputFormat::Fixed {
        let why = format!("only a fixed-width layout can be written, and this job reads {}", job.input.format);
        return At::table("input").key("format").refuse(why);
    }
    if job.record.iter().all(|record| record.ignore) {
        return At::table("record").refuse("the job has no [[record]] to write");
    }
    let Some(separator) = &job.output.line_separator else {
        return Ok(job.input.line_separator.clone().unwrap_or_else(|| "\n".into()));
    };
    let at = At::table("output").key("line_separator");
    match (job.input.record_length, &job.input.line_separator, separator.as_str()) {
        (Some(_), ..) => at.refuse("records that have a `record_length` have no `line_separator`"),
        (_, Some(_), _) | (_, _, "\n" | "\r\n" | "\r") => Ok(separator.clone()),
        _ => {
            at.refuse("`line_separator` is \"\\n\", \"\\r\\n\" or \"\\r\" in double quotes, unless [input] has one too")
        }
    }
}

fn build(plan: Arc<Plan>, whole_plan: Arc<Plan>, origin: Arc<Origin>, separator: &str) -> Checked<Writer> {
    let job = &plan.job;
    let framing = Framing::new(definition_of(job.input.format).lines(job)?, separator);
    let conventions = Conventions::of(job, Addressing::Positions)?;
    let mut layouts = Vec::new();
    let mut types = Vec::new();
    for (index, record) in job.record.iter().enumerate() {
        let layout = lay_out_record(record, conventions, &At::table("record").item(index))?;
        types.push(record_writer(&plan, index, &layout, &framing)?);
        layouts.push(layout);
    }
    let headers = lay_out_headers(&job.header, conventions)?;
    let (header_type, edge_lines) = header_writer(&plan, &headers, &framing)?;
    types.push(header_type);
    layouts.push(headers);
    let mut writer = Writer {
        plan: plan.clone(),
        whole_plan,
        origin,
        framing,
        types,
        edge_lines,
        units: Vec::new(),
        second_rounds: Vec::new(),
        is_sequential: true,
    };
    note_totals(&mut writer, &layouts)?;
    note_dependencies(&mut writer, &layouts)?;
    writer.units = units(&writer);
    writer.second_rounds = writer.order_second_rounds();
    writer.is_sequential = !writer.is_plain();
    Ok(writer)
}

fn record_writer(plan: &Plan, index: usize, layout: &Layout<'_>, framing: &Framing) -> Checked<TypeWriter> {
    let all_rules = &plan.cleanser.rules;
    let rules = &all_rules[index];
    let mut fields = field_writers(layout, &rules.fields, |_| rules.name.to_string(), (&plan.job, framing))?;
    let line = LineWriter::of_record(layout, &fields, framing);
    if framing.record_length().is_some_and(|length| line.length > length) {
        return At::table("record").item(index).key("when").refuse("the text of the `when` lies past `record_length`");
    }
    note_overlaps(fields.iter_mut().filter_map(|field| field.cell.as_mut()), line.marked_positions(framing));
    let hidden =
        layout.fields.iter().enumerate().filter(|(index, field)| field.hidden && fields[*index].repetition.is_none());
    let hidden = hidden.map(|(index, field)| (field.name.clone(), Named::Field(index)));
    let types = (0..).zip(&plan.cleanser.tree.types);
    let balances = |other: &RecordRules| other.writing.balance.as_ref().is_some_and(|it| usize::from(it.of) == index);
    Ok(TypeWriter {
        columns: layout.columns.iter().cloned().chain(hidden).collect(),
        fields,
        line,
        totals: Vec::new(),
        row_keys: Vec::new(),
        repetitions: layout.row_groups.len(),
        repetition_count: layout.row_groups.first().and_then(|group| group.presence).map(|it| it.count_field),
        trailers: types
            .filter(|(_, other)| other.trailer && other.parents.contains(&(index as u16)))
            .map(|(at, _)| at)
            .collect(),
        balanced_by: all_rules.iter().position(balances).map(|other| other as u16),
    })
}

/// The fields of all headers, and the lines among `header_lines` and `footer_lines` that have any.
fn header_writer(plan: &Plan, layout: &Layout<'_>, framing: &Framing) -> Checked<(TypeWriter, Vec<(i64, LineWriter)>)> {
    let rules = plan.headers.as_ref().map_or(&[][..], |headers| &headers.picker.cleanser.rules[0].fields);
    let owner = |field: &LayoutField<'_>| field.groups[0].header_name().to_owned();
    let mut fields = field_writers(layout, rules, owner, (&plan.job, framing))?;
    let mut lines = Vec::new();
    for &number in
        plan.headers.iter().flat_map(|headers| &headers.picker.lines).filter(|&&line| is_edge(&plan.job, line))
    {
        let is_on_line = |field: &usize| layout.fields[*field].line == Some(number);
        let cells = fields.iter_mut().enumerate().filter(|(field, _)| is_on_line(field));
        note_overlaps(cells.filter_map(|(_, field)| field.cell.as_mut()), Vec::new());
        lines.push((number, LineWriter::of_fields(&fields, (0..fields.len()).filter(is_on_line), framing)));
    }
    let own = TypeWriter {
        columns: fields
            .iter()
            .enumerate()
            .map(|(index, field)| (field.full_name.clone(), Named::Field(index)))
            .collect(),
        line: LineWriter::of_fields(&[], 0..0, framing),
        fields,
        totals: Vec::new(),
        row_keys: Vec::new(),
        repetitions: 0,
        repetition_count: None,
        trailers: (0..)
            .zip(&plan.cleanser.tree.types)
            .filter(|(_, it)| it.trailer && it.parents.is_empty())
            .map(|(at, _)| at)
            .collect(),
        balanced_by: None,
    };
    Ok((own, lines))
}

/// Whether a header's `line` is one of the job's `header_lines` or `footer_lines`, and so no record.
fn is_edge(job: &Job, line: i64) -> bool {
    line.unsigned_abs() <= if line > 0 { job.input.header_lines() } else { job.input.footer_lines().into() }
}

fn note_totals(writer: &mut Writer, layouts: &[Layout<'_>]) -> Checked<()> {
    let plan = writer.plan.clone();
    for (index, total) in plan.cleanser.totals.iter().enumerate() {
        let (record_type, field) = match total.stated {
            Stated::Field { record_type, field } => (record_type.into(), field),
            Stated::Header(field) => (writer.header_type(), field),
        };
        let laid_out = &layouts[record_type].fields[field];
        if laid_out.line.is_some_and(|line| !is_edge(&plan.job, line)) {
            let why = "a header's total can be written only on one of the `header_lines` or `footer_lines`";
            return laid_out.at.key("line").refuse(why);
        }
        writer.types[record_type].fields[field].total.get_or_insert(index);
        writer.types[record_type].totals.push(index);
    }
    Ok(())
}
