//! `flatmill infer`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_import::Imported;
use flatmill_io::file::{Compression, unpack};

use crate::made;

const EXAMPLES: &str = "Examples:
  flatmill infer payments.txt -o job.toml
  flatmill infer ledger.dat.gz --encoding cp037 > job.toml";

/// Print a job guessed from a fixed-width or delimited file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file, which may be compressed; `-` is standard input
    input: PathBuf,
    /// The file's encoding, which is never guessed [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Where the job goes [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn infer(args: Args) -> ExitCode {
    let (path, encoding) = (&args.input, args.encoding.as_deref());
    made::deliver(path, args.output.as_deref(), || match path.to_string_lossy() {
        name if name == "-" => flatmill_import::infer("standard input", io::stdin(), encoding),
        name => guess(File::open(path).map_err(|cause| Error::reading(Escaped(&name), cause))?, path, encoding),
    })
}

/// `path` names the file, and says how it is packed.
pub fn guess(file: File, path: &Path, encoding: Option<&str>) -> Result<Imported> {
    let name = path.to_string_lossy();
    let failure = |cause| Error::reading(Escaped(&name), cause);
    let is_zip = path.extension().is_some_and(|found| found.eq_ignore_ascii_case("zip"));
    let is_stream = file.metadata().map(|found| !found.is_file() && !found.is_dir()).map_err(failure)?;
    if !is_stream && !is_zip && Compression::of(path) == Compression::None {
        return flatmill_import::infer_file(&name, &file, encoding, None);
    }
    let mut entries = unpack(file, path, Default::default()).map_err(failure)?;
    let first = entries.next().unwrap_or(Err(io::Error::other("it holds no file"))).map_err(failure)?;
    let name = first.name.map_or(name.to_string(), |inner| format!("{name}/{inner}"));
    let mut inferred = flatmill_import::infer(&name, first.reader, encoding)?;
    if entries.next().is_some() {
        inferred.warnings.push(format!("only {} was read, the archive's first file", Escaped(&name)));
    }
    Ok(inferred)
}
