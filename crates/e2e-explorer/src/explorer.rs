//! An exploration from start to end, within its time.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use e2e_auth::{Account, Logins};
use e2e_browser::Browser;
use e2e_config::{DEFAULT_ACCOUNT, FaultKind, KnownIssue, Login, SiteConfig, Step};
use e2e_result::{
    BlockedHost, Exploration, ExploreEvent, ExplorePhase, Finding, StopReason, SuspectedWrite,
};
use e2e_runner::RunOptions;
use futures::future::join;
use tokio::time::Instant;

use crate::checkpoint::Checkpoint;
use crate::crawl::{Crawl, Note};
use crate::discovery::Discovery;
use crate::draft::{Drafter, add_coverage};
use crate::excuses::excuse;
use crate::lifecycle::{FormRequests, Writer, lists_among};
use crate::permissions::{Permissions, Reached};
use crate::pool::Pool;
use crate::privacy::Privacy;
use crate::resuming::Earlier;
use crate::route::Routes;
use crate::shape::general_path;
use crate::verify::Verifier;
use crate::{ExploreError, ExploreOptions, names, proposals, safe_requests, slowness, start};

/// The shares of the time limit by which the work is planned to end, and by which it is stopped.
const SHARES: [f64; 2] = [0.94, 0.98];
/// How long the tests found so far may be verified after an interruption.
const AFTER_INTERRUPTION: Duration = Duration::from_secs(5);

pub(crate) type Listener = Arc<dyn Fn(&ExploreEvent) + Send + Sync>;

/// One exploration of a site.
pub struct Explorer {
    site: SiteConfig,
    base: Option<SiteConfig>,
    earlier_writes: Vec<SuspectedWrite>,
    /// Where the last exploration stopped, and what it had noted.
    cut_short: Option<(Checkpoint, Exploration)>,
    options: ExploreOptions,
    listener: Listener,
}

/// What an exploration produced.
#[derive(Debug)]
#[non_exhaustive]
pub struct Explored {
    /// The generated tests, with the site's settings.
    pub site: SiteConfig,
    /// What was covered, found and left.
    pub exploration: Exploration,
    /// The blocked hosts without which pages stayed empty. Those pages have no tests.
    pub needed_hosts: Vec<BlockedHost>,
    /// What it has finished, if the time limit or an interruption cut it short.
    #[doc(hidden)]
    pub checkpoint: Option<Checkpoint>,
}

impl Explorer {
    /// An exploration of a new site, or of one that has tests already.
    pub fn new(site: SiteConfig, mut options: ExploreOptions) -> Self {
        options.time_limit = options.time_limit.min(crate::options::NO_LIMIT);
        let (base, earlier_writes, cut_short) = Default::default();
        Self { site, base, earlier_writes, cut_short, options, listener: Arc::new(|_| {}) }
    }

    /// Gives the tests that were generated last time, whose ids are then kept.
    #[doc(hidden)]
    pub fn with_base(mut self, base: Option<SiteConfig>) -> Self {
        self.base = base;
        self
    }

    /// Goes on from where the last exploration stopped. [`Self::with_base`] must give its tests.
    #[doc(hidden)]
    pub fn resuming(mut self, cut_short: Option<(Checkpoint, Exploration)>) -> Self {
        self.cut_short = cut_short;
        self
    }

    /// Gives the last exploration's [`Exploration::suspected_writes`], which are then not sent again.
    pub fn with_suspected_writes(mut self, writes: Vec<SuspectedWrite>) -> Self {
        self.earlier_writes = writes;
        self
    }

    /// Tells a listener what happens, as it happens.
    pub fn on_event(mut self, listener: impl Fn(&ExploreEvent) + Send + Sync + 'static) -> Self {
        self.listener = Arc::new(listener);
        self
    }

