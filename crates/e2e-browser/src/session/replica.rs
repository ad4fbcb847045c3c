//! Shows a trace's snapshots again, in a session that runs no script of the site and reaches no server.

use std::collections::HashMap;

use chromiumoxide_cdp::cdp::browser_protocol::fetch::{EnableParams, HeaderEntry};
use e2e_config::Target;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::tracker::{State, Tracker};
use super::{Element, PageScript, Resource, Session, SessionOptions, Snapshot, Trace};
use crate::Browser;
use crate::connection::Event;
use crate::error::{BrowserError, Result};
use crate::intercept::fulfilment;

static SCRIPT: PageScript =
    PageScript { name: "replica", source: include_str!("../../page/replica.js") };

/// The documents of a snapshot are served below this path, as `frame-0`, `frame-1` and so on.
const DOCUMENTS_PATH: &str = "/__agent-e2e-replica__/";
const POLICY: &str = "script-src 'none'; object-src 'none'; media-src 'none'";

/// A session for drawing snapshots.
pub struct Replica {
    session: Session,
    origin: Url,
    /// The original address of each document that is shown.
    urls: Vec<String>,
}

/// A place in the viewport, in CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of a DOMRect")]
pub struct Bounds {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// One document of a snapshot, as a tree.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaDocument {
    /// `frame-0` for the tab's own. The `src` of a frame element ends with the name of its document.
    #[serde(skip)]
    pub name: String,
    /// Its original address.
    #[serde(skip)]
    pub url: String,
    /// A text, or `[NAME, {ATTRIBUTES}, CHILDREN…]`. What HTML cannot say is in the attributes
    /// `data-agent-e2e-target`, `-scroll`, `-modal` and `-popover`, and a shadow root is a first child
    /// `TEMPLATE` with `shadowrootmode`.
    pub tree: Value,
    /// False in quirks mode.
    pub has_doctype: bool,
}

impl Replica {
    /// Opens a session whose pages appear to be at `origin`, and can load only these resources.
    pub async fn open(
        browser: &Browser,
        options: SessionOptions,
        origin: Url,
        resources: HashMap<Url, Resource>,
    ) -> Result<Self> {
        let session = browser.session(options).await?;
        session.tracker.state().served = resources;
        // Unlike interception on the browser as a whole, this also pauses pictures, fonts and stylesheets.
        session.send(EnableParams::default()).await?;
        Ok(Self { session, origin, urls: Vec::new() })
    }

    /// Shows a snapshot, with stars for what the regular expression `secrets` matches, and in the
    /// fields whose name or id `names_a_secret`.
    pub async fn show(
        &mut self,
        trace: &Trace,
        snapshot: &Snapshot,
        secrets: Option<&str>,
        names_a_secret: fn(&str) -> bool,
    ) -> Result<()> {
        for (place, document) in snapshot.documents.iter().enumerate() {
            let html = fill_in(&document.html, "agent-e2e:style:", |key| {
                trace.styles.get(key).map(|text| text.replace("</", "<\\/")).unwrap_or_default()
            });
            let html = fill_in(&html, "agent-e2e:frame:", |handle| {
                let place = handle.parse().ok().and_then(|handle| document.frames.get(&handle));
                place.map_or("about:blank".to_owned(), |place| self.address_of(*place).into())
            });
            let media_type = "text/html; charset=utf-8".to_owned();
            let served = Resource { media_type, body: html.into_bytes().into() };
            self.session.tracker.state().served.insert(self.address_of(place), served);
        }
        self.urls = snapshot.documents.iter().map(|document| document.url.clone()).collect();
        self.session.goto(&self.address_of(0)).await?;
        // Opening a dialog may show a further frame.
        let main = self.session.main_frame().await?;
        self.session.call::<()>(&main, &SCRIPT, "restoreReplica", json!([])).await?;
        for frame in self.session.frames().await? {
            if frame != main {
                self.session.call::<()>(&frame, &SCRIPT, "restoreReplica", json!([])).await?;
            }
            let mut names: Vec<String> =
                self.session.call(&frame, &SCRIPT, "filledFieldNames", json!([])).await?;
            names.retain(|name| names_a_secret(name));
            self.session.call::<()>(&frame, &SCRIPT, "hideFields", json!([names])).await?;
        }
        match secrets {
            Some(pattern) => self.session.conceal(pattern).await,
            None => Ok(()),
        }
    }

