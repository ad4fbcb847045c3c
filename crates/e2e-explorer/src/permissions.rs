//! Writes the tests that what is closed stays closed: to a visitor with no login, and to each of the
//! site's other accounts.
//!
//! Every address that the explored account reached is asked for again by a plain request, with that
//! other login or with none. Those that are refused become the steps of a few tests.

mod addresses;
mod asking;
mod requests;
mod routes;
mod urls;

use std::sync::atomic::{AtomicBool, Ordering};

use e2e_auth::{Account, Lease, Logins, SessionFactory};
use e2e_browser::Browser;
use e2e_config::{
    ANONYMOUS, DEFAULT_ACCOUNT, Interaction, KnownIssue, Page, SiteConfig, Step, escape_template,
};
use e2e_guard::WriteGuard;
use e2e_result::{Finding, TestStatus};
use e2e_runner::{RunOptions, Runner};
use e2e_steps::{Executor, Http, faults_in};
use futures::StreamExt;

use self::addresses::{ReachedAddress, addresses_of};
use self::asking::{Asker, Permission};
use self::requests::test;
use self::urls::place_of;
use crate::draft::{Drafter, Subject};
use crate::excuses::excuses;
use crate::lifecycle::FormRequests;
use crate::lists::ListTests;
use crate::privacy::Privacy;
use crate::resuming::EXPLORE_AGAIN;
use crate::verify::not_kept;

/// What the explored account reached.
pub(crate) struct Reached {
    addresses: Vec<ReachedAddress>,
    /// The tested pages, without their tests.
    pages: Vec<Page>,
}

impl Reached {
    /// `pages` has the page of each subject. `later` holds what their lists and forms asked for when they were used.
    pub(crate) fn of(
        drafter: &Drafter<'_>,
        subjects: &[Subject],
        pages: &[Page],
        later: (&ListTests, &FormRequests),
        privacy: &Privacy<'_>,
    ) -> Self {
        let bare = |page: &Page| page.clone().with_assertions(vec![]).with_interactions(vec![]);
        let tested = pages.iter().filter(|page| !page.assertions.is_empty());
        Self {
            addresses: addresses_of(drafter, subjects, pages, later, privacy),
            pages: tested.map(bare).collect(),
        }
    }

    pub(crate) fn has_more_than(&self, other: &Self) -> bool {
        self.addresses.len() > other.addresses.len()
    }
}

/// The tests, each of which has passed, and why others are missing.
#[derive(Default)]
pub(crate) struct PermissionTests {
    /// Pages of their own, and tested pages with the interactions that they gain.
    pages: Vec<Page>,
    pub(crate) findings: Vec<Finding>,
}

impl PermissionTests {
    pub(crate) fn add_to(&mut self, site: &mut SiteConfig) {
        for page in self.pages.drain(..) {
            match site.pages.iter_mut().find(|known| known.id == page.id) {
                Some(known) => known.interactions.extend(page.interactions),
                None if page.open.is_empty() => site.pages.push(page),
                None => {}
            }
        }
    }

    fn note(&mut self, page: &str, message: String) {
        self.findings.push(Finding::default().with_page(page.to_owned()).with_message(message));
    }
}

pub(crate) struct Permissions<'a> {
    pub(crate) browser: &'a Browser,
    /// The site's settings.
    pub(crate) site: SiteConfig,
    pub(crate) logins: &'a Logins,
    /// The explored account.
    pub(crate) owner: &'a Account,
    pub(crate) options: RunOptions,
    pub(crate) privacy: &'a Privacy<'a>,
    pub(crate) reached: Reached,
}

