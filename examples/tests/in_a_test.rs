//! Replaying from a `#[tokio::test]`, with a store of recordings that is not a folder.

use std::collections::HashMap;
use std::sync::Arc;

use e2e_config::{Assertion, Interaction, Page, SiteConfig, Step};
use e2e_runner::cache::{CacheOptions, Pending, RecordingStore};
use e2e_runner::{RunOptions, RunStatus, Runner};
use e2e_testbed::model::{Model, finish, on};
use e2e_testbed::{Server, pages};
use tokio::sync::Mutex;

/// A table of a database or a bucket would look the same.
#[derive(Default)]
struct InMemory(Mutex<HashMap<String, String>>);

impl RecordingStore for InMemory {
    fn load<'a>(&'a self, name: &'a str) -> Pending<'a, Option<String>> {
        Box::pin(async move { Ok(self.0.lock().await.get(name).cloned()) })
    }

    fn save<'a>(&'a self, name: &'a str, text: &'a str) -> Pending<'a, ()> {
        Box::pin(async move {
            self.0.lock().await.insert(name.to_owned(), text.to_owned());
            Ok(())
        })
    }
}

#[tokio::test]
async fn a_step_that_a_model_did_once_replays_from_the_store() -> anyhow::Result<()> {
    let page = "<h1>Shop</h1><button onclick=\"document.body.append('Opened')\">Show</button>";
    let server = Server::start(pages(&[("/", page)])).await?;
    let open = Interaction::new("open", [Step::act("Open the list", Default::default())])
        .with_assertions(vec![Assertion::text_visible("Opened")]);
    let site = SiteConfig::new("shop", server.url(""))
        .with_pages(vec![Page::new("home", "/").with_interactions(vec![open])]);

    let model = Model::start([on("browser_click", "Show"), finish()]).await?;
    let client = e2e_llm::Client::new(e2e_llm::Endpoint::new(&model.url(), "scripted"))?;
    let without_a_model = CacheOptions::default().with_store(Some(Arc::new(InMemory::default())));
    let with_a_model =
        without_a_model.clone().with_performer(Some(Arc::new(e2e_agent::Actor::new(client, 10))));

    for (cache, replayed) in [(with_a_model, 0), (without_a_model, 1)] {
        let result =
            Runner::new(site.clone(), RunOptions::default().with_cache(cache))?.run().await;
        assert_eq!((result.status, result.cache.replayed), (RunStatus::Passed, replayed));
    }
    Ok(())
}
