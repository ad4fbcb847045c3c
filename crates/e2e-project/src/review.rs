//! Proposing changes to tests that an intended change made red, and saving those that are accepted.

use e2e_explorer::{Proposal, Review, Reviewer};
use similar::{ChangeTag, TextDiff};

use crate::error::Result;
use crate::events::Event;
use crate::open_site::{OpenSite, Selection};

/// The lines of a proposal's test, each after `-` if it goes, `+` if it is new and otherwise a space.
pub fn changed_lines(proposal: &Proposal) -> Vec<(char, String)> {
    let (before, after) = (proposal.before.text(), proposal.after.text());
    let diff = TextDiff::from_lines(&before, &after);
    let lines = diff.iter_all_changes().map(|change| {
        let sign = match change.tag() {
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
            ChangeTag::Equal => ' ',
        };
        (sign, change.value().trim_end().to_owned())
    });
    lines.collect()
}

impl OpenSite {
    /// Replays the tests, and proposes what the red ones should expect now. It changes no test.
    pub async fn review(&self, selection: &Selection) -> Result<Review> {
        let this = self.for_operation()?;
        let base_url = selection.base_url.as_deref();
        let site = this.effective(base_url)?;
        let (logins, events) = (this.logins(&site, base_url)?, this.events().clone());
        let reviewer = Reviewer::new(site, this.runner_options(selection, &logins))?
            .with_offers(this.site.lock_file()?.map(|lock| lock.offers).unwrap_or_default())
            .on_event(move |event| events.emit(Event::Run(event)));
        let browser = this.launch().await?;
        let review = Box::pin(reviewer.review(&browser)).await;
        this.finish(browser, &logins, base_url).await;
        this.events().emit(Event::PhaseEnded);
        Ok(review?)
    }

    /// Saves a proposal. If its test was edited after the review, it changes nothing and returns false.
    pub fn accept(&self, proposal: &Proposal) -> Result<bool> {
        self.site.edit(|site| Ok(proposal.apply(site)))
    }
}