    /// Explores the site, and returns tests that have each passed in a fresh session.
    pub async fn explore(self, browser: &Browser) -> Result<Explored, ExploreError> {
        let began = Instant::now();
        let [planned_end, verifying] =
            SHARES.map(|share| began + self.options.time_limit.mul_f64(share));
        self.site.validate()?;
        let logins = self
            .options
            .logins
            .clone()
            .unwrap_or_else(|| Logins::with_credentials(self.options.credentials.clone()));
        let account = logins.account(self.account().unwrap_or(DEFAULT_ACCOUNT));
        let begun =
            self.options.cancel.run_until_cancelled(Box::pin(self.begin(browser, &account))).await;
        let site = begun.ok_or(ExploreError::Interrupted)??;
        let home = match account.login() {
            Some(login) if site.login_path() == site.start_path() => login.home().clone(),
            _ => start::start_url(&site)?,
        };

        let (checkpoint, earlier) = self.earlier_work(&site);
        let mut pool =
            Pool::new(browser, site, &self.earlier_writes, &self.options, &logins, &*self.listener);
        let found = Box::pin(Discovery::make(&mut pool, home, checkpoint, planned_end)).await?;
        let Discovery { crawl, subjects, unreached, list_tests } = &found;
        let routes = Routes::of(crawl);
        pool.close_tabs();
        pool.begin(ExplorePhase::Verifying, verifying);
        let (mut site, doubts) = settings_from(crawl, &pool, self.site.pages.is_empty());
        let username = account.username();
        let privacy = Privacy::of(&site, username.as_deref(), logins.secrets());
        let settings = site.clone();
        let drafter =
            Drafter { crawl, routes: &routes, site: &settings, username: username.as_deref() };
        let mut pages = drafter.pages(subjects);
        list_tests.add_to(&mut pages);
        pages.iter_mut().for_each(|page| privacy.clean_page(page));
        names::align(&mut pages, self.account(), self.base.as_ref(), &self.site);
        let mut exploration = drafter.notes(subjects, &pages);
        exploration.record_kinds = drafter.record_kinds(subjects, &pages);
        exploration.not_read = list_tests.gaps(&pages, &earlier.notes.not_read);
        let lists =
            self.options.allow_writes.then(|| lists_among(subjects, &pages, crawl, &routes));
        let drafted = pages.clone();
        let passed =
            earlier.leave_what_is_new(&mut pages, |at| crawl.has_finished_page(subjects[at].visit));
        // One odd page must not cost the user all the others.
        pages.retain(|page| site.clone().with_pages(vec![page.clone()]).validate().is_ok());
        site.pages = pages;
        // On a known site, an entry for all tests would excuse a regression in the old ones.
        if self.site.pages.is_empty() {
            share_known_issues(&mut site, crawl);
        }

        privacy.clean_settings(&mut site);
        safe_requests::leave_values_open(&mut site.safe_requests, |value| {
            logins.secrets().are_in(value) || privacy.hide_username(value) != value
        });

        let options = RunOptions::default()
            .with_concurrency(self.options.concurrency)
            .with_logins(Some(logins.clone()))
            .with_confirmer(self.options.confirmer.clone())
            .with_url_preflight(false);
        let verifier = Verifier {
            browser,
            options,
            listener: Arc::clone(&self.listener),
            may_set_timeout: self.site.pages.is_empty(),
            passed: &passed,
        };
        let stop_in_time = async {
            if tokio::time::timeout_at(verifying, self.options.cancel.cancelled()).await.is_ok() {
                tokio::time::sleep(AFTER_INTERRUPTION).await;
            }
            verifier.options.cancel.cancel();
            std::future::pending().await
        };
        let bare_site = site.clone().with_pages(Vec::new());
        let permissions = |options, forms: &FormRequests| Permissions {
            browser,
            site: bare_site.clone(),
            logins: &logins,
            owner: &account,
            options,
            privacy: &privacy,
            reached: Reached::of(&drafter, subjects, &drafted, (list_tests, forms), &privacy),
        };
        let before_writing = permissions(verifier.options.clone(), &FormRequests::new());
        let both = join(Box::pin(verifier.verify(&mut site)), Box::pin(before_writing.tests()));
        let ((mut dropped, complete), mut closed) = tokio::select! {
            verified = both => verified,
            never = stop_in_time => never,
        };

        // One slow day does not change the settings of a suite that it adds nothing to.
        let known = self.site.test_ids();
        if site.test_ids().iter().all(|id| known.contains(id)) {
            site.timeout_ms = self.site.timeout_ms;
        }
        doubts.iter().for_each(|skip_reason| self.warn(logins.secrets().mask(skip_reason)));

        if let Some(lists) = lists {
            let writer = Writer {
                browser,
                account: &account,
                options: verifier.options.clone().with_cancel(self.options.cancel.clone()),
                listener: &self.listener,
                privacy: &privacy,
                crawl,
                time_limit: self.options.time_limit,
            };
            let forms = Box::pin(writer.add_tests(&mut site, &lists, &mut exploration)).await;
            // Filling forms may have shown further requests, and the first try may have run out of time.
            let after_writing = permissions(writer.options, &forms);
            if after_writing.reached.has_more_than(&before_writing.reached)
                || verifier.options.cancel.is_cancelled()
            {
                let again = Box::pin(after_writing.tests()).await;
                closed = if self.options.cancel.is_cancelled() { closed } else { again };
            }
        }

        add_coverage(&mut exploration, [&site, &self.site], self.options.allow_writes);
        exploration.findings.extend_from_slice(unreached);
        exploration.findings.append(&mut dropped);
        exploration.findings.append(&mut closed.findings);
        exploration.blocked_hosts = pool.blocked_hosts();
        earlier.add_notes_to(&mut exploration, &site);
        self.tell_of_limits(&pool, &mut exploration);
        privacy.clean_notes(&mut exploration);
        exploration.pages_covered = site.pages.iter().filter(|page| page.skip.is_none()).count();
        closed.add_to(&mut site);
        earlier.restore(&mut site);
        // Only now, since a new test must pass on the first record.
        for page in &mut site.pages {
            page.any_record = page.open.iter().any(Step::opens_the_first_record);
        }
        let lacked_time = !complete || list_tests.is_cut_short;
        exploration.stopped = match self.options.cancel.is_cancelled() {
            true => Some(StopReason::Interrupted),
            false => crawl.stopped.or(lacked_time.then_some(StopReason::TimeLimit)),
        };
        if account.login().is_none()
            && self.account().is_none()
            && crawl.visits.first().is_some_and(|home| home.snapshot.survey.asks_for_password)
        {
            self.warn("the start page asks for a password. To explore behind it, pass --username and --password".to_owned());
        }
        let is_cut_short =
            lacked_time || exploration.stopped.is_some_and(|why| why != StopReason::PageLimit);
        let checkpoint = is_cut_short.then(|| found.checkpoint(&drafted, &site));
        let needed_hosts = BlockedHost::merge(crawl.missed_hosts.clone());
        Ok(Explored { site, exploration, needed_hosts, checkpoint })
    }

