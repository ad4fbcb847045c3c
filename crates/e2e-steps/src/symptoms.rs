//! The signs of being broken that a page shows when its test ends.

mod pictures;
mod texts;

use std::collections::BTreeSet;

use e2e_assert::{Fault, PageText, is_error_message};
use e2e_browser::{BrowserError, Condition, Drawing, Journal, Session};
use e2e_config::{FaultKind, SiteConfig, Symptom};
use serde_json::Value;
use tokio::time::Instant;

use crate::SiteScope;
use crate::health::Health;

const SAYS: &str = "the page says";
const IS_LOADING: &str = "the page is still loading";
const IS_UNSTYLED: &str = "the page has lost its styles";

/// One case of a symptom.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    /// The symptom.
    pub symptom: Symptom,
    /// The beginning of its message, which stays the same when the page's records change.
    pub subject: String,
    /// The rest of its message.
    detail: String,
    /// False where too few records show it to blame the page.
    pub is_fault: bool,
}

/// What exploring needs to know to write a test's `mustNotShow` and `styled`.
#[derive(Debug, Clone, Default)]
pub struct SymptomReport {
    /// Each case of each symptom.
    pub sightings: Vec<Sighting>,
    /// The entries for `styled`.
    pub styled: Vec<String>,
}

impl Sighting {
    fn new(symptom: Symptom, subject: String) -> Self {
        Self { symptom, subject, detail: String::new(), is_fault: true }
    }

    fn into_fault(self) -> (Symptom, Fault) {
        let message = self.subject + &self.detail;
        (self.symptom, Fault { kind: FaultKind::Content, message, url: None, status: None })
    }
}

/// The symptom that a fault of the kind `content` is a case of.
pub fn symptom_told_by(message: &str) -> Symptom {
    let is_about = |symptom: Symptom| {
        ["the", "a"].iter().any(|article| message.contains(&format!(" shows {article} {symptom}")))
    };
    match message {
        _ if message.starts_with(SAYS) => Symptom::ErrorMessage,
        _ if message.starts_with(IS_LOADING) => Symptom::Spinner,
        _ if message.starts_with(IS_UNSTYLED) => Symptom::Unstyled,
        _ if is_about(Symptom::RawKey) => Symptom::RawKey,
        _ if is_about(Symptom::RawValue) => Symptom::RawValue,
        _ => Symptom::BrokenPicture,
    }
}

/// Each symptom that the page shows. Those that would fail the test get until the deadline to go
/// away, since data may come over a socket, which settling does not wait for.
pub(crate) async fn remaining(
    session: &Session,
    health: &Health<'_>,
    deadline: Instant,
) -> Result<Vec<(Symptom, Fault)>, BrowserError> {
    let (site, forbidden) = (health.site, health.must_not_show);
    let styled: Vec<Vec<_>> =
        health.styled.iter().map(|entry| entry.split(',').map(str::trim).collect()).collect();
    loop {
        let mut seen = messages_on(session, site).await?;
        if forbidden.iter().any(|it| it.has_cases() || *it == Symptom::Unstyled) {
            seen.extend(drawn_on(session, site, &styled, false).await?.sightings);
        }
        let shown: Vec<_> =
            seen.into_iter().filter(|it| it.is_fault).map(Sighting::into_fault).collect();
        let fails = |(symptom, fault): &(Symptom, Fault)| {
            forbidden.contains(symptom) && health.excuse_for(fault).is_none()
        };
        if Instant::now() >= deadline || !shown.iter().any(fails) {
            return Ok(shown);
        }
        session.next_change().await;
    }
}

/// The error messages and the spinner.
async fn messages_on(session: &Session, site: &SiteConfig) -> Result<Vec<Sighting>, BrowserError> {
    let Condition { messages, spinner, .. } = condition_of(session, site).await?;
    let mut errors: Vec<_> = messages.iter().filter(|text| is_error_message(text)).collect();
    if !errors.is_empty() {
        let journal = session.journal();
        errors.retain(|text| !is_fetched_data(text, &journal));
    }
    let errors = errors.into_iter().map(|text| format!("{SAYS} \"{text}\""));
    let errors = errors.map(|words| Sighting::new(Symptom::ErrorMessage, words));
    let spinner =
        spinner.map(|it| Sighting::new(Symptom::Spinner, format!("{IS_LOADING}: it shows {it}")));
    Ok(errors.chain(spinner).collect())
}

