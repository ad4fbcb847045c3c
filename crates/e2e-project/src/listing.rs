//! A site's tests and what exploring left, and the small edits that a person makes from those lists.

use e2e_config::SafeRequest;
use e2e_explorer::TestBody;
use e2e_result::{ApiExploration, Exploration};

use crate::api::ApiLock;
use crate::error::{ErrorKind, Result};
use crate::site::Site;

/// A test as the site file has it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ListedTest {
    /// `PAGE` or `PAGE/INTERACTION`.
    pub id: String,
    /// The id of its page.
    pub page: String,
    /// That page's path.
    pub path: String,
    /// What it checks, in words.
    pub description: Option<String>,
    /// Its steps and assertions.
    pub body: TestBody,
    /// Whether it runs under the write guard.
    pub read_only: bool,
    /// Why it is skipped.
    pub skip: Option<String>,
    /// Whether that is because its whole page is.
    pub is_page_skipped: bool,
}

impl Site {
    /// Its tests, in the file's order.
    pub fn tests(&self) -> Vec<ListedTest> {
        let each = self.config.pages.iter().flat_map(|page| {
            page.tests().map(|(id, own)| ListedTest {
                id,
                page: page.id.clone(),
                path: page.path.clone(),
                description: own.map_or(&page.description, |own| &own.description).clone(),
                body: TestBody::on(page, own),
                read_only: own.map_or(page.read_only, |own| own.read_only),
                skip: page.skip.clone().or(own.and_then(|own| own.skip.clone())),
                is_page_skipped: page.skip.is_some(),
            })
        });
        each.collect()
    }

    /// Skips a test for this reason or, with none, lets it run again. A page's id stands for all its tests.
    pub fn skip(&self, test: &str, reason: Option<String>) -> Result<()> {
        self.edit(|site| {
            let mut parts = test.split('/');
            let (page, interaction) = (parts.next(), parts.next());
            let page = site.pages.iter_mut().find(|own| Some(&*own.id) == page);
            let skip = page.and_then(|page| match interaction {
                Some(id) => Some(&mut page.interactions.iter_mut().find(|own| own.id == id)?.skip),
                None => Some(&mut page.skip),
            });
            *skip.ok_or_else(|| {
                ErrorKind::Conflict.because(format!("the site no longer has the test {test}."))
            })? = reason;
            Ok(())
        })
    }

    /// What the latest exploration of its pages covered and left.
    pub fn exploration(&self) -> Result<Option<Exploration>> {
        Ok(self.lock_file()?.map(|lock| lock.exploration))
    }

    /// The same for its API.
    pub fn api_exploration(&self) -> Result<Option<ApiExploration>> {
        Ok(ApiLock::read(self)?.map(|lock| lock.exploration))
    }

    /// Takes a request out of `safeRequests` again.
    pub fn forget_request(&self, request: &SafeRequest) -> Result<()> {
        self.edit(|site| {
            site.safe_requests.retain(|own| own != request);
            Ok(())
        })
    }

    /// Adds a request that exploring stopped to `safeRequests`, since a person knows that it only reads.
    pub fn allow_request(&self, request: &SafeRequest) -> Result<()> {
        let avoided = self.exploration()?.unwrap_or_default().avoided;
        if !avoided.iter().any(|control| control.safe_request.as_ref() == Some(request)) {
            return Err(
                ErrorKind::Conflict.because("the latest exploration did not stop that request.")
            );
        }
        self.edit(|site| {
            site.safe_requests
                .extend((!site.safe_requests.contains(request)).then(|| request.clone()));
            Ok(())
        })
    }
}
