//! libpq's levels of trust in a server's certificate, with rustls.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    /// The connection is only encrypted.
    Nothing,
    Chain,
    ChainAndName,
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    /// Whether the server must prove that it has the certificate's key. rustls cannot check that for the
    /// X.509 version 1 that many private servers have, so it is spared where it would prove nothing.
    needs_key: bool,
    roots: RootCertStore,
    /// The operator's file. A self-signed certificate in it is trusted as the server's own, too.
    given: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

/// Without `roots_file`, the web's authorities are trusted. `is_bound` is for a login that is tied to the certificate.
pub fn connector(
    check: Check,
    roots_file: Option<&str>,
    is_bound: bool,
) -> Result<MakeRustlsConnect> {
    let (mut roots, mut given) = (RootCertStore::empty(), Vec::new());
    match roots_file.filter(|_| check != Check::Nothing) {
        Some(path) => {
            let file = fs::read(path).with_context(|| format!("cannot read sslrootcert {path}"))?;
            given = CertificateDer::pem_slice_iter(&file).flatten().collect();
            let (added, _) = roots.add_parsable_certificates(given.iter().cloned());
            ensure!(
                added > 0,
                "sslrootcert {path} has no certificate in PEM form"
            );
        }
        None => {
            // Anyone can get a certificate from those, for a name of their own.
            ensure!(
                check != Check::Chain,
                "sslmode=verify-ca needs sslrootcert=FILE; verify-full does not"
            );
            roots.roots = webpki_roots::TLS_SERVER_ROOTS.into();
        }
    }
    #[expect(
        deprecated,
        reason = "it lacks post-quantum key exchange, but builds far faster than aws-lc"
    )]
    let provider = Arc::new(ring::default_provider());
    let verifier = Verifier {
        check,
        needs_key: is_bound || check != Check::Nothing,
        roots,
        given,
        algorithms: provider.signature_verification_algorithms,
    };
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    // `sslnegotiation=direct` needs it.
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok(MakeRustlsConnect::new(config))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = || ParsedCertificate::try_from(certificate);
        if self.check != Check::Nothing && !self.given.contains(certificate) {
            verify_server_cert_signed_by_trust_anchor(
                &parsed()?,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        if self.check == Check::ChainAndName {
            verify_server_name(&parsed()?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.needs_key {
            true => verify_tls12_signature(message, certificate, signed, &self.algorithms),
            false => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.needs_key {
            true => verify_tls13_signature(message, certificate, signed, &self.algorithms),
            false => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
