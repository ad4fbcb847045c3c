//! The address that is saved is the one that serves the site.

use std::sync::Arc;

use axum::Router;
use axum::response::Redirect;
use e2e_explorer::{ExploreError, ExploreOptions};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::{ServerConfig, crypto, pki_types::PrivateKeyDer};

use crate::bench::{ids, serve, site_at, try_explore};

/// Serves one page over HTTPS with a self-signed certificate, and returns its origin.
async fn serve_self_signed() -> String {
    let made = rcgen::generate_simple_self_signed(["example.test".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "a test needs no post-quantum algorithms")]
    let config = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls =
        TlsAcceptor::from(Arc::new(config.with_single_cert(vec![made.cert.into()], key).unwrap()));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        loop {
            let handshake = tls.accept(listener.accept().await.unwrap().0);
            tokio::spawn(async {
                let mut stream = handshake.await?;
                let _ = stream.read(&mut [0; 8192]).await?;
                stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 13\r\nconnection: close\r\n\r\n<h1>Home</h1>").await?;
                stream.shutdown().await
            });
        }
    });
    origin
}

#[tokio::test]
async fn a_private_host_is_tried_again_over_https_without_checking_its_certificate() {
    let secure = serve_self_signed().await;
    let target = secure.clone();
    let redirecting =
        serve(Router::new().fallback(move || std::future::ready(Redirect::to(&target)))).await;
    for start in [secure.clone(), secure.replace("https", "http"), redirecting.url("/")] {
        let site = try_explore(site_at(&start), ExploreOptions::default()).await.unwrap().site;
        assert_eq!((&site.base_url, site.ignore_certificate_errors), (&secure, true), "{start}");
        assert_eq!(ids(&site), ["home"]);
    }
}

#[tokio::test]
async fn a_start_page_that_leads_elsewhere_or_is_an_error_is_refused() {
    let other = serve(e2e_testbed::pages(&[("/", "<h1>Elsewhere</h1>")])).await;
    let target = other.other_site_url("/");
    let away = axum::routing::get(move || std::future::ready(Redirect::to(&target)));
    let server = serve(Router::new().route("/", away)).await;
    let error = async |path| {
        try_explore(site_at(&server.url(path)), ExploreOptions::default()).await.unwrap_err()
    };
    assert!(matches!(error("/").await, ExploreError::LeavesTheSite { .. }));
    assert!(matches!(error("/missing").await, ExploreError::StartPageBroken { status: 404, .. }));
}
