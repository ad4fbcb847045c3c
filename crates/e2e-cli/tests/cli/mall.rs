//! A user of the bundled API.

use e2e_testbed::Server;
use e2e_testbed::mall::{Mall, TOKEN};
use e2e_testbed::model::Model;
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

pub(crate) struct Shopper {
    pub(crate) user: Sandbox,
    pub(crate) mall: Mall,
    pub(crate) server: Server,
}

impl Shopper {
    /// With the site `shop`, and its description imported.
    pub(crate) async fn new() -> Self {
        let mall = Mall::default();
        let server = Server::start(mall.router()).await.unwrap();
        let shopper = Self { user: Sandbox::new().with("TOKEN", TOKEN), mall, server };
        shopper.user.add_site(
            &json!({ "version": 1, "id": "shop", "baseUrl": shopper.server.url(""), "pages": [] }),
        );
        let (spec, header) =
            (shopper.server.url("/openapi.yaml"), "Authorization: Bearer ${env.TOKEN}");
        shopper.api("import", &[&spec, "--header", header]).await.exiting(0);
        shopper
    }

    pub(crate) fn helped_by(self, model: &Model) -> Self {
        let user = self
            .user
            .with("AGENT_E2E_LLM_BASE_URL", &model.url())
            .with("AGENT_E2E_LLM_MODEL", "small");
        Self { user, ..self }
    }

    pub(crate) async fn api(&self, verb: &str, args: &[&str]) -> Ran {
        self.user.run(&[&["api", verb, "shop"], args].concat()).await
    }

    pub(crate) async fn make(&self, operation: &str, args: &[&str]) -> Ran {
        self.api("make", &[&["--op", operation, "--json"], args].concat()).await
    }

    /// Sets these keys of the site file.
    pub(crate) fn set(&self, keys: Value) {
        let mut site = self.user.shop();
        site.as_object_mut().unwrap().extend(keys.as_object().cloned().unwrap());
        self.user.add_site(&site);
    }

    pub(crate) fn writes(&self) -> Vec<String> {
        self.server.requests().into_iter().filter(|line| !line.starts_with("GET")).collect()
    }

    /// The one file whose path ends like this, and its text.
    pub(crate) fn file(&self, end: &str) -> (std::path::PathBuf, String) {
        self.user.files().into_iter().find(|(path, _)| path.ends_with(end)).unwrap()
    }
}
