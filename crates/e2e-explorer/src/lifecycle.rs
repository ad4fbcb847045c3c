//! Writes one test for each kind of record, which creates a record, edits it and deletes it.
//!
//! Each record carries a marker, and nothing is edited or deleted that has not shown it. The kinds
//! are taken one at a time, after all other exploring, which therefore never sees such a record.

mod comparing;
mod confirming;
mod deleting;
mod editing;
mod entering;
mod filling;
mod finding;
mod flow;
mod flow_tab;
mod inspecting;
mod kind;
mod looking;
mod ownership;
mod proving;
mod reaching;
mod refusals;
mod required;
mod second_try;
mod shown;
mod typed_values;
mod unsteady;
mod values;
mod view;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use e2e_auth::{Account, SessionFactory};
use e2e_browser::{Browser, Request};
use e2e_config::{FaultKind, Interaction, KnownIssue, Page, SiteConfig};
use e2e_result::{Exploration, ExploreEvent, ExplorePhase, Finding, LEFT_BEHIND};
use e2e_runner::RunOptions;
use e2e_steps::{Markers, faults_in};
use e2e_vocabulary::List;
use tokio::time::Instant;
use url::Url;

use self::flow::Flow;
use self::flow_tab::{FlowResult, FlowTab};
use self::kind::Kind;
use crate::crawl::Crawl;
use crate::draft::Subject;
use crate::excuses::excuses;
use crate::explorer::Listener;
use crate::privacy::Privacy;
use crate::route::Routes;
use crate::survey::{Region, Survey};
use crate::symptoms::forbid_after_steps;
use crate::verify::Verifier;

const TEST_ID: &str = "create-edit-delete";
/// How a reason begins if it is one of safety, so that no model should try either.
const LEFT_ALONE: &str = "left alone";
/// After this many records that could not be removed, no more are made.
const MOST_LEFT_BEHIND: usize = 2;

/// A page that may list records, and offers to add one.
pub(crate) struct ListPage {
    id: String,
    /// Whether it is the page of a record, or one below that.
    is_in_a_record: bool,
}

/// Such pages, in the order in which they are tried.
pub(crate) fn lists_among(
    subjects: &[Subject],
    pages: &[Page],
    crawl: &Crawl,
    routes: &Routes<'_>,
) -> Vec<ListPage> {
    let offers_to_add = |url: &Url, survey: &Survey| {
        // "Create" may be a tab beside "List".
        let is_below = |link: &Url| url.path() != "/" && link.path().starts_with(url.path());
        // A list's toolbar may be marked up as navigation.
        let is_for_it = |words: &str| kind::names_the_list(words, url.as_str());
        let links = survey.links.iter().filter(|it| {
            it.visible && (it.region != Region::Nav || is_below(&it.url) || is_for_it(&it.text))
        });
        let controls = survey.controls.iter().filter(|it| !it.in_chrome || is_for_it(&it.words));
        let controls = controls.map(|it| &it.words);
        links.map(|it| &it.text).chain(controls).any(|words| List::NewRecordLabels.matches(words))
    };
    let mut lists: Vec<_> = (subjects.iter().zip(pages))
        .map(|(subject, page)| (&crawl.visits[subject.visit], page))
        .map(|(visit, page)| (visit, page, routes.names_a_record(&visit.place.url)))
        .filter(|(visit, _, is_in_a_record)| {
            !is_in_a_record || visit.snapshot.survey.listing.is_some()
        })
        .filter(|(visit, ..)| !visit.snapshot.survey.has_a_page_in_a_dialog())
        .filter(|(visit, ..)| offers_to_add(&visit.place.url, &visit.snapshot.survey))
        .collect();
    // Of several pages with the same form, the plain table gets the test.
    lists.sort_by_key(|(visit, page, is_in_a_record)| {
        (
            *is_in_a_record,
            visit.snapshot.survey.listing.is_none(),
            page.path.contains('?'),
            page.open.len(),
        )
    });
    lists
        .into_iter()
        .map(|(_, page, is_in_a_record)| ListPage { id: page.id.clone(), is_in_a_record })
        .collect()
}

