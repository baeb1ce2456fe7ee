//! Runs the asynchronous client, and limits each wait for it.

use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use super::settings::Settings;
use crate::postgres::failure::PostgresFailure;

/// How long to wait for the server.
#[derive(Clone, Copy)]
pub(in crate::postgres) struct Timeout {
    /// The URL's parameter that sets it.
    parameter: &'static str,
    /// Zero means for ever.
    seconds: u64,
}

impl Timeout {
    pub(in crate::postgres) fn of(settings: &Settings, parameter: &'static str, usual: u64) -> Result<Timeout, String> {
        // As in libpq, a negative number is the same as 0.
        let is_negative = settings.get(parameter).is_some_and(|text| text.trim().parse::<i32>().is_ok_and(|n| n < 0));
        let seconds = if is_negative { 0 } else { settings.number(parameter)?.map_or(usual, u64::from) };
        Ok(Timeout { parameter, seconds })
    }
}

/// The thread that works the socket, so that rows travel while the next are read.
pub(in crate::postgres) struct Driver(Option<Runtime>);

impl Driver {
    pub(in crate::postgres) fn start() -> Result<Driver, PostgresFailure> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        Ok(Driver(Some(runtime.map_err(|error| PostgresFailure::Stopped(error.to_string()))?)))
    }

    pub(super) fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("it is taken only on drop")
    }

    pub(in crate::postgres) fn wait<T>(
        &self,
        timeout: Timeout,
        step: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, PostgresFailure> {
        let Timeout { parameter, seconds } = timeout;
        let limit = if seconds == 0 { Duration::MAX } else { Duration::from_secs(seconds) };
        match self.runtime().block_on(async { tokio::time::timeout(limit, step).await }) {
            Ok(done) => done.map_err(PostgresFailure::Client),
            Err(_) => Err(PostgresFailure::Stopped(format!(
                "no answer in {seconds} seconds; to wait longer, raise `{parameter}` in the URL"
            ))),
        }
    }
}

impl Drop for Driver {
    /// A plain drop would wait for a name lookup that has timed out.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
