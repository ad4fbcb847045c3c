//! What each assertion looks at, and whether it holds.

use std::borrow::Cow;

use e2e_config::{Assertion, Target};
use percent_encoding::percent_decode_str;

use crate::address::{self, bytes_of};
use crate::normalize;

const LONGEST_QUOTE: usize = 200;

/// What must be observed to judge an assertion.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "it lives for one poll, on the stack")]
pub enum Subject<'a> {
    /// The URL and title: an [`Observation::Location`].
    Location,
    /// How many elements match: an [`Observation::Matches`].
    Matches(Cow<'a, Target>),
    /// The only match: an [`Observation::Control`], or `Matches` if there is not exactly one.
    Control(&'a Target),
}

/// What a page was like at one moment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Observation {
    /// Where the browser is.
    Location {
        /// The whole URL.
        url: String,
        /// The title.
        title: String,
    },
    /// The number of visible elements that match.
    Matches(usize),
    /// The only element that matches.
    Control(Control),
}

/// A control's value and states. A state that it cannot have is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Control {
    /// Each spelling of its value, the one that a person reads first.
    pub values: Vec<String>,
    /// Whether it holds several choices, whose order means nothing.
    pub is_multiple: bool,
    /// Whether the value is a password, which a verdict never quotes.
    pub secret: bool,
    /// Whether it is ticked.
    pub checked: Option<bool>,
    /// Whether it can be used.
    pub enabled: Option<bool>,
    /// Whether what it controls is open.
    pub expanded: Option<bool>,
    /// Whether it is the chosen one.
    pub selected: Option<bool>,
}

/// Whether an assertion holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// It does.
    Holds,
    /// It does not.
    Fails {
        /// What was seen instead.
        seen: String,
    },
}

/// What to observe for an assertion.
pub fn subject_of(assertion: &Assertion) -> Subject<'_> {
    use Assertion::*;
    match assertion {
        TextVisible { value, .. } | TextNotVisible { value, .. } => {
            Subject::Matches(Cow::Owned(Target::text(value.as_str())))
        }
        ElementVisible { target, .. } | ElementCount { target, .. } => {
            Subject::Matches(Cow::Borrowed(target))
        }
        ElementValue { target, .. } | ElementState { target, .. } => Subject::Control(target),
        _ => Subject::Location,
    }
}

/// Whether an assertion would also hold on a page that has not finished: absence, upper bounds, and
/// what is said of all the rows of a list.
pub fn needs_settled_page(assertion: &Assertion) -> bool {
    match assertion {
        Assertion::TextNotVisible { .. }
        | Assertion::ListSearched { .. }
        | Assertion::ListFiltered { .. }
        | Assertion::ListSorted { .. }
        | Assertion::ListPaged { .. }
        | Assertion::ListColumns { .. }
        | Assertion::RecordMatchesRow { .. } => true,
        Assertion::ElementCount { equals, max, .. } => equals.is_some() || max.is_some(),
        _ => false,
    }
}

/// Whether an assertion says that an element is there, so that a person must be able to see one.
pub fn needs_a_match(assertion: &Assertion) -> bool {
    match assertion {
        Assertion::TextVisible { .. } | Assertion::ElementVisible { .. } => true,
        Assertion::ElementCount { equals, min, .. } => {
            equals.max(min).is_some_and(|least| least > 0)
        }
        _ => false,
    }
}

/// Judges an assertion whose templates are expanded, and whose `url_equals` is a whole URL.
pub fn judge(assertion: &Assertion, observation: &Observation) -> Verdict {
    judge_in_group(assertion, &[], observation)
}

