//! Plans `format = "delimited"`.

use std::sync::Arc;

use super::settings::{Delimited, RowType, USUAL_DELIMITERS};
use crate::format::extra_columns::ExtraColumnStop;
use crate::format::lines::{LineEnds, Lines, plan_lines};
use crate::format::{Format, FormatDefinition, FormatRequest};
use crate::job::{At, Checked, Column, Job};
use crate::layout::{Addressing, Layout, WantedHeadings, one_char};

pub struct Definition;

impl FormatDefinition for Definition {
    fn lines(&self, job: &Job) -> Checked<Lines> {
        let delimiters = job.input.delimiter.clone().unwrap_or_else(|| String::from_iter(USUAL_DELIMITERS));
        Ok(Lines { fillers: delimiters + job.input.quote(), ..plan_lines(job)? })
    }

    fn addressing(&self, job: &Job) -> Addressing {
        Addressing::Columns { has_headings: job.input.header() }
    }

    fn plan(&self, FormatRequest { job, layouts, tree, lines, .. }: FormatRequest<'_>) -> Checked<Arc<dyn Format>> {
        let input = &job.input;
        let delimiter = input.delimiter.as_deref().map(|text| delimiter(text, &lines)).transpose()?;
        let quote = quote_or_escape("quote", input.quote(), delimiter, &lines)?;
        let escape = quote_or_escape("escape", input.escape.as_deref().unwrap_or_default(), delimiter, &lines)?;
        let types =
            layouts.iter().enumerate().map(|(index, layout)| row_type(layout, &At::table("record").item(index)));
        let row_types: Vec<_> = types.collect::<Checked<_>>()?;
        Ok(Arc::new(Delimited {
            wanted: WantedHeadings::new(row_types.iter().flat_map(RowType::all_columns)),
            row_types,
            extra_columns: ExtraColumnStop::of(job, layouts, tree),
            lines,
            delimiter,
            quote,
            // An escape that is the quote means doubled quotes, which are read in any case.
            escape: escape.filter(|&escape| Some(escape) != quote),
            header: input.header(),
            header_is_stated: input.header.is_some(),
            heading_is_placed: input.header_lines.is_some(),
        }))
    }
}

fn delimiter(text: &str, lines: &Lines) -> Checked<char> {
    if ["\\t", "tab"].contains(&text) {
        return At::table("input").key("delimiter").refuse("for a tab, write `delimiter = \"\\t\"`, in double quotes");
    }
    syntax_char("delimiter", text, lines)
}

/// The quote or the escape, if there is one.
fn quote_or_escape(key: &'static str, text: &str, delimiter: Option<char>, lines: &Lines) -> Checked<Option<u8>> {
    if text.is_empty() {
        return Ok(None);
    }
    let c = syntax_char(key, text, lines)?;
    let at = At::table("input").key(key);
    if !c.is_ascii_punctuation() {
        return at.refuse(format!("`{key}` is a punctuation mark of ASCII, or empty, not {c:?}"));
    }
    if delimiter.map_or(USUAL_DELIMITERS.contains(&c), |delimiter| delimiter == c) {
        return at.refuse(format!("`{key}` and `delimiter` cannot both be {c:?}"));
    }
    Ok(Some(c as u8))
}

/// One character that the input's encoding has, and that ends no line.
fn syntax_char(key: &'static str, text: &str, lines: &Lines) -> Checked<char> {
    let input = At::table("input");
    let c = one_char(text, key, &input)?;
    let encoding = lines.measure.encoding;
    if encoding.encode(text).is_err() {
        return input.key(key).refuse(format!("`{key}` is {c:?}, which {} does not have", encoding.name()));
    }
    if "\r\n".contains(c) || matches!(&lines.ends, LineEnds::Exactly(separator) if separator == text) {
        return input.key(key).refuse(format!("`{key}` cannot be a line end"));
    }
    Ok(c)
}

fn row_type(layout: &Layout<'_>, at: &At) -> Checked<RowType<Column>> {
    if let Some(length) = layout.stated_length.filter(|&length| length < layout.extent) {
        return at.key("length").refuse(format!("`length` is {length}, but a field is in column {}", layout.extent));
    }
    let when =
        layout.when.iter().filter_map(|test| Some((test.address.column()?.clone(), Arc::new(test.text.clone()))));
    let when: Vec<_> = when.collect();
    let least_cells = layout.length() as usize;
    let tested_columns = when.iter().map(|(column, _)| column.number().unwrap_or(0) as usize);
    let most_cells = if layout.is_open_ended() { usize::MAX } else { tested_columns.fold(least_cells, usize::max) };
    let columns = layout.fields.iter().map(|field| field.address.as_ref()?.column().cloned()).collect();
    Ok(RowType { columns, when, least_cells, most_cells })
}
