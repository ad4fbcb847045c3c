//! The `agent-e2e` command, used on one application as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use e2e_config::{Account, Login, SiteConfig, parse_site_url, site_id_for};
use e2e_result::{AuditResult, RunResult};
use serde::de::DeserializeOwned;

use super::catalogue::App;
use super::process::Group;
use crate::browser;

pub(crate) struct Product<'a> {
    pub(crate) binary: &'a Path,
    pub(crate) browser: &'a Path,
    pub(crate) app: &'a App<'a>,
    pub(crate) url: String,
    /// Holds the home folder and each command's output.
    pub(crate) folder: &'a Path,
}

impl Product<'_> {
    pub(crate) fn explore(&self, flags: &[&str]) -> Result<Duration> {
        if !self.app.accounts.is_empty() {
            self.begin_site_file(|site| site)?;
        }
        let started = Instant::now();
        Group::run(
            self.command("explore").arg("--verbose").args(flags),
            &self.folder.join("explore"),
        )
        .context("could not explore")?;
        Ok(started.elapsed())
    }

    /// Imports the description at a path, and explores the API. With no login page it takes HTTP Basic.
    pub(crate) fn explore_api(
        &self,
        description: &str,
        login_path: Option<String>,
        flags: &[&str],
    ) -> Result<Duration> {
        let site = self.begin_site_file(|site| match login_path {
            Some(path) => site.with_login(Some(Login::default().with_path(Some(path)))),
            None => {
                site.with_headers([("Authorization".into(), "Basic ${auth.basic}".into())].into())
            }
        })?;
        let mut import = self.command("api import");
        Group::run(import.arg(site.url_of(description)?.as_str()), &self.folder.join("import"))
            .context("could not import")?;
        let started = Instant::now();
        Group::run(self.command("api explore").args(flags), &self.folder.join("explore"))
            .context("could not explore")?;
        Ok(started.elapsed())
    }

    /// Begins a site file that has the further accounts, whose logins come from variables, and no tests.
    fn begin_site_file(&self, change: impl FnOnce(SiteConfig) -> SiteConfig) -> Result<SiteConfig> {
        let url = parse_site_url(&self.url)?;
        let mut site =
            change(SiteConfig::new(site_id_for(&url), url.origin().ascii_serialization()))
                .with_start_path(Some(self.app.start_path.to_owned()));
        site.accounts.extend(self.app.accounts.iter().map(|it| (it.clone(), Account::default())));
        let folder = self.home().join("sites");
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{}.json", site.id)), serde_json::to_string(&site)?)
            .context("could not begin the site file")?;
        Ok(site)
    }

    /// Whether a second exploration leaves the site file's bytes alone. It works on a copy, so that
    /// the other figures stay those of the first.
    pub(crate) fn explores_the_same_again(&self, flags: &[&str]) -> Result<bool> {
        let (first, home) = (self.site_file()?, self.folder.join("home-again"));
        fs::create_dir_all(home.join("sites"))?;
        for file in self.site_files()? {
            fs::copy(&file, home.join(file.strip_prefix(self.home())?))?;
        }
        let mut again = self.command("explore");
        Group::run(
            again.args(flags).env("AGENT_E2E_HOME", &home),
            &self.folder.join("explore-again"),
        )
        .context("could not explore again")?;
        Ok(fs::read(&first)? == fs::read(home.join(first.strip_prefix(self.home())?))?)
    }

    pub(crate) fn audit(&self) -> Result<AuditResult> {
        self.result(&mut self.command("audit"), "audit").context("could not audit")
    }

    /// The time is the whole command's, with the browser's start and the login.
    pub(crate) fn replay(&self, number: usize) -> Result<(RunResult, Duration)> {
        let name = format!("replay-{number}");
        let mut command = self.command("run");
        // The home folder keeps only the latest reports.
        command.args(["--retries", "0", "--output"]).arg(self.folder.join(&name));
        let started = Instant::now();
        let result = self.result(&mut command, &name).context("could not replay")?;
        Ok((result, started.elapsed()))
    }

    pub(crate) fn site_file(&self) -> Result<PathBuf> {
        // Its companions, such as the lock file, add to its name.
        let shortest = self.site_files()?.into_iter().min_by_key(|path| path.as_os_str().len());
        shortest.context("exploring saved no site file")
    }

    fn site_files(&self) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(self.home().join("sites")).context("no site was saved")?;
        entries.map(|entry| Ok(entry?.path())).collect()
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// A command that fails still prints its result, which says more than its exit code.
    fn result<T: DeserializeOwned>(&self, command: &mut Command, name: &str) -> Result<T> {
        let mut group = Group::start(command.arg("--json"), &self.folder.join(name))?;
        let status = group.wait()?;
        serde_json::from_str(&group.output()?).map_err(|error| match status.success() {
            true => anyhow::Error::new(error).context("unexpected JSON"),
            false => group.failure(status),
        })
    }

    pub(crate) fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(self.binary);
        command.args(verb.split(' ')).arg(&self.url);
        command.args(
            self.app
                .api_host
                .iter()
                .filter(|_| verb == "explore")
                .flat_map(|host| ["--allow-host", host]),
        );
        command.env("AGENT_E2E_HOME", self.home()).env(browser::VARIABLE, self.browser);
        // As in CI, no host is allowed unasked, so no request leaves this machine.
        command.env("CI", "true");
        // An empty variable counts as unset.
        command.env("AGENT_E2E_USERNAME", self.app.username.unwrap_or_default());
        command.env("AGENT_E2E_PASSWORD", self.app.password.unwrap_or_default());
        for name in self.app.accounts {
            let ending = name.to_uppercase().replace('-', "_");
            command.env(format!("AGENT_E2E_USERNAME_{ending}"), name);
            command
                .env(format!("AGENT_E2E_PASSWORD_{ending}"), self.app.password.unwrap_or_default());
        }
        command
    }
}
