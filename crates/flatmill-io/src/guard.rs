//! Turns the panics of decoding libraries into errors, since a damaged file can cause them.

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// A panic inside `work` is not printed. Any other still is.
pub(crate) fn guarded<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                usual(panic);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(damaged(words.unwrap_or("it cannot be decoded")))
    })
}

/// The error for a file that is not well formed. `detail` may quote the file.
pub(crate) fn damaged(detail: impl ToString) -> io::Error {
    use flatmill_core::problem::show::{Escaped, first_chars};
    let detail = detail.to_string();
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("it is damaged or cut short ({})", Escaped(first_chars(&detail, 200))),
    )
}
