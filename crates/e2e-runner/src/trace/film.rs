//! Draws a trace's snapshots, and makes the frames of the film strip.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use e2e_browser::{
    Bounds, BrowserError, Journal, Replica, ReplicaDocument, Request, RequestKind, Trace,
};
use e2e_config::Screen;
use e2e_result::{ConsoleLine, FilmFrame, FilmPicture, FilmRequest};
use e2e_steps::Values;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::Evidence;
use super::masking::Masker;
use super::scenes::Scene;
use crate::har::names_a_secret;

const TIME_TO_DRAW: Duration = Duration::from_secs(60);
const MOST_MARKS: usize = 5;
/// The most requests, and the most messages, of one frame. The trace has them all.
const MOST_LINES: usize = 30;
const LONGEST_BODY: usize = 2_000;

/// A snapshot that has been drawn.
pub(super) struct Drawing {
    pub(super) picture: Vec<u8>,
    pub(super) documents: Vec<ReplicaDocument>,
}

/// What the film strip and the trace are both made of.
pub(super) struct Material<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) scenes: &'a [Scene],
    /// By the snapshot's place in the trace.
    pub(super) drawings: &'a BTreeMap<usize, Drawing>,
    pub(super) screen: Screen,
}

/// Draws the snapshots that the scenes use, and finds their marks. It begins with the last, which
/// matters most, and also returns why one could not be drawn.
pub(super) async fn draw(
    mut replica: Replica,
    trace: &Trace,
    scenes: &mut [Scene],
    values: &Values,
) -> (BTreeMap<usize, Drawing>, Option<String>) {
    let (deadline, secrets) = (Instant::now() + TIME_TO_DRAW, values.secret_pattern());
    let (mut drawings, mut fault) = (BTreeMap::new(), None);
    for (place, snapshot) in trace.snapshots.iter().enumerate().rev() {
        if !scenes.iter().any(|scene| [scene.before, scene.after].contains(&Some(place))) {
            continue;
        }
        let drawing = async {
            replica.show(trace, snapshot, secrets.as_deref(), names_a_secret).await?;
            for scene in scenes.iter_mut().filter(|scene| scene.shown() == Some(place)) {
                scene.marks = marks_of(scene, &replica).await;
            }
            let (picture, documents) = (replica.picture().await?, replica.documents().await?);
            Ok::<_, BrowserError>(Drawing { picture, documents })
        };
        match timeout_at(deadline, drawing).await {
            Ok(Ok(drawing)) => drop(drawings.insert(place, drawing)),
            Ok(Err(error)) => fault = Some(error.to_string()),
            Err(_) => {
                return (drawings, Some("its earlier steps took too long to draw".to_owned()));
            }
        }
    }
    (drawings, fault)
}

/// A target that cannot be looked for, such as a wrong selector, marks nothing.
async fn marks_of(scene: &Scene, replica: &Replica) -> Vec<Bounds> {
    if scene.shows_its_input() {
        return replica.bounds_of_input().await.unwrap_or_default();
    }
    let mut marks = Vec::new();
    for target in &scene.targets {
        marks.extend(replica.bounds_of(target, MOST_MARKS).await.unwrap_or_default());
    }
    marks
}

pub(super) fn frames(
    material: &Material<'_>,
    masker: &mut Masker<'_>,
    picture_path: impl Fn(usize) -> PathBuf,
) -> Vec<FilmFrame> {
    let (Evidence { trace, journal, .. }, scenes) = (material.evidence, material.scenes);
    let viewport = material.screen.viewport;
    let each = scenes.iter().enumerate().map(|(at, scene)| {
        let until = scenes[at + 1..].iter().find_map(|later| later.acted_at);
        let is_its_doing = |when: SystemTime| {
            scene.acted_at.is_some_and(|since| since <= when) && until.is_none_or(|end| when < end)
        };
        let drawn = scene.shown().filter(|place| material.drawings.contains_key(place));
        let picture = drawn.map(|place| {
            let marks = scene.marks.iter().map(|it| [it.x, it.y, it.width, it.height]);
            FilmPicture::default()
                .with_path(picture_path(place).display().to_string())
                .with_url(masker.address(trace.snapshots[place].url()))
                .with_width(viewport.width)
                .with_height(viewport.height)
                .with_marks(marks.map(|mark| mark.map(|pixels| pixels.round() as i32)).collect())
        });
        let requests = journal.requests.iter().enumerate().filter(|(_, request)| {
            let began = request.exchange.as_ref().and_then(|exchange| exchange.began);
            began.is_some_and(is_its_doing) && is_worth_showing(request)
        });
        let requests = requests.take(MOST_LINES).map(|(at, _)| film_request(journal, at, masker));
        let requests = requests.collect();
        let messages = trace.console.iter().filter(|message| is_its_doing(message.at));
        let console = messages.take(MOST_LINES).map(|message| {
            let line = ConsoleLine::default().with_level(message.level.clone());
            line.with_text(masker.message(&message.text))
        });
        let frame = FilmFrame::default().with_title(scene.title.clone()).with_status(scene.status);
        frame.with_picture(picture).with_requests(requests).with_console(console.collect())
    });
    each.collect()
}

fn is_worth_showing(request: &Request) -> bool {
    let has_failed = request.error.is_some() || request.status.is_some_and(|status| status >= 400);
    let is_of_note = matches!(request.kind, RequestKind::Document | RequestKind::Data);
    (has_failed && request.kind != RequestKind::Other) || (is_of_note && !request.polled)
}

fn film_request(journal: &Journal, at: usize, masker: &mut Masker<'_>) -> FilmRequest {
    let request = &journal.requests[at];
    let (method, url) = request.as_sent();
    let is_blocked = journal.blocked.iter().any(|it| it.method == method && it.url == *url);
    let error = match request.status {
        None if is_blocked => Some("stopped by the write guard".to_owned()),
        _ => request.error.as_deref().map(|error| masker.text(error)),
    };
    let beginning = |json: Value| {
        let text = json.to_string();
        let end = text.char_indices().nth(LONGEST_BODY).map(|(end, _)| end);
        end.map_or(text.clone(), |end| format!("{}…", &text[..end]))
    };
    FilmRequest::default()
        .with_method(method.to_owned())
        .with_url(masker.address(url.as_str()))
        .with_redirected_to(
            request.redirected_from.as_ref().map(|_| masker.address(request.url.as_str())),
        )
        .with_status(request.status)
        .with_error(error)
        .with_mocked(request.is_mocked)
        .with_duration_ms(request.took.as_millis().try_into().unwrap_or(u64::MAX))
        .with_sent(masker.body(body_of(journal, at)).map(beginning))
        .with_answer(request.json.as_deref().map(|json| beginning(masker.json(json))))
}

/// What a request has sent. The journal has a write's whole body, in the order of the writes.
pub(super) fn body_of(journal: &Journal, at: usize) -> &str {
    let request = &journal.requests[at];
    let (method, url) = request.as_sent();
    let earlier = journal.requests[..at].iter().filter(|it| it.as_sent() == (method, url)).count();
    let writes = journal.unsafe_sent.iter().chain(&journal.blocked);
    let mut alike = writes.filter(|it| it.method == method && it.url == *url);
    alike.nth(earlier).map_or(&request.body, |write| &write.body)
}
