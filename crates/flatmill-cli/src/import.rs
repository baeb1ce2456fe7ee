//! `flatmill import`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flatmill_core::error::{Error, Result};
use flatmill_core::job::JOB_SIZE_LIMIT;
use flatmill_import::{Imported, Kind};

use crate::written_job;

const EXAMPLES: &str = "Examples:
  flatmill import layout.csv -o job.toml
  flatmill import payment.cpy --encoding cp500 > job.toml
  flatmill import customer.cpy --include copylib > job.toml";

/// Print a job translated from another tool's layout
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The layout; `-` is standard input
    file: PathBuf,
    /// The kind of layout [default: told from its contents]
    #[arg(long, value_name = "KIND")]
    #[arg(value_parser = PossibleValuesParser::new(Kind::ALL.map(Kind::name)).try_map(|word| word.parse::<Kind>()))]
    from: Option<Kind>,
    /// The encoding of the data that the job will read
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// A folder with the members that COPY names, after the layout's own; may be repeated
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    include: Vec<PathBuf>,
    /// Where the job goes [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) fn import(args: Args) -> ExitCode {
    written_job::deliver(&args.file, args.output.as_deref(), || translate(&args))
}

fn translate(args: &Args) -> Result<Imported> {
    let (name, file) = match args.file.to_str() {
        Some("-") => ("standard input".into(), Ok(Box::new(io::stdin()) as Box<dyn Read>)),
        _ => (args.file.display().to_string(), File::open(&args.file).map(|file| Box::new(file) as _)),
    };
    let mut bytes = Vec::new();
    file.and_then(|file| file.take(JOB_SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::invalid(format!("cannot read the layout {name}")).because(cause))?;
    flatmill_import::import_with_folders(&name, &bytes, args.from, args.encoding.as_deref(), &folders(args)?)
}

/// The layout's own folder, if it is a file, and then those of `--include`.
fn folders(args: &Args) -> Result<Vec<PathBuf>> {
    if let Some(wrong) = args.include.iter().find(|folder| !folder.is_dir()) {
        return Err(Error::invalid(format!("`--include` names {}, which is no folder", wrong.display())));
    }
    let own = args.file.parent().filter(|_| args.file.as_os_str() != "-");
    Ok(own.map(PathBuf::from).into_iter().chain(args.include.iter().cloned()).collect())
}
