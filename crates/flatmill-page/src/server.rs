//! Starts and stops the server.

use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::routes::{Guard, router};
use crate::state::Session;

/// A server that listens on 127.0.0.1, on threads of its own.
pub struct Server {
    runtime: Runtime,
    address: String,
    /// Holds uploads and results.
    folder: TempDir,
}

impl Server {
    /// `job` is the file that Save writes, or the name of a built-in layout. With port 0, a free port is picked.
    pub fn start(job: Option<&Path>, port: u16) -> Result<Server> {
        let failed = |cause: io::Error| Error::stopped("cannot start the server").because(cause);
        let folder = private_folder().map_err(Error::spooling)?;
        let session = Session::new(job, folder.path())?;

        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(failed)?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port))).map_err(|cause| {
            Error::stopped(format!("cannot listen on port {port} (`--port 0` picks a free one)")).because(cause)
        })?;
        let guard = Guard::new(listener.local_addr().map_err(failed)?.port()).map_err(failed)?;
        let address = guard.address();
        runtime.spawn(axum::serve(listener, router(Arc::new(session), Arc::new(guard))).into_future());
        Ok(Server { runtime, address, folder })
    }

    /// The page's address, with the token that lets a browser in.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Stops serving without waiting for any request, and removes all uploads and results.
    pub fn stop(self) -> Result<()> {
        self.runtime.shutdown_background();
        self.folder.close().map_err(Error::spooling)
    }
}

fn private_folder() -> io::Result<TempDir> {
    let mut folder = tempfile::Builder::new();
    #[cfg(unix)]
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    folder.prefix("flatmill-ui-").tempdir()
}