    /// What there is to go on from, which is nothing unless the same exploration was cut short.
    fn earlier_work(&self, site: &SiteConfig) -> (Checkpoint, Earlier) {
        let cut_short = self.cut_short.as_ref().zip(self.base.as_ref());
        let checkpoint = Checkpoint::new(cut_short.map(|((it, _), _)| it), site, &self.options);
        let earlier = cut_short.filter(|_| !checkpoint.is_empty()).map(|((_, notes), base)| {
            let note =
                "going on from the last exploration, which was cut short. --restart begins anew";
            self.warn(note.to_owned());
            Earlier { pages: base.pages.clone(), notes: notes.clone() }
        });
        (checkpoint, earlier.unwrap_or_default())
    }

    /// Reports the requests that may have changed data, and the patterns that matched nothing.
    fn tell_of_limits(&self, pool: &Pool<'_>, exploration: &mut Exploration) {
        let limits = pool.limits.lock();
        let findings = limits.writes.new_ones().into_iter().map(|write| {
            Finding::default()
                .with_page(write.request.path.to_string())
                .with_message(crate::writes::warning_for(&write))
        });
        // A summary shows only the first findings, and these matter most.
        exploration.findings.splice(..0, findings);
        exploration.suspected_writes = limits.writes.all();
        limits.bounds.warnings().into_iter().for_each(|warning| self.warn(warning));
    }

