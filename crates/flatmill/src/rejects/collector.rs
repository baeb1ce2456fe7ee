//! Writes rejected records into files, and starts a new file wherever two inputs cannot share one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::SystemTime;

use flatmill_core::blocks::{CopiedRecord, CopyKind};
use flatmill_core::cleanse::write_reason;
use flatmill_core::error::{Error, Result};
use flatmill_core::job::Feature;
use flatmill_core::plan::Plan;
use flatmill_core::problem::Problem;
use flatmill_core::problem::show::Escaped;
use flatmill_core::sink::{CopyFile, Settled};
use flatmill_core::unique::Claims;
use flatmill_io::file::{Access, Compression, Compressor};
use flatmill_io::pgp::Audience;
use flatmill_io::store::{Context, Location};
use flatmill_io::table::TableJoiner;

use super::finished::{FinishedRejects, RejectRoute, RejectedInput};
use super::reasons::{Holds, RunNote};
use super::spool::ReasonSpool;
use crate::endpoint::{Endpoint, EndpointWriter, Naming};
use crate::hashing::Hashing;

/// What the reasons need to know of an input.
#[derive(Clone, Default)]
pub(crate) struct InputFacts {
    pub name: String,
    /// For an input on a server: its name without the user's, which is how the reasons call it.
    pub name_without_login: Option<String>,
    /// A time by which it had its present name and contents, if that is known.
    pub arrived: Option<SystemTime>,
    /// See [`RunNote::tables`].
    pub tables: Vec<String>,
    pub left_out: Vec<String>,
}

impl InputFacts {
    /// Lines of JSON as they may go back to a partner, who has no need of the name that was logged in with.
    pub(super) fn without_login<'l>(&self, lines: &'l [u8]) -> Cow<'l, [u8]> {
        let InputFacts { name, name_without_login: Some(bare), .. } = self else { return lines.into() };
        let json = |text: &str| serde_json::Value::from(text).to_string().trim_matches('"').to_owned();
        let lines = String::from_utf8_lossy(lines).replace(&json(name), &json(bare));
        lines.replace(&json(&Escaped(name).to_string()), &json(bare)).into_bytes().into()
    }
}

/// The bytes of an input that is rejected whole.
pub(crate) enum WholeInput<'b> {
    /// It could not be unpacked, so it is copied as it is stored.
    Packed(&'b mut dyn Read),
    /// It is compressed if the reject file's name asks for that.
    Text(&'b mut dyn Read),
}

pub(crate) struct Rejects<'r> {
    pub(super) context: &'r Context<'r>,
    route: RejectRoute,
    file: CopyFile<Compressor<Hashing<EndpointWriter>>>,
    /// Whether each input that is rejected whole gets a file of its own, so that its totals can be checked again.
    separates_whole: bool,
    /// The input that is being read.
    input_facts: InputFacts,
    /// The note for the reasons of the open file. `None` if no file is open.
    note: Option<RunNote>,
    /// Whether the open file has records of the input that is being read.
    has_current_input: bool,
    /// The inputs of which the open file has records.
    sources: Vec<RejectedInput>,
    pub(super) spool: ReasonSpool,
    pub(super) finished: Vec<FinishedRejects>,
    /// The reject paths that were named exactly. After the run, each holds this run's rejects or nothing.
    pub(super) named: Vec<Endpoint>,
}

