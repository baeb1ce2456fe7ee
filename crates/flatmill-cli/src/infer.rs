//! `flatmill infer`.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use flatmill_core::error::Error;
use flatmill_core::file::SharedFile;
use flatmill_core::problem::show::Escaped;
use flatmill_page::infer_stored_file;

use crate::written_job;

const EXAMPLES: &str = "Examples:
  flatmill infer payments.txt -o job.toml
  flatmill infer ledger.dat.gz --encoding cp037 > job.toml";

/// Print a job guessed from a fixed-width or delimited file, a workbook, Parquet or Arrow
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The file, which may be compressed; `-` is standard input
    input: PathBuf,
    /// The file's encoding, which is never guessed [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Where the job goes [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) fn infer(args: Args) -> ExitCode {
    let path = &args.input;
    let encoding = args.encoding.as_deref();
    written_job::deliver(path, args.output.as_deref(), || match path.to_string_lossy() {
        name if name == "-" => flatmill_import::infer("standard input", io::stdin(), encoding),
        name if name.contains("://") => {
            Err(Error::invalid("`infer` reads a local file, not a URL: download a sample first"))
        }
        name => {
            let file =
                File::open(path).and_then(SharedFile::of).map_err(|cause| Error::reading(Escaped(&name), cause))?;
            infer_stored_file(file, path, encoding)
        }
    })
}
