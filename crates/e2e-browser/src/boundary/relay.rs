//! Passes a browser's requests on to an allowed host, directly or through a company's proxy.

use std::error::Error;
use std::sync::Arc;

use http_body_util::{Either, Empty};
use hyper::body::{Bytes, Incoming};
use hyper::header::PROXY_AUTHORIZATION;
use hyper::{Method, Request, Response, Uri, client, server, upgrade};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional};
use tokio::net::TcpStream;
use url::{Position, Url};

use super::Rules;

type Body = Either<Incoming, Empty<Bytes>>;

pub(super) async fn serve(stream: TcpStream, rules: Arc<Rules>) {
    let _ = stream.set_nodelay(true);
    let service = hyper::service::service_fn(move |request| relay(request, Arc::clone(&rules)));
    let mut builder = server::conn::http1::Builder::new();
    let builder = builder.preserve_header_case(true).auto_date_header(false);
    let _ = builder.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}

/// An error closes the connection, so a page cannot take it for its server's answer.
async fn relay(
    mut request: Request<Incoming>,
    rules: Arc<Rules>,
) -> Result<Response<Body>, Box<dyn Error + Send + Sync>> {
    let is_tunnel = request.method() == Method::CONNECT;
    let url = Url::parse(&format!("{}{}", if is_tunnel { "https://" } else { "" }, request.uri()))?;
    if !url.scheme().starts_with("http") || !rules.allows(&url) {
        return Err("outside the boundary".into());
    }
    let browser = is_tunnel.then(|| upgrade::on(&mut request));
    let company = rules.company_proxy(&url);
    let next = match &company {
        Some(proxy) if proxy.uri().scheme_str() != Some("http") => {
            return Err("not an HTTP proxy".into());
        }
        Some(proxy) => Url::parse(&proxy.uri().to_string())?,
        None => url.clone(),
    };
    let (host, port) = next.host_str().zip(next.port_or_known_default()).ok_or("no host")?;
    let stream = TcpStream::connect(format!("{host}:{port}")).await?;
    stream.set_nodelay(true)?;
    let established = || Response::new(Either::Right(Empty::new()));
    match (company, browser.is_some()) {
        (Some(proxy), _) => {
            request
                .headers_mut()
                .extend(proxy.basic_auth().map(|value| (PROXY_AUTHORIZATION, value.clone())));
        }
        (None, true) => {
            tokio::spawn(splice(browser, stream));
            return Ok(established());
        }
        (None, false) => {
            request.headers_mut().remove("proxy-connection");
            *request.uri_mut() = url[Position::BeforePath..].parse::<Uri>()?;
        }
    }
    let mut builder = client::conn::http1::Builder::new();
    let (mut sender, connection) =
        builder.preserve_header_case(true).handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    let response = sender.send_request(request).await?;
    if is_tunnel && response.status().is_success() {
        tokio::spawn(splice(browser, TokioIo::new(upgrade::on(response).await?)));
        return Ok(established());
    }
    Ok(response.map(Either::Left))
}

async fn splice(
    browser: Option<upgrade::OnUpgrade>,
    mut host: impl AsyncRead + AsyncWrite + Unpin,
) {
    if let Some(browser) = browser
        && let Ok(browser) = browser.await
    {
        let _ = copy_bidirectional(&mut TokioIo::new(browser), &mut host).await;
    }
}
