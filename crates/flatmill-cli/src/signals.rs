//! Ctrl-C, and requests to terminate.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use flatmill::Run;

use crate::exit::INTERRUPTED;

/// How long a run has to remove what it staged. One that waits on a silent pipe never sees that it is cancelled.
const GRACE: Duration = Duration::from_secs(2);

static CANCELLED: AtomicBool = AtomicBool::new(false);
static DELIVERING: AtomicBool = AtomicBool::new(false);

/// The same run, which a signal cancels unless its delivery has begun.
pub(crate) fn watch(run: Run<'_>) -> Run<'_> {
    // Without a handler the signal still ends the process, only less tidily.
    keeping_nohup(|| _ = ctrlc::set_handler(on_signal));
    run.cancel_on(&CANCELLED).announce_delivery(&DELIVERING)
}

fn on_signal() {
    CANCELLED.store(true, Ordering::SeqCst);
    loop {
        std::thread::sleep(GRACE);
        if !DELIVERING.load(Ordering::SeqCst) {
            flatmill_io::s3::abort_uploads();
            process::exit(INTERRUPTED.into());
        }
    }
}

/// Sets handlers, but leaves a hang-up ignored if `nohup` has made it so.
#[cfg(unix)]
fn keeping_nohup(set_handlers: impl FnOnce()) {
    // SAFETY: neither call installs code to run, and the second restores what the first found.
    let before = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    set_handlers();
    if before == libc::SIG_IGN {
        // SAFETY: as above.
        unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    }
}

#[cfg(not(unix))]
fn keeping_nohup(set_handlers: impl FnOnce()) {
    set_handlers();
}
