//! Pictures, errors, requests and differences.

use e2e_testbed::model::{call, on, open};
use e2e_testbed::pages;
use serde_json::{Value, json};

use crate::bench::Bench;

const PAGE: &str = "<title>Desk</title><link rel=icon href=data:,><style>* { margin: 0; outline: 0 }</style>
    <a href=# onclick='go()' style='position:fixed;top:300px;color:#000'>Show</a><div id=box style='width:128px;height:80px'></div>
    <script>const go = async () => {
      box.style.background = 'blue'; document.body.append('Shown'); document.body.style.color = 'white';
      await fetch('/gone?a=1&api_key=abc123def', {headers: {authorization: 'Bearer abc123def'}});
      console.error('It is gone'); throw new Error('Broken');
    }</script>";

#[tokio::test]
async fn each_tool_says_what_happened_in_the_live_session() {
    let bench = Bench::of(pages(&[("/", PAGE)]), json!({"contentBoundaries": false})).await;
    let pictures = call("browser_diff", json!({"of": "screenshot"}));
    let turns = [
        open("/"),
        call("browser_screenshot", json!({})),
        pictures.clone(),
        on("browser_click", "Show"),
        pictures,
        call("browser_diff", json!({})),
        call("browser_errors", json!({})),
        call("browser_network", json!({"har": true})),
    ];
    bench.assert_results("diagnostics", &bench.talk(turns).await);

    let files: Vec<_> = std::fs::read_dir(bench.folder.path().join("diagnostics/crm"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let har = files.iter().find(|path| path.extension().unwrap() == "har").unwrap();
    let text = std::fs::read_to_string(har).unwrap();
    let entry = &serde_json::from_str::<Value>(&text).unwrap()["log"]["entries"][1];
    assert_eq!(
        (&entry["request"]["queryString"], &entry["response"]["status"]),
        (&json!([{"name": "a", "value": "1"}, {"name": "api_key", "value": "***"}]), &json!(404))
    );
    assert!(
        files.len() == 3 && text.contains("authorization") && !text.contains("abc123def"),
        "{text}"
    );
}
