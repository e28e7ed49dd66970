//! Just enough HTTP/1.1, on a thread per connection.
//!
//! A server library would not let a test cut a reply short or drop every connection at once.

use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Request {
    pub method: String,
    pub path: String,
    pub authorization: Option<String>,
    pub body: Vec<u8>,
    keep_alive: bool,
}

pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: Vec<u8>,
    pub cut_short: bool,
}

impl Response {
    pub fn new(status: u16, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            content_type,
            body: body.into(),
            cut_short: false,
        }
    }

    /// A reply for which the real node names no type, so that its HTTP library's default applies.
    pub fn untyped(status: u16, body: &str) -> Self {
        Self::new(status, "text/html; charset=ISO-8859-1", body)
    }
}

/// The other end of a connection.
pub struct Client<'a>(&'a TcpStream);

impl Client<'_> {
    /// Also true once the server has stopped.
    pub fn is_gone(&self) -> bool {
        let peeked = self
            .0
            .set_nonblocking(true)
            .and_then(|()| self.0.peek(&mut [0]));
        let is_open = peeked.map_or_else(|error| error.kind() == ErrorKind::WouldBlock, |n| n > 0);
        self.0.set_nonblocking(false).is_err() || !is_open
    }
}

pub trait Handler: Send + Sync + 'static {
    fn handle(&self, request: &Request, client: &Client) -> Response;
}

/// Listens on loopback. Dropping it closes the port and every connection.
pub struct Server {
    address: SocketAddr,
    stopping: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Server {
    pub fn bind(port: u16, handler: Arc<impl Handler>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let address = listener.local_addr()?;
        let stopping = Arc::new(AtomicBool::new(false));
        let acceptor = thread::spawn({
            let stopping = stopping.clone();
            move || accept(&listener, &stopping, &handler)
        });
        Ok(Self {
            address,
            stopping,
            acceptor: Some(acceptor),
        })
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        // Only a connection wakes a thread that is blocked in `accept`.
        let _ = TcpStream::connect(self.address);
        if let Some(acceptor) = self.acceptor.take() {
            let _ = acceptor.join();
        }
    }
}

fn accept(listener: &TcpListener, stopping: &AtomicBool, handler: &Arc<impl Handler>) {
    let mut connections: Vec<Weak<TcpStream>> = Vec::new();
    for stream in listener.incoming() {
        if stopping.load(Ordering::SeqCst) {
            break;
        }
        let Ok(stream) = stream.map(Arc::new) else {
            continue;
        };
        connections.retain(|connection| connection.strong_count() > 0);
        connections.push(Arc::downgrade(&stream));
        let handler = handler.clone();
        thread::spawn(move || serve(&stream, &*handler));
    }
    for stream in connections.iter().filter_map(Weak::upgrade) {
        let _ = stream.shutdown(Shutdown::Both);
    }
}

fn serve(stream: &TcpStream, handler: &impl Handler) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(IDLE_TIMEOUT))?;
    let mut reader = BufReader::new(stream);
    loop {
        let request = read_request(&mut reader)?;
        let response = handler.handle(&request, &Client(stream));
        write_response(stream, &response, request.keep_alive)?;
        if response.cut_short || !request.keep_alive {
            return Ok(());
        }
    }
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Request> {
    let line = read_line(reader)?;
    let [method, path, version] = line.split(' ').collect::<Vec<_>>()[..] else {
        return Err(ErrorKind::InvalidData.into());
    };
    let mut request = Request {
        method: method.into(),
        path: path.into(),
        authorization: None,
        body: Vec::new(),
        keep_alive: version == "HTTP/1.1",
    };
    let (mut length, mut chunked) = (0, false);
    while let Some((name, value)) = read_line(reader)?.split_once(':') {
        let value = value.trim();
        match name.to_ascii_lowercase().as_str() {
            "authorization" => request.authorization = Some(value.into()),
            "connection" => request.keep_alive = !value.eq_ignore_ascii_case("close"),
            "content-length" => length = value.parse().map_err(io::Error::other)?,
            "transfer-encoding" => chunked = value.eq_ignore_ascii_case("chunked"),
            _ => {}
        }
    }
    reader
        .by_ref()
        .take(length)
        .read_to_end(&mut request.body)?;
    while chunked {
        let length = u64::from_str_radix(&read_line(reader)?, 16).map_err(io::Error::other)?;
        reader
            .by_ref()
            .take(length)
            .read_to_end(&mut request.body)?;
        read_line(reader)?;
        chunked = length > 0;
    }
    Ok(request)
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    reader
        .lines()
        .next()
        .unwrap_or_else(|| Err(ErrorKind::UnexpectedEof.into()))
}

fn write_response(mut stream: &TcpStream, response: &Response, keep_alive: bool) -> io::Result<()> {
    let Response {
        status,
        content_type,
        body,
        cut_short,
    } = response;
    let reason = match status {
        200 => "OK",
        400 => "Bad Request",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "Not Found",
        405 => "Method Not Allowed",
        503 => "Service Unavailable",
        _ => "Internal Server Error",
    };
    let challenge = if *status == 401 {
        "WWW-Authenticate: Basic realm=\"jsonrpc\"\r\n"
    } else {
        ""
    };
    let closing = if keep_alive {
        ""
    } else {
        "Connection: close\r\n"
    };
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} {reason}\r\n{challenge}{closing}\
         Content-Type: {content_type}\r\nContent-Length: {length}\r\n\r\n"
    );
    let body = if *cut_short {
        &body[..length / 2]
    } else {
        body
    };
    let mut parts = &mut [IoSlice::new(head.as_bytes()), IoSlice::new(body)][..];
    while !parts.is_empty() {
        match stream.write_vectored(parts) {
            Ok(written) => IoSlice::advance_slices(&mut parts, written),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
