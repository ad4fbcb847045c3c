//! A failed test's film strip, as the report lays it out.

use e2e_result::{FilmFrame, FilmPicture, FilmRequest};

use super::screenshots::Screenshots;

/// The frames before the last few are folded away.
const OPEN_FRAMES: usize = 6;

pub(super) struct Film<'a> {
    pub(super) folded: Vec<Frame<'a>>,
    pub(super) open: Vec<Frame<'a>>,
}

pub(super) struct Frame<'a> {
    /// From 1.
    pub(super) number: usize,
    pub(super) of: &'a FilmFrame,
    /// In base 64.
    pub(super) picture: Option<String>,
    /// The CSS that places each mark over the picture.
    pub(super) marks: Vec<String>,
}

impl<'a> Film<'a> {
    /// If not all pictures fit into the report, the last ones do.
    pub(super) fn of(frames: &'a [FilmFrame], pictures: &mut Screenshots) -> Self {
        let mut folded = Vec::from_iter(frames.iter().enumerate().rev().map(|(at, frame)| Frame {
            number: at + 1,
            of: frame,
            picture: frame.picture.as_ref().and_then(|picture| pictures.embed(&picture.path)),
            marks: frame.picture.iter().flat_map(marks_on).collect(),
        }));
        folded.reverse();
        let first_open =
            if frames.len() > OPEN_FRAMES + 2 { frames.len() - OPEN_FRAMES } else { 0 };
        Self { open: folded.split_off(first_open), folded }
    }
}

fn marks_on(picture: &FilmPicture) -> impl Iterator<Item = String> {
    let (across, down) = (f64::from(picture.width.max(1)), f64::from(picture.height.max(1)));
    picture.marks.iter().map(move |mark| {
        let [left, top, width, height] = mark.map(|pixels| f64::from(pixels) * 100.0);
        let (left, top, width, height) = (left / across, top / down, width / across, height / down);
        format!("left:{left:.2}%;top:{top:.2}%;width:{width:.2}%;height:{height:.2}%")
    })
}

/// A request's status or what stands for one, and the class that colours it.
pub(super) fn outcome(request: &FilmRequest) -> (String, &'static str) {
    match (request.status, &request.error) {
        (Some(status), None) if status < 400 => (status.to_string(), "passed"),
        (Some(status), _) => (status.to_string(), "failed"),
        (None, Some(_)) => ("failed".to_owned(), "failed"),
        (None, None) => ("no answer".to_owned(), "flaky"),
    }
}

/// An address without the site's base URL.
pub(super) fn short<'a>(url: &'a str, base_url: &str) -> &'a str {
    url.strip_prefix(base_url).filter(|path| path.starts_with('/')).unwrap_or(url)
}

/// The class that colours a level of the console.
pub(super) fn tone(level: &str) -> &'static str {
    match level {
        "error" | "exception" | "assert" => "failed",
        "warning" => "flaky",
        _ => "skipped",
    }
}
