//! Shows that each bug is real, by the probes in `apps/regressions/APP/probes.py`.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::bugs::{Bug, BugList};
use super::deployment::{Deployer, Deployment};
use crate::apps::process::{self, Group};

/// With this code a probe says that an expectation failed, and not that it crashed.
const EXIT_FAILED: i32 = 10;

/// The probe that loads every page.
const PAGES: &str = "pages";

/// One line for each bug that was not shown to be real.
pub(super) fn check(deployer: &Deployer) -> Result<Vec<String>> {
    let list = deployer.list;
    let healthy = deployer.control()?;
    holds(list, &healthy, PAGES).with_context(|| format!("{} is not healthy", list.name))?;
    let before = Vec::from_iter(list.bugs.iter().map(|bug| holds(list, &healthy, &bug.id)));
    drop(healthy);

    let mut problems = Vec::new();
    for (bug, before) in list.bugs.iter().zip(before) {
        let before = before.context("the probe does not hold without the bug");
        let shown = before.and_then(|()| fails_with_bug(deployer, bug));
        process::check_interrupt()?;
        let verdict = if shown.is_ok() { "is real" } else { "is not shown to be real" };
        eprintln!("{}: {} {verdict}", list.name, bug.id);
        problems.extend(shown.err().map(|error| format!("{}: {error:#}", bug.id)));
    }
    Ok(problems)
}

fn fails_with_bug(deployer: &Deployer, bug: &Bug) -> Result<()> {
    let broken = deployer.with_bug(bug)?;
    holds(deployer.list, &broken, PAGES).context("a page does not load with the bug")?;
    let mut probe = start(deployer.list, &broken, &bug.id)?;
    let status = probe.wait()?;
    ensure!(!status.success(), "the probe holds with the bug too");
    ensure!(status.code() == Some(EXIT_FAILED), "the probe crashed: {}", probe.failure(status));
    Ok(())
}

fn holds(list: &BugList, deployment: &Deployment, id: &str) -> Result<()> {
    let mut probe = start(list, deployment, id)?;
    let status = probe.wait()?;
    if status.success() { Ok(()) } else { Err(probe.failure(status)) }
}

fn start(list: &BugList, deployment: &Deployment, id: &str) -> Result<Group> {
    let mut command = Command::new("python3");
    // Without -B, Python leaves its caches in the checkout.
    command.arg("-B").arg(list.folder.join("probes.py"));
    command.arg(&deployment.origin).arg(deployment.server.data()?).arg(id);
    let shared = list.folder.ancestors().find(|folder| folder.join("probe.py").is_file());
    command.env("PYTHONPATH", shared.context("there is no probe.py above the bugs")?);
    Group::start(&mut command, &deployment.folder.join(format!("probe-{id}")))
}
