//! Decides which inputs are this run's.

use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::IfNone;
use flatmill_core::plan::Mode;
use flatmill_io::store::Context;
use jiff::Timestamp;

use super::Run;
use super::routes::{DEFAULT_REJECTS, Routes};
use crate::inputs::{self, Given, Input, OwnFiles, Search, Share};
use crate::place::{Place, Template, listed};
use crate::resubmit::{Resubmitted, refuse_as_first_input, refuse_twins};

#[derive(Default)]
pub struct Intake<'a> {
    pub inputs: Vec<Input<'a>>,
    /// In a resubmission, one for each input.
    pub resubmitted: Vec<Resubmitted>,
    /// The names of the files that another run has.
    pub left_to_others: Vec<String>,
    _share: Option<Share>,
}

impl<'a> Intake<'a> {
    /// A check has no `routes`.
    pub fn new(run: &mut Run<'a>, routes: Option<&Routes<'_>>, context: &Context<'_>) -> Result<Intake<'a>> {
        let delivers = routes.is_some();
        let (plan, resubmits) = (&run.job.plan, run.mode == Mode::Resubmit);
        let moves = delivers && !resubmits && plan.job.input.move_to.is_some();
        let mut inputs = find_inputs(run, moves, context)?;
        let (share, left_to_others) =
            if moves || delivers && resubmits { Share::claim(&mut inputs) } else { (None, Vec::new()) };
        let needs_them = resubmits || inputs.is_empty() && plan.job.input.if_none == IfNone::Stop;
        if needs_them && !left_to_others.is_empty() {
            return Err(Error::stopped(format!("another run is reading {}", listed(&left_to_others))));
        }
        if let Some(routes) = routes.filter(|_| !resubmits) {
            let to_database = routes.output.format.is_database();
            inputs.iter().try_for_each(|input| refuse_as_first_input(input, plan, to_database, context))?;
        }
        let admitted = inputs.iter().filter(|_| resubmits).map(|input| Resubmitted::admit(input, plan, context));
        let resubmitted: Vec<_> = admitted.collect::<Result<_>>()?;
        refuse_twins(&resubmitted)?;
        Ok(Intake { inputs, resubmitted, left_to_others, _share: share })
    }
}

pub fn find_inputs<'a>(run: &mut Run<'a>, moves: bool, context: &Context<'_>) -> Result<Vec<Input<'a>>> {
    let settings = &run.job.plan.job.input;
    let (folder, given) = match std::mem::take(&mut run.inputs) {
        none if none.is_empty() => (&*run.job.folder, settings.path.iter().map(|p| Given::Path(p.into())).collect()),
        given => (Path::new(""), given),
    };
    inputs::find(given, &Search { folder, if_none: settings.if_none, moves, own: &|| own_files(run, context), context })
}

/// All that the job and the call write. A path that cannot be resolved has not been written to.
fn own_files(run: &Run<'_>, context: &Context<'_>) -> OwnFiles {
    // A caller that takes the rows itself has had the job's own paths taken out of its plan.
    let written = run.job.source.parse().unwrap_or_else(|_| run.job.plan.job.clone());
    let template = |folder: &Path, path: &Path| Template::new(folder, path, Timestamp::UNIX_EPOCH, context).ok();
    let of_job = |key: &Option<String>| template(&run.job.folder, Path::new(key.as_ref()?));
    let of_call = |path: Option<&Path>| template(Path::new(""), path?);
    let mut own = OwnFiles::new(of_job(&written.input.move_to));
    own.resubmits = run.mode == Mode::Resubmit;
    let records: Vec<_> = written.record.iter().map(|record| record.name()).chain(["headers"]).collect();
    for output in [of_job(&written.output.to), of_call(run.output.as_deref())].into_iter().flatten() {
        own.add_output(output, &records);
    }
    let rejects =
        [of_job(&written.rejects.to), of_call(run.rejects.as_deref()), of_call(Some(Path::new(DEFAULT_REJECTS)))];
    for rejects in rejects.into_iter().flatten() {
        own.add_rejects(rejects, &records);
    }
    let named = run.report.iter().chain(&run.repairs).filter_map(|path| Place::new(Path::new(""), path, context).ok());
    named.chain(run.job.file.iter().map(Place::local)).for_each(|place| own.add_file(&place));
    own
}
