//! `bot wecom`, against a mock that WeCom's official client accepts too.

use std::process::Stdio;

use e2e_testbed::wecom::{BOT_ID, SECRET, WeCom};
use serde_json::json;
use tokio::process::{Child, Command};

use crate::mall::Shopper;

struct Group {
    shopper: Shopper,
    wecom: WeCom,
    bot: Child,
}

fn bot(shopper: &Shopper, wecom: &WeCom, secret: &str, sites: &str) -> Child {
    let mut command = shopper.user.command(&["bot", "wecom", "--user", "li,wang", "--site", sites]);
    command.env("AGENT_E2E_WECOM_URL", wecom.url()).env("AGENT_E2E_WECOM_BOT_ID", BOT_ID);
    command.env("AGENT_E2E_WECOM_SECRET", secret).spawn().unwrap()
}

impl Group {
    async fn start() -> Self {
        let (shopper, wecom) = (Shopper::new().await, WeCom::start().await.unwrap());
        shopper.set(json!({ "environments": { "staging": {}, "prod": {}, "mirror": { "readOnly": true } } }));
        let bot = bot(&shopper, &wecom, SECRET, "shop/staging,shop/mirror");
        assert!(wecom.subscribed(1).await);
        Self { shopper, wecom, bot }
    }

    async fn say(&self, user: &str, text: &str) -> String {
        let request = self.wecom.deliver(&fastrand::u64(..).to_string(), user, text);
        self.wecom.reply_to(&request).await.unwrap()
    }

    async fn hears(&self, user: &str, text: &str, words: &str) {
        let reply = self.say(user, text).await;
        assert!(reply.contains(words), "{text}: {reply}");
    }
}

#[tokio::test]
async fn the_official_client_works_with_the_mock() {
    let wecom = WeCom::start().await.unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/wecom_client.mjs");
    let mut node = Command::new("node");
    node.args([script, &wecom.url(), BOT_ID, SECRET]).stdout(Stdio::null()).kill_on_drop(true);
    let mut client = node.spawn().unwrap();
    assert!(wecom.subscribed(1).await);
    let request = wecom.deliver("1", "li", "你好");
    assert_eq!(wecom.reply_to(&request).await.unwrap(), "li said @tester 你好");
    for command in ["aibot_send_msg", "ping"] {
        assert!(wecom.frame(|frame| frame["cmd"] == command).await.is_some(), "{command}");
    }
    wecom.deliver("2", "li", "again");
    assert!(client.wait().await.unwrap().success());
}

#[tokio::test]
async fn it_shows_the_plan_and_writes_only_after_the_askers_yes() {
    let group = Group::start().await;
    let asked = group.say("li", "createShop x3\nname=<@all> [here](https://evil.test)").await;
    let port = group.shopper.server.port().to_string();
    insta::assert_snapshot!(asked.replace(&port, "PORT"));
    group.hears("wang", "yes", "no question").await;
    group.hears("li", "好的", "确认").await;
    assert_eq!(group.shopper.writes(), [""; 0]);

    group.hears("li", "is it done yet", "waits for you").await;
    let made = group.say("li", "yes").await;
    assert!(made.contains("Done 3 times") && made.contains("POST /shops answered 201"), "{made}");
    assert!(
        made.contains("all") && !made.contains(['@', '<', '[']) && !made.contains("evil.test"),
        "{made}"
    );
    assert_eq!(group.shopper.mall.records("shops").len(), 3);

    group.hears("li", "用例：", "❌").await;
    group.hears("li", "createShop", "是否继续").await;
    group.hears("li", "否", "没有写入任何数据").await;
    assert_eq!(group.shopper.mall.records("shops").len(), 3);
}

#[tokio::test]
async fn only_listed_users_use_it_on_listed_environments() {
    let group = Group::start().await;
    group.hears("zhao", "createShop", "may not use this bot").await;
    for place in ["shop/prod", "shop", "../shop"] {
        group.hears("li", &format!("use {place}"), "only these: shop/staging, shop/mirror").await;
    }
    group.hears("li", "createShop\nname=${env.TOKEN}", "cannot refer to").await;
    group.hears("li", "use shop/mirror", "now go to shop/mirror").await;
    group.hears("li", "createShop", "read-only").await;
    group.hears("wang", "help", "now go to shop/staging").await;
    assert_eq!(group.shopper.writes(), [""; 0]);
}

#[tokio::test]
async fn a_message_that_comes_twice_acts_once_also_across_a_new_connection_and_a_restart() {
    let Group { shopper, wecom, bot: first } = &mut Group::start().await;
    for (id, text) in [("1", "createShop"), ("2", "yes"), ("3", "createShop")] {
        wecom.reply_to(&wecom.deliver(id, "li", text)).await.unwrap();
    }
    wecom.disconnect();
    assert!(wecom.subscribed(2).await);
    // Taken for new, this yes would answer the second question.
    let repeated = wecom.deliver("2", "li", "yes");
    let declined = wecom.reply_to(&wecom.deliver("4", "li", "no")).await.unwrap();
    assert!(declined.contains("nothing was written"), "{declined}");
    assert!(wecom.frames().iter().all(|frame| frame["headers"]["req_id"] != repeated));

    first.kill().await.unwrap();
    let _second = bot(shopper, wecom, SECRET, "shop/staging");
    assert!(wecom.subscribed(3).await);
    wecom.deliver("1", "li", "createShop");
    let answered = wecom.reply_to(&wecom.deliver("5", "li", "yes")).await.unwrap();
    assert!(answered.contains("no question"), "{answered}");
    assert_eq!(shopper.mall.records("shops").len(), 1);
}

#[tokio::test]
async fn a_run_is_streamed_and_its_result_arrives_although_the_connection_was_lost() {
    let group = Group::start().await;
    let check = json!([{ "type": "text_visible", "value": "Orders" }]);
    let page = json!({ "id": "home", "path": "/", "readOnly": false, "assertions": check });
    group.shopper.set(json!({ "timeoutMs": 2000, "pages": [page] }));
    group.hears("li", "run", "Go on?").await;
    let request = group.wecom.deliver("yes", "li", "yes");
    let first = group.wecom.frame(|frame| frame["headers"]["req_id"] == request).await.unwrap();
    assert_eq!(first["body"]["stream"]["finish"], false);
    group.wecom.disconnect();
    let sent = group.wecom.frame(|frame| frame["cmd"] == "aibot_send_msg").await.unwrap();
    assert!(
        sent["body"]["markdown"]["content"].as_str().unwrap().contains("1 of 1 test failed"),
        "{sent}"
    );
    group.hears("li", "为什么", "预期文本 \"Orders\" 可见").await;
}

#[tokio::test]
async fn it_ends_with_the_cause_if_going_on_cannot_help() {
    let Group { shopper, wecom, bot: first } = Group::start().await;
    let ended = async |child: Child| shopper.user.ran(&child.wait_with_output().await.unwrap());
    let refused = ended(bot(&shopper, &wecom, "wrong-secret-4821", "shop")).await;
    shopper
        .user
        .assert_nothing_holds("wrong-secret", &refused.exiting(3).saying("AGENT_E2E_WECOM_SECRET"));
    ended(bot(&shopper, &wecom, SECRET, "shop/test")).await.exiting(2).saying("no environment");
    let _second = bot(&shopper, &wecom, SECRET, "shop");
    ended(first).await.exiting(3).saying("another program has connected");
}
