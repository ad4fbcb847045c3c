//! What a person is asked before a step, and what a value of theirs may not name.

use e2e_browser::{OutgoingRequest, RequestKind};
use e2e_config::{ActionKind, Request, SiteConfig, Step, asks_for_secret};
use e2e_runner::{Confirmer, WriteGuard};

use crate::error::{ErrorKind, Result};
use crate::open_site::OpenSite;

impl OpenSite {
    /// The site for its API's calls. The confirmer sees each of them if the options restrict any.
    pub(crate) fn for_api_calls(&self) -> Result<SiteConfig> {
        let mut site = self.effective(None)?;
        site.confirm_actions.extend(self.restricts_calls().then_some(ActionKind::Request));
        Ok(site)
    }

    fn restricts_calls(&self) -> bool {
        self.options.confirm_writes || self.options.untrusted_values
    }

    /// Puts the steps that `confirmActions` lists, and the first write, to the person.
    pub(crate) fn confirmer(&self) -> Option<Confirmer> {
        let this =
            (self.project.person.is_some() || self.restricts_calls()).then(|| self.clone())?;
        let this = std::sync::Arc::new(this);
        Some(Confirmer::new(move |step: Step| {
            let this = this.clone();
            async move { this.allows(&step).await }
        }))
    }

    async fn allows(&self, step: &Step) -> bool {
        if let Some(request) = step.as_request() {
            let is_named_by_a_value = request.files().iter().any(|file| file.contains("${"));
            if is_named_by_a_value && self.options.untrusted_values {
                self.events()
                    .warn("a file that is named by a value is uploaded only from the command line");
                return false;
            }
            if self.is_a_write(request) && !self.may_write().await {
                return false;
            }
        }
        let is_listed =
            step.kind().is_some_and(|it| self.site.config.confirm_actions.contains(&it));
        match self.project.person.as_ref() {
            _ if !is_listed && self.restricts_calls() => true,
            Some(person) => person.allow_step(step).await == Some(true),
            None => false,
        }
    }

    fn is_a_write(&self, request: &Request) -> bool {
        let site = &self.site.config;
        site.url_at(request.origin.as_deref(), &request.path).is_none_or(|url| {
            let (method, kind, body) = (request.method(), RequestKind::Data, String::new());
            let outgoing = OutgoingRequest { method, url, kind, body, method_override: None };
            !WriteGuard::of(site).checking_get_addresses().allows(&outgoing)
        })
    }

    /// Whether writing is allowed. With `confirm_writes`, the first caller asks and the others wait.
    async fn may_write(&self) -> bool {
        let ask = async || match (self.project.person.as_ref(), self.effective(None)) {
            (Some(person), Ok(site)) => person.allow_writes(&site.base_url).await == Some(true),
            _ => false,
        };
        !self.options.confirm_writes || *self.may_write.get_or_init(ask).await
    }

    /// Fails unless the site's tests only read, or writing is allowed.
    pub(crate) async fn confirm_run(&self, site: &SiteConfig) -> Result<()> {
        let has_hooks = |before: &[Step], after: &[Step]| !before.is_empty() || !after.is_empty();
        let writes = has_hooks(&site.before, &site.after)
            || site.pages.iter().any(|page| {
                let mut tests = page.tests();
                has_hooks(&page.before, &page.after)
                    || tests.any(|(_, own)| !own.map_or(page.read_only, |own| own.read_only))
            });
        match writes && !site.read_only && !self.may_write().await {
            true => {
                Err(ErrorKind::Interrupted
                    .because("its writes were not confirmed, so no test ran."))
            }
            false => Ok(()),
        }
    }

    /// With `untrusted_values`, refuses a text that would send a password or a variable to the site.
    pub(crate) fn check_value(&self, text: &str) -> Result<()> {
        // JSON may spell the same with escapes.
        let plain = serde_json::from_str::<serde_json::Value>(text).unwrap_or_default().to_string();
        match self.options.untrusted_values && (asks_for_secret(text) || asks_for_secret(&plain)) {
            true => Err(ErrorKind::InvalidInput.because(
                "a value cannot refer to a password or an environment variable here. Enter the value itself.",
            )),
            false => Ok(()),
        }
    }
}
