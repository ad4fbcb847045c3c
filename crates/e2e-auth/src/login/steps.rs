//! A login that the site file spells out as steps.

use std::time::Instant;

use e2e_browser::Session;
use e2e_config::{Placeholder, SiteConfig, Step};
use e2e_secrets::{Credentials, Secrets};
use e2e_steps::{Executor, Values};
use url::Url;

use super::code::await_fresh_code;
use super::{FORM_WAIT, PATIENCE};
use crate::evidence::PageSummary;
use crate::gate::{LoginGate, is_login_page};
use crate::message::{self, Message};
use crate::{LoginError, LoginState, form};

pub(crate) fn steps_of(site: &SiteConfig) -> &[Step] {
    site.login.as_ref().map_or(&[], |login| &login.steps)
}

pub(crate) fn uses(step: &Step, wanted: &[Placeholder<'_>]) -> bool {
    let mut is_used = false;
    let _ = step.expanded(&mut |placeholder| {
        is_used |= wanted.contains(&placeholder);
        Some(String::new())
    });
    is_used
}

pub(super) async fn follow(
    session: &Session,
    site: &SiteConfig,
    start: &Url,
    credentials: Option<&Credentials>,
    secrets: &Secrets,
    gate: &LoginGate,
) -> Result<LoginState, LoginError> {
    session.settle(PATIENCE).await?;
    let (said_before, stored_before) =
        (form::messages(session).await?, session.storage_state().await?);
    let mut executor =
        Executor::new(session, site, Values::new(credentials.cloned()).masking(secrets.clone()));
    let mut failure = None;
    for step in steps_of(site) {
        if let Some(credentials) = credentials.filter(|_| uses(step, &[Placeholder::Totp])) {
            await_fresh_code(credentials).await;
        }
        if step.presses() {
            gate.open();
        }
        failure = executor.step(step).await.err();
        executor.values().captured().for_each(|token| secrets.add(token));
        if failure.is_some() {
            break;
        }
    }
    session.settle(PATIENCE).await?;
    let since = Instant::now();
    let mut said = Vec::new();
    loop {
        said.extend(
            form::messages(session).await?.into_iter().filter(|each| !said_before.contains(each)),
        );
        let is_answered =
            said.iter().any(Message::refuses) || !form::shows_login_form(session).await?;
        if is_answered || since.elapsed() > FORM_WAIT {
            break;
        }
        session.next_change().await;
    }
    gate.close();
    said.retain(|each| each.refuses());
    let words = message::quote(&said, secrets);
    if let Some(failure) = failure {
        let reason = executor.values().mask(&failure.message);
        return Err(words.map_or(LoginError::Stuck { url: start.to_string(), reason }, |reason| {
            LoginError::Refused { reason }
        }));
    }

    let home = match session.url().parse() {
        Ok(landing)
            if is_login_page(start)
                && !is_login_page(&landing)
                && site.login_path() == site.start_path() =>
        {
            landing
        }
        _ => crate::state::usual_home(site).unwrap_or_else(|| start.clone()),
    };
    let is_unchanged = session.storage_state().await? == stored_before;
    if PageSummary::at(session, site, &home).await?.asks_for_login()
        || (is_unchanged && words.is_some())
    {
        let reason = words.unwrap_or_else(|| {
            format!("after \"login.steps\", {} still asks for a login", home.path())
        });
        return Err(LoginError::Refused { reason });
    }
    Ok(LoginState::at(home))
}
