//! Lending a session that holds nothing but the login.
//!
//! The account's [`Fanout`] says how tests share its login, and gives two kinds of session:
//!
//! - With `Fanout::RunState`, a session gets a *copy* of the login's cookies and storage. Between
//!   tests it is emptied and given the copy again, and it can be thrown away at any time.
//! - Otherwise the login *lives in* the session, which is a copy of a browser profile or the one
//!   session that all tests take turns in. For example, a site that replaces its token on every
//!   request leaves the only valid token there. Saved cookies could not bring that login back, so
//!   the session is kept, and between tests it loses only the entries that a test added.
//!
//! The *generation* counts how often the account's login has been replaced. A lease remembers the
//! one it began with, so that what it saw of an old login is not held against a newer one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use e2e_browser::{BrowserError, Session, SettleLimits, StorageState};
use e2e_config::Fanout;
use e2e_guard::WriteGuard;
use e2e_steps::SiteScope;
use tokio::sync::{RwLockReadGuard, RwLockWriteGuard};

use super::{Account, IdleSession, SessionFactory};
use crate::LoginState;
use crate::evidence::says_logged_out;
use crate::tokens::{add_tokens, replaced};

/// Leaving a page in the middle of a request could lose the token in its answer.
const LAST_REQUESTS: SettleLimits =
    SettleLimits { total: Duration::from_secs(2), spinner: Duration::ZERO, timers: Duration::ZERO };
/// The time allowed for reading a page or its storage. After a failure, the page may be hanging.
const READ_TIMEOUT: Duration = Duration::from_secs(3);

/// A session that is lent for one test. Dropping the lease discards the session, unless the login lives in it.
pub struct Lease<'a> {
    session: Arc<Session>,
    /// If the login lives in this session, the cookies and storage that it began with. Cleaning keeps
    /// the entries with these names. `None` if it has only a copy of the login, or no login.
    living_login_storage: Option<StorageState>,
    account: &'a Account,
    login: Option<Arc<LoginState>>,
    /// The generation of `login`.
    generation: u64,
    is_reusable: bool,
    _lock: AccountLock<'a>,
}

#[expect(dead_code, reason = "a guard is held, not read")]
pub(super) enum AccountLock<'a> {
    Shared(RwLockReadGuard<'a, ()>),
    Exclusive(RwLockWriteGuard<'a, ()>),
    /// The borrower has exclusive access already.
    AlreadyHeld,
}

/// What a session showed of its login when its lease ended.
#[derive(Debug, Clone)]
pub struct LeaseReport {
    /// The generation of the login that the session had.
    pub(super) generation: u64,
    pub(super) ended: Instant,
    pub(super) looked_signed_out: bool,
    was_rejected: bool,
}

impl LeaseReport {
    /// Whether the page asked for a login, or the site rejected the session. It is false after a passed test.
    pub fn looked_signed_out(&self) -> bool {
        self.looked_signed_out
    }

    /// Whether the site answered "not logged in", or redirected as it does for a signed-out visitor.
    /// This is known after a passed test too.
    pub fn was_rejected(&self) -> bool {
        self.was_rejected
    }
}

impl Account {
    /// A session with the login. If all tests share one, it waits for its turn.
    pub async fn lease(&self, factory: &SessionFactory<'_>) -> Result<Lease<'_>, BrowserError> {
        let shared = self.lock.read().await;
        let lock = if self.state().fanout == Some(Fanout::SharedSession) {
            drop(shared);
            AccountLock::Exclusive(self.lock.write().await)
        } else {
            AccountLock::Shared(shared)
        };
        self.lend(factory, lock).await
    }

    /// Learns the tokens that a session holds by now, so that they are masked too.
    pub async fn note_secrets(&self, session: &Session) {
        if let Ok(Ok(now)) = tokio::time::timeout(READ_TIMEOUT, session.storage_state()).await {
            add_tokens(&now, &self.secrets);
        }
    }

    pub(super) async fn lend<'a>(
        &'a self,
        factory: &SessionFactory<'_>,
        lock: AccountLock<'a>,
    ) -> Result<Lease<'a>, BrowserError> {
        let (used, login, profile_template, generation, fanout) = {
            let mut state = self.state();
            let is_shared = state.fanout == Some(Fanout::SharedSession);
            // An idle session must be in the borrower's browser, unless the login lives in it. Such a
            // session may be a copy of a profile, which always runs in a separate browser.
            let fits = |idle: &IdleSession| {
                idle.living_login_storage.is_some() || idle.session.is_in(factory.browser)
            };
            let used = state.idle.iter().rposition(fits).map(|at| state.idle.remove(at));
            (
                used.filter(|_| is_shared || !factory.fresh),
                state.login.clone(),
                state.profile_template.clone(),
                state.generation,
                state.fanout,
            )
        };
        let mut lease = match used {
            Some(IdleSession { session, living_login_storage }) => {
                let lease = Lease {
                    session,
                    living_login_storage,
                    account: self,
                    login: login.clone(),
                    generation,
                    is_reusable: false,
                    _lock: lock,
                };
                lease.session.adapt(&factory.options);
                if lease.clean().await.is_ok() {
                    return Ok(lease);
                }
                lease
            }
            None => {
                let session = Arc::new(
                    self.session_with(factory, login.as_deref(), profile_template.as_ref()).await?,
                );
                let login_lives_in_session = fanout != Some(Fanout::RunState);
                let living_login_storage = login
                    .as_ref()
                    .filter(|_| login_lives_in_session)
                    .map(|login| login.storage.clone());
                return Ok(Lease {
                    session,
                    living_login_storage,
                    account: self,
                    login,
                    generation,
                    is_reusable: false,
                    _lock: lock,
                });
            }
        };
        lease.session = Arc::new(
            self.session_with(factory, login.as_deref(), profile_template.as_ref()).await?,
        );
        Ok(lease)
    }
}

