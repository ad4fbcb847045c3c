//! What a failed test leaves behind.

use e2e_runner::{Credentials, RunOptions};
use e2e_testbed::pages;
use serde_json::json;

use crate::replay::{assert_statuses, one_by_one, page, run, serve, site, with};

#[tokio::test]
async fn a_failure_has_its_steps_its_cause_and_a_picture() {
    let html = "<h1>Order list</h1><script>console.error('out of stock')</script>";
    let server = serve(pages(&[("/", html)])).await;
    let heading =
        json!([{"type": "element_visible", "target": {"role": "heading", "name": "Orders list"}}]);
    let failing = json!({"interactions": [{"id": "查看", "steps": [
        {"action": "expect", "assertions": heading}, {"action": "press", "key": "Tab"}
    ]}]});
    let pages =
        json!({"timeoutMs": 3000, "pages": [with(page("orders", "/", "Order list"), failing)]});
    let folder = tempfile::tempdir().unwrap();
    let pictures = folder.path().join("pictures");
    let (run_id, screenshot_dir) = (Some("run-1".into()), Some(pictures.clone()));
    let options = one_by_one().with_run_id(run_id).with_screenshot_dir(screenshot_dir);
    let (mut result, _) = run(site(&server.url(""), pages), options).await;

    let picture = result.tests[1].failure.as_mut().unwrap().screenshot.as_mut().unwrap();
    assert!(std::fs::read(&picture).unwrap().starts_with(b"\xff\xd8"));
    assert_eq!(std::fs::read_dir(&pictures).unwrap().count(), 1);
    *picture = picture.split_off(pictures.as_os_str().len() + 1);
    let filters = vec![
        (r"127\.0\.0\.1:\d+", "HOST"),
        (r#"Ms": \d+"#, r#"Ms": 0"#),
        (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME"),
    ];
    insta::with_settings!({filters => filters}, { insta::assert_json_snapshot!(result) });
}

#[tokio::test]
async fn a_picture_that_cannot_be_saved_is_a_warning() {
    let server = serve(pages(&[("/", "Orders <script>missing()</script>")])).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = one_by_one().with_screenshot_dir(Some(file.path().into()));
    let pages = json!({"pages": [page("a", "/", "Orders")]});
    let (result, _) = run(site(&server.url(""), pages), options).await;
    assert_statuses(&result, "Failed: Failed");
    assert!(result.tests[0].warnings[0].starts_with("no screenshot: could not write"));
}

#[tokio::test]
async fn secrets_that_a_page_repeats_are_masked_throughout_the_result() {
    let echo = "<input aria-label=Key oninput=\"const key = this.value;
        out.innerText = 'Key ' + key; console.error(key); alert(key);
        history.replaceState(0, '', '?' + new URLSearchParams({key}));
        fetch('/save?key=' + encodeURIComponent(key), {method: 'POST'}).catch(() => {});
        fetch('/missing?key=' + key); fetch('/missing/' + key); throw new Error(key)\"><p id=out>";
    let server = serve(pages(&[("/", echo)])).await;
    let test = |id, value| {
        json!({"id": id, "readOnly": true, "steps": [{"action": "fill", "target": {"label": "Key"}, "value": value}],
            "assertions": [{"type": "title_equals", "value": value}]})
    };
    let tests = [test("password", "${auth.password}"), test("variable", "${env.CARGO_PKG_NAME}")];
    let keys =
        json!({"timeoutMs": 2000, "pages": [{"id": "keys", "path": "/", "interactions": tests}]});
    let credentials = Some(Credentials::new(None, "hunter (p@ss)! 密 4821".into()));
    let options = RunOptions::default().with_credentials(credentials).with_retries(1);
    let (result, _) = run(site(&server.url(""), keys), options).await;
    assert_statuses(&result, "Failed: Failed Failed");
    let text = serde_json::to_string_pretty(&result).unwrap();
    assert!(text.contains("key=***") && text.contains("key=${env.CARGO_PKG_NAME}"), "{text}");
    assert!(!text.contains("hunter") && !text.contains(env!("CARGO_PKG_NAME")), "{text}");
}
