//! Replay against Playwright Test: the same tests, browser and workers, in turns.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use e2e_testbed::bench;
use serde_json::Value;

use super::catalogue::{APPS, App};
use super::cost::{self, spread};
use super::process::{self, Group};
use super::product::Product;
use super::server::Server;
use crate::browser;
use crate::workspace::Workspace;

const WORKLOADS: [&str; 6] = ["page", "one", "django", "gitea", "scale", "trace"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to measure [default: all]
    #[arg(value_name = "WORKLOAD", value_parser = PossibleValuesParser::new(WORKLOADS))]
    workloads: Vec<String>,
    /// How often each tool runs each suite
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// How many tests each tool runs at once
    #[arg(long, value_name = "N", default_value = "3")]
    workers: String,
}

struct Race<'a> {
    options: &'a Options,
    binary: PathBuf,
    browser: PathBuf,
    modules: PathBuf,
    folder: PathBuf,
    app: Option<&'a App<'a>>,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    workspace.npm(&["exec", "--", "playwright", "--version"])?.run()?;
    let (binary, browser, root) =
        (workspace.binary(true)?, browser::ensure(workspace)?, workspace.shell.current_dir());
    let runtime = process::listen_for_signals()?;
    let page = runtime.block_on(e2e_testbed::Server::start(bench::router()))?;
    println!(
        "| Workload | agent-e2e | Playwright | Ratio (range) | CPU time | Peak memory |\n|---|--:|--:|--:|--:|--:|"
    );
    for name in WORKLOADS.into_iter().filter(|name| {
        options.workloads.is_empty() || options.workloads.iter().any(|own| own == name)
    }) {
        let (folder, app) = (
            workspace.target_dir()?.join("bench").join(name),
            APPS.iter().find(|app| app.name == name),
        );
        workspace.shell.remove_path(&folder)?;
        fs::create_dir_all(&folder)?;
        let race = Race {
            options,
            binary: binary.clone(),
            browser: browser.clone(),
            modules: root.join("node_modules"),
            folder,
            app,
        };
        match (app, name) {
            (Some(app), _) => {
                race.explored(app, &Server::start(app, &root.join("apps"), &race.folder)?)
            }
            (None, "scale") => {
                [200, 2000].into_iter().try_for_each(|tests| race.alone(&page.url(""), tests))
            }
            (None, "trace") => race.cost_of_tracing(&bench::site(&page.url(""), 60)),
            (None, _) => {
                race.compare(name, &bench::site(&page.url(""), if name == "one" { 1 } else { 60 }))
            }
        }
        .with_context(|| format!("could not measure {name}"))?;
    }
    Ok(())
}

