//! Accepts connections: on the Unix socket, and over TLS if the host is given an address.

use std::convert::Infallible;
use std::fs::{self, Permissions};
use std::hash::{BuildHasher, Hash, RandomState};
use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use heddle_api::ShortPath;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use nix::unistd::{Uid, geteuid};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tower::Layer;

use super::gate::Peer;
use crate::access::account_name;
use crate::home::Home;
use crate::{ServerError, Shared};

/// A connection that has made no authenticated call by then is closed.
const TIME_TO_AUTHENTICATE: Duration = Duration::from_secs(20);
const MAX_STRANGERS_FROM_ONE_PLACE: usize = 512;
const MAX_STREAMS: u32 = 256;
const KEEP_ALIVE: Duration = Duration::from_secs(30);

pub struct Listeners {
    path: PathBuf,
    socket: UnixListener,
    network: Option<(TcpListener, TlsAcceptor)>,
}

impl Listeners {
    pub async fn bind(home: &Home, address: Option<&str>) -> Result<Self, ServerError> {
        let at = |place: String| move |cause| ServerError::Listen { place, cause };
        let network = match address {
            Some(address) => Some(bind_network(home, address).await.map_err(at(address.into()))?),
            None => None,
        };
        let path = heddle_api::socket_path(&home.folder);
        // We hold the folder's lock, so one that is there was left by a host that is gone.
        fs::remove_file(&path).ok();
        let bound = ShortPath::to(&path).and_then(|path| {
            let socket = UnixListener::bind(&path)?;
            // Anybody may knock: the gate goes by who they are.
            fs::set_permissions(path, Permissions::from_mode(0o666)).map(|()| socket)
        });
        Ok(Self { socket: bound.map_err(at(path.display().to_string()))?, path, network })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.network.as_ref()?.0.local_addr().ok()
    }

    pub async fn serve(&self, shared: &Arc<Shared>) -> Infallible {
        let (router, porch) = (super::router(shared), Porch::new());
        loop {
            let accepted = tokio::select! {
                accepted = self.accept_local(&router, &porch) => accepted,
                accepted = self.accept_remote(&router, &porch) => accepted,
            };
            if let Err(error) = accepted {
                tracing::warn!("a connection could not be accepted: {error}");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }

    async fn accept_local(&self, router: &Router, porch: &Porch) -> io::Result<()> {
        let (stream, _) = self.socket.accept().await?;
        let (id, router) = (Uid::from_raw(stream.peer_cred()?.uid()), router.clone());
        let place = porch.enter(id.as_raw());
        if place.is_some() || id == geteuid() {
            tokio::spawn(async move {
                let Ok(account) = tokio::task::spawn_blocking(move || account_name(id)).await else { return };
                converse(stream, router, Peer::new(Some(account), place)).await;
            });
        }
        Ok(())
    }

    async fn accept_remote(&self, router: &Router, porch: &Porch) -> io::Result<()> {
        let Some((listener, tls)) = &self.network else { return std::future::pending().await };
        let (stream, from) = listener.accept().await?;
        let Some(place) = porch.enter(from.ip()) else { return Ok(()) };
        stream.set_nodelay(true)?;
        let (handshake, router) = (tls.accept(stream), router.clone());
        tokio::spawn(async move {
            if let Ok(Ok(stream)) = timeout(TIME_TO_AUTHENTICATE, handshake).await {
                converse(stream, router, Peer::new(None, Some(place))).await;
            }
        });
        Ok(())
    }
}

impl Drop for Listeners {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

async fn bind_network(home: &Home, address: &str) -> io::Result<(TcpListener, TlsAcceptor)> {
    let builder = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(io::Error::other)?.with_no_client_auth();
    let config = builder.with_single_cert(vec![home.certificate.clone()], home.key.clone_key());
    let mut config = config.map_err(io::Error::other)?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok((TcpListener::bind(address).await?, Arc::new(config).into()))
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, router: Router, peer: Peer) {
    let (peer, mut http) = (Arc::new(peer), auto::Builder::new(TokioExecutor::new()));
    http.http2().timer(TokioTimer::new()).max_concurrent_streams(MAX_STREAMS).keep_alive_interval(KEEP_ALIVE);
    let service = TowerToHyperService::new(Extension(peer.clone()).layer(router));
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
    if timeout(TIME_TO_AUTHENTICATE, &mut connection).await.is_err() && peer.is_known() {
        connection.await.ok();
    }
}

/// Where connections wait until they have authenticated. It is parted by origin, so that one cannot crowd out the rest.
struct Porch {
    parts: [Arc<Semaphore>; 16],
    hasher: RandomState,
}

impl Porch {
    fn new() -> Self {
        let parts = std::array::from_fn(|_| Arc::new(Semaphore::new(MAX_STRANGERS_FROM_ONE_PLACE)));
        Self { parts, hasher: RandomState::new() }
    }

    fn enter(&self, origin: impl Hash) -> Option<OwnedSemaphorePermit> {
        self.parts[self.hasher.hash_one(origin) as usize % self.parts.len()].clone().try_acquire_owned().ok()
    }
}
