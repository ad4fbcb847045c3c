//! All the tools for one site, as chat and MCP offer them.

mod commands;
mod diagnostics;
mod edit;
mod file;
mod pictures;
mod reading;
mod running;
mod saving;
mod vetting;

use std::sync::Arc;

use e2e_api::{Api, ApiError};
use e2e_project::{OpenSite, Selection};
use e2e_result::RunResult;
use e2e_runner::{CancellationToken, Scripts};

use self::file::SiteFile;
use crate::answer::{ToolResult, say};
use crate::backend::ApiTools;
use crate::call::{ApiCall, BrowserCall, Call, OtherCall};
use crate::driver::Driver;
use crate::frontend::Frontend;
use crate::harness::ToolHandler;
use e2e_project::LiveView;

pub(crate) struct SiteTools {
    site: OpenSite,
    file: SiteFile,
    pub(crate) driver: Driver,
    view: Option<LiveView>,
    /// The last picture with no refs on it.
    picture: Option<Vec<u8>>,
    /// The latest run of this conversation in which a test failed.
    failed_run: Option<RunResult>,
    api_tools: ApiTools,
}

impl SiteTools {
    pub(crate) fn new(
        site: OpenSite,
        frontend: Arc<dyn Frontend>,
        allows_writes: bool,
    ) -> e2e_project::Result<Self> {
        let file = SiteFile::of(site.site());
        let config = site.apply_options(file.read()?.config, None)?;
        let options = site.runner_options(&Selection::default(), &site.account_logins(&config)?);
        let driver = Driver::new(config, options, frontend, allows_writes);
        Ok(Self {
            site,
            file,
            driver,
            view: None,
            picture: None,
            failed_run: None,
            api_tools: ApiTools::default(),
        })
    }

    pub(crate) fn path(&self) -> &std::path::Path {
        self.site.site().path()
    }

    /// Sets what interrupts the calls from now on.
    pub(crate) fn cancel_by(&mut self, cancel: CancellationToken) {
        self.driver.options.cancel = cancel;
    }

    /// Closes the browser. A later call starts another.
    pub(crate) async fn close_browser(&mut self) {
        (self.driver.live, self.view) = (None, None);
        self.driver.taken_over.send_replace(false);
        if let Some(browser) = self.driver.browser.take() {
            self.driver.logins.close().await;
            browser.close().await;
            self.site.save_logins(&self.driver.logins);
        }
    }

    async fn launch(&mut self) -> ToolResult<()> {
        if self.driver.browser.is_none() {
            self.driver.browser = Some(self.site.launch().await?);
        }
        Ok(())
    }

    /// A person may have edited the file since the last call.
    fn reload(&mut self) -> ToolResult<()> {
        // This moves a password that they have put there to the vault.
        self.site.for_operation()?;
        self.driver.site = self.site.apply_options(self.file.read()?.config, None)?;
        self.driver.options.scripts =
            Scripts::in_folder(self.site.project().home().scripts_dir(&self.driver.site.id)?);
        if let Some(live) = &self.driver.live {
            live.session.adapt(&e2e_steps::session_options(&self.driver.site));
        }
        Ok(())
    }

    async fn dispatch(&mut self, call: Call) -> ToolResult {
        self.reload()?;
        let call = match call {
            Call::Browser(call @ BrowserCall::Open { .. }) => {
                self.launch().await?;
                let kept = self.keep_login().await?;
                return Ok(kept.and(self.driver.handle(call).await?));
            }
            Call::Browser(call) => return self.driver.handle(call).await,
            Call::Diagnose(diagnosis) => return self.diagnose(diagnosis).await,
            Call::Edit(edit) => return Box::pin(self.edit(&edit)).await,
            Call::Api(call) => {
                // The tree has the pages' domains too, which need no import.
                let open = if matches!(call, ApiCall::GetKnowledge { .. }) {
                    Api::open
                } else {
                    Api::open_imported
                };
                let mut api = open(self.site.project().home(), &self.driver.site.id)?;
                if api.domains().is_empty() {
                    return Err(ApiError::NotImported(self.driver.site.id.clone()).into());
                }
                return Box::pin(self.api_tools.handle(call, &mut api, &mut self.driver)).await;
            }
            Call::Project(call) => return Box::pin(self.command(call)).await,
            Call::Other(call) => call,
        };
        match call {
            OtherCall::SaveScenario { id, assertions } => {
                Box::pin(self.save_scenario(&id, assertions.unwrap_or_default())).await
            }
            OtherCall::ListPages { filter } => Ok(self.list_pages(filter.as_deref())),
            OtherCall::ReadPage { id } => self.read_page(&id),
            OtherCall::Undo {} => self.undo().await,
            OtherCall::RunTests { only } => {
                Box::pin(self.run_tests(only.unwrap_or_default())).await
            }
            OtherCall::LastFailure { test } => self.last_failure(test.as_deref()),
            OtherCall::DecideDomain { host, decision } => self.decide_domain(&host, decision).await,
            OtherCall::AllowWrites {} => {
                self.driver.need_writes("The model asks to change data.").await?;
                Ok(say("Writes are allowed."))
            }
            OtherCall::ExploreSite { max_pages, depth } => {
                Box::pin(self.explore(max_pages, depth)).await
            }
            OtherCall::AuditSite { only } => Box::pin(self.audit(only.unwrap_or_default())).await,
            OtherCall::FinishExploration {}
            | OtherCall::FinishStep { .. }
            | OtherCall::ListSites {} => Err(say("That tool is not for one site.")),
        }
    }
}

impl ToolHandler for SiteTools {
    const ENDS_ON_REPLY_WITHOUT_CALLS: bool = true;

    async fn handle(&mut self, call: Call) -> ToolResult {
        let outcome = Box::pin(self.dispatch(call)).await;
        if let Some(view) = &self.view {
            view.show(self.driver.live.as_ref().map(|live| Arc::clone(&live.session)));
        }
        outcome
    }

    fn driver(&self) -> &Driver {
        &self.driver
    }
}