/// What forms for new records asked for, such as the options of a select box, by the id of their list's page.
pub(crate) type FormRequests = BTreeMap<String, Vec<Request>>;

pub(crate) struct Writer<'a> {
    pub(crate) browser: &'a Browser,
    pub(crate) account: &'a Account,
    pub(crate) options: RunOptions,
    pub(crate) listener: &'a Listener,
    pub(crate) privacy: &'a Privacy<'a>,
    pub(crate) crawl: &'a Crawl,
    /// No kind is begun after this long. One that has begun is finished, so that nothing is left behind.
    pub(crate) time_limit: Duration,
}

/// What has been done so far.
#[derive(Default)]
struct Progress {
    /// The signatures of the forms that have been sent.
    forms: BTreeSet<inspecting::Signature>,
    tested: Vec<Kind>,
    /// Whether the last kind had no place for a marker, which a kind that is tested later may give it.
    needs_a_parent: bool,
    /// What has been learned of the last kind's fields.
    lessons: refusals::Lessons,
    requests: FormRequests,
}

impl Writer<'_> {
    /// Adds a test to each of these pages whose records can be made and removed, and notes why the others have none.
    pub(crate) async fn add_tests(
        &self,
        site: &mut SiteConfig,
        lists: &[ListPage],
        notes: &mut Exploration,
    ) -> FormRequests {
        if site.read_only {
            let message = "nothing was written, since the site or its environment is \"readOnly\"";
            (self.listener)(&ExploreEvent::warning(message.to_owned()));
            return FormRequests::new();
        }
        (self.listener)(&ExploreEvent::phase(ExplorePhase::Writing));
        let deadline = Instant::now() + self.time_limit;
        let (mut progress, mut tests) = (Progress::default(), Vec::new());
        let mut waiting: VecDeque<_> = lists.iter().map(|list| (list, true)).collect();
        while let Some((list, is_first_turn)) = waiting.pop_front() {
            let id = &list.id;
            let Some(at) = site.pages.iter().position(|page| page.id == *id) else { continue };
            let is_protected = Kind::listed_on(&site.pages[at], self.crawl).check_words("");
            let outcome = match () {
                () if is_protected.is_err() => is_protected.map(|()| None),
                () if self.options.cancel.is_cancelled() => {
                    Err("exploring was interrupted".to_owned())
                }
                () if Instant::now() >= deadline || site.pages[at].skip.is_some() => {
                    Err("there was no time for it; raise --time-limit".to_owned())
                }
                // Any further record might have to stay too.
                () if notes.left_behind.len() >= MOST_LEFT_BEHIND => {
                    Err("writing stopped, since records could not be removed".to_owned())
                }
                () => {
                    Box::pin(self.best_test_for(site, &site.pages[at], list, &mut progress, notes))
                        .await
                }
            };
            let needs_a_parent = std::mem::take(&mut progress.needs_a_parent);
            match outcome {
                Ok(test) => tests.extend(test.map(|test| (id, test))),
                Err(_) if needs_a_parent && is_first_turn => waiting.push_back((list, false)),
                Err(why) => notes.not_written.push(finding(id, why)),
            }
            let done = lists.len().saturating_sub(waiting.len());
            (self.listener)(&ExploreEvent::progress(id.clone(), done, lists.len()));
        }
        if !progress.forms.is_empty() && !self.options.cancel.is_cancelled() {
            self.verify_again(site, notes).await;
        }
        for (id, test) in tests {
            let page = site.pages.iter_mut().find(|page| page.id == *id);
            page.into_iter().for_each(|page| page.interactions.push(test.clone()));
        }
        progress.requests
    }

    /// Writing leaves traces, as in a list of recent changes that was empty. The tests that read
    /// lose the assertions which those have made false.
    async fn verify_again(&self, site: &mut SiteConfig, notes: &mut Exploration) {
        (self.listener)(&ExploreEvent::phase(ExplorePhase::Verifying));
        let verifier = Verifier {
            browser: self.browser,
            options: self.options.clone(),
            listener: Arc::clone(self.listener),
            may_set_timeout: false,
            passed: &BTreeSet::new(),
        };
        notes.findings.append(&mut Box::pin(verifier.verify(site)).await.0);
    }

    async fn test_for(
        &self,
        site: &SiteConfig,
        page: &Page,
        list: &ListPage,
        progress: &mut Progress,
        notes: &mut Exploration,
    ) -> FlowResult<Option<Interaction>> {
        let factory = SessionFactory::new(self.browser, site);
        let lease = self.account.lease(&factory).await.map_err(|error| error.to_string())?;
        lease.session().skip_test_records(false);
        let marker = Markers::of_test(&format!("{}/{TEST_ID}", page.id)).make(SystemTime::now());
        let session = Arc::clone(lease.session());
        let mut tab = FlowTab::new(session, site, &self.options, self.account, marker.clone());
        tab.lessons = std::mem::take(&mut progress.lessons);
        let mut flow = Flow::new(tab, Kind::listed_on(page, self.crawl));
        let mut learned = None;
        let outcome = async {
            let Some(form) = Box::pin(flow.inspect(&progress.forms)).await? else {
                return Ok(None);
            };
            if list.is_in_a_record {
                let parent = progress.tested.iter().find(|kind| kind.leads_to(page));
                flow.move_into(parent.ok_or("left alone, since its list belongs to a real record, and no such record could be made for it")?);
            }
            let placed = flow.place_marker(&form, &progress.tested);
            placed.inspect_err(|_| progress.needs_a_parent = true)?;
            progress.forms.insert(flow.signature(&form));
            learned = Some(flow.kind.describe(&form));
            Box::pin(flow.run()).await.map(Some)
        };
        let outcome: FlowResult<_> = outcome.await;
        let known_issues = known_issues_of(&flow.tab, page);
        let shown =
            e2e_steps::symptoms_on(flow.tab.session(), site, false).await.unwrap_or_default();
        progress.lessons = std::mem::take(&mut flow.tab.lessons);
        let comparisons = std::mem::take(&mut flow.tab.comparisons);
        let Flow { kind, gaps, left_behind, requests, .. } = flow;
        progress.requests.entry(page.id.clone()).or_default().extend(requests);
        lease.end(&factory, false, false).await;
        let leftovers = notes.left_behind.len();
        for place in left_behind {
            self.tell_of_leftover(page, format!("look for a record with {marker} {place}"), notes);
        }
        let proven = match outcome {
            Ok(None) => return Ok(None),
            Ok(Some(test)) => {
                let mut test = test.with_known_issues(known_issues);
                forbid_after_steps(&mut test, &page.must_not_show, &page.known_issues, &shown);
                self.prove(site, page, (test, &comparisons), notes).await
            }
            Err(why) => Err(why),
        };
        let test = proven.inspect_err(|why| {
            let may_try_again =
                !why.starts_with(LEFT_ALONE) && notes.left_behind.len() == leftovers;
            if let Some(learned) = learned.filter(|_| may_try_again && kind.stands_alone()) {
                notes.unfinished.push(finding(&page.id, format!("{why:.250}. {learned}")));
            }
        })?;
        notes.not_written.extend(gaps.into_iter().map(|gap| finding(&page.id, gap)));
        progress.tested.push(kind);
        Ok(Some(test))
    }

    /// Warns at once, since the summary may never be reached.
    fn tell_of_leftover(&self, page: &Page, message: String, notes: &mut Exploration) {
        let message = self.account.values().mask(&message);
        (self.listener)(&ExploreEvent::warning(format!("{LEFT_BEHIND}: {message}")));
        notes.left_behind.push(finding(&page.id, message));
    }
}

/// Entries for the faults that the working flow had, such as the 422 that refuses an empty field.
/// A server error is never one of them.
fn known_issues_of(tab: &FlowTab<'_>, page: &Page) -> Vec<KnownIssue> {
    let mut faults = faults_in(&tab.session().journal(), tab.site);
    faults.retain(|it| it.kind != FaultKind::Http || it.status.is_none_or(|status| status < 500));
    excuses(faults, tab.site.known_issues.iter().chain(&page.known_issues))
}

fn finding(page: &str, message: String) -> Finding {
    Finding::default().with_page(page.to_owned()).with_message(message)
}
