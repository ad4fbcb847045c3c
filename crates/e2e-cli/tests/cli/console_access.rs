//! Who can use the console, and what it keeps to itself.

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::console::Console;
use crate::sandbox::Sandbox;

fn user_with_a_site() -> Sandbox {
    let user = Sandbox::new();
    let check = json!([{ "type": "text_visible", "value": "<img src=x>" }]);
    let page = json!({ "id": "home", "path": "/", "description": "<script>alert(1)</script>", "assertions": check });
    user.add_site(
        &json!({ "version": 1, "id": "shop", "baseUrl": "https://shop.example", "pages": [page] }),
    );
    user
}

#[tokio::test]
async fn nothing_is_shown_or_changed_without_the_token() {
    let user = user_with_a_site();
    let (console, before) = (Console::start(&user, &[]).await, user.shop());
    assert!(console.origin.starts_with("http://127.0.0.1:"));
    for (method, path) in [
        (Method::GET, "/"),
        (Method::GET, "/?token=wrong"),
        (Method::GET, "/activity/1/view/state"),
        (Method::GET, "/sites/shop/tests"),
        (Method::POST, "/sites/shop/skip?skip=home"),
        (Method::PUT, "/sites/shop/skip"),
    ] {
        let page =
            console.send(console.client.request(method, format!("{}{path}", console.origin))).await;
        assert_eq!(page.status, 401, "{path}");
        assert!(!page.html.contains("shop.example") && !page.html.contains(&console.token));
    }
    assert_eq!(user.shop(), before);
    console.post("/sign-in", &[("token", "wrong")]).await.saying("That token is wrong");
    for (back, path) in [("/activity", "/activity"), ("//evil.test/", "/"), ("/\\evil.test", "/")] {
        assert_eq!(
            console.post("/sign-in", &[("token", &console.token), ("back", back)]).await.path,
            path
        );
    }
    let short = [("AGENT_E2E_CONSOLE_TOKEN", "secret")];
    user.run_with(&short, &["serve", "--port", "0"]).await.exiting(2).saying("too short");
    let port = console.origin.rsplit(':').next().unwrap();
    user.run(&["serve", "--port", port]).await.exiting(3).saying("Choose another --port");
}

#[tokio::test]
async fn other_sites_and_other_host_names_cannot_drive_it() {
    let user = user_with_a_site();
    let (console, before) =
        (Console::start(&user, &["--host-name", "tests.example"]).await, user.shop());
    let skip = || console.form("/sites/shop/skip", &[("skip", "home")]);
    for (name, value) in [
        ("host", "evil.test"),
        ("host", "localhost.evil.test"),
        ("origin", "http://evil.test"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
    ] {
        assert_eq!(console.send(skip().header(name, value)).await.status, 403, "{name}: {value}");
    }
    assert_eq!(console.get("/sites/shop/skip?skip=home").await.status, 405);
    assert_eq!(user.shop(), before);
    console
        .send(skip().header("host", "tests.example").header("origin", "https://tests.example"))
        .await;
    assert!(user.shop()["pages"][0]["skip"].is_string());
}

#[tokio::test]
async fn a_sites_words_stay_text_and_no_file_outside_the_home_folder_is_read() {
    let user = user_with_a_site();
    let console = Console::start(&user, &[]).await;
    let tests = console.get("/sites/shop/tests").await.saying("alert(1)");
    assert!(!tests.html.contains("<script>alert") && !tests.html.contains("<img src=x"));

    user.write(&user.path("work/other.json"), &user.shop().to_string());
    for site in ["other.json", "..%2F..%2F..%2Fwork%2Fother", ".%2Fother.json"] {
        assert_eq!(console.get(&format!("/sites/{site}")).await.status, 404, "{site}");
    }
    let file = user.path("work/other.json").display().to_string();
    for path in ["/add", "/sites/shop/import"] {
        assert_eq!(
            console.post(path, &[("url", &format!("file://{file}"))]).await.status,
            400,
            "{path}"
        );
    }

    // A result names its pictures by their paths.
    let pictures = [user.path("work/private.jpg"), user.home("screenshots/1/own.jpg")];
    let tests = pictures.each_ref().map(|path| {
        user.write(path, "");
        std::fs::write(path, b"\xff\xd8\xff").unwrap();
        let failure = e2e_result::Failure::new(e2e_result::FailureKind::Step, "no");
        e2e_result::TestResult::default()
            .with_failure(Some(failure.with_screenshot(Some(path.display().to_string()))))
    });
    let run =
        e2e_result::RunResult::default().with_site("shop".to_owned()).with_tests(tests.into());
    user.write(&user.home("_runs/1.json"), &json!(run).to_string());
    for (test, is_shown) in [(0, false), (1, true)] {
        let page = console.get(&format!("/sites/shop/runs/1/{test}")).await.saying("Why it failed");
        assert_eq!(page.html.contains("data:image/jpeg"), is_shown);
    }
}

#[tokio::test]
async fn a_new_site_is_sent_no_secret_of_the_consoles_environment() {
    let user = Sandbox::new().with("AGENT_E2E_PASSWORD", "hunter2-4821");
    let console = Console::start(&user, &[]).await;
    console
        .post("/add", &[("url", "https://shop.example/?a=${env.HOME}")])
        .await
        .saying("cannot refer to a variable");
    console
        .post("/add", &[("url", "https://shop.example")])
        .await
        .saying("started with a password");
    console.get("/activity").await.saying("Nothing has been asked for");
}

#[tokio::test]
async fn an_upload_past_the_limit_is_refused() {
    let user = user_with_a_site();
    let console = Console::start(&user, &[]).await;
    let file = Part::bytes(vec![b'a'; 10 << 20]).file_name("rules.md");
    let form = Form::new().text("kind", "requirements").part("file", file);
    let page = console.send(console.request(Method::POST, "/sites/shop/ask").multipart(form)).await;
    assert_eq!(page.saying("A file may have 10 MB").status, 413);
    assert!(!user.home("documents").exists());
}
