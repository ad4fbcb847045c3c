//! What a tab may send while exploring, and what it learns of the site's POSTs.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use e2e_browser::{Guard, Journal, OutgoingRequest, RequestKind};
use e2e_config::SafeRequest;
use e2e_guard::{Risk, is_plainly_a_command, operation_of, risk_of_url, sounds_harmful};
use e2e_steps::{SiteScope, WriteGuard};
use e2e_vocabulary::List;
use parking_lot::Mutex;
use url::Url;

use super::{Job, Learned, Tab};
use crate::links::address_reads;
use crate::lists::ListJob;
use crate::pool::Limits;
use crate::proposals::pattern_for;
use crate::safe_requests::entry_for;
use crate::shape::{essential, fields_of, general_path};

/// The path of a GET, the fields that name its operation, and the names of its other fields.
type Read = (String, Vec<(String, String)>, Vec<String>);

/// The write guard, which also learns the POSTs of a direct load, and once we have touched the page
/// stops even a GET that looks harmful.
pub(super) struct TabGuard {
    scope: SiteScope,
    asked_for: Url,
    listed: WriteGuard,
    limits: Arc<Mutex<Limits>>,
    learned: Arc<Mutex<Learned>>,
    /// Whether we have touched the page.
    is_acting: AtomicBool,
    /// Whether a control is being tried whose words do not say what it does.
    is_untrusted: AtomicBool,
    /// Whether a POST may be sent whose address or operation says that it exports.
    may_export: bool,
    /// Whether such a POST has been sent, whose file the page may now fetch.
    has_exported: AtomicBool,
    /// What the page sent by itself, and may send again.
    own_posts: Mutex<(WriteGuard, Vec<(Url, SafeRequest)>)>,
    own_reads: Mutex<BTreeSet<Read>>,
}

impl TabGuard {
    pub(super) fn new(tab: &Tab<'_>, job: &Job) -> Arc<Self> {
        let listed = WriteGuard::of(tab.site);
        Arc::new(Self {
            scope: SiteScope::of(tab.site),
            asked_for: job.place.url.clone(),
            own_posts: Mutex::new((listed.clone(), Vec::new())),
            listed,
            limits: Arc::clone(tab.limits),
            learned: Arc::clone(tab.learned),
            is_acting: AtomicBool::new(false),
            is_untrusted: AtomicBool::new(false),
            may_export: tab.may_write && job.list.as_ref().is_some_and(ListJob::exports),
            has_exported: AtomicBool::new(false),
            own_reads: Mutex::default(),
        })
    }

    pub(super) fn filter(self: &Arc<Self>) -> Guard {
        let guard = Arc::clone(self);
        Arc::new(move |request| guard.allows(request))
    }

    pub(super) fn begin_acting(&self) {
        self.is_acting.store(true, Ordering::Relaxed);
    }

    /// From now on, a GET about a record must be known to read.
    pub(super) fn restrict_reads(&self) {
        self.is_untrusted.store(true, Ordering::Relaxed);
    }

    /// Notes each POST that was taken for a read and answered "Created", so that no tab sends it again.
    pub(super) fn note_created(&self, journal: &Journal) {
        let sent = self.own_posts.lock().1.clone();
        let created = journal
            .requests
            .iter()
            .filter(|each| each.method == "POST" && each.status == Some(201));
        for request in created {
            for (_, entry) in sent.iter().filter(|(url, _)| *url == request.url) {
                self.limits.lock().writes.add(entry.clone(), "it answered 201 Created".to_owned());
            }
        }
    }

    fn allows(&self, request: &OutgoingRequest) -> bool {
        let url = &request.url;
        let is_page = request.kind == RequestKind::Document;
        let is_asked_for =
            is_page && url.path() == self.asked_for.path() && url.query() == self.asked_for.query();
        {
            let bounds = &mut self.limits.lock().bounds;
            if is_page && bounds.is_at_start && self.scope.holds(url) {
                bounds.add_home(url);
            }
            if bounds.excludes(url) && !is_asked_for {
                return false;
            }
        }
        let is_acting = self.is_acting.load(Ordering::Relaxed);
        if !self.listed.allows(request) {
            return self.allows_post(request, is_acting);
        }
        if !request.has_safe_method() {
            // An entry with no `fields` covers every operation of its path.
            let is_a_change = is_acting && WriteGuard::asks_for_a_change(request);
            let leaves_the_site = is_page && is_acting && !self.scope.holds(url);
            return !is_a_change && !leaves_the_site;
        }
        match request.kind {
            _ if is_asked_for => true,
            RequestKind::Document if !self.scope.holds(url) => !is_acting,
            _ if self.limits.lock().writes.of_link(url).is_some() => false,
            _ if self.listed.lists_link(&essential(url)) => true,
            _ if !is_acting && self.scope.holds(url) && is_plainly_a_command(url) => {
                self.learned.lock().refused.push(pattern_for(url));
                false
            }
            _ if self.fetches_the_export(url) => true,
            RequestKind::Document => !self.is_doubtful(url),
            _ if is_acting => {
                !self.is_doubtful(url) || self.own_reads.lock().contains(&read_of(url))
            }
            _ => {
                self.own_reads.lock().insert(read_of(url));
                true
            }
        }
    }

    /// Its query may ask to delete the file afterwards.
    fn fetches_the_export(&self, url: &Url) -> bool {
        let mut path = url.clone();
        path.set_query(None);
        self.has_exported.load(Ordering::Relaxed)
            && risk_of_url(&path) == Some(Risk::Downloads)
            && !sounds_harmful(&path)
    }

    fn is_doubtful(&self, url: &Url) -> bool {
        sounds_harmful(url)
            || (self.is_untrusted.load(Ordering::Relaxed) && !address_reads(url, &self.asked_for))
    }

    fn allows_post(&self, request: &OutgoingRequest, is_acting: bool) -> bool {
        if self.limits.lock().writes.has_post(request) {
            return false;
        }
        let (guard, sent) = &mut *self.own_posts.lock();
        if guard.allows(request) {
            return true;
        }
        // An export often leaves a job or a line in a log, so it is sent only if writes are allowed.
        let exports = self.may_export
            && request.method == "POST"
            && self.scope.holds(&request.url)
            && !sounds_harmful(&request.url)
            && (risk_of_url(&request.url) == Some(Risk::Downloads)
                || operation_of(request).is_some_and(|name| List::Downloads.is_in(&name)));
        if is_acting || WriteGuard::candidate(request).is_none() {
            self.has_exported.fetch_or(exports && is_acting, Ordering::Relaxed);
            return exports && is_acting;
        }
        let entry = entry_for(request);
        guard.allow(entry.clone());
        sent.push((request.url.clone(), entry.clone()));
        self.learned.lock().safe.push(entry);
        true
    }
}

/// The same for a GET that is sent again for another record or page of a list.
fn read_of(url: &Url) -> Read {
    (general_path(url), e2e_guard::operation_in(url), fields_of(url).into_keys().collect())
}
