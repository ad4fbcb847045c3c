//! Where the outcome of a run goes: the terminal, GitHub and the files that were asked for.

use std::fs;
use std::path::Path;

use e2e_result::RunResult;

use crate::exit::{Exit, Outcome};
use crate::{github, output};

/// Prints a run's outcome, and on GitHub Actions publishes it.
pub(crate) fn announce(result: &RunResult, site_file: Option<&Path>, is_json: bool) -> Outcome<()> {
    github::publish(result, site_file, is_json);
    if is_json {
        output::print_exactly(&e2e_reporter::json(result)?)?;
    } else {
        let report = result.report.as_ref().map(|path| format!("Report: {path}\n"));
        output::print(&(e2e_reporter::summary_text(result) + &report.unwrap_or_default()))?;
    }
    result.error.iter().for_each(|error| output::error(error));
    Ok(())
}

/// Refuses a folder that could never be made, before the run whose results would be lost.
pub(crate) fn check_folder(flag: &str, dir: &Path) -> Outcome<()> {
    match dir.ancestors().find(|path| path.exists()) {
        Some(file) if !file.is_dir() => Err(Exit::Usage
            .because(format!("{flag}: {} is not a folder. Choose another path.", file.display()))),
        _ => Ok(()),
    }
}

/// Written in place and not replaced, because the path may be a pipe or a device.
pub(crate) fn write_junit(file: &Path, result: &RunResult) -> Outcome<()> {
    let xml = e2e_reporter::junit(result)?;
    let written =
        file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, xml));
    written.map_err(|error| {
        let file = file.display();
        Exit::Infrastructure
            .because(format!("cannot write {file}: {error}. Choose another --junit."))
    })
}
