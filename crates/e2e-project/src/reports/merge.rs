//! Making one result and report of a run's shards.

use std::path::{Path, PathBuf};

use e2e_reporter::Expected;
use e2e_result::{RESULT_VERSION, RunResult};
use e2e_runner::new_run_id;

use super::{Destination, Stored, check_folder, clear_run};
use crate::error::{ErrorKind, Result};
use crate::project::Project;
use crate::provenance::Provenance;

impl Project {
    /// Merges the JSON results of shards, or the folders that hold them, and stores the whole. A shard
    /// that is missing, repeated or of another run fails the result. A destination folder also gets
    /// `junit.xml`.
    pub fn merge_shards(
        &self,
        shards: &[PathBuf],
        destination: &Destination,
    ) -> Result<Stored<RunResult>> {
        let events = self.events.fork();
        let beside = Destination::default()
            .with_junit(destination.folder.as_ref().map(|folder| folder.join("junit.xml")));
        let problems = [clear_run(destination, shards), clear_run(&beside, &[])].concat();
        problems.iter().for_each(|problem| events.warn(problem));
        destination.folder.iter().try_for_each(|folder| check_folder("--output", folder))?;
        let parts = shards.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
        let Provenance { commit, ci_run } = Provenance::of_merge();
        let expected = Expected { commit: commit.as_deref(), ci_run: ci_run.as_deref() };
        let result = e2e_reporter::merge_shards_of(parts, expected).with_run_id(new_run_id());
        let files = destination.run_files(&self.home, &result.site, &result.run_id)?;
        result.warnings.iter().for_each(|warning| events.warn(warning));
        Ok(Stored::run(
            result,
            self.language(),
            &files,
            beside.junit.iter().chain(&destination.junit),
        ))
    }
}

/// A shard's result, with its screenshots where they are now: in the folder that came with it.
fn read(path: &Path) -> Result<RunResult> {
    let path = if path.is_dir() { path.join("result.json") } else { path.to_owned() };
    let refuse = |why: String| {
        ErrorKind::InvalidInput.because(format!(
            "{} {why}. Give the JSON that `run --shard` wrote with --output or --json.",
            path.display()
        ))
    };
    let text = e2e_store::read_text(&path)?.ok_or_else(|| refuse("does not exist".to_owned()))?;
    let value: serde_json::Value =
        serde_json::from_str(&text).map_err(|error| refuse(format!("is not JSON ({error})")))?;
    if value["version"].as_u64() > Some(RESULT_VERSION.into()) {
        return Err(ErrorKind::InvalidInput.because(format!(
            "{} was written by a newer agent-e2e. Upgrade this one.",
            path.display()
        )));
    }
    let mut result: RunResult = serde_json::from_value(value)
        .map_err(|error| refuse(format!("is not a run's result ({error})")))?;
    let run = Path::new(&result.run_id).file_name().unwrap_or_default().to_owned();
    // A screenshot is the last part of its path, and a trace's file the last two.
    let moved = |old: &str, parts: usize| {
        let names = Vec::from_iter(old.rsplit(['/', '\\']).take(parts).filter(|it| *it != ".."));
        let name = PathBuf::from_iter(names.into_iter().rev());
        // Beside the result with --output, and one folder up in a home folder.
        let folders = path.ancestors().skip(1).take(2);
        let mut places = folders.map(|folder| folder.join("screenshots").join(&run).join(&name));
        places.find(|place| place.is_file()).map(|place| place.display().to_string())
    };
    for test in &mut result.tests {
        for failure in test.failure.iter_mut().chain(&mut test.earlier_failures) {
            failure.screenshot = failure.screenshot.as_deref().and_then(|old| moved(old, 1));
        }
        test.trace = test.trace.as_deref().and_then(|old| moved(old, 2));
        for frame in &mut test.film {
            let picture = frame.picture.take();
            frame.picture =
                picture.and_then(|it| moved(&it.path, 2).map(|path| it.with_path(path)));
        }
    }
    Ok(result)
}
