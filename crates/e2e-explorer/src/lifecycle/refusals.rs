//! Reads why a form was refused, and remembers what to do otherwise the next time.

use std::collections::BTreeMap;

use e2e_assert::error_in;
use e2e_browser::{Journal, Request, RequestKind};
use e2e_steps::Markers;
use e2e_values::{Field, Refusal, limits_in};
use e2e_vocabulary::List;
use serde_json::{Value, json};

use super::values::Input;
use super::view::{Form, FormField};

/// After this many refusals, only what is required is filled, whatever they blame.
const PATIENCE: usize = 6;

/// How much of the form is given up, after refusals that blame no field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Caution {
    #[default]
    None,
    /// Texts are short and have only letters and digits, and numbers are whole.
    PlainValues,
    /// Nor are there uploads or rows of child records.
    NoExtras,
    OnlyRequired,
}

/// What is known of one field.
#[derive(Debug, Clone, Default)]
pub(super) struct Lesson {
    /// The position among its inputs of the first that has not been refused.
    pub(super) first: usize,
    /// That of the input which it has now, and the length of that if it is a text.
    used: Option<(usize, usize)>,
    pub(super) is_picked: bool,
    /// The greatest length that a refusal has named.
    pub(super) longest: Option<usize>,
    /// Whether the form has asked for it, without marking it as required.
    pub(super) is_demanded: bool,
    /// Whether using it spoils the form.
    pub(super) is_given_up: bool,
    /// Why it has no value.
    pub(super) unfilled: Option<String>,
    /// Its target in words, as a failure names it, if the form can do without it.
    optional_target: Option<String>,
    /// The first text that came back otherwise, and how it did.
    altered: Option<(String, String)>,
    is_simplified: bool,
}

/// What is known of the fields of one kind of record, by their labels.
#[derive(Debug, Clone, Default)]
pub(super) struct Lessons {
    fields: BTreeMap<String, Lesson>,
    pub(super) caution: Caution,
    /// Whether the form has been accepted once. A page may upload a file at once, which then stays if
    /// the form is refused, so until then no optional upload gets one.
    pub(super) may_upload: bool,
    /// Whether there is such an upload.
    pub(super) has_upload: bool,
    refusals: usize,
    has_news: bool,
}

impl Lessons {
    pub(super) fn of(&self, label: &str) -> Lesson {
        self.fields.get(label).cloned().unwrap_or_default()
    }

    fn entry(&mut self, label: &str) -> &mut Lesson {
        self.fields.entry(label.to_owned()).or_default()
    }

    pub(super) fn allows_extras(&self) -> bool {
        self.caution < Caution::NoExtras
    }

    pub(super) fn note_used(&mut self, field: &FormField, at: usize, input: &Input) {
        let lesson = self.entry(&field.label);
        let target = field.target.as_ref().filter(|_| !field.required);
        lesson.optional_target = target.map(ToString::to_string);
        let length = if let Input::Text(text) = input { text.chars().count() } else { 0 };
        (lesson.used, lesson.unfilled) = (Some((at, length)), None);
        lesson.is_picked = matches!(input, Input::Pick { .. });
    }

    pub(super) fn note_unfilled(&mut self, label: &str, why: &str) {
        let why = if why.is_empty() { "it takes none of the values that were tried" } else { why };
        self.entry(label).unfilled = Some(why.to_owned());
    }

    /// Leaves a control alone from now on. Returns the error with which this filling ends.
    pub(super) fn give_up(&mut self, label: &str, why: &str) -> String {
        self.has_news = true;
        let lesson = self.entry(label);
        lesson.is_given_up = true;
        format!("\"{label}\" cannot be filled: {}", lesson.unfilled.get_or_insert(why.to_owned()))
    }

    /// Whether something has been learned since the last call, so that a new start would go otherwise.
    pub(super) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub(super) fn learn_from(&mut self, refused: &Form) {
        let blamed = refused.blamed();
        self.refusals += 1;
        if blamed.is_empty() {
            self.grow_cautious();
        }
        if self.refusals >= PATIENCE {
            self.caution = Caution::OnlyRequired;
        }
        for (field, said) in blamed {
            let lesson = self.entry(&field.label);
            let Some((at, length)) = lesson.used.take() else {
                // A row with a field that cannot be filled is better left out.
                let is_asked_again = std::mem::replace(&mut lesson.is_demanded, true);
                if is_asked_again && field.is_in_row {
                    self.caution = self.caution.max(Caution::NoExtras);
                }
                continue;
            };
            // Of "between 2 and 20 characters" and "at most 20 characters (it has 60)", 20 counts.
            let limits = limits_in(&said).into_iter().step_by(3).flat_map(usize::try_from);
            let limit = limits.filter(|limit| *limit < field.value.chars().count().min(length + 2));
            match limit.max().filter(|_| List::LengthComplaints.matches(&said)) {
                Some(limit) if lesson.longest.is_none() => lesson.longest = Some(limit),
                _ => lesson.first = at + 1,
            }
        }
    }

    /// A database may fail on a text that the form has let through. Returns whether plainer values are left to try.
    pub(super) fn learn_from_server_error(&mut self) -> bool {
        let was_bold = self.caution == Caution::None;
        self.caution = self.caution.max(Caution::PlainValues);
        was_bold
    }

    /// For a refusal that says nothing of its cause.
    fn grow_cautious(&mut self) {
        self.caution = match self.caution {
            Caution::None => Caution::PlainValues,
            Caution::PlainValues => Caution::NoExtras,
            _ => Caution::OnlyRequired,
        };
    }

