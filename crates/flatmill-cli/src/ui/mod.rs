//! `flatmill ui`: the page's server. `ui/src/api/types.ts` describes its routes.

mod catalogue;
mod download;
mod edit;
mod failure;
mod files;
mod found;
mod guard;
mod job;
mod page;
mod passwords;
mod preview;
mod routes;
mod sample;
mod saved;
mod session;
mod sketch;
mod starts;
mod test;
mod text;
mod tree;

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, mpsc};

use flatmill_core::error::{Error, Result};
use tokio::net::TcpListener;

use crate::exit;
use crate::log::say;
use guard::Guard;
use session::Session;

/// Build and test a job on a local web page, by looking at the file
#[derive(clap::Args)]
pub struct Args {
    /// The job file that Save writes, which need not exist yet, or the name of a built-in layout
    job: Option<PathBuf>,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
    /// Print the page's address, but open no browser
    #[arg(long)]
    no_open: bool,
}

pub fn ui(args: Args) -> ExitCode {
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
    let failed = |cause: io::Error| Error::stopped("cannot start the server").because(cause);
    let (interrupt, interrupted) = mpsc::channel();
    ctrlc::set_handler(move || _ = interrupt.send(())).map_err(|cause| failed(io::Error::other(cause)))?;
    let mut folder = tempfile::Builder::new();
    #[cfg(unix)]
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = folder.prefix("flatmill-ui-").tempdir().map_err(Error::spooling)?;
    let session = Session::new(args.job.as_deref(), folder.path())?;

    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(failed)?;
    let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, args.port))).map_err(|cause| {
        Error::stopped(format!("cannot listen on port {} (`--port 0` picks a free one)", args.port)).because(cause)
    })?;
    let guard = Guard::new(listener.local_addr().map_err(failed)?.port()).map_err(failed)?;
    let address = guard.address();
    runtime.spawn(axum::serve(listener, routes::router(Arc::new(session), Arc::new(guard))).into_future());

    writeln!(io::stdout(), "{address}").map_err(|cause| Error::writing("standard output", cause))?;
    if !args.no_open
        && let Err(cause) = open::that_detached(&address)
    {
        say(format_args!("warning: cannot open a browser, so open the address yourself: {cause}"));
    }
    say("Ctrl-C ends the server.");
    _ = interrupted.recv();
    runtime.shutdown_background();
    folder.close().map_err(Error::spooling)
}
