//! The order in which one application is measured.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::Options;
use super::bugs::{Bug, BugList};
use super::deployment::{Deployer, Deployment};
use super::explored::Explored;
use super::replay;
use super::row::{Outcome, Row, Trial};
use crate::apps::catalogue::App;
use crate::apps::process::{self, Group};
use crate::apps::product::Product;
use crate::apps::replays;

/// What all measurements share.
pub(super) struct Bench<'a> {
    pub(super) binary: PathBuf,
    pub(super) browser: PathBuf,
    pub(super) options: &'a Options,
}

impl Bench<'_> {
    /// After an error, the row holds it along with what was measured before.
    pub(super) fn measure(&self, list: &BugList, deployer: Result<Deployer>) -> Row {
        let mut row = Row { app: list.name.clone(), kept_aside: list.kept_aside, ..Row::default() };
        if let Err(error) = deployer.and_then(|deployer| self.fill(&mut row, &deployer)) {
            row.error = Some(format!("{error:#}"));
        }
        row
    }

    fn fill(&self, row: &mut Row, deployer: &Deployer) -> Result<()> {
        let list = deployer.list;
        let note = |doing: &str| eprintln!("{}: {doing}", list.name);
        if !self.options.same_tests {
            note("exploring");
            self.explore(deployer)?.save(&deployer.logs)?;
        }
        let Explored { home, allow_writes, seconds, unharmed, .. } =
            Explored::load(&deployer.logs)?;
        (row.allow_writes, row.explore_seconds) = (allow_writes, Some(seconds));
        note("replaying without a bug");
        let (tests, unharmed_by_replays) = self.replay_healthy(row, deployer, &home)?;
        (row.tests, row.unharmed) = (Some(tests.len()), Some(unharmed && unharmed_by_replays));
        for bug in &list.bugs {
            let outcome = self.try_bug(deployer, &home, bug, &tests);
            process::check_interrupt()?;
            let outcome = outcome.unwrap_or_else(|error| Outcome::Error(format!("{error:#}")));
            note(&match &outcome {
                Outcome::Caught(failure) => format!("{} is caught by {}", bug.id, failure.test),
                Outcome::Missed => format!("{} is missed", bug.id),
                Outcome::Error(error) => format!("{} is not measured: {error}", bug.id),
            });
            let (id, description) = (bug.id.clone(), bug.description.clone());
            row.bugs.push(Trial { id, kind: bug.kind, description, outcome });
        }
        Ok(())
    }

    fn explore(&self, deployer: &Deployer) -> Result<Explored> {
        let (app, healthy) = (deployer.list.app(), deployer.healthy()?);
        let (product, allow_writes) = (self.product(&app, &healthy), self.options.allow_writes);
        let before = healthy.server.fingerprint()?;
        let flags = allow_writes.then_some("--allow-writes");
        let time = match &deployer.list.description {
            Some(path) => {
                product.explore_api(path, deployer.list.login_path.clone(), flags.as_slice())?
            }
            None => product.explore(flags.as_slice())?,
        };
        Ok(Explored {
            home: product.home(),
            port: deployer.port,
            allow_writes,
            seconds: time.as_secs_f64(),
            unharmed: healthy.server.fingerprint()? == before,
        })
    }

    /// Returns the ids of the tests, and whether they left the data alone. The first replay must
    /// be green, since each bug is tried on the same data.
    fn replay_healthy(
        &self,
        row: &mut Row,
        deployer: &Deployer,
        home: &Path,
    ) -> Result<(Vec<String>, bool)> {
        let (app, control) = (deployer.list.app(), deployer.control()?);
        let product = self.product(&app, &control);
        copy_home(home, &product)?;
        let (server, total) = (&control.server, usize::from(self.options.replays));
        let mut tests = Vec::new();
        let fingerprint = server.fingerprint()?;
        let unharmed = replays::run(&product, server, &fingerprint, total, |result, replay| {
            if row.replays.is_empty() {
                if let Some(red) = replay.red.first() {
                    bail!("{} fails without a bug: {}", red.test, red.message);
                }
                tests.extend(result.tests.iter().map(|test| test.id.clone()));
            }
            row.replays.push(replay);
            Ok(())
        })?;
        Ok((tests, unharmed))
    }

    fn try_bug(
        &self,
        deployer: &Deployer,
        home: &Path,
        bug: &Bug,
        tests: &[String],
    ) -> Result<Outcome> {
        let (app, broken) = (deployer.list.app(), deployer.with_bug(bug)?);
        let product = self.product(&app, &broken);
        copy_home(home, &product)?;
        replay::judge(&bug.likely_tests(tests), |name, flags| {
            replay::failures(&product, name, flags)
        })
    }

    fn product<'a>(&'a self, app: &'a App, deployment: &'a Deployment) -> Product<'a> {
        let url = format!("{}{}", deployment.origin, app.start_path);
        Product {
            binary: &self.binary,
            browser: &self.browser,
            app,
            url,
            folder: &deployment.folder,
        }
    }
}

/// Each copy of the application gets its own, so that no run learns from another bug's.
fn copy_home(explored: &Path, product: &Product) -> Result<()> {
    let mut copy = Command::new("cp");
    Group::run(copy.arg("-a").arg(explored).arg(product.home()), &product.folder.join("copy"))
        .context("could not copy the tests")?;
    Ok(())
}
