//! What the live session may send, and asking a person for more.

use std::sync::Arc;

use e2e_browser::{Guard, OutgoingRequest};
use e2e_config::{SiteConfig, Step, TextMatch};
use e2e_guard::{Risk, risk_of_label};
use e2e_steps::WriteGuard;

use super::Driver;
use crate::answer::{ToolResult, say};

/// Whether a written step's words suggest a write, which a guard might not see.
pub(crate) fn risky_step(step: &Step, site: &SiteConfig) -> bool {
    match step {
        // No words say what a drop does, and a mocked page may hold any script.
        Step::Drag { .. } | Step::Mock { .. } => true,
        Step::Click { target, .. }
        | Step::DoubleClick { target, .. }
        | Step::RightClick { target, .. }
        | Step::Press { target: Some(target), .. } => {
            [&target.name, &target.text, &target.test_id].into_iter().flatten().any(|words| {
                let (TextMatch::Plain(words)
                | TextMatch::Contains(words)
                | TextMatch::Regex(words)) = words
                else {
                    return true;
                };
                risk_of_label(words, target.role.as_deref() == Some("link")) == Some(Risk::Writes)
            })
        }
        Step::Goto { path, .. } => {
            site.url_of(path).is_ok_and(|url| e2e_guard::sounds_harmful(&url))
        }
        Step::Request(request) => {
            site.url_of(&request.path).is_ok_and(|url| e2e_guard::sounds_harmful(&url))
        }
        _ => false,
    }
}

impl Driver {
    /// Succeeds if writes are allowed, or a person allows them now.
    pub(crate) async fn need_writes(&mut self, why: &str) -> ToolResult<()> {
        if self.site.read_only {
            return Err(
                say("Refused: that may change data, and this environment is read-only.").with(why)
            );
        }
        if !self.allows_writes {
            let question = format!(
                "{} Allow writes to {} for the rest of this conversation?",
                self.mask(why),
                self.site.base_url
            );
            self.allows_writes = self.frontend.confirm(&question).await;
            self.set_guard();
        }
        match self.allows_writes {
            true => Ok(()),
            false if self.act_instruction.is_some() => Err(say("Refused: that may change data, and this test is read-only.").with(why)),
            false => Err(say("Refused: that may change data, and writes are not allowed. The user can allow them with --allow-writes.").with(why)),
        }
    }

    pub(crate) fn set_guard(&self) {
        let Some(live) = self.live.as_ref().filter(|_| self.act_instruction.is_none()) else {
            return;
        };
        let excluded = self.site.excluded();
        let usual: Guard = match self.allows_writes {
            true => Arc::new(move |request| {
                !excluded.iter().any(|pattern| pattern.covers(&request.url))
            }),
            false => WriteGuard::strict(&self.site).into_filter(),
        };
        let (own, taken_over) = (self.login_guard(usual), self.taken_over.subscribe());
        let guard = move |request: &OutgoingRequest| *taken_over.borrow() || own(request);
        live.session.set_guard(self.account().confine(Some(Arc::new(guard))));
    }
}
