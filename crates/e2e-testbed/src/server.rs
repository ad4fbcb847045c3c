//! A server on a free loopback port that remembers what it was asked.

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{Next, from_fn};
use axum::routing::get;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

/// Serves a router until it is dropped.
#[derive(Debug)]
pub struct Server {
    port: u16,
    requests: Arc<Mutex<Vec<String>>>,
    _stop: oneshot::Sender<()>,
}

impl Server {
    /// Starts serving on a free port of 127.0.0.1.
    pub async fn start(router: Router) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let port = listener.local_addr()?.port();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        let router = router.layer(from_fn(move |request: Request, next: Next| {
            let line = format!("{} {}", request.method(), request.uri());
            log.lock().push(line);
            next.run(request)
        }));
        let (stop, stopped) = oneshot::channel::<()>();
        let serving = axum::serve(listener, router).with_graceful_shutdown(async {
            let _ = stopped.await;
        });
        tokio::spawn(serving.into_future());
        Ok(Self { port, requests, _stop: stop })
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The URL of a path. The empty path gives the origin.
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The same under the name `localhost`, which a browser takes for another site.
    pub fn other_site_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    /// Every request so far, as `GET /path?query`.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().clone()
    }
}

/// A router for fixed texts, as pairs of path and body. A path's extension chooses the type, HTML by default.
pub fn pages(pages: &[(&str, &str)]) -> Router {
    pages.iter().fold(Router::new(), |router, (path, body)| {
        let kind = match path.rsplit_once('.') {
            Some((_, "js")) => "text/javascript; charset=utf-8",
            Some((_, "css")) => "text/css; charset=utf-8",
            Some((_, "json")) => "application/json",
            _ => "text/html; charset=utf-8",
        };
        let body = (*body).to_owned();
        router.route(path, get(move || std::future::ready(([(CONTENT_TYPE, kind)], body.clone()))))
    })
}
