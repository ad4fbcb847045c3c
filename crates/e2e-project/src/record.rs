//! Turning what a person does in a browser into a test.

use std::sync::Arc;

use derive_setters::Setters;
use e2e_auth::Account;
use e2e_browser::Browser;
use e2e_config::SiteConfig;
use e2e_explorer::Scenario;
use e2e_explorer::recorder::{
    Demonstration, ProofError, Prover, Recorder, StepSettings, Templates,
};
use e2e_reporter::count;
use e2e_runner::{RunOptions, TraceMode, WriteGuard};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::error::{ErrorKind, Result};
use crate::events::{Event, PrivateText};
use crate::live_session::unavailable;
use crate::live_view::LiveView;
use crate::open_site::{OpenSite, Selection};

/// How a test is recorded.
#[derive(Debug, Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct RecordOptions {
    /// The page to start from. The default is the site's start page.
    #[setters(into)]
    pub path: Option<String>,
    /// The test's name. The default is made from its last click.
    #[setters(into)]
    pub id: Option<String>,
    /// Uses the live view, also where a window could open.
    pub live_view: bool,
    /// Puts `${random}` into no typed value. Otherwise the person is asked, and with nobody all that were saved get it.
    pub keep_values: bool,
}

/// A test that was recorded and saved.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RecordReport {
    /// `PAGE/INTERACTION`.
    pub test: String,
    /// What changed in the site's files, as a unified diff.
    pub diff: String,
    /// Why it is not proven. It has then been saved with `skip`.
    pub unproven: Option<String>,
    /// Whether the recording or its replay was cancelled.
    pub is_interrupted: bool,
    /// The environment variables that stand for the passwords which were typed.
    pub variables: Vec<String>,
}

/// What a person has done, before it is replayed.
struct Recorded {
    scenario: Scenario,
    variables: Vec<(String, String)>,
    writes: usize,
}

impl OpenSite {
    /// Opens the site for a person, logged in, and records until they finish. A note tells them where.
    /// The test is then replayed, shown to be able to fail, and added to the site file.
    ///
    /// The person's writes reach the site, and the replay sends them once more.
    pub async fn record(&self, options: &RecordOptions) -> Result<RecordReport> {
        let this = self.for_operation()?;
        options.path.iter().try_for_each(|path| this.check_value(path))?;
        let site = this.effective(None)?;
        let logins = this.account_logins(&site)?;
        let run_options = this.runner_options(&Selection::default(), &logins);
        let has_window =
            this.can_show_a_window() && !options.live_view && this.options.browser_urls.is_empty();
        let mut browser =
            this.project.launch(&this.launch_options().with_headed(has_window)).await?;
        let report = async {
            let account = logins.account(this.account());
            let settings = StepSettings { site: &site, options: &run_options, read_only: false };
            let following = this.follow_person(options, has_window, &browser, &account, settings);
            let recorded = Box::pin(following).await?;
            // Closing its last window may have ended the browser.
            if !browser.is_alive() && !this.project.cancel.is_cancelled() {
                browser = this.launch().await.unwrap_or_else(|_| browser.clone());
            }
            let unproven = Box::pin(this.prove(&recorded, &browser, &site, &run_options)).await;
            this.save_recorded(recorded, unproven.map(|why| account.values().mask(&why)))
        };
        let report = Box::pin(report).await;
        this.finish(browser, &logins, None).await;
        this.events().emit(Event::PhaseEnded);
        report
    }

    async fn follow_person(
        &self,
        options: &RecordOptions,
        has_window: bool,
        browser: &Browser,
        account: &Account,
        settings: StepSettings<'_>,
    ) -> Result<Recorded> {
        let site = settings.site;
        let opening = Box::pin(self.live_session(browser, site, account));
        let session = self.project.unless_cancelled(opening).await?;
        let guard = site.read_only.then(|| WriteGuard::of(site).into_filter());
        session.set_guard(account.confine(guard));
        let (values, path) =
            (account.values(), options.path.as_deref().unwrap_or(site.start_path()));
        let templates = Templates::new(site, account, values.secrets());
        let recorder = Recorder::new(Arc::clone(&session), values.clone(), path);
        let watching = Demonstration::watch(recorder, site, &templates, !has_window).await;
        let mut demonstration = watching.map_err(|error| unavailable(account, &error))?;
        Box::pin(self.load_first_page(demonstration.recorder(), account, settings)).await?;
        self.events().emit(Event::PhaseEnded);

        let (in_control, mut control) = watch::channel(true);
        let view = match has_window {
            true => None,
            false => Some(LiveView::showing(&session, in_control.clone(), self.view_slot()).await?),
        };
        view.iter().for_each(|view| view.list_steps(Vec::new(), true));
        self.invite(view.as_ref(), site);
        let printed = Mutex::new(0);
        let print = |steps: &[String]| {
            let mut printed = printed.lock();
            steps.iter().skip(*printed).for_each(|step| self.events().detail(step));
            *printed = steps.len().max(*printed);
        };
        let latest = Mutex::new(Vec::new());
        // The last two may yet be merged, as keystrokes or the clicks of a double click are.
        let show = |steps: Vec<String>, is_settled: bool| {
            print(&steps[..steps.len().saturating_sub(2)]);
            view.iter().for_each(|view| view.list_steps(steps.clone(), is_settled));
            *latest.lock() = steps;
        };
        let finished = async {
            tokio::select! {
                () = self.project.cancel.cancelled() => {}
                _ = control.wait_for(|is_taken| !is_taken) => {}
            }
        };
        Box::pin(demonstration.follow(finished, &show)).await;
        print(&latest.lock());
        drop(view);
        account.note_secrets(&session).await;
        demonstration.gaps.iter().for_each(|gap| self.events().warn(gap));
        let journal = session.journal();
        if let Some(stopped) = journal.blocked.first() {
            let stopped = values.mask(&format!("{} {}", stopped.method, stopped.url));
            self.events().warn(&format!("the write guard stopped {stopped}"));
        }

        let mut varied = Vec::new();
        for (text, template) in demonstration.offers().into_iter().filter(|_| !options.keep_values)
        {
            let question = format!(
                "Type {template:?} for {text:?}, so that each run makes a record of its own?"
            );
            if self.agrees(&question).await {
                varied.push((text, template));
            }
        }
        let (scenario, variables) =
            demonstration.scenario(options.id.as_deref(), self.options.account.as_deref(), &varied);
        Ok(Recorded { scenario, variables, writes: demonstration.writes() })
    }

