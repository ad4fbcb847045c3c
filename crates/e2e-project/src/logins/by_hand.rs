//! A login that a person makes: in a window or, with no display, through the live view.

use std::sync::Arc;

use e2e_auth::{LoginState, log_in_by_hand};
use e2e_browser::{Browser, SessionOptions};
use e2e_config::SiteConfig;
use e2e_steps::session_options;
use tokio::sync::watch;

use crate::error::{ErrorKind, Result};
use crate::events::{Event, PrivateText};
use crate::live_view::LiveView;
use crate::open_site::OpenSite;

impl OpenSite {
    /// Lets a person log in, and stores the state. A note tells them where. It ends by itself once they are
    /// in, or else when they close the window or say so through [`Person::wait_for_login`](crate::Person).
    pub async fn log_in_by_hand(&self, session: Option<&str>) -> Result<()> {
        let site = self.site_to_log_in_to()?;
        let browser = self
            .project
            .launch(&self.launch_options().with_headed(self.can_show_a_window()))
            .await?;
        let waiting = Box::pin(self.wait_for_login(&browser, &site));
        let state = self.project.unless_cancelled(waiting).await;
        browser.close().await;
        self.store_state(&site, state?, session).await
    }

    async fn wait_for_login(&self, browser: &Browser, site: &SiteConfig) -> Result<LoginState> {
        // Single sign-on may use any host.
        let options = SessionOptions { allowed_hosts: None, ..session_options(site) };
        let session = browser.session(options).await;
        let session = Arc::new(session.map_err(|error| ErrorKind::Unavailable.because(error))?);
        let (taken_over, mut control) = watch::channel(true);
        let view = match self.can_show_a_window() {
            true => None,
            false => Some(LiveView::showing(&session, taken_over.clone(), self.view_slot()).await?),
        };
        let signal = self.project.person.as_ref().and_then(|person| person.wait_for_login());
        let (how, finished) =
            signal.unwrap_or_else(|| ("close the window", Box::pin(std::future::pending())));
        let base = &site.base_url;
        match &view {
            Some(_) if self.view_slot().is_some() => self.events().note(
                "Log in on the page below. This ends by itself once you are in; if it does not, press “Hand back”.",
            ),
            Some(view) => {
                self.events().emit(Event::PrivateNote(PrivateText(&format!(
                    "There is no display, so log in to {base} at {}\nFrom another machine, forward that port \
                     first, as with `ssh -L`. This ends by itself once you are in; if it does not, press \"Hand back\".",
                    view.url()
                ))));
            }
            None => self.events().note(&format!(
                "Log in to {base} in the window. It closes by itself once you are in; if it does not, {how}."
            )),
        }
        let finished = async {
            tokio::select! {
                () = finished => {}
                _ = control.wait_for(|is_taken| !is_taken) => {}
            }
        };
        log_in_by_hand(&session, site, finished).await.map_err(|error| self.login_failure(&error))
    }
}
