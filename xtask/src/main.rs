//! Development tasks, run as `cargo xtask TASK`.

#[cfg(unix)]
mod apps;
mod browser;
mod codegen;
mod demo;
mod dist;
#[cfg(unix)]
mod installs;
mod layers;
mod lint;
mod notices;
#[cfg(unix)]
mod regressions;
mod released;
#[cfg(unix)]
mod saved_row;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use workspace::Workspace;

/// Development tasks for agent-e2e.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Serve a small shop, explore it, replay the tests and write a report
    Demo,
    /// Measure exploring, replay and audit on real applications, and print the table (Linux)
    #[cfg(unix)]
    Apps(apps::Options),
    /// Count the seeded bugs in real applications that generated tests catch (Linux)
    #[cfg(unix)]
    Regressions(regressions::Options),
    /// Record flows on real applications, and time their replay against plain steps (Linux)
    #[cfg(unix)]
    Flows(apps::flows::Options),
    /// Measure the `api` commands on real APIs (Linux)
    #[cfg(unix)]
    Api(apps::api::Options),
    /// Time replay against Playwright Test (Linux; needs npm)
    #[cfg(unix)]
    Bench(apps::bench::Options),
    /// Run all tests, installing a browser first if there is none
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Write the JSON Schemas and the vendored JavaScript (needs npm)
    Codegen {
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
    /// Write the licences of the crates that are linked into the binary
    Notices {
        /// The file to write
        file: std::path::PathBuf,
    },
    /// Write this machine's wheel and npm packages to target/dist (needs Python 3 and npm)
    Dist(dist::Options),
    /// Install in each way that users can, and try each program on the shop (Linux)
    #[cfg(unix)]
    Installs(installs::Options),
    /// Check that the API, flags and stored files of each release still hold (needs npm)
    Released(released::Options),
    /// Check that each crate depends only on the layers below it
    Layers,
    /// Run every check but the tests (needs npm and cargo-deny)
    Lint,
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<()> {
    let workspace = Workspace::open()?;
    match task {
        Task::Demo => demo::run(&workspace),
        #[cfg(unix)]
        Task::Apps(options) => apps::run(&workspace, &options),
        #[cfg(unix)]
        Task::Regressions(options) => regressions::run(&workspace, &options),
        #[cfg(unix)]
        Task::Flows(options) => apps::flows::run(&workspace, &options),
        #[cfg(unix)]
        Task::Api(options) => apps::api::run(&workspace, &options),
        #[cfg(unix)]
        Task::Bench(options) => apps::bench::run(&workspace, &options),
        Task::Test { .. } => test(&workspace),
        Task::Codegen { check } => codegen::run(&workspace, check),
        Task::Notices { file } => notices::run(&workspace, &file),
        Task::Dist(options) => dist::run(&workspace, &options),
        #[cfg(unix)]
        Task::Installs(options) => installs::run(&workspace, &options),
        Task::Released(options) => released::run(&workspace, &options),
        Task::Layers => layers::run(&workspace),
        Task::Lint => lint::run(&workspace),
    }
}

fn test(workspace: &Workspace) -> Result<()> {
    // Not clap's copy, which lacks a leading `--`, the mark of arguments for the test binaries.
    let arguments = std::env::args_os().skip(2);
    let browser = browser::ensure(workspace)?;
    // The exported projects run under the real Playwright Test.
    workspace.npm(&["exec", "--", "playwright", "--version"])?.run()?;
    let test = workspace.cargo(&["test", "--workspace", "--locked"]).args(arguments);
    // Browser tests spend much of their time waiting for pages to settle.
    let cores = std::thread::available_parallelism()?.get();
    let threads = std::env::var("RUST_TEST_THREADS").unwrap_or((cores + 1).to_string());
    Ok(test.env(browser::VARIABLE, browser).env("RUST_TEST_THREADS", threads).run()?)
}
