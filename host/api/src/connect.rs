//! Dials the host: by its Unix socket, or over TLS to the one certificate that the token names.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{self, ClientConfig, DigitallySignedStruct, SignatureScheme};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};

use crate::{ShortPath, TLS_NAME, Token};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that has been cut without a word is noticed after twice this.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

/// What every generated client is made from. Clones share one connection, which is dialled again after a break.
pub type Connection = InterceptedService<Channel, Bearer>;

#[derive(Clone, Debug)]
pub enum Target {
    /// Without a token, the host goes by the caller's Unix account.
    Socket { path: PathBuf, token: Option<Token> },
    /// `address` is `HOST:PORT`.
    Network { address: String, token: Token },
}

#[derive(Debug, thiserror::Error)]
#[error("no host answers at {place}: {cause}")]
pub struct ConnectError {
    pub place: String,
    pub cause: String,
}

/// The state folder where `HEDDLE_HOME` names none.
pub fn default_home() -> Option<PathBuf> {
    Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("heddle"))
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

impl Target {
    pub async fn connect(&self) -> Result<Connection, ConnectError> {
        let (place, token) = match self {
            Self::Socket { path, token } => (path.display().to_string(), token.as_ref()),
            Self::Network { address, token } => (address.clone(), Some(token)),
        };
        let target = self.clone();
        let dial = tower::service_fn(move |_| {
            let target = target.clone();
            async move { target.dial().await.map(TokioIo::new) }
        });
        let endpoint = Endpoint::from_static("http://heddle").connect_timeout(CONNECT_TIMEOUT);
        let channel = endpoint.http2_keep_alive_interval(KEEP_ALIVE).keep_alive_timeout(KEEP_ALIVE);
        let channel = channel.connect_with_connector(dial).await.map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            ConnectError { place, cause: causes.last().map(ToString::to_string).unwrap_or_default() }
        })?;
        Ok(InterceptedService::new(channel, Bearer::new(token)))
    }

    async fn dial(self) -> io::Result<Box<dyn Stream>> {
        match self {
            Self::Socket { path, .. } => match async { UnixStream::connect(&ShortPath::to(&path)?).await }.await {
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
                    Err(io::Error::new(error.kind(), "start one with `heddle serve --local`, or set HEDDLE_HOME"))
                }
                stream => Ok(Box::new(stream?)),
            },
            Self::Network { address, token } => {
                let stream = TcpStream::connect(address).await?;
                stream.set_nodelay(true)?;
                let name = ServerName::try_from(TLS_NAME).map_err(io::Error::other)?;
                Ok(Box::new(TlsConnector::from(tls_config(token)?).connect(name, stream).await?))
            }
        }
    }
}

#[derive(Clone)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Bearer {
    fn new(token: Option<&Token>) -> Self {
        let value = |token: &Token| format!("Bearer {}", token.reveal()).parse().expect("a token is ASCII");
        let mut value: Option<AsciiMetadataValue> = token.map(value);
        value.iter_mut().for_each(|value| value.set_sensitive(true));
        Self(value)
    }
}

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

fn tls_config(token: Token) -> io::Result<Arc<ClientConfig>> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let pinned = Arc::new(Pinned { token, algorithms: provider.signature_verification_algorithms });
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let mut config =
        builder.map_err(io::Error::other)?.dangerous().with_custom_certificate_verifier(pinned).with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config))
}

#[derive(Debug)]
struct Pinned {
    token: Token,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _intermediates: &[CertificateDer],
        _name: &ServerName,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let stranger = || rustls::Error::General("the token was not issued by the host at that address".into());
        self.token.trusts(certificate).then(ServerCertVerified::assertion).ok_or_else(stranger)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
