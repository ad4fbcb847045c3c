//! The deterministic exploration of one site. When pages stay empty without a blocked host, it asks
//! the person about that host and explores again.

use e2e_auth::Logins;
use e2e_browser::Browser;
use e2e_config::{HostPattern, Login, SiteConfig};
use e2e_explorer::{Checkpoint, ExploreError, ExploreOptions, Explored, Explorer, LockFile};
use e2e_result::{BlockedHost, Exploration, SuspectedWrite};
use futures::future::BoxFuture;

use crate::events::Event;
use crate::model::Engine;
use crate::open_site::OpenSite;
use crate::person::Person;

pub(crate) struct SiteEngine<'a> {
    open_site: &'a OpenSite,
    /// The site as it is explored, with the decisions about hosts so far.
    pub(super) site: SiteConfig,
    /// What the last exploration generated.
    base: Option<SiteConfig>,
    /// Where it stopped and what it had noted, if it was cut short.
    cut_short: Option<(Checkpoint, Exploration)>,
    /// Links that seemed to write in any earlier pass, and are not followed again.
    suspected_writes: Vec<SuspectedWrite>,
    options: ExploreOptions,
    logins: Logins,
    /// The decisions about hosts that the site file is to get.
    pub(super) allowed: Vec<HostPattern>,
    pub(super) rejected: Vec<HostPattern>,
}

impl Engine for SiteEngine<'_> {
    fn explore<'a>(
        &'a mut self,
        browser: &'a Browser,
        login: Option<Login>,
    ) -> BoxFuture<'a, Result<Explored, ExploreError>> {
        self.site.login = login.or(self.site.login.take());
        Box::pin(async move {
            loop {
                let explored = self.explore_once(browser).await;
                let needed = explored
                    .as_ref()
                    .map_or_else(ExploreError::needed_hosts, |found| &found.needed_hosts);
                let project = &self.open_site.project;
                match &project.person {
                    Some(person) if !needed.is_empty() && !project.cancel.is_cancelled() => {
                        self.ask_about(needed, &**person).await?;
                    }
                    _ => {
                        if explored.is_err() && !self.open_site.site.is_new {
                            self.open_site.note_blocked(needed);
                        }
                        return explored.inspect(|found| self.note_static_hosts(&found.site));
                    }
                }
            }
        })
    }
}

impl<'a> SiteEngine<'a> {
    pub(super) fn new(
        open_site: &'a OpenSite,
        site: SiteConfig,
        lock: Option<LockFile>,
        options: ExploreOptions,
        logins: Logins,
    ) -> Self {
        let cut_short = lock
            .as_ref()
            .and_then(|lock| Some((lock.checkpoint.clone()?, lock.exploration.clone())));
        let (base, earlier) =
            lock.map(|lock| (lock.site, lock.exploration.suspected_writes)).unzip();
        Self {
            open_site,
            site,
            base,
            cut_short,
            suspected_writes: earlier.unwrap_or_default(),
            options: options.with_logins(logins.clone()),
            logins,
            allowed: open_site.options.allow_hosts.clone(),
            rejected: open_site.options.reject_hosts.clone(),
        }
    }

    pub(crate) fn logins(&self) -> &Logins {
        &self.logins
    }

    async fn explore_once(&mut self, browser: &Browser) -> Result<Explored, ExploreError> {
        let events = self.open_site.events().clone();
        let explorer = Explorer::new(self.site.clone(), self.options.clone())
            .with_base(self.base.clone())
            .resuming(self.cut_short.clone())
            .with_suspected_writes(self.suspected_writes.clone())
            .on_event(move |event| events.emit(Event::Explore(event)));
        let explored = Box::pin(explorer.explore(browser)).await;
        self.open_site.events().emit(Event::PhaseEnded);
        explored
            .inspect(|found| self.suspected_writes.clone_from(&found.exploration.suspected_writes))
    }

    async fn ask_about(
        &mut self,
        needed: &[BlockedHost],
        person: &dyn Person,
    ) -> Result<(), ExploreError> {
        for blocked in needed {
            let Ok(host) = blocked.host.parse() else { continue };
            if person.allow_host(blocked).await.ok_or(ExploreError::Interrupted)? {
                self.site.allow_host(&host);
                self.allowed.push(host);
            } else {
                self.site.reject_host(&host);
                self.rejected.push(host);
            }
        }
        Ok(())
    }

    /// Takes over the hosts that the explorer allowed by itself, as the site's policy lets it.
    fn note_static_hosts(&mut self, explored: &SiteConfig) {
        let own = explored.clone().with_allowed_domains(None);
        let listed = explored.allowed_domains.iter().flatten().filter_map(|host| host.parse().ok());
        for host in listed.filter(|host| !own.allows_host(host)) {
            if self.site.allow_host(&host) {
                self.open_site
                    .events()
                    .note(&format!("Allowed {host}, which serves only static files."));
                self.allowed.push(host);
            }
        }
    }
}
