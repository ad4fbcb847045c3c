//! `removeRecords`: deletes the records that `request` steps have made.

use std::time::Duration;

use e2e_config::{Request, escape_template};
use e2e_vocabulary::List;
use serde_json::Value;
use url::Url;

use super::Executor;
use crate::Call;

/// Before each further try at a deletion that got a 5xx or no answer.
const PAUSES: [Duration; 2] = [Duration::from_millis(300), Duration::from_secs(1)];
/// How long a server is given to finish a write after it has answered. Queues are polled about every two seconds.
const BACKGROUND_WORK: Duration = Duration::from_secs(3);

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
                    let (method, outcome) = (call.step.method(), outcome_of(call));
                    let why =
                        format!("look for what {method} {} may have made. It {outcome}", call.url);
                    left.push((call.url.clone(), why));
                }
                continue;
            };
            let url = self.site.url_at(call.step.origin.as_deref(), path).map(String::from);
            let url = url.unwrap_or(path.clone());
            let later = &made[at + 1..];
            if later.iter().find(|it| it.reads(path)).is_some_and(|it| shows_another(call, it)) {
                let why = format!(
                    "look for what {} {} has made. It named {url}, which holds another record and was not deleted",
                    call.step.method(),
                    call.url
                );
                left.push((call.url.clone(), why));
                continue;
            }
            let is_deleted = later.iter().any(|later| later.deletes(path));
            match if is_deleted { Ok(()) } else { self.delete(at, path).await } {
                // What lay inside a record has gone with it.
                Ok(()) => left.retain(|(inner, _)| !inner.starts_with(&format!("{url}/"))),
                Err(why) => {
                    left.push((url.clone(), format!("delete {url}. Removing it failed: {why}")))
                }
            }
        }
        left.iter().map(|(_, why)| self.values.mask(why)).collect()
    }

    /// Waits until the server has had time to finish what earlier calls began inside a record. If
    /// the record goes meanwhile, that work can leave rows which point at nothing, and break other pages.
    pub(super) async fn wait_for_work_inside(&self, record: &Url) {
        let inside = format!("{}/", record.as_str().trim_end_matches('/'));
        let goes_on = |call: &&Call| {
            let is_accepted = call.response.as_ref().is_some_and(|answer| answer.status == 202);
            let path = call.url.strip_prefix(&inside).and_then(|rest| rest.split('?').next());
            call.may_have_written()
                && path.is_some_and(|path| is_accepted || List::BackgroundWork.is_in(path))
        };
        if let Some(last) = self.calls.iter().rfind(goes_on) {
            tokio::time::sleep_until(last.time + BACKGROUND_WORK).await;
        }
    }

    /// Deletes the record of the call at `at`. The error quotes no answer, since it may be stored.
    async fn delete(&mut self, at: usize, path: &str) -> Result<(), String> {
        let request = Request::new("DELETE", &escape_template(path))
            .with_origin(self.calls[at].step.origin.clone())
            .with_login(self.session.is_some() && self.calls.iter().any(|call| call.step.login));
        let deletes = |it: &Call| {
            it.succeeded && it.is_write && it.step.makes.is_none() && !it.is_an_update()
        };
        let may_be_gone = self.session.is_some() || self.calls[at + 1..].iter().any(deletes);
        let (before, mut pauses) = (self.calls.len(), PAUSES.iter());
        let failure = loop {
            let Err(failure) = self.request(&request, &mut Vec::new()).await else { return Ok(()) };
            // A busy database may refuse a deletion, which can safely be sent again.
            match pauses
                .next()
                .filter(|_| self.calls[before..].last().is_some_and(Call::is_in_doubt))
            {
                Some(pause) => tokio::time::sleep(*pause).await,
                None => break failure,
            }
        };
        let Some(call) = self.calls[before..].last() else { return Err(failure.message) };
        let may_be_gone = may_be_gone || self.calls.len() > before + 1;
        match call.response.as_ref().map(|answer| answer.status) {
            Some(404 | 410) if may_be_gone => Ok(()),
            Some(404 | 410) => {
                Err("it is not found, so it was never saved or is hidden".to_owned())
            }
            Some(_) => Err(format!("it {}", outcome_of(call))),
            None => Err(failure.message),
        }
    }
}

impl Call {
    fn reads(&self, path: &str) -> bool {
        self.succeeded && self.step.method() == "GET" && self.url.ends_with(path)
    }

    fn is_an_update(&self) -> bool {
        self.step.method() == "PUT" || self.step.method() == "PATCH"
    }
}

fn outcome_of(call: &Call) -> String {
    match call.response.as_ref().map(|answer| answer.status) {
        Some(status) if status < 300 && !call.succeeded => {
            format!("answered {status}, as a failure")
        }
        Some(status) => format!("answered {status}"),
        None => "gave no response".to_owned(),
    }
}

/// Whether the record that was read has none of the random texts that it was made with, and another
/// text in the place of one. A text that is lost or cut short does not make it someone else's.
fn shows_another(made: &Call, read: &Call) -> bool {
    let Some(body) = read.response.as_ref().map(|answer| &answer.body) else { return false };
    let fields = made.step.json.as_ref().and_then(Value::as_object).or(made.step.form.as_ref());
    let random =
        fields.into_iter().flatten().filter(|(_, it)| it.to_string().contains("${random}"));
    let texts = Vec::from_iter(
        random.filter_map(|(key, _)| Some((key, made.sent.get(key)?.as_str()?.to_lowercase()))),
    );
    let holders = body.as_object().into_iter().flat_map(|fields| fields.values());
    let records = Vec::from_iter([body].into_iter().chain(holders));
    let differs = |(key, sent): &(&String, String)| {
        let seen = records.iter().find_map(|record| record.get(key)?.as_str());
        seen.is_some_and(|seen| !sent.contains(&seen.to_lowercase()))
    };
    let shown = body.to_string().to_lowercase();
    let first_word = |text: &str| text.split(' ').next().unwrap_or_default().to_owned();
    texts.iter().all(|(_, sent)| !shown.contains(&first_word(sent))) && texts.iter().any(differs)
}