impl Lease<'_> {
    /// The session. Its guard is the borrower's to set, through [`Account::confine`].
    pub fn session(&self) -> &Arc<Session> {
        &self.session
    }

    /// Keeps the session without holding up other leases. If the login lives in it, they use it too.
    pub fn detach(self) -> Arc<Session> {
        Arc::clone(&self.session)
    }

    /// The login that it has.
    pub fn login(&self) -> Option<&LoginState> {
        self.login.as_deref()
    }

    /// Learns the tokens that the session holds by now, so that they are masked too.
    pub async fn note_secrets(&self) {
        if self.login.is_some() {
            self.account.note_secrets(&self.session).await;
        }
    }

    /// Whether the login lives in this session, and changes with it.
    pub fn holds_the_login(&self) -> bool {
        self.living_login_storage.is_some()
    }

    /// Whether the page asks for a login, or the site has answered that there is none.
    async fn looks_signed_out(&self, factory: &SessionFactory<'_>) -> bool {
        let Some(login) = &self.login else { return false };
        let asks = tokio::time::timeout(READ_TIMEOUT, login.is_missing_from(&self.session));
        self.was_rejected(factory) || matches!(asks.await, Ok(Ok(true)))
    }

    fn was_rejected(&self, factory: &SessionFactory<'_>) -> bool {
        let Some(login) = &self.login else { return false };
        let (journal, scope) = (self.session.journal(), SiteScope::of(factory.site));
        let stopped = journal
            .out_of_bounds
            .iter()
            .filter(|request| request.is_page)
            .map(|request| request.url.clone());
        let mut pages = stopped.chain(self.session.url().parse());
        journal.requests.iter().any(|request| {
            !request.is_mocked
                && scope.holds(&request.url)
                && says_logged_out(request, factory.site)
        }) || pages
            .any(|url| login.evidence.as_ref().is_some_and(|evidence| evidence.turns_away_to(&url)))
    }

    /// Gives the session back. After a failure it is not lent again, unless `reuse` says so.
    pub async fn end(
        mut self,
        factory: &SessionFactory<'_>,
        passed: bool,
        reuse: bool,
    ) -> LeaseReport {
        let looked_signed_out = !passed && self.looks_signed_out(factory).await;
        let was_rejected = self.was_rejected(factory);
        self.is_reusable = passed || reuse;
        let _ = tokio::time::timeout(READ_TIMEOUT, self.note_changes(passed)).await;
        LeaseReport {
            generation: self.generation,
            ended: Instant::now(),
            looked_signed_out,
            was_rejected,
        }
    }

    /// If this copy's page has renewed the login's token, the other copies need the new one.
    async fn note_changes(&self, passed: bool) -> Result<(), BrowserError> {
        let is_current = || self.account.state().generation == self.generation;
        let Some(login) = self.login.as_ref().filter(|_| is_current()) else { return Ok(()) };
        // For the first few tests after a login has ended, every copy is checked for changes, since
        // those may explain why it ended.
        let has_ended_lately = self.account.state().expiry.count_test(passed);
        if self.holds_the_login() {
            return self.session.settle(LAST_REQUESTS).await.map(drop);
        }
        let has_sent_a_renewal =
            || self.session.journal().unsafe_sent.iter().any(WriteGuard::renews_login);
        if !has_ended_lately && !has_sent_a_renewal() {
            return Ok(());
        }
        let storage = latest_state(&self.session, login).await?;
        let changed = replaced(&login.storage, &storage);
        self.account.state().expiry.test_changed_its_copy |= passed && !changed.is_empty();
        if changed.iter().any(|entry| entry.is_named("refresh") && entry.is_secret()) {
            self.account.adopt(LoginState { storage, ..(**login).clone() });
            let mut state = self.account.state();
            (state.generation, state.has_rotated_token) = (state.generation + 1, true);
        }
        Ok(())
    }

    /// Removes what the last test left behind. `tidy` deletes only the entries that the login did not
    /// have, and leaves the others at their present values. `reset` empties the session, and then
    /// restores the saved values.
    async fn clean(&self) -> Result<(), BrowserError> {
        match (&self.living_login_storage, &self.login) {
            (Some(living_login_storage), _) => self.session.tidy(living_login_storage).await,
            (None, Some(login)) => self.session.reset(&login.storage).await,
            (None, None) => self.session.reset(&StorageState::default()).await,
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if self.is_reusable || self.holds_the_login() {
            self.account.state().idle.push(IdleSession {
                session: Arc::clone(&self.session),
                living_login_storage: self.living_login_storage.take(),
            });
        }
    }
}

/// A session's present cookies and storage, without the entries that the login did not have.
pub(super) async fn latest_state(
    session: &Session,
    login: &LoginState,
) -> Result<StorageState, BrowserError> {
    let (mut now, before) = (session.save(&login.storing_origins()).await?, &login.storage);
    now.cookies.retain(|cookie| before.cookies.iter().any(|old| old.name == cookie.name));
    for stored in &mut now.origins {
        let old = before
            .origins
            .iter()
            .find(|old| old.origin == stored.origin)
            .cloned()
            .unwrap_or_default();
        stored.local.retain(|entry| old.local.iter().any(|old| old.name == entry.name));
        stored.session.retain(|entry| old.session.iter().any(|old| old.name == entry.name));
        stored
            .databases
            .retain(|database| old.databases.iter().any(|old| old["name"] == database["name"]));
    }
    Ok(now)
}
