//! An Electrum server's address, and a connection to it by TCP or TLS.

use std::fmt;
use std::io::{Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use bitcoin::hashes::{Hash, sha256};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::{
    ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme,
    StreamOwned,
};

use crate::routable::is_routable;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);

/// `tcp://HOST:PORT`, `ssl://HOST:PORT`, or `ssl://HOST:PORT?sha256=FINGERPRINT`.
#[derive(Clone)]
pub struct ElectrumServer {
    host: String,
    port: u16,
    is_encrypted: bool,
    /// Of the certificate. It replaces the check against public authorities.
    fingerprint: Option<[u8; 32]>,
}

pub trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

impl FromStr for ElectrumServer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "write a server as tcp://HOST:PORT or ssl://HOST:PORT";
        let (scheme, rest) = text.trim().split_once("://").ok_or(SHAPE)?;
        let is_encrypted = match &*scheme.to_ascii_lowercase() {
            "tcp" => false,
            "ssl" | "tls" => true,
            _ => return Err(SHAPE),
        };
        let (address, pin) = rest
            .split_once("?sha256=")
            .map_or((rest, None), |(a, b)| (a, Some(b)));
        let (host, port) = address
            .trim_end_matches('/')
            .rsplit_once(':')
            .ok_or(SHAPE)?;
        let fingerprint = pin.map(|pin| const_hex::decode_to_array(pin.replace(':', "")));
        if fingerprint.is_some() && !is_encrypted {
            return Err("a fingerprint needs ssl://");
        }
        Ok(Self {
            host: host.trim_matches(['[', ']']).into(),
            port: port.parse().or(Err(SHAPE))?,
            is_encrypted,
            fingerprint: fingerprint.transpose().or(Err(
                "a fingerprint is 64 hex digits, with or without colons",
            ))?,
        })
    }
}

impl fmt::Display for ElectrumServer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl ElectrumServer {
    /// Whether its name shows it to be on this machine or its network.
    pub(super) fn is_local(&self) -> bool {
        (self.host.parse()).map_or(!self.host.contains('.'), |it| !is_routable(it))
    }

    pub(super) fn connect(&self) -> Result<Box<dyn Stream>> {
        let mut tries = (&*self.host, self.port)
            .to_socket_addrs()?
            .map(|it| TcpStream::connect_timeout(&it, CONNECT_TIMEOUT));
        let first = tries.next().context("its name has no address")?;
        let socket = first.or_else(|error| tries.flatten().next().ok_or(error))?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(SILENCE_TIMEOUT))?;
        socket.set_write_timeout(Some(SILENCE_TIMEOUT))?;
        if !self.is_encrypted {
            return Ok(Box::new(socket));
        }
        #[expect(
            deprecated,
            reason = "it lacks post-quantum key exchange, but builds far faster than aws-lc"
        )]
        let provider = Arc::new(ring::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let config =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let config = match self.fingerprint {
            Some(pin) => config
                .dangerous()
                .with_custom_certificate_verifier(Arc::new(Pinned(pin, algorithms))),
            None => config.with_root_certificates(RootCertStore {
                roots: webpki_roots::TLS_SERVER_ROOTS.into(),
            }),
        };
        let name = ServerName::try_from(self.host.clone())?;
        let mut tls = StreamOwned::new(
            ClientConnection::new(Arc::new(config.with_no_client_auth()), name)?,
            socket,
        );
        (tls.conn.complete_io(&mut tls.sock)).context(
            "TLS failed; a self-signed certificate needs ?sha256=FINGERPRINT after the port",
        )?;
        Ok(Box::new(tls))
    }
}

/// Accepts one certificate, from a server that proves that it has its key.
#[derive(Debug)]
struct Pinned([u8; 32], WebPkiSupportedAlgorithms);

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = sha256::Hash::hash(certificate);
        match found.to_byte_array() == self.0 {
            true => Ok(ServerCertVerified::assertion()),
            false => Err(rustls::Error::General(format!(
                "its fingerprint is {found}"
            ))),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.1)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature_with_raw_key(message, &public_key(certificate)?, signature, &self.1)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.1.supported_schemes()
    }
}

/// Many self-signed certificates are of X.509 version 1, which rustls reads only as a root.
fn public_key(
    certificate: &CertificateDer,
) -> Result<SubjectPublicKeyInfoDer<'static>, rustls::Error> {
    const SEQUENCE: u8 = 0x30;
    let mut store = RootCertStore::empty();
    store.add(certificate.clone())?;
    let content = &*store.roots[0].subject_public_key_info;
    let header: &[u8] = match (content.len() as u16).to_be_bytes() {
        [0, length @ ..0x80] => &[SEQUENCE, length],
        [0, length] => &[SEQUENCE, 0x81, length],
        [high, low] => &[SEQUENCE, 0x82, high, low],
    };
    Ok([header, content].concat().into())
}