/// The raw texts, broken pictures and lost styles.
async fn drawn_on(
    session: &Session,
    site: &SiteConfig,
    styled: &[Vec<&str>],
    proposes: bool,
) -> Result<SymptomReport, BrowserError> {
    let scope = SiteScope::of(site);
    let is_own = |url: &str| url.parse().is_ok_and(|url| scope.holds(&url));
    let drawings = session.drawings(is_own, styled, proposes).await?;
    let journal = session.journal();
    let texts = drawings.iter().flat_map(|drawing| texts::raw_texts(drawing, &journal));
    let pictures = pictures::broken_pictures(&drawings, &journal, &scope);
    let sightings = lost_styles(&drawings, styled).into_iter().chain(texts).chain(pictures);
    let styled = drawings.iter().flat_map(|drawing| &drawing.styled).map(|names| names.join(", "));
    let styled = BTreeSet::from_iter(styled).into_iter().collect();
    Ok(SymptomReport { sightings: sightings.collect(), styled })
}

/// A name that the page no longer uses needs no rule, so a redesign is no fault.
fn lost_styles(drawings: &[Drawing], styled: &[Vec<&str>]) -> Option<Sighting> {
    let is_lost = |at: &usize| {
        let mut in_frames = drawings.iter().filter_map(|drawing| drawing.expected.get(*at));
        in_frames.clone().any(|it| it.is_used) && in_frames.all(|it| !it.has_rule)
    };
    let why = match (0..styled.len()).find(is_lost) {
        Some(at) => format!("no stylesheet has a rule for {} any more", styled[at].join(", ")),
        // A plain page may have a few rules, by whose names it is then judged.
        None if !styled.is_empty() || drawings.iter().any(|it| !it.styled.is_empty()) => {
            return None;
        }
        None if drawings.first()?.looks_unstyled => "it has the browser's own look".to_owned(),
        None => return None,
    };
    Some(Sighting::new(Symptom::Unstyled, format!("{IS_UNSTYLED}: {why}")))
}

/// Whether a text is a value of a record that the page fetched, such as the subject of a bug.
fn is_fetched_data(text: &str, journal: &Journal) -> bool {
    fn holds(value: &Value, text: &str) -> bool {
        match value {
            Value::Array(items) => items.iter().any(|item| holds(item, text)),
            Value::Object(fields) => {
                let is_record = ["id", "uuid", "_id"].iter().any(|key| fields.contains_key(*key));
                let mut data = fields.iter().filter(|(name, _)| !name.starts_with("error"));
                data.any(|(_, field)| (is_record && field == text) || holds(field, text))
            }
            _ => false,
        }
    }
    let answered = journal.requests.iter().filter(|request| request.status == Some(200));
    answered.filter_map(|request| request.json.as_ref()).any(|json| holds(json, text))
}

/// The symptoms that the page shows now. `names_styles` also asks for the names by which a loss of its styles
/// would show, which takes reading every stylesheet.
pub async fn symptoms_on(
    session: &Session,
    site: &SiteConfig,
    names_styles: bool,
) -> Result<SymptomReport, BrowserError> {
    let mut report = drawn_on(session, site, &[], names_styles).await?;
    // Only those names tell a plain page from one that has lost its styles.
    if !names_styles && report.sightings.iter().any(|it| it.symptom == Symptom::Unstyled) {
        report = drawn_on(session, site, &[], true).await?;
    }
    report.sightings.extend(messages_on(session, site).await?);
    Ok(report)
}

pub(crate) async fn text_of(
    session: &Session,
    site: &SiteConfig,
) -> Result<PageText, BrowserError> {
    let Condition { text, mut messages, .. } = condition_of(session, site).await?;
    messages.retain(|message| is_error_message(message));
    Ok(PageText { url: session.url(), text, errors: messages })
}

/// Another site's frame, such as a map that we keep from loading, says nothing about this one.
async fn condition_of(session: &Session, site: &SiteConfig) -> Result<Condition, BrowserError> {
    let scope = SiteScope::of(site);
    session.condition(|url| url.parse().is_ok_and(|url| scope.holds(&url))).await
}
