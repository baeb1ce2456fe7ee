//! All the files and databases of a run's clean path: staged one after another, and published at the end.

use std::mem;
use std::sync::Arc;
use std::time::SystemTime;

use flatmill_core::error::{Error, Result};
use flatmill_core::pool::Pool;
use flatmill_core::sink::{Counts, Renderer, Settled};
use flatmill_io::database::{Database, Upserted};
use flatmill_io::store::{Context, Location};

use super::database::{joined, open_database};
use super::file::FileSink;
use super::lake::{LakeFiles, LakeSink, remove_unpublished};
use super::manifest::Manifest;
use super::older::{OlderOutput, Tally, TextContent};
use super::settings::Output;
use super::staged::{OutputSink, StagedOutput, publish_in_turn};
use crate::endpoint::{Endpoint, Naming};
use crate::ledger::Ledger;

pub(crate) struct Delivery<'r> {
    output: &'r Output,
    naming: Naming,
    pool: Pool,
    context: &'r Context<'r>,
    /// One for each group of tables.
    open: Vec<StagedOutput<'r>>,
    /// What has been read for the open outputs.
    tally: Tally,
    finished: Vec<StagedOutput<'r>>,
    /// The finished files that are published through the manifest.
    listed: Vec<FileSink<'r>>,
    manifest: Option<Manifest<'r>>,
    /// Whether only the files that `once` has loaded an input into are delivered.
    pub drops_unused_files: bool,
    pub warnings: Vec<String>,
}

