//! Which certificates a channel trusts.

use std::{error::Error, sync::Arc};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, OtherError, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use tokio::sync::OnceCell;

type BoxError = Box<dyn Error + Send + Sync>;

/// The system's roots take tens of milliseconds to read, so that waits for the first connection with TLS.
pub(crate) async fn client_config() -> Result<ClientConfig, BoxError> {
    static CONFIG: OnceCell<ClientConfig> = OnceCell::const_new();
    CONFIG.get_or_try_init(|| async { tokio::task::spawn_blocking(load).await? }).await.cloned()
}

fn load() -> Result<ClientConfig, BoxError> {
    let (trusted, mut roots) = (rustls_native_certs::load_native_certs().certs, RootCertStore::empty());
    roots.add_parsable_certificates(trusted.iter().cloned());
    if roots.is_empty() {
        return Err("this machine has no root certificates; install ca-certificates or set SSL_CERT_FILE".into());
    }
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build()?;
    Ok(ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { usual, trusted }))
        .with_no_client_auth())
}

/// The usual verifier, except that a server may present a trusted root itself.
///
/// `openssl req -x509` marks what it makes as an authority, which the usual verifier refuses for a server. Allowing it gives
/// nobody more power, since whoever has the key of a trusted root can sign a certificate for any name.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl Verifier {
    /// Its dates have been checked by now, because webpki reads them before it looks whether it is an authority.
    fn verify_authority(&self, certificate: &CertificateDer<'_>, name: &ServerName<'_>) -> Result<(), rustls::Error> {
        if !self.trusted.iter().any(|root| root.as_ref() == certificate.as_ref()) {
            let advice =
                "the server's certificate is self-signed; to trust it, add it to the file that SSL_CERT_FILE names";
            return Err(rustls::Error::General(advice.into()));
        }
        match verify_server_name(&ParsedCertificate::try_from(certificate)?, name) {
            // By default that command lists no names.
            Err(rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. }))
                if presented.is_empty() =>
            {
                Ok(())
            }
            verdict => verdict,
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.usual.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(OtherError(cause))))
                if matches!(cause.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)) =>
            {
                self.verify_authority(certificate, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
