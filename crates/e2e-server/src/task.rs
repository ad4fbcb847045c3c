//! What a person can ask for, and the operation of `e2e-project` that does each.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use e2e_api::{CheckResult, Made};
use e2e_config::SafeRequest;
use e2e_project::{
    AnalyseOptions, Analysis, ApiExploreOptions, ApiRun, BatchOptions, CaseOptions, Change,
    ErrorKind, ExploreOptions, Gap, ImportOptions, MakeOptions, OpenSite, Proposal, RecordOptions,
    RecordReport, Requirement, Result, RunOptions, Selection, SiteApi, Verdict,
};
use e2e_reporter::{Word, count, headline};
use e2e_result::{RunResult, RunStatus, StepStatus};
use futures::future::BoxFuture;
use regex::Regex;

/// The most times that one request is repeated.
pub(crate) const MOST_TIMES: usize = 1_000;

/// A number of records, and the records: `create 20 paid orders` or `创建20个订单`, but not `100 yuan coupon`.
static NUMBERED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let verb = "(?:create|make|add|generate|创建|新建|新增|生成|造|来|要)?";
    let records = r"(?: *[个条笔份张] *(.+)| ((?:[a-z]+ ){0,2}[a-z]+[^s\W]s(?: .+)?))";
    Regex::new(&format!("(?is)^{verb} *([0-9]+){records}$")).ok()
});

/// It has no `Debug`, because a header may be a secret.
pub(crate) enum Task {
    Explore { allow_writes: bool, log_in_by_hand: bool },
    Run { only: Vec<String>, last_failed: bool },
    Review,
    Record(RecordOptions),
    Import { url: String, header: Option<String> },
    ExploreApi,
    Make(MakeOptions),
    Script { name: String, batch: BatchOptions },
    Case { text: String, count: Option<NonZeroUsize> },
    Analyse { name: String, content: Vec<u8>, run: bool },
}

/// What a task came to.
pub(crate) enum Outcome {
    Explored { added: usize, is_cut_short: bool },
    Ran(Box<RunResult>),
    Reviewed { proposals: Vec<Proposal>, unmended: Vec<(String, String)> },
    Recorded(RecordReport),
    Imported { operations: usize },
    Made(Made),
    Analysed(Box<Analysis>),
}

/// Reads how often something is wanted. An empty text is once.
pub(crate) fn times(text: &str) -> Result<Option<NonZeroUsize>> {
    let number = text.trim().parse().ok().filter(|it: &NonZeroUsize| it.get() <= MOST_TIMES);
    match number.is_some() || text.trim().is_empty() {
        true => Ok(number),
        false => {
            Err(ErrorKind::InvalidInput.because(format!("Give a count from 1 to {MOST_TIMES}.")))
        }
    }
}

impl Task {
    /// Data in words. Unless the batch has a count, the words may begin with one.
    pub(crate) fn making(words: &str, batch: BatchOptions) -> Result<Self> {
        let has_no_count = batch.count.is_none_or(|count| count.get() == 1);
        let found = NUMBERED.as_ref().filter(|_| has_no_count).and_then(|it| it.captures(words));
        let (words, batch) = match found.map(|found| found.extract().1) {
            Some([count, records]) => (records, batch.with_count(times(count)?)),
            None => (words, batch),
        };
        Ok(Self::Make(MakeOptions::default().with_words(words).with_batch(batch)))
    }

    /// How often its calls are made.
    pub(crate) fn times(&self) -> usize {
        let count = match self {
            Self::Make(MakeOptions { batch, .. }) | Self::Script { batch, .. } => batch.count,
            Self::Case { count, .. } => *count,
            _ => None,
        };
        count.map_or(1, NonZeroUsize::get)
    }

    /// Requirements that were typed. Their first line names them, so that a later version is known as one.
    pub(crate) fn analysing(text: &str, run: bool) -> Self {
        let title =
            text.trim_start_matches(['#', '-', ' ', '\r', '\n']).lines().next().unwrap_or_default();
        let name = format!("{:.40}.md", title.replace(['/', '\\', '.'], " ").trim());
        Self::Analyse { name, content: text.trim().into(), run }
    }