    /// The account that the tests must name.
    fn account(&self) -> Option<&str> {
        self.options.account.as_deref().filter(|name| *name != DEFAULT_ACCOUNT)
    }

    /// The site with its true address and no pages, once the account is logged in.
    async fn begin(
        &self,
        browser: &Browser,
        account: &Account,
    ) -> Result<SiteConfig, ExploreError> {
        let mut site = self.site.clone();
        start::pin_environment(&mut site);
        site.start_path = Some(site.start_path().to_owned());
        site.pages.clear();
        // Hooks may write, and exploring never does.
        (site.before, site.after) = (Vec::new(), Vec::new());
        site.schema = None;
        let will_log_in = account.will_log_in(&site);
        if self.options.url_preflight {
            let has_login = will_log_in || site.needs_login(account.name());
            start::settle_address(browser, &mut site, has_login, &|message| self.warn(message))
                .await?;
        }
        if will_log_in {
            (self.listener)(&ExploreEvent::phase(ExplorePhase::LoggingIn));
        }
        start::log_in(browser, &mut site, account, &self.options).await?;
        if account.login().is_some() {
            let path = Some(site.start_path().to_owned());
            site.login.get_or_insert(Login::default().with_path(path));
        } else if will_log_in {
            self.warn("found no login form, so the site is explored signed out".to_owned());
        }
        Ok(site)
    }

    fn warn(&self, message: String) {
        (self.listener)(&ExploreEvent::warning(message));
    }
}

/// The site's settings, with what its traffic suggests, and warnings about the requests that were left out.
fn settings_from(crawl: &Crawl, pool: &Pool<'_>, is_new: bool) -> (SiteConfig, Vec<String>) {
    let mut site = pool.site.clone();
    let journals: Vec<_> = crawl.visits.iter().map(|visit| &visit.snapshot.journal).collect();
    proposals::add_origins(&mut site, &journals);
    safe_requests::leave_names_open(
        &mut site.safe_requests,
        &crawl.frontier.shapes.names().collect(),
    );
    safe_requests::name_safe_origins(&mut site);
    site.api_success = site.api_success.take().or_else(|| proposals::api_success(&site, &journals));
    let learned = pool.learned.lock();
    let mut doubts = slowness::add_background_requests(&mut site, &learned, &journals, is_new);
    // Replay judges no GET, so only `exclude` keeps the new tests from sending these.
    for pattern in BTreeSet::from_iter(&learned.refused) {
        doubts.push(format!(
            "a page sends GET {pattern} by itself, which sounds like a change. It was stopped, and is \
             now under \"exclude\". If it only reads, move it to \"safeRequests\" with the method GET"
        ));
        site.exclude.push(pattern.clone());
    }
    site.timeout_ms = site.timeout_ms.or(slowness::timeout_for(&site, &learned, &journals));
    (site, doubts)
}

/// Moves a fault that most pages have up to the site, and adds the dead links there.
fn share_known_issues(site: &mut SiteConfig, crawl: &Crawl) {
    let all: Vec<KnownIssue> =
        site.pages.iter().flat_map(|page| page.known_issues.clone()).collect();
    let most = (site.pages.len() / 2).max(2);
    let widespread =
        all.iter().filter(|issue| all.iter().filter(|other| other == issue).count() > most);
    let dead_links = crawl.notes.iter().filter_map(|(_, note)| match note {
        // With an id left open, the entry would excuse every record's page.
        Note::DeadLink { url, status }
            if general_path(url) == url.path() && url.query().is_none() =>
        {
            Some(excuse(&e2e_assert::Fault {
                kind: FaultKind::Http,
                message: String::new(),
                url: Some(url.clone()),
                status: Some(*status),
            }))
        }
        _ => None,
    });
    for issue in widespread.cloned().chain(dead_links) {
        site.pages.iter_mut().for_each(|page| page.known_issues.retain(|own| *own != issue));
        if !site.known_issues.contains(&issue) {
            site.known_issues.push(issue);
        }
    }
}
