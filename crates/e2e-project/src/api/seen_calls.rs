//! A catalogue for a site with no description, from the calls that its pages send in their tests.

use std::sync::Arc;

use e2e_api::Source;
use e2e_browser::{Browser, Request, RequestKind, Session};
use e2e_config::Page;
use e2e_runner::{Instrument, Moment, Runner, TraceMode, WriteGuard};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::SiteApi;
use crate::error::{ErrorKind, Result};
use crate::events::Event;
use crate::open_site::Selection;

/// Collects the calls as entries of a HAR file, which stay in memory. Importing keeps only their shapes.
#[derive(Default)]
struct Watcher(Mutex<Vec<(String, Value)>>);

impl Instrument for Watcher {
    fn at<'a>(&'a self, moment: Moment, test: &'a str, session: &'a Session) -> BoxFuture<'a, ()> {
        if moment == Moment::Leaving {
            let journal = session.journal();
            self.0
                .lock()
                .extend(journal.requests.iter().filter_map(entry).map(|it| (test.to_owned(), it)));
        }
        Box::pin(async {})
    }
}

fn entry(request: &Request) -> Option<Value> {
    let answer = request
        .json
        .as_ref()
        .filter(|_| request.kind == RequestKind::Data && !request.is_mocked)?;
    let is_json = request.body.starts_with(['{', '[']);
    let media_type = if is_json { "application/json" } else { "application/x-www-form-urlencoded" };
    let posted = (!request.body.is_empty())
        .then(|| json!({ "mimeType": media_type, "text": *request.body }));
    Some(json!({
        "request": { "method": request.method, "url": request.url, "postData": posted },
        "response": { "status": request.status?, "content": { "mimeType": "application/json", "text": answer.to_string() } },
    }))
}

fn is_a_test(page: &Page) -> bool {
    !page.assertions.is_empty()
}

impl SiteApi {
    pub(super) fn has_pages_to_watch(&self) -> bool {
        self.site.pages.iter().any(is_a_test)
    }

    /// Replays the site's tests under the write guard, and imports the calls that they send.
    pub(super) async fn import_seen_calls(&self, browser: &Browser) -> Result<()> {
        self.open_site.events().emit(Event::Phase("Watching the calls of the site's pages"));
        let selection = Selection::default().with_guard(WriteGuard::of(&self.site));
        let options =
            self.open_site.runner_options(&selection, &self.logins).with_trace(TraceMode::Off);
        let watcher = Arc::new(Watcher::default());
        let runner = Runner::new(self.site.clone(), options)?.with_browser(browser.clone());
        let result = Box::pin(runner.with_instrument(watcher.clone()).run()).await;
        if self.open_site.project.cancel.is_cancelled() {
            return Err(ErrorKind::Interrupted
                .because("interrupted before any test was ready; nothing was saved."));
        }
        let mut seen = std::mem::take(&mut *watcher.0.lock());
        seen.sort_by(|one, other| one.0.cmp(&other.0));
        let entries = Value::from_iter(seen.into_iter().map(|(_, entry)| entry));
        let source = Source::Document("pages".to_owned(), json!({ "log": { "entries": entries } }));

        let (mut api, caller) = (self.catalogue_or_empty()?, self.caller());
        for origin in [None].into_iter().chain(self.site.origins.keys().cloned().map(Some)) {
            let mut options = e2e_api::ImportOptions::default();
            options.origin = origin;
            // This fails for an origin that the pages did not call.
            let _ = api.import(&source, &options, &caller).await;
        }
        if api.operations().is_empty() {
            let cause = result
                .error
                .unwrap_or("the site's pages called no API that answers with JSON".to_owned());
            return Err(ErrorKind::Unavailable.because(format!(
                "{cause}. Import a description with `agent-e2e api import {} SOURCE`.",
                self.open_site.site.name()
            )));
        }
        Ok(api.save_import()?)
    }
}
