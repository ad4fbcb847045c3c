//! Hiding secrets in a live page.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use e2e_secrets::Secrets;
use serde_json::json;

use crate::bench::{Bench, goto, lacks, sees};

fn hex(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02X}")).collect()
}

#[tokio::test]
async fn a_page_hides_each_spelling_before_a_screenshot() {
    let (bench, secrets) = (Bench::start().await, Secrets::default());
    secrets.add("Bearer k3y/9f8e7d6c5b\n");
    // A login with many long tokens must not make the pattern too large for the browser.
    (0..30).for_each(|at| secrets.add(&hex(&format!("{at}-{}", "a long token ".repeat(40)))));
    let echoes = [
        "k3y/9f8e7d6c5b".to_owned(),
        "K3Y%2F9F8E 7D6C5B".to_owned(),
        "k3y&amp;#47;9f8e7d6c5b".to_owned(),
        STANDARD.encode("k3y/9f8e7d6c5b"),
        hex("k3y/9f8e7d6c5b"),
    ];
    bench.serve("/", &format!("Orders: [{}]", echoes.join("] [")));
    let session = bench.session().await;
    bench.run_in(&session, json!([goto("/"), lacks("***")])).await.passed("before");
    session.conceal(&secrets.pattern().unwrap()).await.unwrap();
    bench
        .run_in(&session, json!([sees("Orders: [***] [***] [***] [***] [***]")]))
        .await
        .passed("after");
}

#[tokio::test]
async fn a_cookie_that_holds_an_address_or_a_notice_is_not_taken_for_a_token() {
    let cookies = [
        "sid=k3y9f8e7d6c5b4a3z2y1",
        "goal=%252Fshop%252Fopen-orders",
        "flash=Order%2B1042%2Bwas%2Bsaved",
    ];
    let requests = cookies.map(|cookie| json!({ "action": "request", "path": format!("/shop/open-orders?cookie={cookie}") }));
    let run = Bench::start().await.passes("", json!(requests)).await;
    let masked = run.values.mask("k3y9f8e7d6c5b4a3z2y1 /shop/open-orders Order+1042+was+saved");
    assert_eq!(masked, "*** /shop/open-orders Order+1042+was+saved");
}
