//! What every command that opens a site works out from its input, before it starts a browser.

use std::path::Path;
use std::sync::Arc;

use e2e_auth::{Given, Logins};
use e2e_browser::{Browser, LaunchOptions};
use e2e_config::{ANONYMOUS, CacheMode, DEFAULT_ACCOUNT, SiteConfig};
use e2e_runner::cache::{CacheOptions, FolderStore};
use e2e_runner::{CancellationToken, RunOptions, Scripts};
use e2e_store::{Home, Settings};

use crate::args::{Selection, VisitArgs};
use crate::exit::{Exit, Outcome};
use crate::progress::Progress;
use crate::site::Site;
use crate::{asking, browser, logins};

pub(crate) struct Visit<'a> {
    pub(crate) args: &'a VisitArgs,
    pub(crate) home: Home,
    pub(crate) settings: Settings,
    pub(crate) site: Site,
    pub(crate) given: Given,
    pub(crate) progress: Progress,
    pub(crate) cancel: CancellationToken,
}

impl<'a> Visit<'a> {
    /// For a site that may be new.
    pub(crate) fn prepare(args: &'a VisitArgs, cancel: CancellationToken) -> Outcome<Self> {
        Self::of(args, cancel, Site::resolve)
    }

    /// For a site that has a file.
    pub(crate) fn of_existing(args: &'a VisitArgs, cancel: CancellationToken) -> Outcome<Self> {
        Self::of(args, cancel, Site::existing)
    }

    fn of(
        args: &'a VisitArgs,
        cancel: CancellationToken,
        find: fn(&Home, &str) -> Outcome<Site>,
    ) -> Outcome<Self> {
        let home = Home::discover()?;
        let settings = Settings::load(&home)?;
        let site = find(&home, &args.who.site)?;
        // An id that cannot name a folder must show now, and not when there are results to lose.
        home.site_file(&site.config.id)?;
        let given = logins::given(args, args.who.account.as_deref().unwrap_or(DEFAULT_ACCOUNT))?;
        let mut visit =
            Self { args, home, settings, site, given, progress: Progress::new(), cancel };
        if visit.account() == ANONYMOUS && visit.given.names_a_login() {
            return Err(Exit::Usage
                .because("--as anonymous is signed out. Leave out --username and --password."));
        }
        visit.migrate()?;
        Ok(visit)
    }

    pub(crate) fn account(&self) -> &str {
        self.args.who.account.as_deref().unwrap_or(DEFAULT_ACCOUNT)
    }

    /// A site as this command's flags change it. Such a site is never written to its file.
    pub(crate) fn effective(
        &self,
        mut site: SiteConfig,
        base_url: Option<&str>,
    ) -> Outcome<SiteConfig> {
        if let Some(name) = &self.args.who.env {
            site.enter_environment(name)
                .map_err(|error| Exit::Usage.because(format!("--env: {error}")))?;
            // It describes the usual deployment.
            site.runtime_auth = None;
        }
        if let Some(url) = base_url {
            site.rebase(url)
                .map_err(|error| Exit::Usage.because(format!("--base-url: {error}")))?;
        }
        self.decide_hosts(&mut site);
        let name = self.account();
        if ![DEFAULT_ACCOUNT, ANONYMOUS].contains(&name)
            && !site.accounts.contains_key(name)
            && self.given.credentials(name)?.is_some()
        {
            site.accounts.insert(name.to_owned(), Default::default());
        }
        Ok(site)
    }

    /// Applies `--allow-host` and `--reject-host`.
    pub(crate) fn decide_hosts(&self, site: &mut SiteConfig) {
        for host in &self.args.allow_host {
            site.allow_host(host);
        }
        self.args.reject_host.iter().for_each(|host| site.reject_host(host));
    }

    pub(crate) fn launch_options(&self) -> LaunchOptions {
        let local = browser::launch_options(&self.home, &self.settings, self.args.headed);
        local.with_remote(self.args.browser_url.clone())
    }

    pub(crate) async fn launch(&self) -> Outcome<Browser> {
        browser::launch(&self.launch_options(), &self.progress, &self.cancel).await
    }

    /// The options for replaying a selection of the site's tests.
    pub(crate) fn run_options(&self, selection: &Selection, logins: &Logins) -> RunOptions {
        RunOptions::default()
            .with_concurrency(self.args.concurrency)
            .with_only(selection.only.iter().map(|id| id.trim().to_owned()).collect())
            .with_logins(Some(logins.clone()))
            .with_account(self.args.who.account.clone())
            .with_confirmer(asking::confirmer(&self.progress))
            .with_url_preflight(!self.args.skip_url_preflight)
            .with_files_dir(self.site.path.parent().map(Path::to_owned))
            // Only `run` records, or has a model act.
            .with_cache(
                CacheOptions::default()
                    .with_store(Some(Arc::new(FolderStore::new(self.site.cache_dir(&self.home)))))
                    .with_mode(Some(CacheMode::ReadOnly))
                    .naming_the_site(self.site.argument(&self.home)),
            )
            .with_scripts(
                self.home
                    .scripts_dir(&self.site.config.id)
                    .map(Scripts::in_folder)
                    .unwrap_or_default(),
            )
            .with_launch(self.launch_options())
            .with_cancel(self.cancel.clone())
    }
}
