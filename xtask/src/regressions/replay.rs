//! Replays the generated tests, and judges whether they caught a bug.

use anyhow::{Context, Result, ensure};
use e2e_result::RunResult;

use super::row::{Failure, Outcome};
use crate::apps::process::Group;
use crate::apps::product::Product;

/// The only exit code of `run` that is a verdict on the application, apart from 0.
const EXIT_TEST_FAILED: i32 = 1;

/// The tests that failed. A run that could not reach a verdict is an error.
pub(super) fn failures(product: &Product, name: &str, flags: &[&str]) -> Result<Vec<Failure>> {
    let stem = product.folder.join(name);
    let mut command = product.command("run");
    command.args(["--json", "--retries", "0", "--output"]).arg(&stem).args(flags);
    let mut group = Group::start(&mut command, &stem)?;
    let status = group.wait()?;
    if status.success() {
        return Ok(Vec::new());
    }
    if status.code() != Some(EXIT_TEST_FAILED) {
        return Err(group.failure(status).context("could not replay"));
    }
    let result: RunResult = serde_json::from_str(&group.output()?).context("unexpected JSON")?;
    let failures = Vec::from_iter(
        result
            .tests
            .into_iter()
            .filter_map(|test| Some(Failure { message: test.failure?.message, test: test.id })),
    );
    ensure!(!failures.is_empty(), "the run failed, but none of its tests: see {}", stem.display());
    Ok(failures)
}

/// A bug is caught when a test fails twice. The groups of `likely` tests run first, which only saves time.
/// `replay` takes a name for its logs, and flags for `run`.
pub(super) fn judge<'a>(
    likely: &[Vec<&'a str>],
    mut replay: impl FnMut(&str, &[&str]) -> Result<Vec<Failure>>,
) -> Result<Outcome> {
    let to_first_failure = ["--max-failures", "1"];
    let only = |tests: &[&'a str]| {
        let only = tests.iter().flat_map(|test| ["--only", test]);
        Vec::from_iter(to_first_failure.into_iter().chain(only))
    };
    let groups = ["likeliest", "likely"].into_iter().zip(likely).filter(|(_, it)| !it.is_empty());
    let groups = groups.map(|(name, tests)| (name, only(tests)));
    // A flake that stops a run hides the tests after it, so the last runs them all.
    for (name, flags) in groups.chain([("first", only(&[])), ("whole", Vec::new())]) {
        let failed = replay(name, &flags)?;
        match failed.is_empty() {
            true if flags.contains(&"--only") => continue,
            true => break,
            false => {}
        }
        let only = Vec::from_iter(failed.iter().flat_map(|failure| ["--only", &failure.test]));
        let again = replay(&format!("{name}-again"), &only)?;
        let repeats = |failure: &&Failure| again.iter().any(|other| other.test == failure.test);
        if let Some(failure) = failed.iter().find(repeats) {
            return Ok(Outcome::Caught(failure.clone()));
        }
    }
    Ok(Outcome::Missed)
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    /// Each of `runs` names the tests that fail in it. Returns the catching test and each run's flags.
    fn check(runs: &[&[&str]]) -> (Option<String>, Vec<String>) {
        check_with(&[], runs)
    }

    fn check_with(likely: &[&str], runs: &[&[&str]]) -> (Option<String>, Vec<String>) {
        let mut asked = Vec::new();
        let outcome = judge(&[Vec::new(), likely.to_vec()], |_, flags| {
            let failed = runs[asked.len()].iter();
            asked.push(flags.join(" "));
            Ok(failed.map(|&test| Failure { test: test.into(), message: String::new() }).collect())
        });
        assert_eq!(asked.len(), runs.len());
        match outcome.unwrap() {
            Outcome::Caught(failure) => (Some(failure.test), asked),
            _ => (None, asked),
        }
    }

    #[test]
    fn a_failure_that_repeats_is_a_catch() {
        let (test, asked) = check(&[&["a"], &["a"]]);
        assert_eq!(test.as_deref(), Some("a"));
        assert_eq!(asked, ["--max-failures 1", "--only a"]);
    }

    #[test]
    fn a_green_run_or_a_flake_is_a_miss() {
        assert_eq!(check(&[&[]]).0, None);
        assert_eq!(check(&[&["a"], &[], &[]]).0, None);
        assert_eq!(check(&[&["a"], &["a/other"], &["b"], &[]]).0, None);
    }

    #[test]
    fn a_flake_does_not_hide_a_later_catch() {
        let (test, asked) = check(&[&["a"], &[], &["b", "c"], &["c"]]);
        assert_eq!(test.as_deref(), Some("c"));
        assert_eq!(asked[2..], ["", "--only b --only c"]);
    }

    #[test]
    fn the_likely_tests_run_first_and_the_others_still_count() {
        let (test, asked) = check_with(&["a/search"], &[&[], &["b"], &["b"]]);
        assert_eq!(test.as_deref(), Some("b"));
        assert_eq!(asked[..2], ["--max-failures 1 --only a/search", "--max-failures 1"]);
    }

    #[test]
    fn a_run_without_a_verdict_is_not_a_catch() {
        assert!(judge(&[], |_, _| bail!("exit status: 3")).is_err());
    }
}
