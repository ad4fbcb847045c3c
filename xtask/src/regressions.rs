//! Counts the bugs in `apps/regressions/` that generated tests catch. Its README gives the method.

mod bugs;
mod deployment;
mod explored;
mod measure;
mod probes;
mod proxy;
mod replay;
mod row;
mod rules;
mod table;

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use self::bugs::BugList;
use self::deployment::Deployer;
use self::explored::Explored;
use self::measure::Bench;
use self::row::Row;
use crate::apps::process;
use crate::browser;
use crate::saved_row::SavedRow;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The applications to measure [default: all but those kept aside]
    #[arg(value_name = "APP")]
    names: Vec<String>,
    /// Take only these bugs, and save no row (repeatable, or separated by commas)
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Only check that each bug is real, without agent-e2e or a browser
    #[arg(long, conflicts_with_all = ["allow_writes", "release", "replays", "same_tests"])]
    probe: bool,
    /// Take the bugs in APIs, and the tests of `api explore`
    #[arg(long)]
    api: bool,
    /// Explore with --allow-writes
    #[arg(long)]
    allow_writes: bool,
    /// How often to replay without a bug; the data changes during the second half
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    replays: u16,
    /// Do not explore, but take the tests that this task's last exploration wrote
    #[arg(long, conflicts_with = "allow_writes")]
    same_tests: bool,
    /// Build agent-e2e with optimisations, unless AGENT_E2E_BIN names a ready one
    #[arg(long)]
    release: bool,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let scripts = workspace.shell.current_dir().join("apps");
    let (lists, results) = match options.api {
        true => ("regressions/api", "api-regressions"),
        false => ("regressions", "regressions"),
    };
    let all = BugList::load_all(&scripts.join(lists))?;
    let chosen = bugs::choose(&all, &options.names, &options.only)?;
    let results = workspace.target_dir()?.join(results);
    fs::create_dir_all(&results)?;
    if options.probe {
        return probe(&chosen, &scripts, &results);
    }

    let bench = Bench {
        binary: workspace.binary(options.release)?,
        browser: browser::ensure(workspace)?,
        options,
    };
    let runtime = process::listen_for_signals()?;
    let mut rows = Vec::new();
    for list in &chosen {
        let logs = results.join(&list.name);
        let deployer = match options.same_tests {
            true => Explored::load(&logs).and_then(|explored| {
                Deployer::resume(list, &scripts, logs, runtime.handle(), explored.port)
            }),
            false => Deployer::install(list, &scripts, logs, runtime.handle()),
        };
        let row = bench.measure(list, deployer);
        process::check_interrupt()?;
        if options.only.is_empty() {
            row.save(&results)?;
        }
        rows.push(row);
    }
    let names_of = |fails: fn(&Row) -> bool| {
        Vec::from_iter(rows.iter().filter(|row| fails(row)).map(|row| row.app.as_str())).join(", ")
    };
    let (broken, unsteady) = (names_of(|row| !row.is_complete()), names_of(|row| !row.is_steady()));
    if options.only.is_empty() {
        let shown =
            all.iter().filter(|list| !list.kept_aside || options.names.contains(&list.name));
        let saved = shown.filter_map(|list| Row::load(&results, &list.name).transpose());
        rows = saved.collect::<Result<_>>()?;
    }

    // Standard output holds only the tables, so that they can be sent to a file.
    print!("{}", table::render(&rows));
    ensure!(broken.is_empty(), "not fully measured: {broken}. Logs are in {}.", results.display());
    ensure!(unsteady.is_empty(), "changed data or a red replay without a bug: {unsteady}");
    Ok(())
}

fn probe(lists: &[BugList], scripts: &Path, results: &Path) -> Result<()> {
    let runtime = process::listen_for_signals()?;
    let mut unproven = 0;
    for list in lists {
        let logs = results.join("probes").join(&list.name);
        let problems = probes::check(&Deployer::install(list, scripts, logs, runtime.handle())?)?;
        let total = list.bugs.len();
        println!("{}: {} of {total} bugs are real", list.name, total - problems.len());
        problems.iter().for_each(|problem| println!("- {problem}"));
        unproven += problems.len();
    }
    ensure!(unproven == 0, "not every bug was shown to be real");
    Ok(())
}
