//! The test that looks for a list's record with the search of the whole site.

use e2e_config::{Assertion, Interaction, Step, Take, Target, TextMatch, escape_template};
use serde_json::json;
use url::Url;

use super::columns::Columns;
use super::trial::{Trial, Tried, VALUE};
use crate::assertions::escaped;
use crate::shape::{ID, general_path};
use crate::survey::SCRIPT;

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
        self.perform(Step::fill(escaped(field.clone()), VALUE)).await?;
        self.perform(Step::press(escaped(field.clone()), "Enter")).await?;
        self.tab.wait_for_timers().await?;
        // The list itself would show the link too, and a search may jump to the only record that it finds.
        let results = place()
            .filter(|path| start.as_ref().is_some_and(|start| !start.contains(path)))
            .filter(|path| !path.contains(ID))
            .ok_or("it leads to no page of results")?;
        let link = |text: &str| {
            let text = Some(TextMatch::Contains(text.to_owned()));
            Target::default().with_role(Some("link".to_owned())).with_text(text)
        };
        if session.find(&link(&value)).await.map_err(|error| error.to_string())?.is_empty() {
            return Err(format!("its results have no link to \"{value}\""));
        }
        let description = "The search of the whole site finds a record of this list".to_owned();
        let mut test =
            self.test("site-search", description, Assertion::element_visible(link(VALUE)));
        test.assertions.insert(0, Assertion::url_contains(escape_template(&results)));
        Ok(test)
    }
}
