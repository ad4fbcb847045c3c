//! Whether a step may be taken at all.

use std::sync::Arc;

use e2e_browser::Session;
use e2e_config::{SiteConfig, Step};
use e2e_result::FailureKind;
use e2e_secrets::Credentials;
use futures::future::BoxFuture;
use url::Url;

use crate::Values;
use crate::failure::{StepFailure, fail};

type Ask = dyn Fn(Step) -> BoxFuture<'static, bool> + Send + Sync;

/// Asks a person about a step that `confirmActions` lists. The step's templates are not expanded.
#[derive(Clone)]
pub struct Confirmer(Arc<Ask>);

impl Confirmer {
    /// From a function that answers whether the step may be taken.
    pub fn new<F: Future<Output = bool> + Send + 'static>(
        ask: impl Fn(Step) -> F + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move |step| Box::pin(ask(step))))
    }
}

impl std::fmt::Debug for Confirmer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Confirmer")
    }
}

pub(crate) async fn permit(
    step: &Step,
    site: &SiteConfig,
    confirmer: Option<&Confirmer>,
) -> Result<(), StepFailure> {
    let Some(kind) = step.kind() else { return Ok(()) };
    let why = match confirmer {
        _ if site.action_policy.as_ref().is_some_and(|policy| policy.deny.contains(&kind)) => {
            format!("\"actionPolicy\" denies {kind}")
        }
        _ if !site.confirm_actions.contains(&kind) => return Ok(()),
        Some(confirmer) if confirmer.0(step.clone()).await => return Ok(()),
        Some(_) => "it was not confirmed".to_owned(),
        None => format!("\"confirmActions\" lists {kind}, and there is no terminal to ask on"),
    };
    Err(fail(FailureKind::Policy, format!("refused to {step}: {why}")))
}

/// Keeps a stored password, or its one-time code, from a page or an address that it is not for.
pub(crate) async fn confine(
    step: &Step,
    expanded: &Step,
    values: &Values,
    session: &Session,
    site: &SiteConfig,
) -> Result<(), StepFailure> {
    let is_secret = values.asks_for_password(&serde_json::json!(step).to_string());
    let Some(credentials) = values.credentials.as_ref().filter(|_| is_secret) else {
        return Ok(());
    };
    let mut places = vec![session.url()];
    match expanded {
        Step::Goto { path, .. } => places = Vec::from_iter(site.url_of(path).map(String::from)),
        // The target may be in a frame, and may take a moment to appear.
        Step::Fill { target, .. } | Step::Type { target, .. } | Step::Select { target, .. } => {
            let began = std::time::Instant::now();
            let mut found = Vec::new();
            while found.is_empty() && began.elapsed() < site.timeout() {
                found = session.find(target).await.unwrap_or_default();
                if found.is_empty() {
                    session.next_change().await;
                }
            }
            places = found.iter().map(|element| session.url_of(element.frame())).collect();
            places.push(session.url());
        }
        _ => {}
    }
    let mut urls = places.iter().filter_map(|place| Url::parse(place).ok()).filter(Url::has_host);
    urls.try_for_each(|url| confine_to(&url, credentials, &step.to_string()))
}

/// `doing` is the step, in words.
pub(crate) fn confine_to(
    url: &Url,
    credentials: &Credentials,
    doing: &str,
) -> Result<(), StepFailure> {
    if credentials.may_go_to(url) {
        return Ok(());
    }
    let origin = url.origin().ascii_serialization();
    let message = format!(
        "refused to {doing}: the stored password is not for {origin}. To send it there, pass --username and --password"
    );
    Err(fail(FailureKind::Policy, message))
}
