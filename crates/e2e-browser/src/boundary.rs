//! The hosts that a session may reach.
//!
//! Interception misses WebSockets and some workers' requests, so the boundary is a proxy, through
//! which the browser must send everything. Allowed hosts that need no company proxy bypass it.

mod relay;

use std::io;
use std::sync::Arc;

use e2e_config::HostPattern;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};
use url::Url;

/// A port on which nothing answers: no service is assigned to it, and only root could listen on it.
const UNSERVED_PORT: u16 = 4;

/// A proxy on loopback that lets through only the allowed hosts. It ends when it is dropped.
pub(crate) struct Boundary {
    rules: Arc<Rules>,
    port: u16,
    /// `None` for a remote browser.
    serving: Option<JoinHandle<()>>,
}

struct Rules {
    hosts: Mutex<Vec<HostPattern>>,
    company: Matcher,
}

impl Boundary {
    pub(crate) async fn around(hosts: &[HostPattern]) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let port = listener.local_addr()?.port();
        let rules =
            Arc::new(Rules { hosts: Mutex::new(hosts.to_vec()), company: Matcher::from_system() });
        let shared = Arc::clone(&rules);
        let serving = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                // A failure to accept is temporary, as when too many files are open.
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                    continue;
                };
                while connections.try_join_next().is_some() {}
                connections.spawn(relay::serve(stream, Arc::clone(&shared)));
            }
        });
        Ok(Self { rules, port, serving: Some(serving) })
    }

    /// A remote browser cannot reach our proxy. It is given a proxy address where nothing listens, so
    /// every request fails unless its host is allowed and bypasses that.
    pub(crate) fn for_remote_browser(hosts: &[HostPattern]) -> Self {
        let rules =
            Rules { hosts: Mutex::new(hosts.to_vec()), company: Matcher::builder().build() };
        Self { rules: Arc::new(rules), port: UNSERVED_PORT, serving: None }
    }

    pub(crate) fn is_for_remote_browser(&self) -> bool {
        self.serving.is_none()
    }

    pub(crate) fn address(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Without `<-loopback>`, the browser would send loopback and link-local hosts past any proxy.
    pub(crate) fn bypass_list(&self) -> String {
        let is_direct = |host: &&HostPattern| {
            let sample = host.to_string().replace('*', "any");
            let urls = ["http", "https"].map(|scheme| Url::parse(&format!("{scheme}://{sample}")));
            urls.iter().flatten().all(|url| self.rules.company_proxy(url).is_none())
        };
        let hosts = self.rules.hosts.lock();
        let direct = hosts.iter().filter(is_direct).map(|host| format!(";{host}"));
        format!("<-loopback>{}", direct.collect::<String>())
    }

    pub(crate) fn allows(&self, url: &Url) -> bool {
        self.rules.allows(url)
    }

    /// The bypass list is fixed when a session opens, so a boundary can only grow.
    pub(crate) fn widen(&self, more: &[HostPattern]) {
        let mut hosts = self.rules.hosts.lock();
        for host in more {
            if !hosts.contains(host) {
                hosts.push(host.clone());
            }
        }
    }
}

impl Drop for Boundary {
    fn drop(&mut self) {
        self.serving.iter().for_each(JoinHandle::abort);
    }
}

impl Rules {
    fn allows(&self, url: &Url) -> bool {
        let is_network = matches!(url.scheme(), "http" | "https" | "ws" | "wss");
        !is_network || self.hosts.lock().iter().any(|host| host.covers(url))
    }

    /// As in a browser, this machine is never reached through a company's proxy.
    fn company_proxy(&self, url: &Url) -> Option<Intercept> {
        let origin = url.origin().ascii_serialization().parse().ok()?;
        let is_direct = || e2e_config::is_this_machine(url) || e2e_store::is_proxy_exception(url);
        self.company.intercept(&origin).filter(|_| !is_direct())
    }
}