    /// Its name in the product's words, and the person's own words for it.
    pub(crate) fn title(&self) -> (&'static str, String) {
        let repeated = |words: &str| {
            let first = words.trim().lines().next().unwrap_or_default();
            let times = (self.times() > 1).then(|| format!(" × {}", self.times()));
            format!("{first:.80}{}", times.unwrap_or_default())
        };
        match self {
            Self::Explore { .. } => ("Explore the site", String::new()),
            Self::Run { last_failed: true, .. } => ("Run the failed tests", String::new()),
            Self::Run { only, .. } if only.is_empty() => ("Run all tests", String::new()),
            Self::Run { .. } => ("Run the selected tests", String::new()),
            Self::Review => ("Review changes", String::new()),
            Self::Record(_) => ("Record a test", String::new()),
            Self::Import { .. } => ("Import the API", String::new()),
            Self::ExploreApi => ("Write tests of the API", String::new()),
            Self::Make(it) => ("Make data", repeated(it.operation.as_ref().unwrap_or(&it.words))),
            Self::Script { name, .. } => ("Make data", repeated(name)),
            Self::Case { text, .. } => ("Run a test case", repeated(text)),
            Self::Analyse { name, .. } => ("Analyse requirements", repeated(name)),
        }
    }

    /// Whether it works in a browser. Such tasks take turns on a site, since they share its logins and data.
    pub(crate) fn uses_a_browser(&self) -> bool {
        !matches!(
            self,
            Self::Import { .. }
                | Self::Make(_)
                | Self::Script { .. }
                | Self::Case { .. }
                | Self::Analyse { run: false, .. }
        )
    }

    /// `warn` is told of what a person should look at afterwards.
    pub(crate) async fn run(
        self,
        site: &OpenSite,
        warn: &(dyn Fn(String) + Sync),
    ) -> Result<Outcome> {
        let tell_of = |requests: &[String]| reading_requests(requests).into_iter().for_each(warn);
        Ok(match self {
            Self::Explore { allow_writes, log_in_by_hand } => {
                if log_in_by_hand {
                    Box::pin(site.log_in_by_hand(None)).await?;
                }
                let report =
                    Box::pin(site.explore(&ExploreOptions::writing_if(allow_writes))).await?;
                tell_of(&report.safe_requests);
                report.check_hosts().err().inspect(|error| warn(error.to_string()));
                Outcome::Explored {
                    added: report.merged.added.len(),
                    is_cut_short: report.exploration.stopped.is_some(),
                }
            }
            Self::Run { only, last_failed } => {
                let only = if last_failed { site.failed_tests()? } else { only };
                let options =
                    RunOptions::default().with_selection(Selection::default().with_only(only));
                let stored = Box::pin(site.run(&options)).await?;
                stored.error.inspect(|error| warn(error.to_string()));
                Outcome::Ran(stored.result.into())
            }
            Self::Review => {
                let review = Box::pin(site.review(&Selection::default())).await?;
                Outcome::Reviewed { proposals: review.proposals, unmended: review.unmended }
            }
            Self::Record(options) => Outcome::Recorded(Box::pin(site.record(&options)).await?),
            Self::Import { url, header } => {
                let options = ImportOptions::default().with_headers(Vec::from_iter(header));
                let imported = Box::pin(site.api()?.import(&url, &options)).await?.imported;
                imported.warnings.into_iter().for_each(warn);
                Outcome::Imported { operations: imported.operations }
            }
            Self::ExploreApi => {
                let report = Box::pin(site.api()?.explore(&ApiExploreOptions::default())).await?;
                tell_of(&report.safe_requests);
                Outcome::Explored {
                    added: report.merged.added.len(),
                    is_cut_short: report.exploration.stopped.is_some(),
                }
            }
            Self::Make(options) => {
                calling(site, |api| Box::pin(async move { api.make(&options).await })).await?
            }
            Self::Script { name, batch } => {
                calling(site, |api| Box::pin(async move { api.run_script(&name, &batch).await }))
                    .await?
            }
            Self::Case { text, count } => {
                let options = CaseOptions::default().with_count(count);
                calling(site, |api| {
                    Box::pin(async move { api.run_case_text(&text, &options).await })
                })
                .await?
            }
            Self::Analyse { name, content, run } => {
                let options = AnalyseOptions::default().with_run(run);
                Outcome::Analysed(
                    Box::pin(site.analyse_upload(&name, &content, &options)).await?.into(),
                )
            }
        })
    }
}

/// One sentence for the lines that exploring has added to `safeRequests`, if there are any.
fn reading_requests(lines: &[String]) -> Option<String> {
    let requests = lines.iter().filter_map(|line| serde_json::from_str::<SafeRequest>(line).ok());
    let names = BTreeSet::from_iter(requests.map(|it| format!("{} {}", it.method, it.path)));
    let names = Some(Vec::from_iter(names).join(", ")).filter(|names| !names.is_empty())?;
    Some(format!("Tests will send these requests, which seem only to read: {names}"))
}

