//! What release 0.1.0 stored. Every later release must open it, so never rewrite `tests/stored`.

use std::path::{Path, PathBuf};

use e2e_config::SiteConfig;
use serde_json::{Value, json};

use crate::mall::Shopper;
use crate::portal::{Portal, Rules};
use crate::sandbox::Sandbox;

fn stored(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/0.1.0").join(path)
}

fn read(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(stored(path)).unwrap()).unwrap()
}

fn copy(from: &Path, user: &Sandbox, to: &Path) {
    match from.read_dir() {
        Ok(entries) => {
            entries.flatten().for_each(|each| copy(&each.path(), user, &to.join(each.file_name())))
        }
        Err(_) => user.write(to, &std::fs::read_to_string(from).unwrap()),
    }
}

#[tokio::test]
async fn a_site_its_lock_vault_state_recording_and_result_open() {
    let user = Sandbox::new().with("AGENT_E2E_VAULT_KEY", "the key of the stored samples");
    copy(&stored("home"), &user, &user.home(""));
    let merged =
        user.run(&["report", "merge", "--json", stored("result.json").to_str().unwrap()]).await;
    assert_eq!(merged.exiting(0).json()["tests"], read("result.json")["tests"]);

    let portal = Portal::start(Rules::default()).await;
    let args = ["run", "shop", "--json", "--strict-cache", "--base-url", &portal.server.url("")];
    let result = user.run(&args).await.exiting(0).json();
    assert_eq!(result["summary"], read("result.json")["summary"]);
    assert_eq!((&result["cache"]["replayed"], portal.books().tries), (&json!(1), 1));
    assert_eq!(result["exploration"], read("home/sites/shop.lock.json")["exploration"]);

    // With no vault, only the state can say where the login was made.
    copy(&stored("home/sites"), &user, &user.home("sites"));
    std::fs::remove_dir_all(user.home("vault")).unwrap();
    let made_at = read("home/sites/shop.json")["baseUrl"].as_str().unwrap().to_owned();
    user.run(&args).await.exiting(3).saying(&format!("the stored login is for {made_at}"));
}

#[tokio::test]
async fn a_catalogue_its_lessons_and_a_script_open() {
    let shopper = Shopper::new().await;
    std::fs::remove_dir_all(shopper.user.home("api")).unwrap();
    copy(&stored("home/api"), &shopper.user, &shopper.user.home("api"));
    assert_eq!(shopper.make("createRefund", &[]).await.exiting(0).json()["reused"], true);
    assert_eq!(shopper.make("createOrder", &[]).await.exiting(0).json()["repairs"], 0);
}

/// Whether Ajv, which `npm ci` installs, finds each document valid.
async fn by_ajv(user: &Sandbox, format: &str, documents: &[Value]) -> Vec<bool> {
    let schema = user.run(&["schema", format]).await.exiting(0).json();
    user.write(&user.path("job.json"), &json!([schema, documents]).to_string());
    let script = "const [schema, all] = require(process.argv[1]), Ajv = require('ajv/dist/2020');
        const check = new Ajv({strict: false, logger: false}).compile(schema);
        console.log(JSON.stringify(all.map((each) => check(each))))";
    let mut node = tokio::process::Command::new("node");
    let output = node.args(["-e", script]).arg(user.path("job.json")).output().await.unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

/// The document with each of its values in turn taken away or replaced, and each object given a stray key.
fn spoiled(document: &Value) -> Vec<Value> {
    let mut all = vec![json!(null), json!(-1), json!(""), json!("word"), json!([]), json!(true)];
    let keys: Vec<Value> = match document {
        Value::Object(fields) => fields.keys().map(|key| key.as_str().into()).collect(),
        Value::Array(items) => (0..items.len()).map(Value::from).collect(),
        _ => Vec::new(),
    };
    for key in keys {
        let place = format!("/{}", e2e_config::spelled(&key));
        all.extend(spoiled(document.pointer(&place).unwrap()).into_iter().map(|value| {
            let mut whole = document.clone();
            *whole.pointer_mut(&place).unwrap() = value;
            whole
        }));
        if let Some((key, mut fields)) = key.as_str().zip(document.as_object().cloned()) {
            let value = fields.remove(key).unwrap();
            all.push(fields.clone().into());
            fields.extend([(key.to_owned(), value), ("stray".to_owned(), json!(1))]);
            all.push(fields.into());
        }
    }
    all
}

#[tokio::test]
async fn the_parser_accepts_nothing_that_another_validator_refuses_by_the_schema() {
    let (user, site) = (Sandbox::new(), read("home/sites/shop.json"));
    assert_eq!(by_ajv(&user, "result", &[read("result.json"), json!({})]).await, [true, false]);
    assert_eq!(
        by_ajv(&user, "script", &[read("home/api/shop/scripts/create-refund.json")]).await,
        [true]
    );
    let documents = [spoiled(&site), vec![site]].concat();
    let verdicts = by_ajv(&user, "site", &documents).await;
    assert!(verdicts.last() == Some(&true) && verdicts.contains(&false));
    for (document, is_valid) in documents.iter().zip(verdicts) {
        assert!(
            is_valid || SiteConfig::parse(&document.to_string(), "site").is_err(),
            "{document:#}"
        );
    }
}
