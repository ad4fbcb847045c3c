//! The console's own regression suite, which `explore` wrote and `record` added to.

use serde_json::json;

use crate::console::Console;
use crate::mall::Shopper;
use crate::sandbox::Sandbox;

const SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/console/console.json");
const TOKEN: &str = "console-3d2f80465e1c7a9b";

/// With `AGENT_E2E_SERVE_CONSOLE` set, it only serves the console, so that the suite can be extended.
#[tokio::test]
async fn the_suite_that_agent_e2e_wrote_for_the_console_passes() {
    let mut shopper = Shopper::new().await;
    shopper.user = shopper.user.with("AGENT_E2E_CONSOLE_TOKEN", TOKEN);
    let page = |id: &str, text: &str| {
        let check = json!([{ "type": "text_visible", "value": text }]);
        json!({ "id": id, "path": "/", "description": format!("Shows the {id}"), "assertions": check })
    };
    shopper.set(json!({ "pages": [page("products", "Products"), page("orders", "Orders")] }));
    shopper.user.run(&["run", "shop"]).await.exiting(1);
    let console = Console::start(&shopper.user, &[]).await;
    if std::env::var_os("AGENT_E2E_SERVE_CONSOLE").is_some() {
        println!("Serving {} with the password {TOKEN}, until Ctrl-C", console.origin);
        return tokio::signal::ctrl_c().await.unwrap();
    }
    let tester = Sandbox::new().with("AGENT_E2E_PASSWORD", TOKEN).with("CI", "true");
    let flags = ["--base-url", &console.origin, "--retries", "0", "--json"];
    let result = tester.run(&[&["run", SUITE][..], &flags].concat()).await.exiting(0).json();
    assert!(result["summary"]["skipped"] == 0 && result["summary"]["passed"].as_u64() > Some(10));
    assert_eq!(shopper.mall.records("shops").len(), 3);
}
