//! Replays a site file from a program of your own, with a listener for its events:
//! `cargo run -p e2e-examples --bin replay -- SITE.json`

use std::env;
use std::process::ExitCode;

use anyhow::Context;
use e2e_runner::{Credentials, RunEvent, RunOptions, RunStatus, Runner, SiteConfig};

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let site = SiteConfig::load(env::args().nth(1).context("usage: replay SITE.json")?)?;
    // CI sets a secret that does not exist to the empty text.
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let credentials = variable("AGENT_E2E_PASSWORD")
        .map(|password| Credentials::new(variable("AGENT_E2E_USERNAME"), password));

    let runner = Runner::new(site, RunOptions::default().with_credentials(credentials))?;
    let runner = runner.on_event(|event| {
        if let RunEvent::TestFinished { result, .. } = event {
            let why = result.failure.as_ref().map_or("", |failure| &failure.message);
            println!("{:?} {} {}", result.status, result.id, why.escape_debug());
        }
    });
    let result = runner.run().await;

    println!("{} of {} passed", result.summary.passed, result.summary.total);
    if let Some(error) = &result.error {
        eprintln!("{}", error.replace(char::is_control, " "));
    }
    Ok(if result.status == RunStatus::Passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
