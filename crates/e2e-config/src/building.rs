//! Making a site, its steps and its assertions in code. Each function is named as the site file names it.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};

use serde_json::{Map, Value};

use crate::{
    Assertion, FORMAT_VERSION, Interaction, Page, Param, SiteConfig, Step, Target, TextMatch,
    UrlPattern,
};

impl SiteConfig {
    /// A site with no pages yet.
    pub fn new(id: impl Into<String>, base_url: impl Into<String>) -> Self {
        Self {
            version: FORMAT_VERSION,
            id: id.into(),
            base_url: base_url.into(),
            ..Self::default()
        }
    }
}

impl crate::Script {
    /// A script of these steps.
    pub fn new(steps: Vec<Step>) -> Self {
        Self { version: crate::SCRIPT_VERSION, steps, ..Self::default() }
    }
}

impl Page {
    /// A page with no assertions yet.
    pub fn new(id: impl Into<String>, path: impl Into<String>) -> Self {
        Self { id: id.into(), path: path.into(), ..Self::default() }
    }
}

impl Interaction {
    /// An interaction with no assertions yet.
    pub fn new(id: impl Into<String>, steps: impl Into<Vec<Step>>) -> Self {
        Self { id: id.into(), steps: steps.into(), ..Self::default() }
    }
}

impl Target {
    /// The elements with an ARIA role.
    pub fn role(role: impl Into<String>) -> Self {
        Self { role: Some(role.into()), ..Self::default() }
    }

    /// The form fields with a label.
    pub fn label(label: impl Into<TextMatch>) -> Self {
        Self { label: Some(label.into()), ..Self::default() }
    }

