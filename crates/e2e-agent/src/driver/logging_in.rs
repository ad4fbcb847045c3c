//! A login that the engine could not make, made by a model that never sees the password.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use e2e_auth::{LoginError, LoginGate};
use e2e_browser::{Element, Guard};
use e2e_config::{Login, Step, asks_for_secret};
use e2e_explorer::outline::{Inspection, hide_value};
use e2e_steps::SiteScope;
use url::Url;

use super::Driver;
use crate::answer::{ToolResult, say};

const USERNAME: &str = "${auth.username}";
const PASSWORD: &str = "${auth.password}";
const TOTP: &str = "${auth.totp}";

/// The most presses that may send a request past the write guard. A login has only a few screens.
const MOST_SENDS: usize = 4;

#[derive(Default)]
pub(super) struct LoginAttempt {
    /// The presses that have sent something.
    sends: usize,
    gate: Arc<LoginGate>,
    /// The fields that were given a credential. While one is shown, a press may be the login's.
    fields: Vec<Element>,
    password_typed: bool,
    /// A press after the password has sent something.
    password_sent: bool,
    /// How many requests have held the password. One may, and one more for each one-time code.
    sent: Arc<AtomicUsize>,
    /// How many one-time codes were typed.
    codes: Arc<AtomicUsize>,
    /// How many of the recorded steps are the login.
    length: usize,
}

impl Driver {
    /// Whether there is a password that the engine did not get to use. A refused one is not tried again.
    pub(crate) fn may_log_in(&self) -> bool {
        let account = self.account();
        let is_open = matches!(
            self.login_problem,
            None | Some(LoginError::NoForm { .. } | LoginError::Stuck { .. })
        );
        is_open
            && self.act_instruction.is_none()
            && account.login().is_none()
            && account.has_credentials()
    }

    /// The login that the recording holds, once the form is gone. It is given once.
    pub(crate) fn take_login(&mut self) -> Option<Login> {
        let is_done = self.login.password_typed && self.login.length > 0 && !self.is_at_the_form();
        let live = self.live.take_if(|_| is_done)?;
        self.login.password_typed = false;
        let steps = live.steps.into_iter().take(self.login.length).collect();
        Some(Login::default().with_path(Some(live.path)).with_steps(steps))
    }

    /// Forgets the steps of a login that was begun, but not that its password was sent.
    pub(super) fn abandon_login(&mut self) {
        let login = &mut self.login;
        (login.fields, login.password_typed, login.length) = (Vec::new(), false, 0);
    }

    pub(super) fn is_logging_in(&self) -> bool {
        self.may_log_in() && !self.login.fields.is_empty()
    }

    pub(super) fn is_at_the_form(&self) -> bool {
        self.is_logging_in()
            && self.snapshot.controls().any(|(element, _)| self.login.fields.contains(element))
    }

    /// Lets a credential into the login's own field, and into nothing else.
    pub(super) async fn admit_value(
        &mut self,
        value: &str,
        field: &Element,
        inspection: &Inspection,
    ) -> ToolResult<()> {
        let session = Arc::clone(&self.live()?.session);
        if !asks_for_secret(value) {
            if value.contains(USERNAME) && self.may_log_in() {
                self.login.fields.push(field.clone());
            }
            return Ok(());
        }
        let scope = SiteScope::of(&self.site);
        let places = [session.url(), session.url_of(field.frame())];
        let is_own = places.iter().all(|url| url.parse().is_ok_and(|url: Url| scope.holds(&url)));
        let fits = (value == PASSWORD && inspection.takes_password)
            || (value == TOTP && inspection.takes_code);
        if !(self.may_log_in() && is_own && fits) {
            return Err(say(
                "Refused: ${auth.password} and ${auth.totp} go only into the login's own fields, alone and while logging in. Environment variables go nowhere.",
            ));
        }
        if value == PASSWORD && self.login.password_sent {
            return Err(say(
                "Refused: the password has been sent once, and another try could lock the account. Go on without the login.",
            ));
        }
        hide_value(&session, field).await?;
        self.login.fields.push(field.clone());
        self.login.password_typed |= value == PASSWORD;
        self.login.codes.fetch_add(usize::from(value == TOTP), Relaxed);
        Ok(())
    }

    /// Opens the gate for a step that may send the login. Says whether it did.
    pub(super) fn open_gate(&self, step: &Step) -> ToolResult<bool> {
        // A password that has been edited is no longer masked.
        let edits = matches!(step, Step::Type { .. } | Step::Drag { .. })
            || matches!(step, Step::Press { key, .. } if !["Enter", "Tab", "Shift+Tab", "Escape"].contains(&key.as_str()));
        if edits && self.login.password_typed && self.is_at_the_form() {
            return Err(say(
                "Refused: only Enter, Tab and Escape can be pressed while the password is in the page.",
            ));
        }
        let may_send = self.is_at_the_form() && self.login.sends < MOST_SENDS && step.presses();
        if may_send {
            self.login.gate.open();
        }
        Ok(may_send)
    }

    pub(super) fn close_gate(&mut self, has_sent: bool) {
        self.login.gate.close();
        self.login.sends += usize::from(has_sent);
        self.login.password_sent |= has_sent && self.login.password_typed;
        self.login.length = self.live.as_ref().map_or(0, |live| live.steps.len());
    }

    /// While credentials are in the page, the guard lets the login through, and the password once.
    pub(super) fn login_guard(&self, usual: Guard) -> Guard {
        let account = self.account();
        let Some(credentials) = account.credentials().filter(|_| self.is_logging_in()).cloned()
        else {
            return usual;
        };
        let gate = Arc::clone(&self.login.gate).guard(&self.site, Some(credentials.clone()));
        let (sent, codes) = (Arc::clone(&self.login.sent), Arc::clone(&self.login.codes));
        let has_password = self.login.password_typed;
        Arc::new(move |request| {
            // Once the password is typed, a POST is not judged by its address: a login may go to `/submit`.
            let is_harmful = (request.has_safe_method() || !has_password)
                && e2e_guard::sounds_harmful(&request.url);
            !is_harmful
                && gate(request)
                && (!credentials.are_in(request)
                    || sent.fetch_add(1, Relaxed) <= codes.load(Relaxed))
        })
    }
}
