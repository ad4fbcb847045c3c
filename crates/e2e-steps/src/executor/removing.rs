//! `removeRecords`: deletes the records that `request` steps have made.

use e2e_config::{Request, escape_template};

use super::Executor;
use crate::Call;

impl Executor<'_> {
    /// Takes over the calls of other executors, in order to remove their records.
    pub fn having_sent(mut self, calls: Vec<Call>) -> Self {
        self.calls = calls;
        self
    }

    /// Deletes, the last first, each record whose call has a `deleteAt` and that no later call has
    /// deleted. Returns a sentence for each that may still be there.
    pub async fn remove_records(&mut self) -> Vec<String> {
        let made = self.calls.clone();
        let mut left: Vec<(String, String)> = Vec::new();
        for (at, call) in made.iter().enumerate().rev() {
            let Some(path) = &call.delete_at else {
                // A record whose id is not in the answer gets its `deleteAt` from the next call.
                let is_found =
                    made.get(at + 1).is_some_and(|it| !it.is_write && it.delete_at.is_some());
                let makes =
                    call.is_write && (call.step.makes.is_some() || call.step.delete_at.is_some());
                if makes && !is_found && call.may_have_written() {
                    let (method, outcome) = (call.step.method(), call.outcome(&self.values));
                    let why =
                        format!("look for what {method} {} may have made. It {outcome}", call.url);
                    left.push((call.url.clone(), why));
                }
                continue;
            };
            let url = self.site.url_at(call.step.origin.as_deref(), path).map(String::from);
            let url = url.unwrap_or(path.clone());
            let is_deleted = made[at + 1..].iter().any(|later| later.deletes(path));
            match if is_deleted { Ok(()) } else { self.delete(call, path).await } {
                // What lay inside a record has gone with it.
                Ok(()) => left.retain(|(inner, _)| !inner.starts_with(&format!("{url}/"))),
                Err(why) => {
                    left.push((url.clone(), format!("delete {url}. Removing it failed: {why}")))
                }
            }
        }
        left.iter().map(|(_, why)| self.values.mask(why)).collect()
    }

    async fn delete(&mut self, made: &Call, path: &str) -> Result<(), String> {
        let request = Request::new("DELETE", &escape_template(path))
            .with_origin(made.step.origin.clone())
            .with_login(self.session.is_some() && self.calls.iter().any(|call| call.step.login));
        let before = self.calls.len();
        let outcome = self.request(&request, &mut Vec::new()).await;
        let answer = self.calls[before..].last().and_then(|call| call.response.as_ref());
        match answer.is_some_and(|answer| matches!(answer.status, 404 | 410)) {
            true => Ok(()),
            false => outcome.map_err(|failure| failure.message),
        }
    }
}
