//! Fresh copies of one application, healthy or with a bug, one after another at the same address.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::runtime::Handle;

use super::bugs::{Bug, BugList};
use super::proxy::Proxy;
use super::rules::Rule;
use crate::apps::server::{Server, empty_folder, free_port};

/// Below those that Linux hands out by itself, so that none is taken between two copies.
const PORTS: Range<u16> = 20000..32000;

pub(super) struct Deployer<'a> {
    pub(super) list: &'a BugList,
    scripts: &'a Path,
    pub(super) logs: PathBuf,
    runtime: &'a Handle,
    /// Pages may show their own address, so a new port could fail a test with no bug's help.
    pub(super) port: u16,
}

pub(super) struct Deployment {
    _proxy: Option<Proxy>,
    pub(super) server: Server,
    /// Without a path.
    pub(super) origin: String,
    /// Holds the logs of all that is done with this copy.
    pub(super) folder: PathBuf,
}

impl<'a> Deployer<'a> {
    /// Empties `logs`, and installs the application if need be.
    pub(super) fn install(
        list: &'a BugList,
        scripts: &'a Path,
        logs: PathBuf,
        runtime: &'a Handle,
    ) -> Result<Self> {
        empty_folder(&logs)?;
        Self::resume(list, scripts, logs, runtime, lasting_port()?)
    }

    /// Keeps `logs`, and serves at the port of the run that wrote them.
    pub(super) fn resume(
        list: &'a BugList,
        scripts: &'a Path,
        logs: PathBuf,
        runtime: &'a Handle,
        port: u16,
    ) -> Result<Self> {
        Server::install(&list.app(), scripts, &logs)?;
        Ok(Self { list, scripts, logs, runtime, port })
    }

    pub(super) fn healthy(&self) -> Result<Deployment> {
        self.deploy(self.logs.join("healthy"), None, None)
    }

    /// Healthy, and behind a proxy without rules if any bug has one, so that what the proxy or a
    /// fresh copy breaks is not put down to a bug.
    pub(super) fn control(&self) -> Result<Deployment> {
        let has_proxy = self.list.bugs.iter().any(|bug| !bug.proxy.is_empty());
        self.deploy(self.logs.join("control"), None, has_proxy.then_some(&[]))
    }

    pub(super) fn with_bug(&self, bug: &Bug) -> Result<Deployment> {
        let rules = Some(bug.proxy.as_slice()).filter(|rules| !rules.is_empty());
        self.deploy(self.logs.join("bugs").join(&bug.id), Some(bug), rules)
    }

    fn deploy(
        &self,
        folder: PathBuf,
        bug: Option<&Bug>,
        rules: Option<&[Rule]>,
    ) -> Result<Deployment> {
        empty_folder(&folder)?;
        let mut variables = Vec::new();
        if let Some(patch) = bug.and_then(|bug| bug.patch.as_ref()) {
            variables.push(("BUG_PATCH", self.list.folder.join(patch).into()));
        }
        if let Some(bug) = bug.filter(|bug| !bug.sql.is_empty()) {
            let file = folder.join("bug.sql");
            fs::write(&file, bug.sql.join("\n") + "\n")?;
            variables.push(("BUG_SQL", file.into()));
        }
        let (mut port, mut proxy) = (self.port, None);
        if let Some(rules) = rules {
            port = free_port()?;
            proxy = Some(Proxy::start(self.runtime, self.port, port, rules)?);
            variables.push(("PUBLIC_PORT", self.port.to_string().into()));
        }
        let server = Server::serve(&self.list.app(), self.scripts, &folder, port, &variables)?;
        let origin = format!("http://127.0.0.1:{}", self.port);
        Ok(Deployment { _proxy: proxy, server, origin, folder })
    }
}

/// The search starts at a place of this process's own, so that tasks can run side by side.
fn lasting_port() -> Result<u16> {
    let ports = PORTS.cycle().skip(std::process::id() as usize % PORTS.len());
    let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
    ports.take(PORTS.len()).find(is_free).context("no port is free")
}
