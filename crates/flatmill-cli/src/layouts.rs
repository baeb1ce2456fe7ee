//! `flatmill layouts`.

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;

use crate::log::print;

const EXAMPLES: &str = "Examples:
  flatmill run nacha payroll.ach --record entry
  flatmill layouts nacha > my-nacha.toml";

/// List the built-in jobs, or print one; a name may stand wherever a job file does
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The layout to print
    #[arg(value_parser = PossibleValuesParser::new(flatmill::layouts().map(|(name, _)| name)))]
    name: Option<String>,
}

pub(crate) fn layouts(args: Args) -> ExitCode {
    let listed = |(name, job): (&str, &str)| format!("{name:<12}{}\n", flatmill::layout_title(job));
    let text: String = match flatmill::layouts().find(|(name, _)| Some(*name) == args.name.as_deref()) {
        Some((_, job)) => job.into(),
        None => flatmill::layouts().map(listed).collect(),
    };
    print(text.as_bytes())
}