impl Race<'_> {
    fn explored(&self, app: &App, server: &Server) -> Result<()> {
        let product = Product {
            binary: &self.binary,
            browser: &self.browser,
            app,
            url: server.url(app.start_path),
            folder: &self.folder,
        };
        eprintln!("{}: explored in {:.0?}", app.name, product.explore(&[])?);
        self.compare(app.name, &serde_json::from_str(&fs::read_to_string(product.site_file()?)?)?)
    }

    fn compare(&self, name: &str, site: &Value) -> Result<()> {
        // Playwright's write guard would route every request and switch its cache off, which few of its users do.
        self.save(&unguarded(site))?;
        let mut export = self.command(self.binary.clone());
        Group::run(
            export.args(["export", "playwright", "./site.json", "--output", "project"]),
            &self.folder.join("export"),
        )?;
        std::os::unix::fs::symlink(&self.modules, self.folder.join("node_modules"))?;
        self.save(site)?;

        let (our_log, their_log) = (self.folder.join("ours"), self.folder.join("theirs"));
        // These runs also warm the files and the site for both.
        let memory = [
            cost::memory(&mut self.ours(), &our_log)?,
            cost::memory(&mut self.theirs(), &their_log)?,
        ];
        let round = |_| {
            Ok([
                cost::time(&mut self.ours(), &our_log)?,
                cost::time(&mut self.theirs(), &their_log)?,
            ])
        };
        let rounds = (0..self.options.rounds).map(round).collect::<Result<Vec<_>>>()?;
        let wall = [0, 1].map(|tool| spread(rounds.iter().map(|round| round[tool].wall))[1]);
        let cpu = [0, 1].map(|tool| spread(rounds.iter().map(|round| round[tool].cpu))[1]);
        let [least, ratio, most] =
            spread(rounds.iter().map(|[ours, theirs]| theirs.wall / ours.wall));
        println!(
            "| {name} | {:.1} s | {:.1} s | {ratio:.2} ({least:.2} to {most:.2}) | {:.1} s and {:.1} s | {:.0} MB and {:.0} MB |",
            wall[0], wall[1], cpu[0], cpu[1], memory[0].tree, memory[1].tree
        );
        Ok(())
    }

    /// The default `--trace` against `off`, which takes the place of Playwright in the table.
    fn cost_of_tracing(&self, site: &Value) -> Result<()> {
        self.save(site)?;
        let log = self.folder.join("ours");
        let time = |mode: &str| cost::time(self.ours().args(["--trace", mode]), &log);
        time("off")?;
        // Each goes first in turn, so that a machine that warms or tires favours neither.
        let round = |at: u16| match at % 2 {
            0 => Ok([time("failed")?, time("off")?]),
            _ => time("off").and_then(|off| Ok([time("failed")?, off])),
        };
        let rounds = (0..self.options.rounds).map(round).collect::<Result<Vec<_>>>()?;
        let wall = [0, 1].map(|mode| spread(rounds.iter().map(|round| round[mode].wall))[1]);
        let cpu = [0, 1].map(|mode| spread(rounds.iter().map(|round| round[mode].cpu))[1]);
        let [least, ratio, most] =
            spread(rounds.iter().map(|[failed, off]| failed.wall / off.wall));
        println!(
            "| --trace failed and off | {:.2} s | {:.2} s | {ratio:.3} ({least:.3} to {most:.3}) | {:.2} s and {:.2} s | |",
            wall[0], wall[1], cpu[0], cpu[1]
        );
        Ok(())
    }

    fn alone(&self, url: &str, tests: usize) -> Result<()> {
        self.save(&bench::site(url, tests))?;
        let started = std::time::Instant::now();
        let memory = cost::memory(&mut self.ours(), &self.folder.join("ours"))?;
        let each = started.elapsed().as_millis() / tests as u128;
        println!(
            "| {tests} tests | {each} ms each | | | | {:.0} MB, {:.0} MB of it our own |",
            memory.tree, memory.own
        );
        Ok(())
    }

    fn save(&self, site: &Value) -> Result<()> {
        Ok(fs::write(self.folder.join("site.json"), site.to_string())?)
    }

    fn ours(&self) -> Command {
        let mut command = self.command(self.binary.clone());
        command.args([
            "run",
            "./site.json",
            "--retries",
            "0",
            "--concurrency",
            &self.options.workers,
        ]);
        command
    }

    fn theirs(&self) -> Command {
        let mut command = self.command(self.modules.join(".bin/playwright"));
        command.args([
            "test",
            "--config",
            "project",
            "--retries",
            "0",
            "--workers",
            &self.options.workers,
        ]);
        command
    }

    fn command(&self, program: PathBuf) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("CI", "true");
        command
            .env("AGENT_E2E_HOME", self.folder.join("home"))
            .env(browser::VARIABLE, &self.browser);
        command
            .envs(self.app.and_then(|app| app.username).map(|name| ("AGENT_E2E_USERNAME", name)));
        command
            .envs(self.app.and_then(|app| app.password).map(|word| ("AGENT_E2E_PASSWORD", word)));
        command
    }
}

fn unguarded(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(unguarded).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| *key != "readOnly")
            .map(|(key, field)| (key.clone(), unguarded(field)))
            .collect(),
        other => other.clone(),
    }
}