    fn invite(&self, view: Option<&LiveView>, site: &SiteConfig) {
        let effect = match site.read_only {
            true => "The site is read-only, so its writes are stopped.",
            false => "What you save is really saved, and once more when the test is replayed.",
        };
        match view {
            Some(_) if self.view_slot().is_some() => self.events().note(effect),
            Some(view) => self.events().emit(Event::PrivateNote(PrivateText(&format!(
                "Record at {}\nFrom another machine, forward that port first, as with `ssh -L`. \
                 Press \"Finish\" when you are done.\n{effect}",
                view.url()
            )))),
            None => self.events().note(&format!(
                "Use the site in the window, and close it when you are done. \
                 Alt-click what the test is to check.\n{effect}"
            )),
        }
    }

    /// With nobody to ask, the answer is yes: they have asked for the recording.
    async fn agrees(&self, question: &str) -> bool {
        match &self.project.person {
            Some(person) if !self.project.cancel.is_cancelled() => {
                person.confirm(question).await == Some(true)
            }
            _ => true,
        }
    }

    /// Why the test is not proven, if it is not.
    async fn prove(
        &self,
        recorded: &Recorded,
        browser: &Browser,
        site: &SiteConfig,
        options: &RunOptions,
    ) -> Option<String> {
        let Recorded { scenario, variables, writes } = recorded;
        let question = format!("Replay it now? That sends its {} again.", count(*writes, "write"));
        let is_checked = !scenario.test.assertions.is_empty();
        if self.project.cancel.is_cancelled()
            || (is_checked && *writes > 0 && !self.agrees(&question).await)
        {
            return Some("it was not replayed".to_owned());
        }
        variables.iter().for_each(|(name, value)| e2e_secrets::set_variable(name, value));
        self.events().emit(Event::Phase("Replaying the test, and checking that it can fail"));
        // Only the latest recording's pictures are kept.
        let folder = self.project.home.diagnostics_dir(&site.id).ok().map(|it| it.join("record"));
        folder.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
        let options =
            &options.clone().with_screenshot_dir(folder.clone()).with_trace(TraceMode::Failed);
        let prover = Prover { browser, site, options };
        match Box::pin(prover.prove(scenario)).await {
            Err(ProofError::NoAssertions) => {
                Some("it checks nothing after its last step".to_owned())
            }
            Err(error @ ProofError::Failed(_)) => {
                if *writes > 0 {
                    self.events().warn("the replay stopped before its end, so it may have left its changes in the site's data");
                }
                for folder in folder.iter().filter(|folder| folder.is_dir()) {
                    self.events().note(&format!(
                        "The replay's pictures and trace are in {}",
                        folder.display()
                    ));
                }
                Some(error.to_string())
            }
            Err(error) => Some(error.to_string()),
            Ok(()) => {
                if *writes > 0 && Box::pin(prover.passes_without_writes(scenario)).await {
                    self.events().warn("the test passes even if nothing is saved. Have it check what the site has stored");
                }
                None
            }
        }
    }

    fn save_recorded(&self, recorded: Recorded, unproven: Option<String>) -> Result<RecordReport> {
        let (mut scenario, is_interrupted) =
            (recorded.scenario, self.project.cancel.is_cancelled());
        if scenario.test.steps.is_empty() && scenario.test.assertions.is_empty() {
            let kind = if is_interrupted { ErrorKind::Interrupted } else { ErrorKind::Failed };
            return Err(kind.because("nothing was recorded, so the site file is as it was."));
        }
        scenario.test.skip = unproven.as_ref().map(|why| format!("recorded, but {why}"));
        let (test, diff) = self.add_scenario(&scenario).map_err(|error| {
            let test = e2e_config::lay_out(&serde_json::json!(scenario.test));
            error.kind().because(format!(
                "{error}\nThe test was not saved. Here it is, for the page {}:\n{test}",
                scenario.path
            ))
        })?;
        let variables = recorded.variables.into_iter().map(|(name, _)| name).collect();
        Ok(RecordReport { test, diff, unproven, is_interrupted, variables })
    }

    /// Gives the test's id, and the diff.
    fn add_scenario(&self, scenario: &Scenario) -> Result<(String, String)> {
        let _lock = self.project.home.lock_site(&self.site.config.id)?;
        let old = self.site.revision()?;
        let mut config = old.config.clone();
        let test = scenario.add_to(&mut config).ok_or_else(|| {
            ErrorKind::Failed.because("the site has that test already, so its file is as it was.")
        })?;
        let new = self.site.revise(&old, config)?;
        self.site.write(&old, &new)?;
        Ok((test, old.diff(&new)))
    }
}
