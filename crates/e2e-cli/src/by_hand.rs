//! Where a person logs in for `auth login`: in a window or, with no display, through the live view.

use std::io;
use std::sync::Arc;

use e2e_agent::LiveView;
use e2e_auth::{LoginState, log_in_by_hand};
use e2e_browser::SessionOptions;
use e2e_config::SiteConfig;
use e2e_steps::session_options;
use tokio::sync::{oneshot, watch};

use crate::asking;
use crate::browser::{self, unless_cancelled};
use crate::exit::{Exit, Outcome};
use crate::visit::Visit;

pub(crate) async fn log_in(visit: &Visit<'_>, site: &SiteConfig) -> Outcome<LoginState> {
    let has_display = crate::platform::has_display();
    let options = visit.launch_options().with_headed(has_display);
    let browser = browser::launch(&options, &visit.progress, &visit.cancel).await?;
    let waiting = async {
        // Single sign-on may use any host.
        let session =
            browser.session(SessionOptions { allowed_hosts: None, ..session_options(site) }).await;
        let session = Arc::new(session.map_err(|error| Exit::Infrastructure.because(error))?);
        let (taken_over, mut control) = watch::channel(true);
        let view = match has_display {
            true => None,
            false => Some(LiveView::start(taken_over.clone()).await.map_err(|error| {
                Exit::Infrastructure.because(format!("cannot listen on 127.0.0.1: {error}."))
            })?),
        };
        visit.progress.note(&match &view {
            Some(view) => {
                view.show(Some(Arc::clone(&session)));
                format!("There is no display, so log in to {} at {}\nFrom another machine, forward that port first, as with `ssh -L`. This ends by itself once you are in; if it does not, press \"Hand back\".", site.base_url, view.url())
            }
            None => {
                let otherwise = if asking::can_ask() { "press Enter here" } else { "close the window" };
                format!("Log in to {} in the window. It closes by itself once you are in; if it does not, {otherwise}.", site.base_url)
            }
        });
        let finished = async {
            tokio::select! {
                () = enter() => {}
                _ = control.wait_for(|is_taken| !is_taken) => {}
            }
        };
        log_in_by_hand(&session, site, finished).await.map_err(|error| visit.login_failure(&error))
    };
    let state = unless_cancelled(&visit.cancel, waiting).await;
    browser.close().await;
    state
}

/// With no terminal, it never comes.
async fn enter() {
    let (pressed, finished) = oneshot::channel();
    if asking::can_ask() {
        // A thread of its own, since a blocked read would hold up the exit.
        std::thread::spawn(move || pressed.send(io::stdin().read_line(&mut String::new()).is_ok()));
    } else {
        drop(pressed);
    }
    if finished.await.is_err() {
        std::future::pending().await
    }
}
