//! The keys at the top of a job.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::cleanse::Cleanse;
use super::errors::Errors;
use super::field::{Defaults, Field};
use super::input::Input;
use super::key::Section::Apart;
use super::key::{Control, KeyValue, table};
use super::list::List;
use super::lookup::Lookup;
use super::needs::{FILE_FOR_RULES, LINES_TO_PICK_FROM};
use super::output::{Output, Rejects};
use super::output_format::OutputFormat;
use super::params::Params;
use super::pgp::Pgp;
use super::preprocess::Preprocess;
use super::record::{Header, Record, Total};
use crate::lookup::ReferenceList;
use crate::problem::show::{Quoted, suggestion};

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Job {
        /// The version of the job format.
        version: Option<u32> = 1 => { label: "Version", section: Apart },
        /// A title for people.
        name: Option<String> => { label: "Job name", unset: Some("Untitled job"), wide: true },
        /// Remarks for people; they do not affect the run.
        notes: Vec<Note> => { label: "Notes", section: Apart },
        /// Which files to read, their format, their encoding and their lines.
        input: Input => { label: "Input", section: Apart },
        /// How to repair the text before it is read.
        preprocess: Preprocess => { label: "Pre-process", needs: &[&FILE_FOR_RULES], section: Apart },
        /// Settings shared by all fields.
        defaults: Defaults => { label: "Defaults", section: Apart },
        /// Values that expressions read as `params.name`, and that `--set name=value` overrides.
        params: Params => { label: "Parameters", section: Apart, wide: true },
        /// Reference lists, which restrict fields and give values.
        lookup: List<Lookup> => { label: "Reference lists", section: Apart },
        /// Values to pick from given lines of each input.
        header: List<Header> => { label: "Headers", needs: &[&LINES_TO_PICK_FROM], section: Apart },
        /// The record types and their fields.
        record: List<Record> => { label: "Records", section: Apart },
        /// Counts and sums that the file states.
        total: List<Total> => { label: "Control totals", section: Apart },
        /// What is rejected together, and how much may be.
        cleanse: Cleanse => { label: "Cleanse", section: Apart },
        /// What each kind of error does.
        errors: Errors => { label: "Errors", section: Apart },
        /// Where bad records go.
        rejects: Rejects => { label: "Reject file", section: Apart },
        /// Where clean records go, and in what format.
        output: Output => { label: "Output", section: Apart },
        /// The keys for inputs and outputs that are encrypted or signed.
        pgp: Pgp => { label: "PGP", section: Apart },
    }
    not_keys {
        /// The file that the input is a part of, where a file is divided to be read in parts.
        whole: Option<Whole>,
        /// Whether the `strict` rules apply.
        is_strict: bool,
        /// What `current_date` is, in days since 1970-01-01.
        today: i32,
        /// Checking the job sets it if an expression has `current_date`.
        uses_today: Arc<AtomicBool>,
    }
}

impl Job {
    /// The keys of a field as this job applies them.
    pub fn keys_in_force<'f>(&self, field: &'f Field) -> Cow<'f, Field> {
        if self.is_strict && field.strict.is_set() {
            Cow::Owned(field.with_strict_keys())
        } else {
            Cow::Borrowed(field)
        }
    }

    /// Whether any field of a record or a header passes `test`, in any group.
    pub fn has_field(&self, test: fn(&Field) -> bool) -> bool {
        fn any(fields: &[Field], test: fn(&Field) -> bool) -> bool {
            fields.iter().any(|field| test(field) || any(field.fields.as_deref().unwrap_or_default(), test))
        }
        self.record.iter().any(|it| any(&it.fields, test)) || self.header.iter().any(|it| any(&it.fields, test))
    }

    pub fn has_sensitive_fields(&self) -> bool {
        self.has_field(|field| field.sensitive)
    }

    pub fn has_strict_rules(&self) -> bool {
        self.has_field(|field| field.strict.is_set())
            || self.record.iter().any(|record| record.strict.is_set())
            || self.preprocess.rules.iter().any(|rule| rule.strict_lines())
            || self.total.iter().any(|total| total.strict())
    }

    /// A list that has not been read has no rows, so nothing may be run with it.
    pub fn check_lists_are_read(&self) -> Result<(), String> {
        let unread = self.lookup.iter().find(|lookup| lookup.list.rows().is_none());
        unread.map_or(Ok(()), |lookup| Err(format!("the list {} has not been read", Quoted(&lookup.name))))
    }

    /// Makes each field of a record `sensitive` whose name passes `test`.
    pub fn make_sensitive(&mut self, test: &dyn Fn(&str) -> bool) {
        let mut fields: Vec<_> = self.record.0.iter_mut().flat_map(|record| &mut record.fields).collect();
        while let Some(field) = fields.pop() {
            match &mut field.fields {
                Some(group) => fields.extend(group),
                None => field.sensitive |= !field.ignore && field.name.as_deref().is_some_and(test),
            }
        }
    }

    /// The list with this name, or else why there is none.
    pub fn list_named(&self, name: &str) -> Result<&Arc<ReferenceList>, String> {
        self.lookup.iter().find(|lookup| lookup.name == name).map(|lookup| &lookup.list).ok_or_else(|| {
            let advice = suggestion(name, self.lookup.iter().map(|lookup| lookup.name.as_str()));
            format!("no [[lookup]] is named {}{advice}", Quoted(name))
        })
    }
}

/// The file that an input is a part of.
#[derive(Clone, Debug)]
pub struct Whole {
    pub name: Arc<str>,
    /// Its first bytes. Every part takes its encoding, its separator and its usual line lengths from them.
    pub head: Arc<[u8]>,
}

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table with a `title` and a `text`")]
    pub struct Note {
        /// What the note is about.
        title: String => { label: "Title", needed: true, wide: true },
        /// What the note says.
        text: String => { label: "Text", needed: true, wide: true, control: Some(Control::Prose) },
    }
}

impl OutputFormat {
    /// Why it cannot be the output of `job`, if it cannot. `by_record` says that the path holds `{record}`.
    pub fn unfit(self, job: &Job, by_record: bool) -> Option<&'static str> {
        match self {
            OutputFormat::Source if job.record.is_empty() => {
                Some("a `source` output copies records, and the job has no [[record]]: choose another format")
            }
            OutputFormat::Source if by_record => {
                Some("a `source` output keeps all record types in one file: take {record} out of its path")
            }
            OutputFormat::Fixed if job.output.layout.is_none() => Some(
                "a `fixed` output needs a `layout` in [output]; to write a table in this job's own, use `flatmill write`",
            ),
            OutputFormat::Fixed if job.record.is_empty() => {
                Some("a `layout` takes records, and the job has no [[record]]")
            }
            OutputFormat::Fixed if by_record => {
                Some("a `layout` keeps all record types in one file: take {record} out of its path")
            }
            _ => None,
        }
    }
}