impl<'r> Rejects<'r> {
    pub(crate) fn new(plan: &Plan, claims: Arc<Claims>, context: &'r Context<'r>) -> Rejects<'r> {
        Rejects {
            context,
            route: RejectRoute { endpoint: Endpoint::Standard, naming: Naming::Exact, access: Access::default() },
            file: match plan.job.input.format.has(Feature::TableFile) {
                true => {
                    let kind = CopyKind::Rejects { context: plan.cleanser.context };
                    CopyFile::new(kind, Box::new(TableJoiner::new(&plan.job)))
                }
                false => plan.reject_file(),
            },
            separates_whole: plan.cleanser.has_file_totals(),
            input_facts: InputFacts::default(),
            note: None,
            has_current_input: false,
            sources: Vec::new(),
            spool: ReasonSpool::new(&plan.cleanser, claims),
            finished: Vec::new(),
            named: Vec::new(),
        }
    }

    /// Finishes what has been rejected so far, and sends what follows to `route`.
    pub(crate) fn turn_to(&mut self, route: RejectRoute) -> Result<()> {
        self.finish()?;
        self.named.extend((route.naming == Naming::Exact).then(|| route.endpoint.clone()));
        self.route = route;
        Ok(())
    }

    pub(crate) fn begin_text(&mut self, input_facts: InputFacts) {
        self.input_facts = input_facts;
        self.has_current_input = false;
    }

    /// Lists the records that it has written. They are in the file that will be finished next.
    pub(crate) fn write(&mut self, settled: &Settled) -> Result<Vec<CopiedRecord>> {
        if !settled.rejects.is_empty() && !self.has_current_input {
            self.has_current_input = true;
            let holds = (settled.rejects_all && self.separates_whole).then_some(Holds::AllRecords);
            if !self.can_share_open_file(holds) || !self.file.suits(&settled.origin) {
                self.finish()?;
            }
            self.add_source(holds);
        }
        self.append(settled).map_err(|error| {
            // A file that lacks some rejects must never be published, so it is dropped.
            self.file.abandon();
            self.note = None;
            failure(&self.route.endpoint, error)
        })
    }

    /// Whether one note can speak for both the open file and the current input. A stream has no reasons, and so no
    /// note.
    fn can_share_open_file(&self, holds: Option<Holds>) -> bool {
        let suits =
            |note: &RunNote| note.holds.is_none() && holds.is_none() && note.left_out == self.input_facts.left_out;
        self.route.endpoint.is_stream() || self.note.as_ref().is_none_or(suits)
    }

    /// Gives an input that cannot be read a reject file of its own.
    pub(crate) fn write_whole(&mut self, input: WholeInput<'_>, problem: &Problem) -> Result<()> {
        self.finish()?;
        let (input, compression) = match input {
            WholeInput::Packed(bytes) => (bytes, Compression::None),
            WholeInput::Text(bytes) => (bytes, Compression::of(self.route.endpoint.path())),
        };
        let mut reason = Vec::new();
        write_reason(&mut reason, problem, true);
        let copied = create(&self.route, compression, self.context)
            .and_then(|mut file| io::copy(input, &mut file).map(|_| file));
        let file = copied.map_err(|error| failure(&self.route.endpoint, error))?;
        self.add_source(Some(Holds::Input));
        let added = self.spool.add(&self.input_facts.without_login(&reason), &[]);
        added.and_then(|()| self.keep(file)).map_err(|error| failure(&self.route.endpoint, error))
    }

    /// Notes that the open file, or a new one, has records of the input that is being read.
    fn add_source(&mut self, holds: Option<Holds>) {
        let InputFacts { tables, left_out, .. } = self.input_facts.clone();
        self.note.get_or_insert(RunNote { holds, tables, left_out, ..RunNote::default() });
        self.sources.push(RejectedInput { name: self.input_facts.name.clone(), arrived: self.input_facts.arrived });
    }

    fn append(&mut self, settled: &Settled) -> io::Result<Vec<CopiedRecord>> {
        let copied = self
            .file
            .write(settled, || create(&self.route, Compression::of(self.route.endpoint.path()), self.context))?;
        let entries: Vec<_> = copied.iter().filter_map(|record| record.listed).collect();
        if settled.reasons.is_empty() && entries.is_empty() && settled.rejected_keys.is_empty()
            || self.route.endpoint.is_stream()
        {
            return Ok(copied);
        }
        self.spool.add_keys(&settled.rejected_keys)?;
        self.spool.add(&self.input_facts.without_login(&settled.reasons), &entries).map(|()| copied)
    }

    /// Completes the file that is open, if any.
    pub(crate) fn finish(&mut self) -> Result<()> {
        let closed = self.file.close().and_then(|file| file.map_or(Ok(()), |file| self.keep(file)));
        closed.map_err(|error| failure(&self.route.endpoint, error))
    }

    fn keep(&mut self, file: Compressor<Hashing<EndpointWriter>>) -> io::Result<()> {
        let note = self.note.take().unwrap_or_default();
        let reasons = self.spool.end_section();
        let (mut target, sha256) = file.finish()?.finish();
        target.finish_to_wait(self.finished.len(), self.context)?;
        self.finished.push(FinishedRejects {
            route: self.route.clone(),
            target,
            sha256,
            note,
            reasons,
            sources: std::mem::take(&mut self.sources),
            succeeds: None,
            is_waiting: false,
            published: None,
            stamp: None,
        });
        // Any further file on this route gets a number.
        self.route.naming = Naming::NextFree;
        Ok(())
    }

    pub(crate) fn count(&self) -> usize {
        self.finished.len()
    }

    /// For each input's name, the published file that has taken over its identity.
    pub(crate) fn successors(&self) -> HashMap<String, Endpoint> {
        let named = |file: &FinishedRejects| Some((file.succeeds.clone()?, file.published.clone()?));
        self.finished.iter().filter_map(named).collect()
    }

    /// For each input's name, the published files that hold its rejects, as a partner may see them.
    pub(crate) fn published_by_input(&self) -> HashMap<String, Vec<String>> {
        let mut by_input = HashMap::<_, Vec<_>>::new();
        for file in &self.finished {
            let Some(endpoint) = &file.published else { continue };
            let name = without_login(endpoint);
            for RejectedInput { name: input, .. } in &file.sources {
                let names = by_input.entry(input.clone()).or_default();
                names.extend((names.last() != Some(&name)).then(|| name.clone()));
            }
        }
        by_input
    }

    /// The name that each finished file got, as a partner may see it. It is empty for one that was not published.
    pub(super) fn names(&self) -> Vec<String> {
        self.finished.iter().map(|file| file.published.as_ref().map(without_login).unwrap_or_default()).collect()
    }

    pub(crate) fn published(&self) -> Vec<Endpoint> {
        self.finished.iter().filter_map(|file| file.published.clone()).collect()
    }
}

fn without_login(endpoint: &Endpoint) -> String {
    endpoint.location().map_or_else(|| endpoint.to_string(), Location::shown_without_login)
}

fn create(
    route: &RejectRoute,
    compression: Compression,
    context: &Context<'_>,
) -> io::Result<Compressor<Hashing<EndpointWriter>>> {
    let target = route.endpoint.create_for_any_name(Audience::RecipientsAndSelf, context)?.restricted(route.access)?;
    Ok(Compressor::new(Hashing::new(target), compression))
}

/// Even a closed pipe stops the run here, since rejects would be lost.
pub(super) fn failure(endpoint: &Endpoint, cause: io::Error) -> Error {
    Error::stopped(format!("cannot write the rejects to {endpoint}")).because(cause)
}