impl<'r> Delivery<'r> {
    /// Only with [`Naming::Exact`] can it replace a file or a table's rows.
    pub(crate) fn new(output: &'r Output, naming: Naming, pool: Pool, context: &'r Context<'r>) -> Delivery<'r> {
        Delivery {
            output,
            naming,
            pool,
            context,
            open: Vec::new(),
            tally: Tally::default(),
            finished: Vec::new(),
            listed: Vec::new(),
            manifest: None,
            drops_unused_files: false,
            warnings: Vec::new(),
        }
    }

    /// Has the files delivered through the manifest in `root`. It waits for any other run that is using that.
    pub(crate) fn open_manifest(&mut self, root: Location) -> Result<()> {
        let manifest = Manifest::open(root, self.context)?;
        self.warnings.extend(manifest.removed.map(|count| {
            let files = if count == 1 { "file was" } else { "files were" };
            format!(
                "an earlier run was cut off while it delivered, so its {count} {files} removed; \
                 if another program had taken any of its files, their rows will be delivered twice"
            )
        }));
        self.manifest = Some(manifest);
        Ok(())
    }

    /// Finishes what is open, and opens an endpoint for each group of tables.
    pub(crate) fn open(&mut self, endpoints: Vec<Endpoint>) -> Result<()> {
        self.finish()?;
        for (index, (endpoint, tables)) in endpoints.into_iter().zip(self.output.groups()).enumerate() {
            let sink = if self.output.format.is_database() {
                OutputSink::Database(open_database(self.output, &endpoint, tables, self.naming)?)
            } else if let (Some(lake), Some(folder)) = (&self.output.lake, endpoint.location()) {
                if self.manifest.as_ref().is_some_and(Manifest::follows_kill) {
                    remove_unpublished(folder, self.output.plan.job.output.partition_by.len());
                }
                OutputSink::Lake(Box::new(LakeSink::open(
                    self.output,
                    &lake.tables[index],
                    folder.clone(),
                    self.context,
                )?))
            } else {
                let mut file = FileSink::open(self.output, &endpoint, tables, self.naming, &self.pool, self.context)?;
                file.already_waiting = self.finished.len() + self.listed.len();
                OutputSink::File(Box::new(file))
            };
            self.open.push(StagedOutput::new(endpoint, sink));
        }
        Ok(())
    }

    /// The database that takes all of the run's rows, if there is one.
    pub(crate) fn database(&mut self) -> Option<&mut Box<dyn Database>> {
        let is_shared = !self.output.to.by_input() && !self.output.to.by_record();
        match &mut self.open.iter_mut().chain(&mut self.finished).next().filter(|_| is_shared)?.sink {
            OutputSink::Database(database) => Some(database),
            OutputSink::File(_) | OutputSink::Lake(_) => None,
        }
    }

    /// What remembers the run's inputs and receipts, if anything does.
    pub(crate) fn ledger(&mut self) -> Option<&mut dyn Ledger> {
        if self.manifest.is_some() {
            return self.manifest.as_mut().map(|manifest| manifest as _);
        }
        self.database().map(|database| database as _)
    }

    /// Notes that `once` has loaded an input into the plan's table with this index.
    pub(crate) fn note_new_input(&mut self, table: usize) {
        let group = if self.output.to.by_record() { table } else { 0 };
        self.open.iter_mut().skip(group).take(1).for_each(|staged| staged.has_new_input = true);
    }

    /// What an open sink wants its rows encoded with.
    pub(crate) fn renderer(&self) -> Option<Arc<dyn Renderer>> {
        joined(self.open.iter().filter_map(StagedOutput::renderer).collect())
    }

    /// What the finished outputs will have done, if they are upserts.
    pub(crate) fn upserted(&self) -> Option<Upserted> {
        let mut all = Upserted::default();
        for staged in &self.finished {
            if let OutputSink::Database(database) = &staged.sink {
                all += database.upserted();
            }
        }
        self.output.upserts().then_some(all)
    }

    pub(crate) fn count(&mut self, counts: Counts) {
        self.tally.count(counts);
    }

    pub(crate) fn note_text(&mut self, content: TextContent) {
        self.tally.note_text(content);
    }

    pub(crate) fn write(&mut self, settled: &mut Settled) -> Result<()> {
        if let [staged] = &mut self.open[..] {
            return staged.write(settled);
        }
        let mut batches = settled.batches.drain(..);
        let mut rendered = settled.rendered.drain(..);
        let mut lines = settled.lines.drain(..);
        self.open.iter_mut().try_for_each(|staged| {
            let mut share = Settled::new(settled.origin.clone());
            share.batches.extend(batches.next());
            share.rendered.extend(rendered.next());
            share.lines.extend(lines.next());
            staged.write(&share)
        })
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.protect_older()?;
        for mut staged in mem::take(&mut self.open) {
            match staged.sink {
                OutputSink::File(_) if self.drops_unused_files && !staged.has_new_input => {}
                OutputSink::File(mut file) if self.manifest.is_some() => {
                    file.finish()?;
                    self.listed.push(*file);
                }
                OutputSink::Lake(lake) => {
                    let LakeFiles { files, warnings } = lake.finish(self.listed.len(), &self.pool, self.context)?;
                    // Of a lake for each input, only the first is warned of.
                    if self.listed.is_empty() || !self.output.to.by_input() {
                        self.warnings.extend(warnings);
                    }
                    self.listed.extend(files);
                }
                OutputSink::File(ref mut file) => {
                    file.finish()?;
                    self.finished.push(staged);
                }
                OutputSink::Database(ref mut database) => {
                    database.finish()?;
                    self.finished.push(staged);
                }
            }
        }
        Ok(())
    }

    /// Keeps an output with no row from replacing one that has rows. If `filter` skipped every input, the older output
    /// just stays. If the input was empty or every record was discarded, the run stops.
    fn protect_older(&mut self) -> Result<()> {
        let why = match mem::take(&mut self.tally).verdict() {
            OlderOutput::StopsRun(why) => Some(why),
            OlderOutput::Stays => None,
            OlderOutput::IsReplaced => return Ok(()),
        };
        for (staged, tables) in self.open.iter().zip(self.output.groups()) {
            let has_no_row = matches!(&staged.sink, OutputSink::File(file) if file.older_has_no_row(self.output, tables, &self.pool));
            if has_no_row || !staged.replaces_something()? {
                continue;
            }
            let Some(why) = why else {
                self.open.clear();
                break;
            };
            return Err(Error::stopped(format!("{why}, so what {} holds is not replaced", staged.endpoint)));
        }
        Ok(())
    }

    /// When the newest of the files that publishing replaces was published.
    pub(crate) fn newest_replaced(&self) -> Option<SystemTime> {
        let files =
            self.finished.iter().filter(|_| self.naming == Naming::Exact).filter_map(|staged| staged.endpoint.file());
        files.filter_map(Location::published).max()
    }

    /// Leaves every endpoint as it was.
    pub(crate) fn abandon(&mut self) {
        self.open.clear();
        self.finished.clear();
        self.listed.clear();
        self.manifest = None;
    }

    /// Whether publishing changes a file or a database.
    pub(crate) fn is_lasting(&self) -> bool {
        self.manifest.is_some() || self.finished.iter().any(|staged| !staged.endpoint.is_stream())
    }

    pub(crate) fn publish(&mut self) -> Result<()> {
        if let Some(manifest) = self.manifest.take() {
            return manifest.publish(mem::take(&mut self.listed));
        }
        publish_in_turn(mem::take(&mut self.finished))
    }
}
