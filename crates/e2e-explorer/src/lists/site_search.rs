//! The test that looks for a list's record with the search of the whole site.

use e2e_config::{Assertion, Interaction, Step, Take, Target, escape_template};
use serde_json::json;
use url::Url;

use super::columns::Columns;
use super::trial::{Trial, Tried, VALUE};
use crate::assertions::escaped;
use crate::shape::{ID, decoded, general_path};
use crate::survey::SCRIPT;

/// A word that no record has.
const NONSENSE: &str = "zqxjkvw";

impl Trial<'_> {
    /// The search field in the site's header or menu, if the list's own document has one.
    pub(super) async fn site_search_field(&self) -> Option<Target> {
        let session = self.tab.session;
        let row = session.find(&self.job.rows).await.ok()?.into_iter().next()?;
        session.call(row.frame(), &SCRIPT, "siteSearchTarget", json!([])).await.ok()?
    }

    pub(super) async fn search_the_site(&mut self, field: &Target) -> Tried<Interaction> {
        let (session, list) = (self.tab.session, self.before.clone());
        let place = || Url::parse(&session.url()).ok().map(|url| general_path(&url));
        let start = place();
        let value =
            self.capture_value(Columns::of(&list).to_search().first().copied(), Take::Rare)?;
        self.send_to(field, VALUE).await?;
        // The list itself would show the link too, and a search may jump to the only record that it finds.
        let results = place()
            .filter(|path| start.as_ref().is_some_and(|start| !start.contains(path)))
            .filter(|path| !path.contains(ID) && !names(path, &value))
            .ok_or("it leads to no page of results")?;
        let link = |text: &str| Target::role("link").with_text(Some(text.into()));
        let finds =
            async |target: Target| session.find(&target).await.is_ok_and(|it| !it.is_empty());
        if !finds(link(&value)).await {
            return Err(format!("its results have no link to \"{value}\""));
        }
        let description = "The search of the whole site finds a record of this list".to_owned();
        let mut test =
            self.test("site-search", description, Assertion::element_visible(link(VALUE)));
        test.assertions.insert(0, Assertion::url_contains(escape_template(&results)));
        if finds(field.clone()).await {
            self.send_to(&field.clone().with_nth(field.nth.or(Some(0))), NONSENSE).await?;
            if finds(link(NONSENSE)).await || finds(link(&value)).await {
                return Err("its results have such a link even if nothing is found".to_owned());
            }
        }
        // On a list's page, the field may search only that list's kind of record.
        self.steps.clear();
        if self.search_from_the_start(field).await.is_ok()
            && place().as_ref() == Some(&results)
            && finds(link(&value)).await
        {
            test.steps.push(Step::expect(test.assertions.clone()));
            test.steps.append(&mut self.steps);
        }
        Ok(test)
    }

    async fn search_from_the_start(&mut self, field: &Target) -> Tried<()> {
        self.perform(Step::goto(self.tab.site.start_path())).await?;
        let found = self.tab.session.find(field).await.unwrap_or_default();
        match found.len() {
            1 => self.send_to(field, VALUE).await,
            _ => Err("the start page has no such field".to_owned()),
        }
    }

    async fn send_to(&mut self, field: &Target, text: &str) -> Tried<()> {
        self.perform(Step::fill(escaped(field.clone()), text)).await?;
        self.perform(Step::press(escaped(field.clone()), "Enter")).await?;
        self.tab.wait_for_timers().await
    }
}

/// Whether a part of a path is the value, perhaps as a slug.
fn names(path: &str, value: &str) -> bool {
    let letters =
        |text: &str| String::from_iter(text.to_lowercase().matches(char::is_alphanumeric));
    path.split('/').any(|part| letters(&decoded(part)) == letters(value))
}
