//! Where reports and results go, and writing them.

mod merge;
mod stale;

use std::fs;
use std::path::{Path, PathBuf};

use derive_setters::Setters;
use e2e_reporter::Language;
use e2e_result::RunResult;
use e2e_store::{Home, RunFiles};

pub use self::stale::{clear_audit, clear_run};
use crate::environment::{absolute, variable};
use crate::error::{Error, ErrorKind, Result};

/// Where a run's files go. What an earlier run left under the same names is removed first.
#[derive(Debug, Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Destination {
    /// A folder for `report.html`, `result.json` and the screenshots, instead of the home folder.
    #[setters(into)]
    pub folder: Option<PathBuf>,
    /// A file for the result as JUnit XML.
    #[setters(into)]
    pub junit: Option<PathBuf>,
}

/// The result of work that is done, whether or not its files could be written.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stored<T> {
    /// The result. Its `report` is the path of the HTML report, if that was written.
    pub result: T,
    /// Why a file could not be written.
    pub error: Option<Error>,
}

impl Destination {
    /// Refuses paths that could never be written, before the run whose results would be lost.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(file) = &self.junit {
            if file.is_dir() {
                return Err(ErrorKind::InvalidInput.because(format!(
                    "--junit: {} is a folder. Give the path of a file.",
                    file.display()
                )));
            }
            check_folder("--junit", file.parent().unwrap_or(file))?;
        }
        self.folder.iter().try_for_each(|folder| check_folder("--output", folder))
    }

    pub(crate) fn run_files(&self, home: &Home, site: &str, run: &str) -> Result<RunFiles> {
        Ok(match &self.folder {
            Some(folder) => RunFiles::in_folder(&absolute(folder), run)?,
            None => home.run_files(site, run)?,
        })
    }
}

impl Stored<RunResult> {
    /// Writes a run's report and result, and these JUnit files.
    pub(crate) fn run<'a>(
        mut result: RunResult,
        language: Language,
        files: &RunFiles,
        mut junit: impl Iterator<Item = &'a PathBuf>,
    ) -> Self {
        result.report = Some(files.report.display().to_string());
        let write = || {
            Ok(files
                .write(&e2e_reporter::html_in(&result, language)?, &e2e_reporter::json(&result)?)?)
        };
        let written: Result<()> = write();
        result.report.take_if(|_| written.is_err());
        let junit = junit.try_for_each(|file| write_junit(file, &result));
        Self { result, error: written.and(junit).err() }
    }
}

/// Refuses a folder that could never be made. `flag` is the option that named it.
pub(crate) fn check_folder(flag: &str, dir: &Path) -> Result<()> {
    match dir.ancestors().find(|path| path.exists()) {
        Some(file) if !file.is_dir() => Err(ErrorKind::InvalidInput
            .because(format!("{flag}: {} is not a folder. Choose another path.", file.display()))),
        _ => Ok(()),
    }
}

/// Written in place and not replaced, because the path may be a pipe or a device.
fn write_junit(file: &Path, result: &RunResult) -> Result<()> {
    let mut result = std::borrow::Cow::Borrowed(result);
    // GitLab finds an attachment only by its path from the project's folder.
    if let Some(project) = variable("CI_PROJECT_DIR").map(|folder| absolute(Path::new(&folder))) {
        for test in &mut result.to_mut().tests {
            let screenshots = test.failure.iter_mut().flat_map(|failure| &mut failure.screenshot);
            for path in screenshots.chain(&mut test.trace) {
                let relative =
                    Path::new(path).strip_prefix(&project).map(|it| it.display().to_string());
                *path = relative.map_or(path.clone(), |relative| relative.replace('\\', "/"));
            }
        }
    }
    let xml = e2e_reporter::junit(&result)?;
    let written =
        file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, xml));
    written.map_err(|error| {
        let file = file.display();
        ErrorKind::Io.because(format!("cannot write {file}: {error}. Choose another --junit."))
    })
}
