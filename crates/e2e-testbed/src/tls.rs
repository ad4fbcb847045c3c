//! HTTPS in front of a server, with a self-signed certificate.

use std::io;
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, crypto};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::Server;

impl Server {
    /// Serves the same over HTTPS on another port of 127.0.0.1, which it returns.
    pub async fn add_tls(&self) -> io::Result<u16> {
        let made = rcgen::generate_simple_self_signed(["example.test".to_owned()])
            .map_err(io::Error::other)?;
        let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
        #[allow(deprecated, reason = "a test needs no post-quantum algorithms")]
        let config =
            ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
        let config = config
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth();
        let tls = TlsAcceptor::from(Arc::new(
            config.with_single_cert(vec![made.cert.into()], key).map_err(io::Error::other)?,
        ));
        let (listener, plain) = (TcpListener::bind("127.0.0.1:0").await?, self.port());
        let port = listener.local_addr()?.port();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let handshake = tls.accept(stream);
                tokio::spawn(async move {
                    let mut browser = handshake.await?;
                    tokio::io::copy_bidirectional(
                        &mut browser,
                        &mut TcpStream::connect(("127.0.0.1", plain)).await?,
                    )
                    .await
                });
            }
        });
        Ok(port)
    }
}
