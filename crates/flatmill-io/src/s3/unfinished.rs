//! The uploads of this process that are neither completed nor aborted. A store charges for their parts until they are.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::client::Client;
use super::request::Request;

const ABORTS_AT_ONCE: usize = 32;
/// How long a process that is about to end waits for them all.
const PATIENCE: Duration = Duration::from_secs(20);

type Aborts = BTreeMap<String, (Arc<Client>, Request)>;

/// By each upload's mark, the request that aborts it.
fn aborts() -> MutexGuard<'static, Aborts> {
    static ABORTS: Mutex<Aborts> = Mutex::new(BTreeMap::new());
    ABORTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn remember(mark: &str, client: &Arc<Client>, abort: Request) {
    aborts().insert(mark.into(), (client.clone(), abort));
}

pub(super) fn forget(mark: &str) {
    aborts().remove(mark);
}

/// Aborts them all, for a process that is about to end though a run is still waiting for something.
pub fn abort_uploads() {
    // The lock is held, so that the run cannot end the process halfway through.
    let aborts = aborts();
    let Some((client, _)) = aborts.values().next() else { return };
    let all = stream::iter(aborts.values()).for_each_concurrent(ABORTS_AT_ONCE, |(client, abort)| client.tidy(abort));
    client.runtime().block_on(async { _ = tokio::time::timeout(PATIENCE, all).await });
}
