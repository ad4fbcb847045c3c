//! Annotations and a job summary on GitHub Actions.

use std::io::Write;
use std::path::Path;

use e2e_config::SiteFiles;
use e2e_result::RunResult;

use crate::output;
use e2e_project::environment::variable;

/// Does nothing anywhere else. The runner reads commands on standard error too, which leaves standard output to `--json`.
pub(crate) fn publish(result: &RunResult, site_file: Option<&Path>, is_json: bool) {
    if variable("GITHUB_ACTIONS").as_deref() == Some("true") {
        let root = variable("GITHUB_WORKSPACE")
            .map(Into::into)
            .or(std::env::current_dir().ok())
            .unwrap_or_default();
        let files = site_file.and_then(|path| SiteFiles::read(path).ok()).unwrap_or_default();
        let commands = e2e_reporter::github_annotations(result, &|test| {
            let (page_file, line) = files.place_of_test(test).unzip();
            let site_file = site_file?;
            let path =
                page_file.flatten().map_or(site_file.to_owned(), |it| site_file.with_file_name(it));
            Some((path.strip_prefix(&root).unwrap_or(&path).display().to_string(), line))
        });
        let _ = if is_json {
            write!(std::io::stderr(), "{commands}")
        } else {
            write!(std::io::stdout(), "{commands}")
        };
    }
    if let Some(path) = variable("GITHUB_STEP_SUMMARY") {
        let file = std::fs::File::options().create(true).append(true).open(&path);
        if let Err(error) = file
            .and_then(|mut file| file.write_all(e2e_reporter::github_summary(result).as_bytes()))
        {
            output::warning(&format!("cannot write the job summary to {path}: {error}"));
        }
    }
}