    /// The innermost elements that contain a text.
    pub fn text(text: impl Into<TextMatch>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// The elements with a test id.
    pub fn test_id(id: impl Into<TextMatch>) -> Self {
        Self { test_id: Some(id.into()), ..Self::default() }
    }

    /// The elements that a CSS selector finds.
    pub fn css(selector: impl Into<String>) -> Self {
        Self { css: Some(selector.into()), ..Self::default() }
    }

    /// Only those with this accessible name.
    pub fn named(self, name: impl Into<TextMatch>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Only those inside what another target finds.
    pub fn inside(self, outer: Self) -> Self {
        Self { within: Some(Box::new(outer)), ..self }
    }
}

impl Step {
    /// Clicks an element.
    pub fn click(target: Target) -> Self {
        Self::Click { target, dialog: None, prompt_text: None }
    }

    /// Replaces the content of a field.
    pub fn fill(target: Target, value: impl Into<String>) -> Self {
        Self::Fill { target, value: value.into() }
    }

    /// Chooses an option by its text or value.
    pub fn select(target: Target, value: impl Into<String>) -> Self {
        Self::Select { target, value: value.into() }
    }

    /// Chooses an option by its position.
    pub fn pick(target: Target, nth: usize) -> Self {
        Self::Pick { target, nth, search: Vec::new() }
    }

    /// Chooses a small file of this name, which is made for the test.
    pub fn upload_sample(target: Target, name: impl Into<String>) -> Self {
        Self::UploadSample { target, name: name.into() }
    }

    /// Goes through a list's pages with the control `next`, until one shows something.
    pub fn turn_pages(next: Target, until: Target) -> Self {
        Self::TurnPages { target: next, until: Box::new(until) }
    }

    /// Clicks an element twice.
    pub fn double_click(target: Target) -> Self {
        Self::DoubleClick { target }
    }

    /// Clicks an element with the right button.
    pub fn right_click(target: Target) -> Self {
        Self::RightClick { target }
    }

    /// Drags an element onto another.
    pub fn drag(target: Target, to: Target) -> Self {
        Self::Drag { target, to: Box::new(to) }
    }

    /// Types key by key. The site file calls it `type`.
    pub fn type_keys(target: Target, value: impl Into<String>) -> Self {
        Self::Type { target, value: value.into() }
    }

    /// Scrolls an element into view, or a box onward.
    pub fn scroll(target: Target) -> Self {
        Self::Scroll { target }
    }

    /// Goes back to the previous page.
    pub fn back() -> Self {
        Self::Back {}
    }

    /// Answers the requests that fit a pattern with a status and JSON.
    pub fn mock(url: impl Into<UrlPattern>, status: u16, json: Value) -> Self {
        let (status, json) = (Some(status), Some(json));
        Self::Mock { url: url.into(), method: None, status, json, body: None }
    }

    /// Loads the current page again.
    pub fn reload() -> Self {
        Self::Reload {}
    }

    /// Waits until the page has settled.
    pub fn settle() -> Self {
        Self::Settle {}
    }

    /// Ticks a control.
    pub fn check(target: Target) -> Self {
        Self::Check { target }
    }

    /// Clears a control.
    pub fn uncheck(target: Target) -> Self {
        Self::Uncheck { target }
    }

    /// Presses a key on an element or, with `None`, on whatever has the focus.
    pub fn press(target: impl Into<Option<Target>>, key: impl Into<String>) -> Self {
        Self::Press { target: target.into(), key: key.into() }
    }

    /// Moves the mouse over an element.
    pub fn hover(target: Target) -> Self {
        Self::Hover { target }
    }

    /// Chooses files.
    pub fn upload(target: Target, files: Vec<String>) -> Self {
        Self::Upload { target, files }
    }

    /// Loads a path, or a whole URL.
    pub fn goto(path: impl Into<String>) -> Self {
        Self::Goto { path: path.into() }
    }

    /// Checks assertions between steps.
    pub fn expect(assertions: Vec<Assertion>) -> Self {
        Self::Expect { assertions }
    }

    /// Keeps an element's text or, with `None`, the page's URL.
    pub fn capture(name: impl Into<String>, target: impl Into<Option<Target>>) -> Self {
        Self::Capture { name: name.into(), target: target.into(), attribute: None, regex: None }
    }

    /// Sets a cookie for the current page's host.
    pub fn set_cookie(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self::SetCookie { name: name.into(), value: value.into() }
    }

    /// Sets an entry of `localStorage`.
    pub fn set_storage(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self::SetStorage { key: key.into(), value: value.into(), area: None }
    }

    /// Runs a saved script.
    pub fn script(name: impl Into<String>, params: Map<String, Value>) -> Self {
        Self::Script { name: name.into(), params, capture: BTreeMap::new() }
    }

    /// Does what the words say.
    pub fn act(instruction: impl Into<String>, params: BTreeMap<String, Param>) -> Self {
        Self::Act { instruction: instruction.into(), params }
    }
}

impl Assertion {
    /// The URL contains a text.
    pub fn url_contains(value: impl Into<String>) -> Self {
        Self::UrlContains { value: value.into() }
    }

    /// The URL is this whole URL or path.
    pub fn url_equals(value: impl Into<String>) -> Self {
        Self::UrlEquals { value: value.into() }
    }

    /// The current page was answered with this status.
    pub fn page_status(value: u16) -> Self {
        Self::PageStatus { value }
    }

    /// The test has downloaded a file whose name contains a text.
    pub fn download_named(name: impl Into<String>) -> Self {
        Self::Download { name: Some(name.into()), contains: None }
    }

    /// The title contains a text.
    pub fn title_contains(value: impl Into<String>) -> Self {
        Self::TitleContains { value: value.into() }
    }

    /// The title is this.
    pub fn title_equals(value: impl Into<String>) -> Self {
        Self::TitleEquals { value: value.into() }
    }

    /// A person can see a text.
    pub fn text_visible(value: impl Into<String>) -> Self {
        Self::TextVisible { value: value.into() }
    }

    /// A text cannot be seen.
    pub fn text_not_visible(value: impl Into<String>) -> Self {
        Self::TextNotVisible { value: value.into() }
    }

    /// At least one element is visible.
    pub fn element_visible(target: Target) -> Self {
        Self::ElementVisible { target }
    }

    /// The number of visible elements is in a range, such as `2..` or `0..=0`.
    pub fn element_count(target: Target, range: impl RangeBounds<usize>) -> Self {
        let min = match range.start_bound() {
            Bound::Included(least) => Some(*least),
            Bound::Excluded(below) => Some(below.saturating_add(1)),
            Bound::Unbounded => None,
        };
        let max = match range.end_bound() {
            Bound::Included(most) => Some(*most),
            Bound::Excluded(above) => Some(above.saturating_sub(1)),
            Bound::Unbounded => None,
        };
        match min == max {
            true => Self::ElementCount { target, equals: min, min: None, max: None },
            false => Self::ElementCount { target, equals: None, min, max },
        }
    }

    /// A form field holds a value.
    pub fn element_value(target: Target, value: impl Into<String>) -> Self {
        Self::ElementValue { target, value: value.into() }
    }

    /// A control is, or is not, ticked.
    pub fn element_checked(target: Target, checked: bool) -> Self {
        Self::ElementState {
            target,
            checked: Some(checked),
            enabled: None,
            expanded: None,
            selected: None,
        }
    }

    /// A control is, or is not, usable.
    pub fn element_enabled(target: Target, enabled: bool) -> Self {
        Self::ElementState {
            target,
            checked: None,
            enabled: Some(enabled),
            expanded: None,
            selected: None,
        }
    }

    /// A control is, or is not, open.
    pub fn element_expanded(target: Target, expanded: bool) -> Self {
        Self::ElementState {
            target,
            checked: None,
            enabled: None,
            expanded: Some(expanded),
            selected: None,
        }
    }

    /// A control is, or is not, the chosen one.
    pub fn element_selected(target: Target, selected: bool) -> Self {
        Self::ElementState {
            target,
            checked: None,
            enabled: None,
            expanded: None,
            selected: Some(selected),
        }
    }
}
