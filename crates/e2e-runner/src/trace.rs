//! The film strip and the trace of an attempt.
//!
//! While a test runs, its session only copies the DOM before each action. Everything costly happens
//! afterwards, and only if the trace is wanted: the copies are drawn in a session that reaches no
//! server. So no step is done twice, and nothing here can change a verdict.

mod archive;
mod film;
mod masking;
mod scenes;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use e2e_browser::{
    Browser, Journal, OutgoingRequest, Replica, RequestKind, Resource, Session, SessionOptions,
    Trace,
};
use e2e_guard::WriteGuard;
use e2e_result::TestResult;
use e2e_steps::{Values, session_options};
use futures::StreamExt;
use tokio::time::{Instant, timeout_at};
use url::Url;

use self::masking::Masker;
use crate::attempt::RunContext;
use crate::plan::Test;

const MOST_RESOURCES: usize = 300;
const MOST_RESOURCE_BYTES: usize = 48 << 20;
/// Such a file is no write, even if it is called `delete.png`.
const STATIC_ENDINGS: [&str; 5] = [".css", ".png", ".svg", ".gif", ".jpg"];
const RESOURCES_AT_ONCE: usize = 6;
const TIME_FOR_RESOURCES: Duration = Duration::from_secs(10);

/// Which tests get a film strip and a `trace.zip`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceMode {
    /// None.
    #[default]
    Off,
    /// Those that fail, or pass only on a retry.
    Failed,
    /// All that use a browser.
    On,
}

/// All that a trace is made from, taken out of the test's session.
pub(crate) struct Evidence {
    trace: Trace,
    journal: Journal,
    resources: HashMap<Url, Resource>,
}

/// Follows one attempt.
pub(crate) struct Tracer {
    mode: TraceMode,
    /// What the session had kept when the test failed. Cleaning up afterwards is no part of it.
    until_failure: Option<(Trace, Journal)>,
}

impl Tracer {
    pub(crate) fn start(context: &RunContext<'_>, session: &Session) -> Self {
        let options = context.options;
        let mode = if options.screenshot_dir.is_some() { options.trace } else { TraceMode::Off };
        if mode != TraceMode::Off {
            session.start_tracing();
        }
        Self { mode, until_failure: None }
    }

    /// To be called when the test's own steps have ended, and again after its `after` hook.
    pub(crate) async fn note_outcome(&mut self, session: &Session, has_failed: bool) {
        if has_failed || self.mode == TraceMode::On {
            session.snapshot(None).await;
        }
        if has_failed && self.until_failure.is_none() {
            self.until_failure = session.take_trace().map(|trace| (trace, session.journal()));
        }
    }

    /// Ends the tracing. There is evidence only if a trace is wanted.
    pub(crate) async fn finish(
        self,
        context: &RunContext<'_>,
        session: &Session,
    ) -> Option<Evidence> {
        let whole = session.take_trace().filter(|_| self.mode == TraceMode::On);
        let (trace, journal) =
            self.until_failure.or_else(|| whole.map(|trace| (trace, session.journal())))?;
        let resources = resources_of(session, &journal, &WriteGuard::strict(context.site)).await;
        Some(Evidence { trace, journal, resources })
    }
}

/// The stylesheets, pictures and fonts that the pages got, unless an address sounds like a write.
async fn resources_of(
    session: &Session,
    journal: &Journal,
    guard: &WriteGuard,
) -> HashMap<Url, Resource> {
    let mut wanted = Vec::from_iter(journal.requests.iter().rev().filter(|request| {
        let (method, url) = request.as_sent();
        let (method, url, body) = (method.to_owned(), url.clone(), String::new());
        let is_static =
            url.query().is_none() && STATIC_ENDINGS.iter().any(|it| url.path().ends_with(it));
        let kind = RequestKind::Data;
        let is_a_file = request.kind == RequestKind::Stylesheet
            || (request.kind == RequestKind::Asset && !request.media_type.starts_with("text/html"));
        is_a_file
            && request.status.is_some_and(|status| status < 400)
            && (is_static
                || guard.allows(&OutgoingRequest {
                    method,
                    url,
                    kind,
                    body,
                    method_override: None,
                }))
    }));
    wanted.sort_by_key(|request| request.kind != RequestKind::Stylesheet);
    let mut seen = std::collections::HashSet::new();
    let wanted = wanted.into_iter().map(|it| (it.as_sent().1.clone(), it.media_type.clone()));
    let wanted = Vec::from_iter(wanted.filter(|it| seen.insert(it.0.clone())).take(MOST_RESOURCES));
    let mut loading = futures::stream::iter(wanted)
        .map(|(url, media_type)| async move {
            let body = session.resource(&url).await?.into();
            Some((url, Resource { media_type, body }))
        })
        .buffer_unordered(RESOURCES_AT_ONCE);
    let (deadline, mut size, mut found) = (Instant::now() + TIME_FOR_RESOURCES, 0, HashMap::new());
    while size < MOST_RESOURCE_BYTES
        && let Ok(Some(loaded)) = timeout_at(deadline, loading.next()).await
    {
        size += loaded.as_ref().map_or(0, |(_, resource)| resource.body.len());
        found.extend(loaded);
    }
    found
}

impl RunContext<'_> {
    /// Gives a result its film strip and its trace, in a folder called `name`. A fault is only a warning.
    pub(crate) async fn write_trace(
        &self,
        (test, name): (&Test<'_>, &str),
        browser: &Browser,
        evidence: Evidence,
        values: &Values,
        result: &mut TestResult,
    ) {
        let Some(folder) = self.options.screenshot_dir.as_ref().map(|all| all.join(name)) else {
            return;
        };
        if evidence.trace.snapshots.is_empty() {
            return;
        }
        let writing = self.draw_and_write(test, browser, &evidence, values, result, &folder);
        if let Err(why) = Box::pin(writing).await {
            result.warnings.push(values.mask(&format!("the trace is not whole: {why}")));
        }
    }

    async fn draw_and_write(
        &self,
        test: &Test<'_>,
        browser: &Browser,
        evidence: &Evidence,
        values: &Values,
        result: &mut TestResult,
        folder: &Path,
    ) -> Result<(), String> {
        let screen = self.site.screen_of(test.page, test.interaction);
        let options = SessionOptions { screen, ..session_options(self.site) };
        let origin = self.site.url_of("/").map_err(|error| error.to_string())?;
        let replica = Replica::open(browser, options, origin, evidence.resources.clone()).await;
        let replica = replica.map_err(|error| error.to_string())?;
        let mut scenes = scenes::of(test, result, &evidence.trace, values);
        let mut masker = Masker::new(values);
        let (drawings, fault) = film::draw(replica, &evidence.trace, &mut scenes, values).await;

        let unwritable = |error| format!("could not write to {}: {error}", folder.display());
        tokio::fs::create_dir_all(folder).await.map_err(unwritable)?;
        let picture_path = |snapshot: usize| folder.join(format!("{}.jpg", snapshot + 1));
        for (snapshot, drawing) in &drawings {
            tokio::fs::write(picture_path(*snapshot), &drawing.picture)
                .await
                .map_err(unwritable)?;
        }
        let material = film::Material { evidence, scenes: &scenes, drawings: &drawings, screen };
        result.film = film::frames(&material, &mut masker, picture_path);
        let zipped = archive::zipped(&material, result, &mut masker);
        let path = folder.join("trace.zip");
        tokio::fs::write(&path, zipped.map_err(unwritable)?).await.map_err(unwritable)?;
        result.trace = Some(path.display().to_string());
        fault.map_or(Ok(()), Err)
    }
}
