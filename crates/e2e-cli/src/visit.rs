//! What every command that opens a site works out from its input, before it starts a browser.

use std::path::Path;

use e2e_browser::{Browser, LaunchOptions};
use e2e_runner::{CancellationToken, Credentials, RunOptions};
use e2e_store::{Home, Settings};

use crate::args::{Selection, VisitArgs};
use crate::browser;
use crate::exit::Outcome;
use crate::progress::Progress;
use crate::site::Site;

pub(crate) struct Visit<'a> {
    pub(crate) args: &'a VisitArgs,
    pub(crate) home: Home,
    pub(crate) settings: Settings,
    pub(crate) site: Site,
    pub(crate) credentials: Option<Credentials>,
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
        let credentials = args.credentials()?;
        let home = Home::discover()?;
        let settings = Settings::load(&home)?;
        let site = find(&home, &args.site)?;
        // An id that cannot name a folder must show now, and not when there are results to lose.
        home.site_file(&site.config.id)?;
        Ok(Self { args, home, settings, site, credentials, progress: Progress::new(), cancel })
    }

    pub(crate) fn launch_options(&self) -> LaunchOptions {
        browser::launch_options(&self.home, &self.settings, self.args.headed)
    }

    pub(crate) async fn launch(&self) -> Outcome<Browser> {
        browser::launch(&self.launch_options(), &self.progress, &self.cancel).await
    }

    /// The options for replaying a selection of the site's tests.
    pub(crate) fn run_options(&self, selection: &Selection) -> RunOptions {
        RunOptions {
            concurrency: self.args.concurrency,
            only: selection.only.iter().map(|id| id.trim().to_owned()).collect(),
            base_url: selection.base_url.clone(),
            credentials: self.credentials.clone(),
            url_preflight: !self.args.skip_url_preflight,
            files_dir: self.site.path.parent().map(Path::to_owned),
            launch: self.launch_options(),
            cancel: self.cancel.clone(),
            ..RunOptions::default()
        }
    }
}
