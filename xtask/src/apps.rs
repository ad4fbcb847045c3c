//! Measures the product on the real applications in `apps/`, whose README gives the method.

pub(crate) mod api;
pub(crate) mod bench;
pub(crate) mod catalogue;
mod cost;
mod coverage;
pub(crate) mod flows;
mod measure;
pub(crate) mod process;
pub(crate) mod product;
pub(crate) mod replays;
pub(crate) mod row;
pub(crate) mod server;
pub(crate) mod table;
mod templates;

use std::fs;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use self::catalogue::APPS;
use self::measure::Bench;
use self::row::Row;
use crate::browser;
use crate::saved_row::SavedRow;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The applications to measure [default: all]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(APPS.map(|app| app.name)))]
    names: Vec<String>,
    /// How often to replay; the data changes during the second half
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..))]
    replays: u16,
    /// Explore with --allow-writes
    #[arg(long)]
    allow_writes: bool,
    /// Leave out the audit
    #[arg(long)]
    no_audit: bool,
    /// Explore a second time, which must leave the site file as it is
    #[arg(long)]
    twice: bool,
    /// Build agent-e2e with optimisations, unless AGENT_E2E_BIN names a ready one
    #[arg(long)]
    release: bool,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let bench = Bench {
        scripts: workspace.shell.current_dir().join("apps"),
        results: workspace.target_dir()?.join("apps"),
        binary: workspace.binary(options.release)?,
        browser: browser::ensure(workspace)?,
        options,
    };
    fs::create_dir_all(&bench.results)?;
    let _listener = process::listen_for_signals()?;

    // Standard output holds only the final table, so that it can be sent to a file.
    let is_chosen = |name| options.names.is_empty() || options.names.iter().any(|own| own == name);
    for app in APPS.iter().filter(|app| is_chosen(app.name)) {
        let row = bench.measure(app);
        process::check_interrupt()?;
        row.save(&bench.results)?;
        eprintln!("{}", table::line(&row));
    }

    let saved = APPS.iter().filter_map(|app| Row::load(&bench.results, app.name).transpose());
    let rows = saved.collect::<Result<Vec<_>>>()?;
    print!("{}", table::render(&rows));
    let short = rows.iter().filter(|row| !row.shortfalls().is_empty());
    let short: Vec<_> = short.map(|row| row.app.as_str()).collect();
    ensure!(
        short.is_empty(),
        "below the bar: {}. Logs and results are in {}.",
        short.join(", "),
        bench.results.display()
    );
    Ok(())
}
