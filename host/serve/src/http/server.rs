//! Accepts connections, within limits that keep slow clients from holding the port.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use socket2::{Domain, SockRef, Socket, Type};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;

/// The request line and all headers. A longer request gets 431.
const HEAD_BYTES: usize = 32 << 10;
/// To send a request's head, and also how long an idle connection is kept.
const HEAD_TIME: Duration = Duration::from_secs(20);
/// A client whose socket takes nothing for this long is cut off...
const STALL_TIME: Duration = Duration::from_secs(10);
/// ...and the kernel holds about this much for it until then.
const SEND_BUFFER_BYTES: usize = 256 << 10;
/// Connections that wait to be accepted. The system may lower it, as Linux does to `somaxconn`.
const BACKLOG: i32 = 16_384;

/// The standard library's backlog of 128 would drop most of a crowd that reconnects.
pub fn listen(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

/// Past `connections`, further ones wait in the kernel's queue.
pub async fn serve(
    mut listener: TcpListener,
    router: Router,
    connections: usize,
) -> io::Result<()> {
    let slots = Arc::new(Semaphore::new(connections));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIME)
        .max_header_size(HEAD_BYTES)
        .max_buf_size(2 * HEAD_BYTES);
    loop {
        let slot = slots
            .clone()
            .acquire_owned()
            .await
            .map_err(io::Error::other)?;
        let (stream, _) = Listener::accept(&mut listener).await;
        // These fail only on a connection that is already dead.
        let _ = stream.set_nodelay(true);
        let _ = SockRef::from(&stream).set_send_buffer_size(SEND_BUFFER_BYTES);
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(STALL_TIME));
        let service = TowerToHyperService::new(router.clone());
        let connection = http
            .serve_connection(TokioIo::new(Box::pin(stream)), service)
            .with_upgrades();
        tokio::spawn(async move {
            let _slot = slot;
            connection.await
        });
    }
}