/// Someone who added a site by its login has no token for its API, so the calls share that login.
async fn calling(
    site: &OpenSite,
    calls: impl FnOnce(&SiteApi) -> BoxFuture<'_, Result<ApiRun>>,
) -> Result<Outcome> {
    let mut api = site.api()?;
    let run = match Box::pin(api.share_browser_login()).await {
        Ok(()) => calls(&api).await,
        Err(error) => Err(error),
    };
    api.close().await;
    Ok(Outcome::Made(run?.made))
}

impl Outcome {
    /// The class that colours it, and one sentence.
    pub(crate) fn verdict(&self) -> (&'static str, String) {
        let (good, open) = ("passed", "flaky");
        match self {
            Self::Explored { added, is_cut_short: true } => {
                (open, format!("Added {}, and stopped early", count(*added, "test")))
            }
            Self::Explored { added, .. } => (good, format!("Added {}", count(*added, "test"))),
            Self::Ran(run) => (run.status.word(), headline(run.status, run.summary)),
            Self::Reviewed { proposals, unmended } => match (proposals.len(), unmended.len()) {
                (0, 0) => (good, "Every test passes as it is written".to_owned()),
                (0, _) => ("failed", "No change would mend the failed tests".to_owned()),
                (changes, _) => (open, format!("{} proposed", count(changes, "change"))),
            },
            Self::Recorded(RecordReport { unproven: Some(_), .. }) => {
                (open, "The test was saved, and is skipped".to_owned())
            }
            Self::Recorded(_) => (good, "The test was saved".to_owned()),
            Self::Imported { operations } => {
                (good, format!("Imported {}", count(*operations, "operation")))
            }
            Self::Made(made) => {
                let done = made.chains.iter().filter(|chain| chain.has_passed()).count();
                let text = match made.status {
                    RunStatus::Passed if done == 1 => "Done".to_owned(),
                    RunStatus::Passed => format!("Done {done} times"),
                    _ if done > 0 => format!("Stopped after {}", count(done, "time")),
                    _ if made.chains.iter().all(|chain| chain.error.is_none()) => {
                        "A check failed".to_owned()
                    }
                    _ => "It could not be done".to_owned(),
                };
                (made.status.word(), text)
            }
            Self::Analysed(analysis) => {
                let all = &analysis.strategy.requirements;
                match all.iter().filter(|it| it.verdict == Some(Verdict::Failed)).count() {
                    0 if all.iter().any(|it| it.verdict == Some(Verdict::Unproven)) => (
                        open,
                        format!("Read {}, and some are unproven", count(all.len(), "requirement")),
                    ),
                    0 => (good, format!("Read {}", count(all.len(), "requirement"))),
                    failed => (
                        "failed",
                        format!("{failed} of {} failed", count(all.len(), "requirement")),
                    ),
                }
            }
        }
    }
}

/// Why chains did not finish, each reason once.
pub(crate) fn errors_of(made: &Made) -> Vec<String> {
    let errors = made.chains.iter().filter_map(|chain| chain.error.as_ref());
    let reasons = errors.map(|error| crate::wording::without_terminal_advice(&error.message));
    Vec::from_iter(BTreeSet::from_iter(reasons))
}

/// What is said of a requirement, each with the class that colours it.
pub(crate) fn labels_of(requirement: &Requirement) -> Vec<(&'static str, &'static str)> {
    let change = match requirement.change {
        Change::Added => "added",
        Change::Changed => "changed",
        Change::Removed => "removed",
        Change::Unchanged => "unchanged",
    };
    let verdict = requirement.verdict.map(|verdict| match verdict {
        Verdict::Passed => ("passed", "passed"),
        Verdict::Failed => ("failed", "failed"),
        _ => ("flaky", "unproven"),
    });
    let gap = requirement.gap.map(|gap| match gap {
        Gap::NotCovered => ("flaky", "no test covers it"),
        _ => ("flaky", "the site does not seem to offer it"),
    });
    [("skipped", change)].into_iter().chain(verdict).chain(gap).collect()
}

/// The checks that a person wrote, and those that failed, of the first chain that has a failed one.
pub(crate) fn checks_of(made: &Made) -> Vec<&CheckResult> {
    let chain = made.chains.iter().find(|chain| !chain.has_passed()).or(made.chains.first());
    let checks = chain.into_iter().flat_map(|chain| &chain.checks);
    checks.filter(|check| check.about.is_some() || check.status == StepStatus::Failed).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn requests_that_seem_to_read_are_named_once_and_without_their_fields() {
        let line =
            |field| format!(r#"{{"method":"POST","path":"/list","fields":{{"{field}":"*"}}}}"#);
        let told = super::reading_requests(&[line("page"), line("name")]).unwrap();
        assert!(told.ends_with("only to read: POST /list"), "{told}");
        assert_eq!(super::reading_requests(&[]), None);
    }
}