    /// Notes that a text came back as `shown`, and not as it was `saved`.
    pub(super) fn note_altered(&mut self, label: &str, saved: &str, shown: &str) {
        let lesson = self.entry(label);
        if !shown.is_empty()
            && !saved.is_empty()
            && lesson.altered.is_none()
            && matches!(lesson.used, Some((_, 1..)))
        {
            lesson.altered = Some((saved.to_owned(), shown.to_owned()));
        }
    }

    /// What to begin with if the kind is worth a second test: one with uploads, with plainer values
    /// where the site has altered them, and without the optional field that a `failure` of the first test names.
    pub(super) fn for_second_try(mut self, failure: Option<&str>) -> Option<Self> {
        self.may_upload = failure.is_none();
        let mut is_worth_it = self.has_upload && self.may_upload && self.allows_extras();
        for lesson in self.fields.values_mut() {
            let is_blamed = failure.zip(lesson.optional_target.as_ref());
            if is_blamed.is_some_and(|(failure, target)| failure.contains(target)) {
                lesson.unfilled = Some("it did not work in a fresh session".to_owned());
                (lesson.is_given_up, is_worth_it) = (true, true);
            }
            if let Some(((saved, shown), (at, _))) = lesson.altered.as_ref().zip(lesson.used) {
                let is_cut = saved.starts_with(shown) && shown.len() > Markers::LENGTH;
                match is_cut {
                    true => lesson.longest = Some(shown.chars().count()),
                    false => lesson.first = at + 1,
                }
                (lesson.is_simplified, is_worth_it) = (true, true);
            }
        }
        self.refusals = 0;
        is_worth_it.then_some(self)
    }

    /// What the test lacks, and why.
    pub(super) fn gaps(&self) -> Vec<String> {
        let unfilled = self.fields.iter().filter_map(|(label, lesson)| {
            Some(format!("\"{label}\" is not filled: {}", lesson.unfilled.as_ref()?))
        });
        let simplified = self.fields.iter().filter(|(_, lesson)| lesson.is_simplified);
        let simplified = simplified.map(|(label, _)| {
            format!("\"{label}\" gets a plainer value, since the site cuts, rounds or alters what it is given")
        });
        let left_out = match self.caution {
            Caution::None => None,
            Caution::PlainValues => Some("long texts, signs and decimals"),
            Caution::NoExtras => Some("long texts, uploads and rows of child records"),
            Caution::OnlyRequired => Some("optional fields"),
        };
        let left_out = left_out.map(|it| format!("{it} are left out, since the form was refused"));
        let no_upload = (self.has_upload && !self.may_upload && self.allows_extras())
            .then(|| "optional uploads are left out, since no test with them passed".to_owned());
        unfilled.chain(simplified).chain(left_out).chain(no_upload).collect()
    }
}

/// The write that the last step has sent.
fn last_write(journal: &Journal) -> Option<&Request> {
    let sent = journal.unsafe_sent.iter().find(|it| it.kind != RequestKind::Beacon)?;
    journal.requests.iter().rfind(|it| it.as_sent() == (sent.method.as_str(), &sent.url))
}

pub(super) fn has_server_error(journal: &Journal) -> bool {
    let write = last_write(journal).filter(|request| request.redirected_from.is_none());
    write.and_then(|request| request.status).is_some_and(|status| status >= 500)
}

/// What the server said against the last step's write, if it answered with JSON.
pub(super) fn answered_in(journal: &Journal) -> Option<String> {
    let request = last_write(journal)?;
    let answer = request.json.as_deref()?;
    let code = answer["code"].as_i64().or(answer["status"].as_i64());
    let has_words = ["msg", "message"].iter().any(|key| answer[key].is_string());
    let is_refused = request.status.is_some_and(|status| status >= 400)
        || error_in(answer).is_some()
        || (has_words && code.is_some_and(|code| (400..600).contains(&code)));
    is_refused.then(|| Refusal::new(answer, &Value::Null).text())
}

impl Form {
    /// What the form says against what was sent, or nothing if it does not complain.
    pub(super) fn refusal(&self) -> Option<String> {
        let beside = self.fields.iter().filter(|field| !field.complaint.is_empty());
        let beside: Vec<_> = beside.map(|it| format!("{}: {}", it.label, it.complaint)).collect();
        let said = if beside.is_empty() { &self.complaints } else { &beside };
        (!said.is_empty()).then(|| Refusal::new(&json!(said), &Value::Null).text())
    }

    /// The fields that a refusal stands beside, or names, each with what it says of them.
    pub(super) fn blamed(&self) -> Vec<(&FormField, String)> {
        let beside = self.fields.iter().filter(|field| !field.complaint.is_empty());
        let beside: Vec<_> = beside.map(|field| (field, field.complaint.clone())).collect();
        if !beside.is_empty() {
            return beside;
        }
        let refusal = Refusal::new(&json!(self.complaints), &Value::Null);
        let about = |field: &FormField| {
            let caption = field.caption.to_lowercase();
            let by_caption = self.complaints.iter().find(|it| it.to_lowercase().contains(&caption));
            let by_name = || {
                let named = Field { name: field.name.clone(), ..Field::default() };
                refusal.about(&named, None).filter(|_| !field.name.is_empty())
            };
            by_caption.filter(|_| !caption.is_empty()).cloned().or_else(by_name)
        };
        self.fields.iter().filter_map(|field| Some((field, about(field)?))).collect()
    }
}
