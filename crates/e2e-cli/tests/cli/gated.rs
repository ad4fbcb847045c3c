//! A site whose pages wait for the test, and a run that can be signalled meanwhile.

use std::fs;
use std::process::Output;
use std::time::Duration;

use axum::Router;
use axum::extract::Path;
use axum::response::Html;
use axum::routing::{get, post};
use e2e_testbed::Server;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::sandbox::{Ran, Sandbox};

/// Only a test that would never end takes this long.
const GENEROUS: Duration = Duration::from_secs(120);

/// The page `writes` sends a write before the gate, and `spins` loops after it.
const PAGE: &str = "<!doctype html><h1>Shop</h1><script>(async () => {
    const id = location.pathname.slice(1);
    if (id == 'writes') await fetch('/save', {method: 'POST'});
    if (id) await fetch('/gate/' + id);
    if (id == 'spins') for (;;);
    document.body.append('Ready');
  })()</script>";

pub(crate) struct Gated {
    pub(crate) server: Server,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
}

/// A page at the gate. It goes on when this is dropped.
pub(crate) struct Arrival {
    pub(crate) id: String,
    _hold: oneshot::Sender<()>,
}

impl Gated {
    pub(crate) async fn start() -> Self {
        let (tell, arrivals) = mpsc::unbounded_channel();
        let gate = move |Path(id): Path<String>| {
            let (_hold, released) = oneshot::channel();
            let _ = tell.send(Arrival { id, _hold });
            async { drop(released.await) }
        };
        let router = Router::new()
            .route("/gate/{id}", get(gate))
            .route("/save", post(|| async {}))
            .fallback(get(Html(PAGE)));
        Self { server: Server::start(router).await.unwrap(), arrivals }
    }

    /// The site `shop`, with a test for each id.
    pub(crate) fn site(&self, ids: &[impl AsRef<str>]) -> Value {
        let ready = json!([{"type": "text_visible", "value": "Ready"}]);
        let page = |id: &str| json!({"id": id, "path": format!("/{id}"), "assertions": ready});
        let pages: Vec<_> = ids.iter().map(|id| page(id.as_ref())).collect();
        json!({"version": 1, "id": "shop", "baseUrl": self.server.url(""), "timeoutMs": 60_000, "pages": pages})
    }

    /// Starts `run shop --json`.
    pub(crate) fn run<'a>(&'a mut self, user: &'a Sandbox, flags: &[&str]) -> Running<'a> {
        while self.arrivals.try_recv().is_ok() {}
        let child = user.command(&[&["run", "shop", "--json"], flags].concat()).spawn().unwrap();
        let pid = child.id().unwrap().cast_signed();
        let output = tokio::spawn(async { child.wait_with_output().await.unwrap() });
        Running { user, site: self, pid, output, seen: Vec::new() }
    }
}

pub(crate) struct Running<'a> {
    user: &'a Sandbox,
    site: &'a mut Gated,
    pid: i32,
    output: JoinHandle<Output>,
    /// The pages that have come to the gate, in order.
    seen: Vec<String>,
}

impl Running<'_> {
    async fn next(&mut self) -> Result<Arrival, Output> {
        tokio::select! {
            Some(arrival) = self.site.arrivals.recv() => {
                self.seen.push(arrival.id.clone());
                Ok(arrival)
            }
            output = &mut self.output => Err(output.unwrap()),
            () = sleep(GENEROUS) => panic!("the run hangs after {:?}", self.seen),
        }
    }

    pub(crate) async fn arrival(&mut self) -> Arrival {
        self.next().await.unwrap_or_else(|early| panic!("ended early: {early:?}"))
    }

    /// Lets other pages through until this one comes.
    pub(crate) async fn until(&mut self, id: &str) -> Arrival {
        loop {
            let arrival = self.arrival().await;
            if arrival.id == id {
                return arrival;
            }
        }
    }

    /// Lets every page through. Also returns all that have come to the gate.
    pub(crate) async fn finish(mut self) -> (Ran, Vec<String>) {
        loop {
            if let Err(output) = self.next().await {
                return (self.user.ran(&output), self.seen);
            }
        }
    }

    /// Signals the run, and waits until it and its browser are gone. Returns its standard error.
    pub(crate) async fn stop(self, signal: Signal) -> (String, Vec<String>) {
        let browsers = self.browsers();
        send(self.pid, signal);
        let output = timeout(GENEROUS, self.output).await.unwrap().unwrap();
        let folder = self.user.path("tmp").display().to_string();
        let is_left =
            |each: &Process| browsers.contains(&each.group) || each.line.contains(&folder);
        let gone = async {
            while processes().iter().any(is_left) {
                sleep(Duration::from_millis(20)).await;
            }
        };
        timeout(GENEROUS, gone).await.expect("a browser outlived the run");
        (String::from_utf8(output.stderr).unwrap(), self.seen)
    }

    /// Each leads a process group.
    fn browsers(&self) -> Vec<i32> {
        let children = processes().into_iter().filter(|each| each.parent == self.pid);
        children.map(|each| each.pid).collect()
    }

    pub(crate) fn signal_browser(&self, signal: Signal) {
        let [browser] = self.browsers()[..] else { panic!("{:?}", self.browsers()) };
        // Debian's launcher is a script that stays as the browser's parent.
        kill_process_group(Pid::from_raw(browser).unwrap(), signal).unwrap();
    }

    pub(crate) fn signal_tabs(&self, signal: Signal) {
        let (browsers, mut tabs) = (self.browsers(), processes());
        tabs.retain(|each| browsers.contains(&each.group) && each.line.contains("--type=renderer"));
        assert!(!tabs.is_empty());
        // One that served an earlier page may have just ended.
        tabs.iter().for_each(|tab| _ = kill_process(Pid::from_raw(tab.pid).unwrap(), signal));
    }
}

fn send(pid: i32, signal: Signal) {
    kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
}

struct Process {
    pid: i32,
    parent: i32,
    group: i32,
    line: String,
}

/// Those that have ended, and only wait for their parent, are left out.
fn processes() -> Vec<Process> {
    let read = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let line = String::from_utf8_lossy(&fs::read(entry.path().join("cmdline")).ok()?).into();
        let (parent, group) = (fields[1].parse().ok()?, fields[2].parse().ok()?);
        (fields[0] != "Z").then_some(Process { pid, parent, group, line })
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(read).collect()
}

/// A result's tests, as `a:passed b:failed`.
pub(crate) fn verdicts(result: &Value) -> String {
    let tests = result["tests"].as_array().unwrap().iter();
    let each = tests.map(|test| format!("{}:{}", test["id"], test["status"]).replace('"', ""));
    each.collect::<Vec<_>>().join(" ")
}
