//! A site whose pages are in several files.

use e2e_config::SiteConfig;
use e2e_project::Project;
use e2e_testbed::{Server, pages};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn page(id: &str, path: &str, checks: usize) -> Value {
    let assertions = vec![json!({ "type": "text_visible", "value": "Here" }); checks];
    json!({ "id": id, "path": path, "assertions": assertions })
}

fn listing(files: &[&str]) -> Value {
    json!({ "version": 1, "id": "shop", "baseUrl": "http://localhost:1", "pageFiles": files, "pages": [page("home", "/", 1)] })
}

#[tokio::test]
async fn a_split_site_has_the_same_tests_and_each_edit_goes_to_its_pages_file() {
    let user = Sandbox::new();
    let all = [
        ("home", "/", 1),
        ("orders", "/orders", 30),
        ("help", "/help", 1),
        ("order", "/orders/7", 1),
        ("客户", "/客户?all", 30),
    ];
    let site = json!({ "version": 1, "id": "shop", "baseUrl": "http://localhost:1", "pages": all.map(|it| page(it.0, it.1, it.2)) });
    let text =
        format!("{site:#}").replace("\"id\": \"order\",", "\"id\": \"order\", // the newest");
    let text = text.replace("\n  ]\n}", "\n    // more to come\n  ]\n}");
    let file = |name: &str| user.home(&format!("sites/{name}"));
    user.write(&file("shop.json"), &text);
    let pages_of = || {
        let mut pages = SiteConfig::load(file("shop.json")).unwrap().pages;
        pages.sort_by_key(|page| page.id.clone());
        pages
    };
    let before = pages_of();
    user.run(&["split", "shop"]).await.exiting(0).saying("Moved pages into 2 files");
    assert_eq!(pages_of(), before);
    assert!(user.read(file("shop.json")).contains("more to come"));
    assert!(!user.read(file("shop.pages/客户.json")).contains("more to come"));
    assert!(user.read(file("shop.pages/orders.json")).contains("// the newest"));
    user.run(&["split", "shop"]).await.exiting(0).saying("No group");
    assert!(!user.run(&["list"]).await.exiting(0).stdout.contains("pages/"));

    let untouched = || [user.read(file("shop.json")), user.read(file("shop.pages/客户.json"))];
    let (before, site) = (untouched(), Project::at(user.home("")).existing_site("shop").unwrap());
    site.edit(|site| {
        site.pages.retain(|page| page.id != "orders");
        site.pages.push(serde_json::from_value(page("new-order", "/orders/new", 1)).unwrap());
        Ok(())
    })
    .unwrap();
    let orders = user.read(file("shop.pages/orders.json"));
    assert!(
        orders.contains("new-order")
            && orders.contains("// the newest")
            && !orders.contains("\"orders\"")
    );
    assert_eq!(untouched(), before);
}

#[tokio::test]
async fn a_failure_is_annotated_in_its_page_file() {
    let server = Server::start(pages(&[("/", "<p>Here"), ("/orders", "<p>Gone")])).await.unwrap();
    let user = Sandbox::new().with("GITHUB_ACTIONS", "true");
    let mut site = listing(&["shop/orders.json"]);
    (site["baseUrl"], site["timeoutMs"]) = (server.url("").into(), 1500.into());
    user.write(&user.path("work/shop.json"), &site.to_string());
    let part = format!(
        "\u{feff}{{\"version\": 1,\r\n\"pages\": [\r\n{},]}}",
        page("orders", "/orders", 1)
    );
    user.write(&user.path("work/shop/orders.json"), &part);
    let ran = user.run(&["run", "shop.json", "--retries", "0"]).await.exiting(1);
    ran.saying("::error file=shop/orders.json,line=3,title=orders::").saying("1 passed");
}

#[tokio::test]
async fn what_is_wrong_is_shown_in_the_file_that_has_it() {
    let user = Sandbox::new();
    let part = |name: &str, text: Value| {
        user.write(&user.path(&format!("work/p/{name}.json")), &text.to_string())
    };
    part("twice", json!({ "version": 1, "pages": [page("home", "/other", 1)] }));
    part("newer", json!({ "version": 2, "pages": [] }));
    part("setting", json!({ "version": 1, "baseUrl": "http://elsewhere", "pages": [] }));
    part("account", json!({ "version": 1, "pages": [{ "id": "a", "path": "/", "as": "nobody" }] }));
    let mut said = String::new();
    for files in [
        &["p/twice.json"][..],
        &["p/newer.json"],
        &["p/setting.json"],
        &["p/account.json"],
        &["p/gone.json"],
        &["../work/p/twice.json"],
        &["beside.json"],
        &["p/twice.json", "p/twice.json"],
    ] {
        user.write(&user.path("work/shop.json"), &format!("{:#}", listing(files)));
        let ran = user.run(&["list", "shop.json"]).await.exiting(2);
        let lines =
            ran.stderr.lines().filter(|line| line.starts_with("error") || line.starts_with("help"));
        said += &String::from_iter(lines.map(|line| format!("{line}\n")));
    }
    insta::assert_snapshot!(said);
    let refused =
        SiteConfig::parse(&listing(&["p/twice.json"]).to_string(), "shop.json").unwrap_err();
    assert_eq!(refused.help(), "load it by its path");
}