impl Permissions<'_> {
    /// Finds what is refused to whom, and replays the tests that say so.
    pub(crate) async fn tests(&self) -> PermissionTests {
        let mut tests = PermissionTests::default();
        if self.owner.login().is_none() {
            return tests;
        }
        let work = async {
            Box::pin(self.draft(&mut tests)).await;
            Box::pin(self.verify(&mut tests)).await;
        };
        if self.options.cancel.run_until_cancelled(work).await.is_none() {
            tests.pages.clear();
            let message =
                format!("exploring ended before the permission tests were ready; {EXPLORE_AGAIN}");
            tests.note(&self.id_for(ANONYMOUS), message);
        }
        tests
    }

    async fn draft(&self, tests: &mut PermissionTests) {
        let (site, factory) = (&self.site, SessionFactory::new(self.browser, &self.site));
        let (http, is_limited) = (Http::default(), AtomicBool::new(false));
        let others = site.account_names().filter(|name| *name != self.owner.name());
        let mut signed_out = Vec::new();
        for name in [ANONYMOUS].into_iter().chain(others.filter(|name| site.needs_login(name))) {
            let (account, id) = (self.logins.account(name), self.id_for(name));
            // On some sites, a second login of one user ends the first.
            let names = account.username().zip(self.owner.username());
            if names.is_some_and(|(one, other)| one.eq_ignore_ascii_case(&other)) {
                continue;
            }
            if let Err(error) = Box::pin(account.open(&factory)).await {
                tests.note(&id, format!("the account {name} has no permission tests: {error}"));
                continue;
            }
            let Some((own, _)) = self.enter(self.owner, &factory).await else { return };
            let Some((lease, path)) = self.enter(&account, &factory).await else { continue };
            let owner = Asker {
                site,
                http: &http,
                account: self.owner,
                session: Some(own.session()),
                is_limited: &is_limited,
            };
            let other = Asker {
                account: if name == ANONYMOUS { self.owner } else { &account },
                session: (name != ANONYMOUS).then(|| &**lease.session()),
                ..owner
            };
            let found = Box::pin(self.access_for(&other, &owner, &signed_out)).await;
            own.end(&factory, true, true).await;
            let mut page = Page::default().with_id(id).with_path(path);
            page.account = Some(name.to_owned());
            page.interactions = self.request_tests(name, &found);
            if name == ANONYMOUS {
                tests.pages.extend(self.record_tests(&found));
                signed_out = found;
            }
            let routes = Box::pin(self.route_test(&account, &lease, &signed_out)).await;
            page.interactions.extend(routes);
            page.known_issues = self.excuses(&lease);
            lease.end(&factory, true, true).await;
            if !page.interactions.is_empty() {
                tests.pages.push(page);
            } else if name != ANONYMOUS {
                tests
                    .note(&page.id, format!("no page or request was seen to be refused to {name}"));
            }
        }
        if is_limited.load(Ordering::Relaxed) {
            let message = "the site answered 429, so not every address has a permission test";
            tests.note(&self.id_for(ANONYMOUS), message.to_owned());
        }
    }

    /// `signed-out`, or `closed-to-viewer`, after the name of an explored account that is not the default.
    fn id_for(&self, account: &str) -> String {
        let owner = Some(self.owner.name()).filter(|name| *name != DEFAULT_ACCOUNT);
        let own = match account {
            ANONYMOUS => "signed-out".to_owned(),
            name => format!("closed-to-{name}"),
        };
        let id = owner.map_or(own.clone(), |owner| format!("{owner}-{own}"));
        crate::names::unique(&id, |id| self.reached.pages.iter().any(|page| page.id == *id))
    }

    /// A guarded session on the account's home page, whose requests show which tokens to send, and that page's path.
    async fn enter<'l>(
        &self,
        account: &'l Account,
        factory: &SessionFactory<'_>,
    ) -> Option<(Lease<'l>, String)> {
        let site = &self.site;
        let home = account.login().and_then(|login| place_of(login.home(), site));
        let home =
            home.filter(|(origin, _)| origin.is_none() && site.login_path() == site.start_path());
        let mut page = Page::default()
            .with_path(home.map_or(site.start_path().to_owned(), |(_, it)| escape_template(&it)));
        Privacy::of(site, account.username().as_deref(), self.logins.secrets())
            .clean_page(&mut page);
        let lease = Box::pin(account.lease(factory)).await.ok()?;
        let guard = WriteGuard::of(site).excluding(site.exclude.clone()).into_filter();
        lease.session().set_guard(account.confine(Some(guard)));
        let mut executor = Executor::new(lease.session(), site, account.values()).read_only(true);
        // The start page may be refused, and has been seen by then all the same.
        let _ = Box::pin(executor.load(&page.path)).await;
        let _ = Box::pin(executor.step(&Step::settle())).await;
        Some((lease, page.path))
    }

    /// What each address is to an asker. One that a stranger may see is not tried for an account.
    async fn access_for(
        &self,
        asker: &Asker<'_>,
        owner: &Asker<'_>,
        signed_out: &[Permission],
    ) -> Vec<Permission> {
        let each = (0..self.reached.addresses.len()).map(|at| async move {
            let address = &self.reached.addresses[at];
            match signed_out.get(at) {
                Some(Permission::Closed(_)) if !address.names_the_user() => {}
                Some(_) => return Permission::Unknown,
                None => {}
            }
            Box::pin(asker.access_to(address, owner)).await
        });
        futures::stream::iter(each).buffered(self.options.concurrency.max(1)).collect().await
    }

    /// The test `routes`, for pages that the server does not refuse although it refuses their data.
    async fn route_test(
        &self,
        account: &Account,
        lease: &Lease<'_>,
        signed_out: &[Permission],
    ) -> Option<Interaction> {
        let all = || self.reached.addresses.iter().zip(signed_out);
        let is_a_shell = |page: &&Page| {
            let document = page.path.split('#').next().unwrap_or_default();
            let is_open = |(it, access): (&ReachedAddress, &Permission)| {
                it.request.path == document && *access == Permission::Open
            };
            let has_closed_data = |(it, access): (&ReachedAddress, &Permission)| {
                it.page == page.id && it.is_data && matches!(access, Permission::Closed(_))
            };
            page.open.is_empty()
                && !page.path.contains("${")
                && all().any(is_open)
                && all().any(has_closed_data)
        };
        let paths: Vec<_> =
            self.reached.pages.iter().filter(is_a_shell).map(|it| &*it.path).collect();
        let stride = paths.len().div_ceil(routes::MOST_ROUTES).max(1);
        let paths: Vec<_> = paths.into_iter().step_by(stride).collect();
        let mut executor =
            Executor::new(lease.session(), &self.site, account.values()).read_only(true);
        let steps = routes::refusals(&mut executor, lease.session(), &self.site, &paths).await;
        // The page's refusal may name the user.
        let mut page = Page::default().with_open(steps);
        Privacy::of(&self.site, account.username().as_deref(), self.logins.secrets())
            .clean_page(&mut page);
        let steps = page.open;
        let description = match account.name() {
            ANONYMOUS => "The application's router turns a visitor with no login away.".to_owned(),
            name => format!("The application's router turns {name} away."),
        };
        (!steps.is_empty()).then(|| test("routes", description, steps))
    }

    /// Entries for the faults that come with being refused, such as a 401 for the user's profile.
    fn excuses(&self, lease: &Lease<'_>) -> Vec<KnownIssue> {
        let faults = faults_in(&lease.session().journal(), &self.site);
        let entries = excuses(faults, &self.site.known_issues);
        let mut page = Page::default().with_known_issues(entries);
        self.privacy.clean_page(&mut page);
        page.known_issues
    }

    /// Keeps only the tests that pass in a fresh session.
    async fn verify(&self, tests: &mut PermissionTests) {
        let site = self.site.clone().with_pages(tests.pages.clone());
        let results = match Runner::new(site, self.options.clone()) {
            Ok(runner) => Box::pin(runner.with_browser(self.browser.clone()).run()).await.tests,
            Err(_) => Vec::new(),
        };
        for page in &mut tests.pages {
            page.interactions.retain(|test| {
                let id = format!("{}/{}", page.id, test.id);
                results.iter().any(|it| it.id == id && it.status == TestStatus::Passed)
            });
        }
        tests.pages.retain(|page| !page.interactions.is_empty());
        for result in &results {
            if let Some(failure) = &result.failure {
                tests.note(&result.page, not_kept(&result.id, &failure.message));
            }
        }
    }
}
