//! Reading an API's description.

use e2e_testbed::mall::SPEC;
use serde_json::{Value, json};

use crate::mall::Shopper;
use crate::sandbox::{Ran, Sandbox};

fn user_with(files: &[(&str, &str)]) -> Sandbox {
    let user = Sandbox::new();
    user.add_site(
        &json!({ "version": 1, "id": "shop", "baseUrl": "http://shop.test", "pages": [] }),
    );
    files.iter().for_each(|(name, text)| user.write(&user.path("work").join(name), text));
    user
}

async fn import(user: &Sandbox, source: &str) -> Ran {
    user.run(&["api", "import", "shop", source, "--json"]).await
}

async fn plan(user: &Sandbox, operation: &str) -> Ran {
    user.run(&["api", "plan", "shop", "--op", operation]).await
}

fn post(body: Value, answer: Value) -> Value {
    let content = |schema| json!({ "application/json": { "schema": schema } });
    json!({ "post": { "requestBody": { "content": content(body) }, "responses": { "201": { "description": "", "content": content(answer) } } } })
}

fn spec(paths: Value) -> String {
    json!({ "openapi": "3.1.0", "info": { "title": "Shop" }, "paths": paths }).to_string()
}

fn needing(field: &str) -> Value {
    json!({ "type": "object", "required": [field], "properties": { field: { "type": "integer" } } })
}

#[tokio::test]
async fn a_broken_description_is_refused_at_its_place() {
    let files = [
        ("comma.json", "{\n  \"openapi\": \"3.0.0\"\n  \"paths\": {}\n}"),
        ("indent.yaml", "openapi: 3.0.0\npaths:\n  /a:\n    get: {\n   x: ]\n"),
        ("other.json", "{\"name\": \"shop\"}"),
        ("future.yaml", "openapi: 4.0.0\npaths: {}\n"),
    ];
    let commands = files.map(|(name, _)| ["api", "import", "shop", name]);
    insta::assert_snapshot!(
        user_with(&files).transcript(&commands.each_ref().map(|args| &args[..])).await
    );
}

#[tokio::test]
async fn references_cross_files_and_one_unusable_operation_is_left_out() {
    let team = json!({ "$ref": "parts/team.yaml#/Team" });
    let paths = json!({ "/teams": post(json!({}), team), "/players": post(needing("team"), needing("id")),
        "/broken": post(json!({ "$ref": "#/components/schemas/Gone" }), json!({})) });
    let part = "Team:\n  properties:\n    id: { type: [integer, 'null'] }\n    parent: { $ref: '#/Team' }\n";
    let user = user_with(&[("api/openapi.json", &spec(paths)), ("api/parts/team.yaml", part)]);
    for source in ["api/openapi.json", "api"] {
        let imported = import(&user, source).await.exiting(0).saying("Gone").json();
        assert_eq!(imported["operations"], 2, "{imported}");
    }
    plan(&user, "POST /players").await.exiting(0).saying("POST /teams").saying("$.id");
}

#[tokio::test]
async fn a_cycle_is_reported_and_a_value_breaks_it() {
    let paths = json!({ "/hens": post(needing("eggId"), needing("id")), "/eggs": post(needing("henId"), needing("id")) });
    let user = user_with(&[("openapi.json", &spec(paths))]);
    import(&user, "openapi.json").await.exiting(0);
    plan(&user, "POST /hens")
        .await
        .exiting(2)
        .saying("POST /hens needs POST /eggs needs POST /hens");
    user.run(&["api", "plan", "shop", "--op", "POST /hens", "--set", "egg.henId=1"])
        .await
        .exiting(0);
}

#[tokio::test]
async fn in_swagger_an_index_is_a_number() {
    let issue =
        json!({ "properties": { "id": { "type": "integer" }, "number": { "type": "integer" } } });
    let made = json!({ "201": { "description": "", "schema": issue } });
    let index = json!([{ "name": "index", "in": "path", "type": "integer", "required": true },
        { "name": "photo", "in": "formData", "type": "file", "required": true }]);
    let spec = json!({ "swagger": "2.0", "info": { "title": "Shop" }, "paths": {
        "/issues": { "post": { "responses": made } },
        "/issues/{index}/photos": { "post": { "parameters": index, "responses": made } } } });
    let user = user_with(&[("swagger.json", &format!("\u{feff}{spec:#}").replace('\n', "\r\n"))]);
    import(&user, "swagger.json").await.exiting(0);
    plan(&user, "POST /issues/{index}/photos").await.exiting(0).saying("$.number");
}

