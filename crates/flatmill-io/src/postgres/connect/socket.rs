//! Opens the socket to one address.

use std::io;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use super::hosts::Host;
use super::settings::Settings;

pub(super) trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<S: AsyncRead + AsyncWrite + Unpin + Send> Stream for S {}

pub(super) type Socket = Box<dyn Stream>;

/// How a TCP connection notices that the server has gone.
pub(super) struct SocketOptions {
    keepalive: Option<TcpKeepalive>,
    /// How long sent data may go unacknowledged. As in libpq, only Linux has this.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    user_timeout: Option<Duration>,
}

impl SocketOptions {
    pub(super) fn of(settings: &Settings) -> Result<SocketOptions, String> {
        // Zero leaves each of these at the system's default.
        let positive = |name| settings.number(name).map(|number| number.filter(|&number| number > 0));
        let mut keepalive = TcpKeepalive::new();
        if let Some(seconds) = positive("keepalives_idle")? {
            keepalive = keepalive.with_time(Duration::from_secs(seconds.into()));
        }
        if let Some(seconds) = positive("keepalives_interval")? {
            keepalive = keepalive.with_interval(Duration::from_secs(seconds.into()));
        }
        if let Some(count) = positive("keepalives_count")? {
            keepalive = keepalive.with_retries(count);
        }
        Ok(SocketOptions {
            keepalive: (settings.number("keepalives")? != Some(0)).then_some(keepalive),
            user_timeout: positive("tcp_user_timeout")?.map(|milliseconds| Duration::from_millis(milliseconds.into())),
        })
    }

    /// A host without an address is the folder of a Unix socket.
    pub(super) async fn open(&self, host: &Host) -> io::Result<Socket> {
        let Some(address) = host.address else {
            #[cfg(unix)]
            return Ok(Box::new(
                tokio::net::UnixStream::connect(format!("{}/.s.PGSQL.{}", host.name, host.port)).await?,
            ));
            #[cfg(not(unix))]
            return Err(io::ErrorKind::Unsupported.into());
        };
        let stream = TcpStream::connect((address, host.port)).await?;
        stream.set_nodelay(true)?;
        let socket = SockRef::from(&stream);
        if let Some(keepalive) = &self.keepalive {
            socket.set_tcp_keepalive(keepalive)?;
        }
        #[cfg(target_os = "linux")]
        socket.set_tcp_user_timeout(self.user_timeout)?;
        Ok(Box::new(stream))
    }
}
