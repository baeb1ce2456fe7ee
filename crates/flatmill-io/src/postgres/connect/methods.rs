//! `require_auth`: the methods by which the server may ask for the login.
//!
//! The client answers whatever the server asks. So the server's first message is looked at on its way there, and the
//! connection fails before a password can leave by a method that is not allowed.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

use super::settings::Settings;
use super::socket::Socket;

/// Each method, and its number in the protocol. The client refuses the last three itself.
const METHODS: [(&str, u32); 7] =
    [("none", 0), ("password", 3), ("md5", 5), ("scram-sha-256", 10), ("gss", 7), ("sspi", 9), ("oauth", u32::MAX)];
/// A request starts with `R`, its length and the method's number.
const REQUEST_START: usize = 9;

/// The methods that are not allowed.
#[derive(Clone)]
pub(super) struct Forbidden(Vec<(&'static str, u32)>);

impl Forbidden {
    /// The parameter lists either the allowed methods, or the forbidden ones with a `!` before each.
    pub(super) fn of(settings: &Settings) -> Result<Forbidden, String> {
        let listed = settings.list("require_auth");
        let negated: Option<Vec<_>> = listed.iter().map(|name| name.strip_prefix('!')).collect();
        let lists_forbidden = negated.is_some();
        let names = negated.unwrap_or(listed);
        if !names.iter().all(|name| METHODS.iter().any(|(known, _)| known == name)) {
            let known = METHODS.map(|(name, _)| name).join(", ");
            return Err(settings
                .refusal("require_auth", &format!("must list some of {known}, or only exclusions such as !md5")));
        }
        Ok(Forbidden(METHODS.into_iter().filter(|(name, _)| names.contains(name) == lists_forbidden).collect()))
    }

    /// Puts the watch on a socket, and on the TLS session that may be made over it.
    pub(super) fn watch<T>(&self, socket: Socket, tls: T, mode: SslMode) -> (Watched<Socket>, WatchedTls<T>) {
        // Unless TLS is off, the server first says in one byte whether it has TLS.
        let before_request = usize::from(mode != SslMode::Disable);
        (Watched { stream: socket, forbidden: self.clone(), before_request, seen: Vec::new() }, WatchedTls(tls))
    }

    fn check(&self, request: &[u8]) -> io::Result<()> {
        let is_asked = |number: &u32| request.starts_with(b"R") && request.ends_with(&number.to_be_bytes());
        match self.0.iter().find(|(_, number)| is_asked(number)) {
            Some((name, _)) => {
                Err(io::Error::other(format!("its method of login is `{name}`, which `require_auth` forbids")))
            }
            None => Ok(()),
        }
    }
}

pub(super) struct Watched<S> {
    stream: S,
    forbidden: Forbidden,
    /// How many bytes come before the server's first message.
    before_request: usize,
    /// What has come, up to the method's number.
    seen: Vec<u8>,
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<S> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let Watched { stream, forbidden, before_request, seen } = self.get_mut();
        let start = buffer.filled().len();
        ready!(Pin::new(stream).poll_read(context, buffer))?;
        let missing = *before_request + REQUEST_START - seen.len();
        let new = &buffer.filled()[start..];
        seen.extend(new.iter().take(missing));
        let has_just_come = (1..=new.len()).contains(&missing);
        Poll::Ready(if has_just_come { forbidden.check(&seen[*before_request..]) } else { Ok(()) })
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl<S: TlsStream + Unpin> TlsStream for Watched<S> {
    fn channel_binding(&self) -> ChannelBinding {
        self.stream.channel_binding()
    }
}

/// Makes the handshake on the bare socket, and moves the watch to what is decrypted.
pub(super) struct WatchedTls<T>(T);

impl<T: TlsConnect<Socket, Future: Send> + 'static> TlsConnect<Watched<Socket>> for WatchedTls<T> {
    type Stream = Watched<T::Stream>;
    type Error = T::Error;
    type Future = BoxFuture<'static, Result<Self::Stream, T::Error>>;

    fn connect(self, Watched { stream, forbidden, .. }: Watched<Socket>) -> Self::Future {
        let watched = |stream| Watched { stream, forbidden, before_request: 0, seen: Vec::new() };
        Box::pin(self.0.connect(stream).map_ok(watched))
    }
}