/// Judges one assertion of a group, as [`judge`] does. A group that says which page it expects, such as `/login`, may also
/// look into that page's return address.
pub fn judge_in_group(
    assertion: &Assertion,
    group: &[Assertion],
    observation: &Observation,
) -> Verdict {
    use Assertion::*;
    use Observation::{Location, Matches};
    // A template may expand to nothing, and then the assertion would say nothing of the page.
    let empty = match assertion {
        UrlContains { value, .. } => value.is_empty(),
        TitleContains { value, .. } | TextVisible { value, .. } | TextNotVisible { value, .. } => {
            normalize(value).is_empty()
        }
        _ => false,
    };
    if empty {
        return Verdict::Fails { seen: "there is no text to look for".to_owned() };
    }
    if let (UrlContains { value, .. }, Location { url, .. }) = (assertion, observation)
        && address::is_only_in_return_address(url, value)
        && !group.iter().any(
            |other| matches!(other, UrlContains { value, .. } if address::is_in_route(url, value)),
        )
    {
        let seen =
            format!("{}, which has it only as a return address", seen(assertion, observation));
        return Verdict::Fails { seen };
    }
    let holds = match (assertion, observation) {
        (UrlContains { value, .. }, Location { url, .. }) => address::contains(url, value),
        (UrlEquals { value, .. }, Location { url, .. }) => bytes_of(url) == bytes_of(value),
        (TitleContains { value, .. }, Location { title, .. }) => {
            normalize(title).contains(&normalize(value))
        }
        (TitleEquals { value, .. }, Location { title, .. }) => normalize(title) == normalize(value),
        (TextVisible { .. } | ElementVisible { .. }, Matches(count)) => *count > 0,
        (TextNotVisible { .. }, Matches(count)) => *count == 0,
        (ElementCount { equals, min, max, .. }, Matches(count)) => {
            equals.is_none_or(|exact| *count == exact)
                && min.is_none_or(|least| *count >= least)
                && max.is_none_or(|most| *count <= most)
        }
        (ElementValue { value, .. }, Observation::Control(control)) => {
            control.values.iter().any(|held| {
                normalize(held) == normalize(value)
                    || (control.is_multiple && choices(held) == choices(value))
            })
        }
        (ElementState { .. }, Observation::Control(control)) => {
            states(assertion, control).all(|(wanted, held, _)| held == Some(wanted))
        }
        _ => false,
    };
    if holds { Verdict::Holds } else { Verdict::Fails { seen: seen(assertion, observation) } }
}

/// The choices in a value such as "two, one", in a fixed order.
fn choices(value: &str) -> Vec<String> {
    let mut choices: Vec<_> = value.split(", ").map(normalize).collect();
    choices.sort_unstable();
    choices
}

fn seen(assertion: &Assertion, observation: &Observation) -> String {
    use Assertion::*;
    match (assertion, observation) {
        (UrlContains { .. } | UrlEquals { .. }, Observation::Location { url, .. }) => {
            format!("the URL is {}", quoted(&decoded(url)))
        }
        (_, Observation::Location { title, .. }) => format!("the title is {}", quoted(title)),
        (TextVisible { .. }, Observation::Matches(_)) => "the text is not on the page".to_owned(),
        (TextNotVisible { .. }, Observation::Matches(_)) => "the text is on the page".to_owned(),
        (_, Observation::Matches(0)) => "no visible element matches".to_owned(),
        (_, Observation::Matches(1)) => "1 element matches".to_owned(),
        (ElementCount { .. }, Observation::Matches(count)) => format!("{count} elements match"),
        (_, Observation::Matches(count)) => format!("{count} elements match, and it must be one"),
        (ElementValue { .. }, Observation::Control(control)) => match control.values.first() {
            None => "the element is not a form field".to_owned(),
            Some(_) if control.secret => "the password field holds something else".to_owned(),
            Some(value) => format!("the value is {}", quoted(value)),
        },
        (_, Observation::Control(control)) => {
            let wrong =
                states(assertion, control).filter(|(wanted, held, _)| *held != Some(*wanted));
            let words = wrong.map(|(_, held, name)| match held {
                Some(true) => format!("it is {name}"),
                Some(false) => format!("it is not {name}"),
                None => format!("it has no {name} state"),
            });
            words.collect::<Vec<_>>().join(", and ")
        }
    }
}

/// Each state that the assertion names: what it wants, what the control has, and the word for it.
fn states(
    assertion: &Assertion,
    control: &Control,
) -> impl Iterator<Item = (bool, Option<bool>, &'static str)> {
    let wanted = match assertion {
        Assertion::ElementState { checked, enabled, expanded, selected, .. } => {
            [*checked, *enabled, *expanded, *selected]
        }
        _ => [None; 4],
    };
    let held = [control.checked, control.enabled, control.expanded, control.selected];
    let names = ["checked", "enabled", "expanded", "selected"];
    (0..names.len()).filter_map(move |at| Some((wanted[at]?, held[at], names[at])))
}

fn decoded(url: &str) -> Cow<'_, str> {
    percent_decode_str(url).decode_utf8().unwrap_or(url.into())
}

/// A text in quotes. A long one is cut with an ellipsis, by which masking knows a secret's beginning.
pub fn quoted(text: &str) -> String {
    let cut: String = text.chars().take(LONGEST_QUOTE).collect();
    format!("\"{cut}{}\"", if cut.len() < text.len() { "…" } else { "" })
}