    /// A JPEG picture of the viewport.
    pub async fn picture(&self) -> Result<Vec<u8>> {
        self.session.screenshot().await
    }

    /// The documents that are shown, the tab's own first.
    pub async fn documents(&self) -> Result<Vec<ReplicaDocument>> {
        let mut documents = Vec::new();
        for frame in self.session.frames().await? {
            let address = self.session.url_of(&frame);
            let mut places = self.urls.iter().enumerate();
            let Some((place, url)) =
                places.find(|(it, _)| self.address_of(*it).as_str() == address)
            else {
                continue;
            };
            let read = self.session.call(&frame, &SCRIPT, "replicaDocument", json!([])).await?;
            documents.push(ReplicaDocument { name: name_of(place), url: url.clone(), ..read });
        }
        Ok(documents)
    }

    /// Where the element is that was about to get input.
    pub async fn bounds_of_input(&self) -> Result<Vec<Bounds>> {
        let mut elements = Vec::new();
        for frame in self.session.frames().await? {
            let handles: Vec<u64> =
                self.session.call(&frame, &SCRIPT, "replicaTargets", json!([])).await?;
            elements.extend(handles.into_iter().map(|handle| frame.element(handle)));
        }
        self.bounds(&elements).await
    }

    /// Where the first few elements are that a target finds.
    pub async fn bounds_of(&self, target: &Target, most: usize) -> Result<Vec<Bounds>> {
        let found = self.session.find(target).await?;
        self.bounds(&found[..found.len().min(most)]).await
    }

    async fn bounds(&self, elements: &[Element]) -> Result<Vec<Bounds>> {
        let in_its_frame = async |element: &Element| {
            let handle = json!([element.handle]);
            self.session.call::<Bounds>(&element.frame, &SCRIPT, "replicaBounds", handle).await
        };
        let mut all = Vec::new();
        for element in elements {
            let (mut bounds, mut frame) = (in_its_frame(element).await?, &element.frame);
            while let Some(owner) = frame.owner.as_deref() {
                let outer = in_its_frame(owner).await?;
                (bounds.x, bounds.y, frame) =
                    (bounds.x + outer.x, bounds.y + outer.y, &owner.frame);
            }
            all.push(bounds);
        }
        Ok::<_, BrowserError>(all)
    }

    fn address_of(&self, place: usize) -> Url {
        let mut address = self.origin.clone();
        address.set_path(&format!("{DOCUMENTS_PATH}{}", name_of(place)));
        address
    }
}

impl Tracker {
    /// Answers a replica's request from what it was given.
    pub(super) fn serve(&self, state: &State, channel: &str, event: &Event) {
        let url = event.text("/request/url").parse::<Url>().ok();
        // Each snapshot's documents take the addresses of the last one's, and need the same files.
        let caching =
            if event.text("/resourceType") == "Document" { "no-store" } else { "max-age=3600" };
        let found = url.and_then(|url| state.served.get(&url));
        let headers = [
            ("Content-Type", found.map_or("text/plain", |it| &it.media_type)),
            ("Content-Security-Policy", POLICY),
            ("Cache-Control", caching),
            ("Access-Control-Allow-Origin", "*"),
        ];
        let headers = headers.map(|(name, value)| HeaderEntry::new(name, value)).into();
        let (status, body) = found.map_or((404, &[][..]), |it| (200, &it.body));
        let answer = fulfilment(event.text("/requestId").to_owned(), status, headers, body);
        self.connection.post(Some(channel), answer);
    }
}

fn name_of(place: usize) -> String {
    format!("frame-{place}")
}

/// Replaces each placeholder, which is `prefix`, a key and a semicolon.
fn fill_in(html: &str, prefix: &str, text_of: impl Fn(&str) -> String) -> String {
    let mut parts = html.split(prefix);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |whole, part| match part.split_once(';') {
        Some((key, rest)) => whole + &text_of(key) + rest,
        None => whole + part,
    })
}
