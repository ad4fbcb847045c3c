//! Replay against Playwright Test: the same tests, browser and workers, in turns.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use e2e_result::RunResult;
use e2e_testbed::bench;
use serde_json::Value;

use super::catalogue::{APPS, App};
use super::cost::{self, Time, spread};
use super::process::{self, Group};
use super::product::Product;
use super::server::Server;
use crate::browser;
use crate::workspace::Workspace;

const WORKLOADS: [&str; 7] = ["page", "one", "django", "gitea", "scale", "trace", "table"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to measure [default: all]
    #[arg(value_name = "WORKLOAD", value_parser = PossibleValuesParser::new(WORKLOADS))]
    workloads: Vec<String>,
    /// How often each tool runs each suite
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// How many tests each tool runs at once. Several numbers also give a row with each tool at its best
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "3")]
    workers: Vec<u16>,
}

struct Race<'a> {
    options: &'a Options,
    binary: PathBuf,
    browser: PathBuf,
    modules: PathBuf,
    folder: PathBuf,
    app: Option<&'a App<'a>>,
}

/// What one tool's runs with one number of workers cost.
struct Runs {
    workers: u16,
    memory: f64,
    times: Vec<Time>,
}

impl Runs {
    fn wall(&self) -> f64 {
        spread(self.times.iter().map(|time| time.wall))[1]
    }
}

fn print_row(title: &str, both @ [ours, theirs]: [&Runs; 2]) {
    let cpu = both.map(|runs| spread(runs.times.iter().map(|time| time.cpu))[1]);
    let rounds = ours.times.iter().zip(&theirs.times);
    let [least, ratio, most] = spread(rounds.map(|(ours, theirs)| theirs.wall / ours.wall));
    println!(
        "| {title} | {:.1} s | {:.1} s | {ratio:.2} ({least:.2} to {most:.2}) | {:.1} s and {:.1} s | {:.0} MB and {:.0} MB |",
        ours.wall(),
        theirs.wall(),
        cpu[0],
        cpu[1],
        ours.memory,
        theirs.memory
    );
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
            (None, "table") => race.click_in_tables(&page.url("")),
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

        let mut results = Vec::new();
        for workers in &self.options.workers {
            let [ours, theirs] = self.take_turns(*workers)?;
            print_row(&format!("{name}, {workers} workers"), [&ours, &theirs]);
            results.push([ours, theirs]);
        }
        let best = |tool: usize| {
            results.iter().map(|both| &both[tool]).min_by(|a, b| a.wall().total_cmp(&b.wall()))
        };
        if let (Some(ours), Some(theirs), true) = (best(0), best(1), results.len() > 1) {
            let title = format!("{name}, at their best: {} and {}", ours.workers, theirs.workers);
            print_row(&title, [ours, theirs]);
        }
        Ok(())
    }

    /// Our runs and Playwright's.
    fn take_turns(&self, workers: u16) -> Result<[Runs; 2]> {
        let commands = || [(self.ours(workers), "ours"), (self.theirs(workers), "theirs")];
        // These runs also warm the files and the site for both.
        let [ours, theirs] = commands().map(|(mut command, log)| {
            let memory = cost::memory(&mut command, &self.folder.join(log))?.tree;
            anyhow::Ok(Runs { workers, memory, times: Vec::new() })
        });
        let mut both = [ours?, theirs?];
        for _ in 0..self.options.rounds {
            for (runs, (mut command, log)) in both.iter_mut().zip(commands()) {
                runs.times.push(cost::time(&mut command, &self.folder.join(log))?);
            }
        }
        Ok(both)
    }

    /// How long the step takes that clicks a button near the end of a large table.
    fn click_in_tables(&self, url: &str) -> Result<()> {
        self.save(&bench::tables_site(url))?;
        let (output, mut clicks) = (self.folder.join("output"), BTreeMap::<_, Vec<_>>::new());
        for _ in 0..self.options.rounds {
            Group::run(self.ours(1).arg("--output").arg(&output), &self.folder.join("ours"))?;
            let result = fs::read_to_string(output.join("result.json"))?;
            for test in serde_json::from_str::<RunResult>(&result)?.tests {
                let click = test.steps.iter().find(|step| step.title.starts_with("click"));
                let time = click.context("no step clicked")?.duration_ms as f64 / 1000.0;
                clicks.entry(test.id).or_default().push(time);
            }
        }
        for (id, times) in clicks {
            let [least, median, most] = spread(times);
            println!("| {id} | {median:.2} s ({least:.2} to {most:.2}) | | | | |");
        }
        Ok(())
    }

    /// The default `--trace` against `off`, which takes the place of Playwright in the table.
    fn cost_of_tracing(&self, site: &Value) -> Result<()> {
        self.save(site)?;
        let log = self.folder.join("ours");
        let time = |mode: &str| cost::time(self.ours(self.workers()).args(["--trace", mode]), &log);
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
        let memory = cost::memory(&mut self.ours(self.workers()), &self.folder.join("ours"))?;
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

    /// For the workloads that take one number only.
    fn workers(&self) -> u16 {
        self.options.workers.first().copied().unwrap_or(1)
    }

    fn ours(&self, workers: u16) -> Command {
        let mut command = self.command(self.binary.clone());
        command.args(["run", "./site.json", "--retries", "0"]);
        command.arg(format!("--concurrency={workers}"));
        command
    }

    fn theirs(&self, workers: u16) -> Command {
        let mut command = self.command(self.modules.join(".bin/playwright"));
        command.args(["test", "--config", "project", "--retries", "0"]);
        command.arg(format!("--workers={workers}"));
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