#[tokio::test]
async fn a_recording_gives_operations_and_keeps_no_secret() {
    let entry = |path: &str, body: Value, answer: Value| {
        let headers = json!([{ "name": "Authorization", "value": "Bearer s3cret-0123456789" }]);
        json!({ "request": { "method": "POST", "url": format!("http://shop.test{path}"), "headers": headers,
                "postData": { "mimeType": "application/json", "text": body.to_string() } },
            "response": { "status": 201, "content": { "mimeType": "application/json", "text": answer.to_string() } } })
    };
    let entries = [
        entry(
            "/api/teams",
            json!({ "name": "Reds", "password": "s3cret-0123456789" }),
            json!({ "id": 4711 }),
        ),
        entry("/api/teams/4711/players", json!({ "name": "Ada" }), json!({ "id": 12 })),
    ];
    let user = user_with(&[("shop.har", &json!({ "log": { "entries": entries } }).to_string())]);
    let ran = import(&user, "shop.har").await.exiting(0);
    plan(&user, ran.json()["added"][1].as_str().unwrap()).await.exiting(0).saying("$.id");
    std::fs::remove_file(user.path("work/shop.har")).unwrap();
    user.assert_nothing_holds("s3cret", &ran);
}

#[tokio::test]
async fn importing_again_keeps_edits_and_lessons_and_names_the_scripts_affected() {
    let shopper = Shopper::new().await;
    let script = shopper.make("createProduct", &[]).await.exiting(0).json()["script"].clone();
    let (path, text) = shopper.file("shops/knowledge.md");
    shopper.user.write(&path, &format!("{text}\nA shop closes after 90 idle days.\n"));
    shopper.user.write(
        &shopper.user.path("work/new.yaml"),
        &SPEC.replace("required: [name]", "required: [name, phone]"),
    );
    let imported = import(&shopper.user, "new.yaml").await.exiting(0).json();
    assert_eq!(imported["affectedScripts"], json!({ script.as_str().unwrap(): ["POST /shops"] }));
    shopper.api("run", &[script.as_str().unwrap()]).await.exiting(0).saying("has changed since");
    assert!(shopper.file("shops/knowledge.md").1.contains("90 idle days"));
    assert_eq!(shopper.make("createProduct", &["--fresh"]).await.exiting(0).json()["repairs"], 0);
}

#[tokio::test]
async fn a_record_is_neither_made_by_copying_nor_read_among_its_namesakes() {
    let id = |name| json!([{ "name": name, "in": "path", "required": true, "schema": { "type": "integer" } }]);
    let mut copy = post(json!({}), json!({ "$ref": "#/components/schemas/Board" }));
    copy["parameters"] = id("board");
    let mut pin = post(json!({}), needing("id"));
    pin["parameters"] = id("board");
    let paths = json!({ "/me/boards": post(json!({}), needing("id")), "/boards/{board}/copies": copy, "/boards/{board}/pins": pin,
        "/maps/pins/{id}": { "parameters": id("id"), "get": { "responses": { "200": { "description": "" } } } } });
    let mut spec: Value = serde_json::from_str(&spec(paths)).unwrap();
    spec["components"] = json!({ "schemas": { "Board": needing("id") } });
    let user = user_with(&[("openapi.json", &spec.to_string())]);
    import(&user, "openapi.json").await.exiting(0);
    let plan =
        plan(&user, "POST /boards/{board}/pins").await.exiting(0).saying("POST /me/boards").stdout;
    assert!(!plan.contains("copies") && !plan.contains("maps"), "{plan}");
}

#[tokio::test]
async fn a_limits_limit_is_a_number_and_bytes_in_json_are_text() {
    let mut body = needing("limit");
    body["required"] = json!(["limit", "note"]);
    body["properties"]["note"] = json!({ "type": "string", "format": "binary" });
    let paths = json!({ "/rate_limits": post(json!({}), needing("id")), "/v2/rate_limits": post(body, needing("id")) });
    let user = user_with(&[("openapi.json", &spec(paths))]);
    import(&user, "openapi.json").await.exiting(0);
    plan(&user, "POST /v2/rate_limits").await.exiting(0).saying("limit = 1").saying("note = \"");
}

#[tokio::test]
async fn descriptions_of_one_title_keep_their_own_schemas() {
    let service = |path: &str, field| {
        let body = json!({ "$ref": "#/components/schemas/Body" });
        let mut spec: Value = spec(json!({ path: post(body, json!({})) })).parse().unwrap();
        spec["components"] = json!({ "schemas": { "Body": needing(field) } });
        spec.to_string()
    };
    let (one, other) = (service("/boxes", "width"), service("/cans", "litres"));
    let user = user_with(&[("code/a/openapi.json", &one), ("code/b/openapi.json", &other)]);
    import(&user, "code").await.exiting(0);
    assert!(plan(&user, "POST /boxes").await.exiting(0).stdout.contains("width"));
    assert!(plan(&user, "POST /cans").await.exiting(0).stdout.contains("litres"));
}

#[tokio::test]
async fn neither_a_deep_schema_nor_a_template_in_an_example_does_harm() {
    let deep = (0..50).fold(json!({}), |inner, _| json!({ "properties": { "a": inner } }));
    let example = json!({ "type": "object", "example": { "a": "${env.HOME}" } });
    let body = json!({ "required": ["extra"], "properties": { "extra": example } });
    let user = user_with(&[("a.json", &spec(json!({ "/boxes": post(body, deep) })))]);
    import(&user, "a.json").await.exiting(0);
    let shown = plan(&user, "POST /boxes").await.exiting(0).stdout;
    assert!(shown.contains("$${env.HOME}"), "{shown}");
}
