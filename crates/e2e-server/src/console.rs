//! The web console: pages that are rendered here, and forms that start jobs.

mod access;
mod ask;
mod assets;
mod jobs;
mod runs;
mod sites;
mod tests;
mod visit;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::{any, get};
use e2e_project::{CancellationToken, ErrorKind, Project, Result};
use tokio::net::TcpListener;

use self::access::Access;
use self::visit::{MOST_UPLOAD_BYTES, action, page};
use crate::queue::Queue;

/// Where the console listens, and who may use it. It has no `Debug`, because it holds the token.
#[derive(Clone)]
pub struct ConsoleOptions {
    /// The address and the port. With the port 0, a free one is taken.
    pub address: SocketAddr,
    /// The names under which it is reached, besides `localhost` and IP addresses.
    pub host_names: Vec<String>,
    /// The token. With none, a new one is made.
    pub token: Option<String>,
}

/// A console that is listening.
pub struct Console {
    listener: TcpListener,
    url: String,
    shared: Arc<Shared>,
    stop: CancellationToken,
}

/// What every request works with.
struct Shared {
    project: Project,
    queue: Arc<Queue>,
    access: Access,
}

impl Console {
    /// Begins to listen. `stop` ends the console and its jobs.
    pub async fn bind(
        project: Project,
        options: ConsoleOptions,
        stop: CancellationToken,
    ) -> Result<Self> {
        let cannot = |error| {
            ErrorKind::Unavailable.because(format!(
                "cannot listen on {}: {error}. Choose another --port.",
                options.address
            ))
        };
        let listener = TcpListener::bind(options.address).await.map_err(cannot)?;
        let mut address = listener.local_addr().map_err(cannot)?;
        let token = options.token.map_or_else(crate::queue::random_id, Ok)?;
        let access = Access::new(&token, address, options.host_names)?;
        if address.ip().is_unspecified() {
            address.set_ip(IpAddr::V4(Ipv4Addr::LOCALHOST));
        }
        let url = format!("http://{address}/?token={}", visit::encoded(&token));
        let queue = Queue::new(project.clone(), stop.clone());
        Ok(Self { listener, url, shared: Arc::new(Shared { project, queue, access }), stop })
    }

    /// The address to open. Whoever has it can use the console.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Answers requests until it is stopped, and then waits for the jobs to save what they have.
    pub async fn serve(self) -> Result<()> {
        let serving = axum::serve(self.listener, router(&self.shared)).into_future();
        let served = self.stop.run_until_cancelled(serving).await.unwrap_or(Ok(()));
        self.shared.queue.close().await;
        served.map_err(|error| ErrorKind::Io.because(format!("the console stopped: {error}.")))
    }
}

fn router(shared: &Arc<Shared>) -> Router {
    Router::new()
        .route("/", page(sites::list))
        .route("/add", page(sites::form).merge(action(sites::add)))
        .route("/sites/{site}", page(sites::overview))
        .route("/sites/{site}/explore", action(sites::explore))
        .route("/sites/{site}/hosts", action(sites::decide_host))
        .route("/sites/{site}/requests", action(sites::decide_request))
        .route("/sites/{site}/tests", page(tests::list))
        .route("/sites/{site}/run", action(tests::run))
        .route("/sites/{site}/skip", action(tests::skip))
        .route("/sites/{site}/record", action(tests::record))
        .route("/sites/{site}/review", action(runs::review))
        .route("/sites/{site}/runs", page(runs::history))
        .route("/sites/{site}/runs/{run}", page(runs::one))
        .route("/sites/{site}/runs/{run}/report", page(runs::report))
        .route("/sites/{site}/runs/{run}/{test}", page(runs::failure))
        .route("/sites/{site}/ask", page(ask::start).merge(action(ask::submit)))
        .route("/sites/{site}/form", page(ask::form).merge(action(ask::submit_form)))
        .route("/sites/{site}/import", action(ask::import))
        .route("/sites/{site}/explore-api", action(ask::explore_api))
        .route("/activity", page(jobs::list))
        .route("/activity/{job}", page(jobs::one))
        .route("/activity/{job}/cancel", action(jobs::cancel))
        .route("/activity/{job}/answer", action(jobs::answer))
        .route("/activity/{job}/decide", action(jobs::decide))
        .route("/activity/{job}/records.csv", page(jobs::records))
        .route("/activity/{job}/view/", any(jobs::live_view))
        .route("/activity/{job}/view/{part}", any(jobs::live_view))
        .fallback(page(visit::not_found))
        .layer(from_fn_with_state(Arc::clone(shared), access::require_token))
        .route("/sign-in", action(access::sign_in))
        .route("/preferences", action(visit::set_preferences))
        .route("/assets/{name}", get(assets::file))
        .layer(DefaultBodyLimit::max(MOST_UPLOAD_BYTES))
        .layer(from_fn_with_state(Arc::clone(shared), access::only_from_itself))
        .with_state(Arc::clone(shared))
}
