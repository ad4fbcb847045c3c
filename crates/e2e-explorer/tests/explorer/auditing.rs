//! An audit tells strong tests from weak and from brittle ones.

use e2e_config::SiteConfig;
use e2e_explorer::Auditor;
use e2e_result::AuditResult;
use e2e_runner::RunOptions;
use e2e_testbed::{Server, pages};
use serde_json::{Value, json};

use crate::bench::{browser, explore, serve};

async fn cities() -> Server {
    let home = r#"<title>Cities</title><link rel=stylesheet href=/a.css><h1 class=top>Cities</h1>
        <form method=post><label>Name <input></label><button>Save</button></form>
        <table><thead><tr><th>City<th>Kind<tbody id=t></table><script src=/a.js></script>"#;
    let script = "fetch('/cities.json').then((answer) => answer.json()).then(({names}) => t.innerHTML = (names ?? []).map((name) => `<tr><td>${name}<td>town`).join(''))";
    serve(pages(&[
        ("/", home),
        ("/a.js", script),
        ("/a.css", "h1 {color: navy}"),
        ("/cities.json", r#"{"names": ["Lima", "Oslo"]}"#),
    ]))
    .await
}

pub(crate) async fn audit(site: SiteConfig, options: RunOptions) -> AuditResult {
    Auditor::new(site, options).unwrap().audit(&browser().await).await.unwrap()
}

async fn audit_of(assertion: Value) -> AuditResult {
    let server = cities().await;
    let site = json!({"version": 1, "id": "a", "baseUrl": server.url(""), "timeoutMs": 2000, "pages": [{"id": "home", "path": "/", "assertions": [assertion]}]});
    audit(SiteConfig::parse(&site.to_string(), "a.json").unwrap(), RunOptions::default()).await
}

#[tokio::test]
async fn a_generated_test_catches_every_kind_of_fault() {
    let server = cities().await;
    let result = audit(explore(&server).await.site, RunOptions::default()).await;
    assert_eq!(
        (result.injected, result.caught, result.false_alarms.len()),
        (8, 8, 0),
        "{result:#?}"
    );
    assert!(server.requests().iter().all(|request| request.starts_with("GET ")));
}

#[tokio::test]
async fn a_title_check_misses_whatever_health_does_not_notice() {
    let result = audit_of(json!({"type": "title_contains", "value": "Cities"})).await;
    let missed: Vec<_> = result.misses.iter().map(|miss| miss.fault).collect();
    assert_eq!(json!(missed), json!(["blank_page", "rows_gone", "form_gone", "api_empty"]));
    assert_eq!(result.score, 50.0);
}

#[tokio::test]
async fn a_brittle_selector_is_a_false_alarm() {
    let result =
        audit_of(json!({"type": "element_visible", "target": {"css": "h1[class=top]"}})).await;
    assert_eq!(
        json!(result.false_alarms.iter().map(|alarm| alarm.change).collect::<Vec<_>>()),
        json!(["markup"])
    );
}

#[tokio::test]
async fn a_test_that_is_red_anyway_proves_nothing() {
    let result = audit_of(json!({"type": "text_visible", "value": "Towns"})).await;
    assert_eq!((result.injected, result.score, result.not_audited.len()), (0, 0.0, 1));
}

#[tokio::test]
async fn a_fetched_list_is_told_from_fixed_words_that_are_drawn_alike() {
    let section = |caption: &str, id: &str, chips: &str| {
        format!("<div class=part><p>{caption}</p><div class=chips data-x={id}>{chips}</div></div>")
    };
    let home = format!(
        "<title>Package</title><h1>Package</h1>{}{}<script src=/a.js></script>",
        section("Licence", "l", "<span class=chip>Free to use</span>"),
        section("Keywords", "k", "")
    );
    let script = "fetch('/k.json').then((answer) => answer.json()).then(({words}) => document.querySelector('[data-x=k]').innerHTML = (words ?? []).map((word) => `<span class=chip>${word}</span>`).join(' '))";
    let texts = [("/", &*home), ("/a.js", script), ("/k.json", r#"{"words": ["parser", "fast"]}"#)];
    let server = serve(pages(&texts)).await;
    let result = audit(explore(&server).await.site, RunOptions::default()).await;
    assert!(result.injected > 4 && result.misses.is_empty(), "{result:#?}");
}
