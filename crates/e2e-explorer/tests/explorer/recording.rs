//! Recording steps and proving them, with no model.

use std::sync::Arc;

use axum::routing::post;
use e2e_config::{Assertion, Step};
use e2e_explorer::recorder::{ProofError, Prover, Recorder, StepSettings, Templates};
use e2e_runner::{Browser, Logins, RunOptions, SiteConfig, WriteGuard};
use e2e_steps::{Values, session_options};
use e2e_testbed::{Server, pages};
use serde_json::json;

use crate::bench::{browser, serve};

const FORM: &str = "<h1>Notes</h1><input aria-label=Title id=t>
    <button onclick=\"fetch('/notes', {method: 'POST'}).then(() => {
        out.innerHTML = '<p role=status>Working</p><h2>Sending mail…</h2><h2>Note saved</h2><p>' + t.value }, () => {})\">Save</button><div id=out></div>";

async fn notes() -> (Server, SiteConfig) {
    let server = serve(pages(&[("/", FORM)]).route("/notes", post(|| async {}))).await;
    let mut site = SiteConfig::new("notes", server.url(""));
    site.timeout_ms = Some(3000);
    (server, site)
}

/// Fills in the form and saves it. Returns the recording and the assertions that it proposes.
async fn record(
    browser: &Browser,
    site: &SiteConfig,
    guard: Option<WriteGuard>,
) -> (Recorder, Vec<Assertion>) {
    let (logins, options, values) = (Logins::default(), RunOptions::default(), Values::new(None));
    let settings = StepSettings { site, options: &options, read_only: guard.is_some() };
    let session = browser.session(session_options(site)).await.unwrap();
    session.set_guard(guard.map(WriteGuard::into_filter));
    let templates = Templates::new(site, &logins.account("default"), logins.secrets())
        .with_random(values.random());
    let mut recorder = Recorder::new(Arc::new(session), values.clone(), "/");
    assert_eq!(recorder.load(settings).await.unwrap(), None);
    for line in recorder.first_outline.clone() {
        let Some(element) = line.element else { continue };
        let control = recorder.control(&element, "", &templates).await.unwrap();
        let step = match control.targets[0].clone() {
            target if line.role == "textbox" => Step::fill(target, "Note ${random}".to_owned()),
            target => Step::click(target),
        };
        assert_eq!(recorder.perform(&step, Some(&control), settings).await.failure, None);
    }
    let now = recorder.outline(site).await.unwrap();
    let assertions = recorder.propose_assertions(&now, &templates).await;
    (recorder, assertions)
}

#[tokio::test]
async fn a_recording_is_proven_only_with_assertions_that_its_steps_make_true() {
    // Spawning compiles only while the futures are `Send`.
    let work = tokio::spawn(async {
        let ((_server, site), browser) = (notes().await, browser().await);
        let (mut recorder, proposed) = Box::pin(record(&browser, &site, None)).await;
        let sees = |text: &str| Assertion::text_visible(text.to_owned());
        assert_eq!(json!(proposed), json!([sees("Note ${random}"), sees("Note saved")]));
        assert!(recorder.wrote && recorder.is_an_unsaved_flow());

        let prover = Prover { browser: &browser, site: &site, options: &RunOptions::default() };
        let mut proofs = Vec::new();
        for assertions in [proposed, vec![], vec![sees("Notes")], vec![sees("Never")]] {
            let scenario = recorder.scenario("Save a note", None, assertions);
            proofs.push(Box::pin(prover.prove(&scenario)).await);
        }
        assert!(!recorder.is_an_unsaved_flow());
        proofs
    });
    let proofs = work.await.unwrap();
    use ProofError::{Failed, NoAssertions, PassesWithoutSteps};
    assert!(
        matches!(proofs[..], [Ok(()), Err(NoAssertions), Err(PassesWithoutSteps), Err(Failed(_))]),
        "{proofs:?}"
    );
}

#[tokio::test]
async fn a_write_that_the_guard_stops_leaves_a_gap_in_the_recording() {
    let ((server, site), browser) = (notes().await, browser().await);
    let (recorder, proposed) = Box::pin(record(&browser, &site, Some(WriteGuard::of(&site)))).await;
    assert_eq!((recorder.has_gaps, recorder.wrote, proposed), (true, false, Vec::new()));
    assert!(server.requests().iter().all(|request| request.starts_with("GET")));
}
