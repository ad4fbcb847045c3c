//! Questions for a person at a terminal.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use dialoguer::{Confirm, Password, Select};
use e2e_config::Step;
use e2e_reporter::inert_line;
use e2e_result::BlockedHost;
use e2e_runner::Confirmer;
use parking_lot::Mutex;

use crate::exit::{Exit, Fatal, Outcome};
use crate::progress::Progress;
use crate::{environment, output};

pub(crate) fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal() && !environment::is_ci()
}

fn interrupted(_: dialoguer::Error) -> Fatal {
    Exit::Interrupted.because("interrupted.")
}

pub(crate) fn password() -> Outcome<String> {
    Password::new().with_prompt("Password").interact().map_err(interrupted)
}

/// Shows a blocked host's evidence, and asks whether pages may reach it.
pub(crate) fn about_host(host: &BlockedHost) -> Outcome<bool> {
    output::note(crate::hosts::evidence(host).trim_end());
    yes_or_no(&format!("Let the site's pages reach {}?", host.host))
}

pub(crate) fn yes_or_no(question: &str) -> Outcome<bool> {
    Confirm::new().with_prompt(inert_line(question)).default(false).interact().map_err(interrupted)
}

/// Asks about the steps that `confirmActions` lists, one at a time.
pub(crate) fn confirmer(progress: &Progress) -> Option<Confirmer> {
    let (progress, allowed) = (progress.clone(), Arc::new(Mutex::new(Vec::new())));
    let ask = move |step: Step| {
        let (progress, allowed) = (progress.clone(), Arc::clone(&allowed));
        let asking = tokio::task::spawn_blocking(move || {
            let mut allowed = allowed.lock();
            if allowed.contains(&step.kind()) {
                return true;
            }
            let question = Select::new().with_prompt(inert_line(&format!("May the test {step}?")));
            let question =
                question.items(["No", "Yes", "Yes, and every step of this kind"]).default(0);
            let answer = progress.pausing(|| question.interact()).unwrap_or(0);
            allowed.extend((answer == 2).then(|| step.kind()));
            answer > 0
        });
        async { asking.await.unwrap_or(false) }
    };
    can_ask().then(|| Confirmer::new(ask))
}
