//! Writes a trace as the `trace.zip` that Playwright's viewer opens.
//!
//! It is version 8 of that format, which Playwright does not promise but upgrades when it reads one.
//! `trace.trace` has a line of JSON for each event, `trace.network` one for each request, and
//! `resources/` the files that those name.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Cursor, Write};
use std::time::SystemTime;

use e2e_result::{StepStatus, TestResult};
use serde_json::{Map, Value, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::film::{Material, body_of};
use super::masking::Masker;
use super::scenes::Scene;
use crate::har;

const FORMAT_VERSION: u32 = 8;
const PAGE: &str = "page@1";

struct Writer<'a, 'm> {
    material: &'a Material<'a>,
    masker: &'a mut Masker<'m>,
    start: SystemTime,
    events: Vec<Value>,
    files: BTreeMap<String, Vec<u8>>,
    /// For each frame, how many snapshots of it have been written.
    counts: HashMap<String, usize>,
    /// For a snapshot and a frame: which of those has its tree, and the number of that tree's root.
    written: HashMap<(usize, String), (usize, usize)>,
}

pub(super) fn zipped(
    material: &Material<'_>,
    result: &TestResult,
    masker: &mut Masker<'_>,
) -> io::Result<Vec<u8>> {
    let start = material.scenes.first().map_or_else(SystemTime::now, |scene| scene.began);
    let (events, files, counts, written) = Default::default();
    let mut writer = Writer { material, masker, start, events, files, counts, written };
    writer.add_header(result);
    for (at, scene) in material.scenes.iter().enumerate() {
        writer.add_scene(at, scene, result);
    }
    writer.add_pictures_and_console();
    let network = writer.network();

    let lines = |events: &[Value]| String::from_iter(events.iter().map(|it| format!("{it}\n")));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let packed = SimpleFileOptions::default().compression_level(Some(1));
    for (name, text) in [("trace.trace", lines(&writer.events)), ("trace.network", lines(&network))]
    {
        zip.start_file(name, packed)?;
        zip.write_all(text.as_bytes())?;
    }
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, bytes) in &writer.files {
        let is_text = name.ends_with(".json") || name.ends_with(".txt");
        zip.start_file(format!("resources/{name}"), if is_text { packed } else { stored })?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

impl Writer<'_, '_> {
    /// Milliseconds, counted so that the first step begins at 1,000.
    fn time(&self, when: SystemTime) -> f64 {
        1e3 + when.duration_since(self.start).unwrap_or_default().as_secs_f64() * 1e3
    }

    fn viewport(&self) -> Value {
        let viewport = self.material.screen.viewport;
        json!({ "width": viewport.width, "height": viewport.height })
    }

    fn add_header(&mut self, result: &TestResult) {
        let since_1970 = self.start.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.events.push(json!({
            "type": "context-options", "version": FORMAT_VERSION, "origin": "library",
            "browserName": "chromium", "platform": std::env::consts::OS, "sdkLanguage": "javascript",
            "title": result.id, "options": { "viewport": self.viewport(), "deviceScaleFactor": 1 },
            "wallTime": since_1970.as_secs_f64() * 1e3, "monotonicTime": self.time(self.start),
        }));
    }

    fn add_scene(&mut self, at: usize, scene: &Scene, result: &TestResult) {
        let call = call_id(at);
        let drawn =
            |place: Option<usize>| place.filter(|it| self.material.drawings.contains_key(it));
        let (before, after) = (drawn(scene.before), drawn(scene.after));
        let input = before.filter(|_| scene.gave_input);
        let name = |phase: &str, place: Option<usize>| place.map(|_| format!("{phase}@{call}"));
        // The viewer reads braces in a title as the names of parameters.
        self.events.push(json!({
            "type": "before", "callId": call, "stepId": call, "pageId": PAGE, "class": "Test",
            "method": "step", "title": "{step}", "params": { "step": scene.title.replace('\n', "; ") },
            "startTime": self.time(scene.began), "beforeSnapshot": name("before", before),
        }));
        if let Some(snapshot) = name("input", input) {
            let middle = scene.marks.first().filter(|_| scene.shows_its_input());
            let point =
                middle.map(|it| json!({ "x": it.x + it.width / 2.0, "y": it.y + it.height / 2.0 }));
            self.events.push(json!({ "type": "input", "callId": call, "inputSnapshot": snapshot, "point": point }));
        }
        for line in &scene.log {
            self.events.push(json!({ "type": "log", "callId": call, "time": self.time(scene.ended), "message": line }));
        }
        let failure = result.failure.as_ref().filter(|_| scene.status == StepStatus::Failed);
        self.events.push(json!({
            "type": "after", "callId": call, "endTime": self.time(scene.ended),
            "afterSnapshot": name("after", after),
            "error": failure.map(|failure| json!({ "name": "Error", "message": failure.message })),
        }));
        for (phase, place) in [("before", before), ("input", input), ("after", after)] {
            place.into_iter().for_each(|place| self.add_snapshot(place, phase, &call));
        }
    }

    /// A tree is written once. Later snapshots refer to it by how far back it is, and its root's number.
    fn add_snapshot(&mut self, place: usize, phase: &str, call: &str) {
        let material = self.material;
        let acting =
            material.scenes.iter().position(|it| it.gave_input && it.before == Some(place));
        let acting = acting.map(call_id).unwrap_or("none".to_owned());
        let time = self.time(material.evidence.trace.snapshots[place].taken_at);
        for (at, document) in material.drawings[&place].documents.iter().enumerate() {
            let count = self.counts.entry(document.name.clone()).or_default();
            let own = std::mem::replace(count, *count + 1);
            let key = (place, document.name.clone());
            let html = match self.written.get(&key) {
                Some((first, root)) => json!([[own - first, root]]),
                None => {
                    let mut nodes = 0;
                    let tree = self.node(&document.tree, &acting, &mut nodes);
                    self.written.insert(key, (own, nodes - 1));
                    tree
                }
            };
            let snapshot = json!({
                "callId": call, "snapshotName": format!("{phase}@{call}"), "pageId": PAGE,
                "frameId": document.name, "frameUrl": self.masker.address(&document.url),
                "doctype": document.has_doctype.then_some("html"), "html": html,
                "viewport": self.viewport(), "timestamp": time, "collectionTime": 0,
                "resourceOverrides": [], "isMainFrame": at == 0,
            });
            self.events.push(json!({ "type": "frame-snapshot", "snapshot": snapshot }));
        }
    }

    /// A masked node, with the viewer's names for what HTML cannot say. `acting` is the call whose target it may be.
    fn node(&mut self, node: &Value, acting: &str, count: &mut usize) -> Value {
        *count += 1;
        let Some([name, Value::Object(attributes), children @ ..]) =
            node.as_array().map(Vec::as_slice)
        else {
            return self.masker.text(node.as_str().unwrap_or_default()).into();
        };
        let mut renamed = Map::new();
        for (key, value) in self.masker.attributes(attributes) {
            let mut set = |key: &str, value: &str| {
                renamed.insert(format!("__playwright_{key}"), value.into())
            };
            match key.as_str() {
                "data-agent-e2e-target" => set("target__", acting),
                "data-agent-e2e-modal" => set("dialog_open_", "modal"),
                "data-agent-e2e-popover" => set("popover_open_", "true"),
                "shadowrootmode" => set("shadow_root_", "open"),
                "data-agent-e2e-scroll" => {
                    let written = attributes[&key].as_str().and_then(|it| it.split_once(' '));
                    let (left, top) = written.unwrap_or_default();
                    set("scroll_left_", left).or(set("scroll_top_", top))
                }
                // A masked stylesheet would not match its hash, and an open dialog cannot be made modal.
                "integrity" => None,
                "open" if attributes.contains_key("data-agent-e2e-modal") => None,
                _ => renamed.insert(key, value),
            };
        }
        let mut whole = vec![name.clone(), renamed.into()];
        whole.extend(children.iter().map(|child| self.node(child, acting, count)));
        whole.into()
    }

    fn add_pictures_and_console(&mut self) {
        let (material, viewport) = (self.material, self.material.screen.viewport);
        let trace = &material.evidence.trace;
        for (place, drawing) in material.drawings {
            let name = format!("picture-{place}.jpeg");
            self.events.push(json!({
                "type": "screencast-frame", "pageId": PAGE, "sha1": name, "width": viewport.width,
                "height": viewport.height, "timestamp": self.time(trace.snapshots[*place].taken_at),
            }));
            self.files.insert(name, drawing.picture.clone());
        }
        for message in &trace.console {
            let level = if message.level == "exception" { "error" } else { &message.level };
            self.events.push(json!({
                "type": "console", "pageId": PAGE, "time": self.time(message.at), "messageType": level,
                "text": self.masker.message(&message.text), "args": [],
                "location": { "url": "", "lineNumber": 0, "columnNumber": 0 },
            }));
        }
    }

    fn network(&mut self) -> Vec<Value> {
        let (evidence, values) = (self.material.evidence, self.masker.values);
        let mut entries = Vec::new();
        for (at, request) in evidence.journal.requests.iter().enumerate() {
            let began = request.exchange.as_ref().and_then(|exchange| exchange.began);
            let entry = har::entry(request, &|text| values.mask(text));
            let Some((mut entry, began)) = entry.zip(began) else { continue };
            let (method, url) = request.as_sent();
            // The viewer looks a file up by the address that the page has for it.
            entry["request"]["url"] = self.masker.address(url.as_str()).into();
            entry["request"]["method"] = method.into();
            (entry["pageref"], entry["_frameref"]) = (PAGE.into(), "frame-0".into());
            entry["_monotonicTime"] = self.time(began).into();
            if let Some(body) = self.masker.body(body_of(&evidence.journal, at)) {
                let text = body.to_string();
                entry["request"]["postData"] =
                    json!({ "mimeType": "application/json", "text": text, "params": [] });
            }
            if let Some(name) = self.add_content(at) {
                entry["response"]["content"]["_sha1"] = name.into();
                // The file is stored whole and unpacked, whatever the server said of it.
                entry["response"]["status"] =
                    request.status.filter(|it| *it != 304).unwrap_or(200).into();
            }
            entries.push(json!({ "type": "resource-snapshot", "snapshot": entry }));
        }
        entries
    }

    /// Stores a request's answer if that is JSON or a file that snapshots need, and gives its name.
    fn add_content(&mut self, at: usize) -> Option<String> {
        let evidence = self.material.evidence;
        let (requests, request) = (&evidence.journal.requests, &evidence.journal.requests[at]);
        if let Some(json) = &request.json {
            let name = format!("answer-{at}.json");
            self.files.insert(name.clone(), self.masker.json(json).to_string().into_bytes());
            return Some(name);
        }
        let url = request.as_sent().1;
        let resource = evidence.resources.get(url)?;
        let first = requests.iter().position(|it| it.as_sent().1 == url)?;
        let is_text =
            resource.media_type.starts_with("text/") || resource.media_type.contains("xml");
        let name = format!("file-{first}{}", if is_text { ".txt" } else { "" });
        self.files.entry(name.clone()).or_insert_with(|| match is_text {
            true => self.masker.values.mask(&String::from_utf8_lossy(&resource.body)).into_bytes(),
            false => resource.body.to_vec(),
        });
        Some(name)
    }
}

fn call_id(scene: usize) -> String {
    format!("call@{}", scene + 1)
}
