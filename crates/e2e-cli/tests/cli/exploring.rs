//! `explore`, and `run` on a new URL.

use e2e_config::SiteConfig;
use e2e_testbed::{Server, shop};

use crate::sandbox::Sandbox;
use crate::sites::{TwoPages, shop_at};

fn id_of(server: &Server) -> String {
    e2e_config::site_id_for(&server.url("/").parse().unwrap())
}

#[tokio::test]
async fn one_command_logs_in_explores_replays_and_reports_without_showing_the_password() {
    let server = Server::start(shop::router()).await.unwrap();
    let user = Sandbox::new().with("AGENT_E2E_PASSWORD", shop::PASSWORD);
    let (url, id) = (server.url("/"), id_of(&server));
    let flags = ["--username", shop::USERNAME, "--max-pages", "3", "--json", "--junit", "ci/j.xml"];
    let ran = user.run(&[&["run", &url][..], &flags].concat()).await.exiting(0);

    let result = ran.json();
    assert!(result["summary"]["passed"].as_u64().unwrap() >= 3, "{result:#}");
    assert_eq!(result["exploration"]["stopped"], "page_limit");
    let stored = user.home(&format!("_runs/{}.json", result["runId"].as_str().unwrap()));
    assert_eq!(user.read(stored), ran.stdout);
    assert!(user.read(user.path("work/ci/j.xml")).contains("failures=\"0\" errors=\"0\""));
    let site = SiteConfig::load(user.home(&format!("sites/{id}.json"))).unwrap();
    assert_eq!(site.schema.as_deref(), Some("../site.schema.json"));
    assert!(user.home("site.schema.json").exists());
    assert_eq!(server.requests().iter().filter(|line| line.starts_with("POST /login")).count(), 1);
    user.assert_nothing_holds(shop::PASSWORD, &ran);
    user.assert_no_browser_is_left();

    let wrong = ["run", &id, "--username", shop::USERNAME, "--password", "-not-it-7310", "--json"];
    let ran = user.run(&wrong).await.exiting(3);
    assert_eq!(ran.json()["summary"]["skipped"], result["summary"]["total"]);
    user.assert_nothing_holds("not-it-7310", &ran);
}

#[tokio::test]
async fn a_wrong_password_on_a_new_url_saves_nothing() {
    let (user, server) = (Sandbox::new(), Server::start(shop::router()).await.unwrap());
    let before = user.files();
    let args = ["run", &server.url("/"), "--username", shop::USERNAME, "--password", "not-it-7310"];
    let ran = user.run(&args).await.exiting(3);
    user.assert_nothing_holds("not-it-7310", &ran);
    assert_eq!(user.files(), before);
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn a_changed_heading_gives_exit_1_and_exploring_again_does_not_hide_it() {
    let (user, site) = (Sandbox::new(), TwoPages::start().await);
    let url = site.server.url("/");
    let explored = user.run(&["explore", &url]).await.exiting(0);
    assert!(explored.stdout.starts_with("Added (2):"), "{}", explored.stdout);

    site.change_heading("订单管理");
    let again = user.run(&["explore", &url]).await.exiting(0).stdout;
    assert!(again.contains("kept as they were (1):\n  orders\n"), "{again}");
    let ran = user.run(&["run", &url]).await.exiting(1);
    let report = user.read(ran.stdout.trim_end().rsplit_once("Report: ").unwrap().1);
    for text in [&ran.stdout, &report] {
        assert!(text.contains("订单列表") && text.contains("订单管理"), "{text}");
    }
    assert!(report.contains("data:image/jpeg;base64,"));
}

#[tokio::test]
async fn exploring_keeps_comments_saves_patterns_and_then_changes_nothing() {
    let (user, site) = (Sandbox::new(), TwoPages::start().await);
    let path = user.path("work/shop.json");
    user.write(&path, &format!("// Ours.\n{:#}\n", shop_at(&site.server.url(""))));
    let args = ["explore", "shop.json", "--exclude", "/admin"];
    user.run(&args).await.exiting(0);
    let saved = SiteConfig::load(&path).unwrap();
    assert_eq!(saved.exclude, ["/admin".into()]);
    assert_eq!(saved.schema.as_deref(), Some("../user/.agent-e2e/site.schema.json"));
    assert!(
        user.read(&path).starts_with("// Ours.\n") && user.path("work/shop.lock.json").exists()
    );

    let before = user.files();
    assert!(user.run(&args).await.exiting(0).stdout.contains("No change"));
    assert_eq!(user.files(), before);
}

#[tokio::test]
async fn exploring_in_ci_warns_that_there_was_nothing_to_compare_with() {
    let (user, site) = (Sandbox::new().with("CI", "1"), TwoPages::start().await);
    let ran = user.run(&["run", &site.server.url("/"), "--depth", "0", "--json"]).await.exiting(0);
    assert_eq!(ran.stderr.matches("nothing to compare").count(), 1, "{}", ran.stderr);
    assert!(ran.json()["warnings"].to_string().contains("nothing to compare"));
}
