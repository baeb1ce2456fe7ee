//! `flatmill ui`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;

use flatmill_core::error::{Error, Result};
use flatmill_page::Server;

use crate::exit;
use crate::log::say;

/// Build and test a job on a local web page, by looking at the file
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The job file that Save writes, which need not exist yet, or the name of a built-in layout
    job: Option<PathBuf>,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
    /// Print the page's address, but open no browser
    #[arg(long)]
    no_open: bool,
}

pub(crate) fn ui(args: Args) -> ExitCode {
    match serve(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("error: {error:#}"));
            exit::code(error.kind)
        }
    }
}

/// Serves until Ctrl-C or a request to terminate.
fn serve(args: &Args) -> Result<()> {
    let (interrupt, interrupted) = mpsc::channel();
    ctrlc::set_handler(move || _ = interrupt.send(()))
        .map_err(|cause| Error::stopped("cannot start the server").because(io::Error::other(cause)))?;
    let server = Server::start(args.job.as_deref(), args.port)?;
    let address = server.address();

    writeln!(io::stdout(), "{address}").map_err(|cause| Error::writing("standard output", cause))?;
    if !args.no_open
        && let Err(cause) = open::that_detached(address)
    {
        say(format_args!("warning: cannot open a browser, so open the address yourself: {cause}"));
    }
    say("Ctrl-C ends the server.");
    _ = interrupted.recv();
    server.stop()
}
