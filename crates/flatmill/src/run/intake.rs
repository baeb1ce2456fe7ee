//! Decides which inputs are this run's.

use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::IfNone;
use flatmill_core::plan::Mode;
use flatmill_io::store::Context;
use jiff::Timestamp;

use super::builder::Run;
use super::routes::Routes;
use crate::endpoint::{Endpoint, Template, listed};
use crate::inputs::{self, GivenInput, Input, InputClaim, LeftBehind, OwnFiles, Search};
use crate::resubmit::{Resubmitted, refuse_as_first_input, refuse_twins};

#[derive(Default)]
pub(super) struct Intake<'a> {
    pub inputs: Vec<Input<'a>>,
    /// In a resubmission, one for each input.
    pub resubmitted: Vec<Resubmitted>,
    /// The names of the files that another run has.
    pub left_to_others: Vec<String>,
    /// Keeps other runs away from these inputs until it is dropped.
    _claim: Option<InputClaim>,
}

impl<'a> Intake<'a> {
    /// A check has no `routes`.
    pub(super) fn new(run: &mut Run<'a>, routes: Option<&Routes<'_>>, context: &Context<'_>) -> Result<Intake<'a>> {
        let delivers = routes.is_some();
        let plan = &run.job.plan;
        let resubmits = run.mode == Mode::Resubmit;
        let moves = delivers && !resubmits && plan.job.input.move_to.is_some();
        let left_behind = if moves { LeftBehind::TakeUp } else { LeftBehind::Ignore };
        let mut inputs = find_inputs(run, left_behind, context)?;
        let (claim, left_to_others) =
            if moves || delivers && resubmits { InputClaim::claim(&mut inputs) } else { (None, Vec::new()) };
        let needs_them = resubmits || inputs.is_empty() && plan.job.input.if_none == IfNone::Stop;
        if needs_them && !left_to_others.is_empty() {
            return Err(Error::stopped(format!("another run is reading {}", listed(&left_to_others))));
        }
        if let Some(routes) = routes.filter(|_| !resubmits) {
            inputs
                .iter()
                .try_for_each(|input| refuse_as_first_input(input, plan, routes.output.holds_tables(), context))?;
        }
        let admitted = inputs.iter().filter(|_| resubmits).map(|input| Resubmitted::admit(input, plan, context));
        let resubmitted: Vec<_> = admitted.collect::<Result<_>>()?;
        refuse_twins(&resubmitted)?;
        Ok(Intake { inputs, resubmitted, left_to_others, _claim: claim })
    }
}

pub(super) fn find_inputs<'a>(
    run: &mut Run<'a>,
    left_behind: LeftBehind,
    context: &Context<'_>,
) -> Result<Vec<Input<'a>>> {
    let settings = &run.job.plan.job.input;
    let (folder, given) = match std::mem::take(&mut run.inputs) {
        none if none.is_empty() => {
            (&*run.job.folder, settings.path.iter().map(|p| GivenInput::Path(p.into())).collect())
        }
        given => (Path::new(""), given),
    };
    inputs::find(
        given,
        &Search { folder, if_none: settings.if_none, left_behind, own: &|| own_files(run, context), context },
    )
}

/// All the files that the job and the call write. A path that cannot be resolved is left out: nothing was written
/// there.
fn own_files(run: &Run<'_>, context: &Context<'_>) -> OwnFiles {
    // The job is read again from its text, since `Job::without_deliveries` removes its paths from the plan.
    let written = run.job.source.parse().unwrap_or_else(|_| run.job.plan.job.clone());
    let template = |folder: &Path, path: &Path| Template::new(folder, path, Timestamp::UNIX_EPOCH, context).ok();
    let of_job = |key: &Option<String>| template(&run.job.folder, Path::new(key.as_ref()?));
    let of_call = |path: Option<&Path>| template(Path::new(""), path?);
    let mut own = OwnFiles::new(of_job(&written.input.move_to));
    own.resubmits = run.mode == Mode::Resubmit;
    own.numbers_outputs = written.input.once;
    let records: Vec<_> = written.record.iter().map(|record| record.name()).chain(["headers"]).collect();
    for output in [of_job(&written.output.to), of_call(run.output.as_deref())].into_iter().flatten() {
        own.add_output(output, &records);
    }
    let rejects = [
        of_job(&written.rejects.to),
        of_call(run.rejects.as_deref()),
        of_call(Some(Path::new(&written.input.format.default_rejects()))),
    ];
    for rejects in rejects.into_iter().flatten() {
        own.add_rejects(rejects.clone().protected_by(&written.pgp, false), &records);
        own.add_rejects(rejects, &records);
    }
    for sheet in [of_job(&written.rejects.sheet), of_call(run.reject_sheet.as_deref())].into_iter().flatten() {
        own.add_sheet(sheet.clone().protected_by(&written.pgp, false), &records);
        own.add_sheet(sheet, &records);
    }
    let named =
        run.report.iter().chain(&run.repairs).filter_map(|path| Endpoint::new(Path::new(""), path, context).ok());
    let read = run.job.file.as_deref().into_iter().chain(run.job.list_files());
    named.chain(read.map(Endpoint::local)).for_each(|endpoint| own.add_file(&endpoint));
    own
}
