//! Turns a person's gestures into the steps of a test. It does no I/O.

use e2e_config::{Assertion, DialogAnswer, Step, Target, escape_template};
use serde_json::Value;

use super::gesture::{Gesture, GestureKind};

/// The length of `${random}`, and of the space before it.
const ROOM_FOR_RANDOM: i64 = 9;
const PASSWORD_VARIABLE: &str = "RECORDED_PASSWORD";

/// A step, and what else there is to know of the gestures behind it.
pub(super) struct Entry {
    pub(super) step: Step,
    /// The element's id, and its words.
    pub(super) element: String,
    pub(super) words: String,
    /// What was typed, if it is no secret.
    pub(super) typed: Option<Typed>,
    /// What was typed, if it is a secret other than the account's password.
    pub(super) secret: Option<String>,
}

pub(super) struct Typed {
    pub(super) text: String,
    /// Whether it is new to the site, and its field would take more.
    pub(super) may_vary: bool,
    /// Whether a page has shown it after a write.
    pub(super) was_saved: bool,
    /// Whether it was gone after a later write.
    pub(super) was_removed: bool,
}

/// How a typed text goes into the test.
pub(super) enum Text {
    Template(String),
    Secret,
}

#[derive(Default)]
pub(super) struct Transcript {
    pub(super) entries: Vec<Entry>,
}

impl Transcript {
    pub(super) fn push(&mut self, step: Step) -> &mut Entry {
        let (element, words) = Default::default();
        self.entries.push(Entry { step, element, words, typed: None, secret: None });
        let last = self.entries.len() - 1;
        &mut self.entries[last]
    }

    /// Adds assertions to the group that the steps end with, or begins one.
    pub(super) fn expect(&mut self, new: Vec<Assertion>) {
        match self.entries.last_mut().map(|entry| &mut entry.step) {
            Some(Step::Expect { assertions, .. }) => {
                let new = Vec::from_iter(new.into_iter().filter(|it| !assertions.contains(it)));
                assertions.extend(new);
            }
            _ if new.is_empty() => {}
            _ => drop(self.push(Step::expect(new))),
        }
    }

    /// Adds a gesture on an element. Keystrokes in one field become one step, with its last text.
    pub(super) fn add(
        &mut self,
        gesture: &Gesture,
        target: Target,
        text: Text,
        to: Option<Target>,
    ) {
        let (id, words) =
            gesture.element.as_ref().map(|it| (it.id.clone(), it.words.clone())).unzip();
        let (id, words) = (id.unwrap_or_default(), words.unwrap_or_default());
        let (value, secret) = match text {
            Text::Template(template) => (template, None),
            Text::Secret => (format!("${{env.{PASSWORD_VARIABLE}}}"), Some(gesture.value.clone())),
        };
        let step = match (gesture.kind, to) {
            (GestureKind::RightClick, _) => Step::right_click(target),
            (GestureKind::Hover, _) => Step::hover(target),
            (GestureKind::Drag, Some(to)) => Step::drag(target, to),
            (GestureKind::Check, _) => Step::check(target),
            (GestureKind::Uncheck, _) => Step::uncheck(target),
            (GestureKind::Fill, _) => Step::fill(target, value),
            (GestureKind::Select, _) => Step::select(target, value),
            (GestureKind::Press, _) => Step::press(target, gesture.value.clone()),
            (GestureKind::Upload, _) => Step::upload_sample(target, sample_name(&gesture.value)),
            _ => Step::click(target),
        };
        while self
            .entries
            .last()
            .is_some_and(|last| last.element == id && supersedes(&step, &last.step, gesture))
        {
            self.entries.pop();
        }
        let is_plain =
            gesture.kind == GestureKind::Fill && secret.is_none() && !gesture.is_password;
        let typed = is_plain.then(|| Typed {
            text: gesture.value.trim().to_owned(),
            may_vary: gesture.room >= ROOM_FOR_RANDOM,
            was_saved: false,
            was_removed: false,
        });
        self.entries.push(Entry { step, element: id, words, typed, secret });
    }

    /// Takes out the last assertion or step.
    pub(super) fn undo(&mut self) {
        match self.entries.last_mut().map(|entry| &mut entry.step) {
            Some(Step::Expect { assertions, .. }) if assertions.len() > 1 => drop(assertions.pop()),
            _ => drop(self.entries.pop()),
        }
    }

    /// Makes one double click of the clicks on an element that the steps end with.
    pub(super) fn double_click(&mut self, element: &str) {
        let is_its_click =
            |it: &mut Entry| it.element == element && matches!(it.step, Step::Click { .. });
        let Some(second) = self.entries.pop_if(is_its_click) else { return };
        let mut first = self.entries.pop_if(is_its_click).unwrap_or(second);
        first.step = first.step.target().cloned().map_or(first.step, Step::double_click);
        self.entries.push(first);
    }

    /// Makes an upload of the click that has opened a file chooser.
    pub(super) fn upload(&mut self, accept: &str) {
        if let Some(Entry { step, .. }) = self.entries.last_mut()
            && let Step::Click { target, .. } = step
        {
            *step = Step::upload_sample(target.clone(), sample_name(accept));
        }
    }

    /// Adds the answer to a dialog to the step that opened it. Only a click can say more than "OK", so
    /// any other step that got another answer is taken out, and returned.
    pub(super) fn answer(&mut self, gesture: &Gesture, text: Text) -> Option<Step> {
        let at = self.entries.iter().rposition(|it| !matches!(it.step, Step::Expect { .. }))?;
        let Entry { step, secret, .. } = &mut self.entries[at];
        match (step, text) {
            (Step::Click { dialog, .. }, _) if !gesture.accepted => {
                *dialog = Some(DialogAnswer::Dismiss)
            }
            _ if gesture.accepted && gesture.value.is_empty() => {}
            (Step::Click { prompt_text, .. }, Text::Template(text)) => *prompt_text = Some(text),
            (Step::Click { .. }, Text::Secret) => *secret = Some(gesture.value.clone()),
            _ => return Some(self.entries.remove(at).step),
        }
        None
    }

    /// The texts that were typed and saved, each with a template that differs in every run.
    pub(super) fn offers(&self) -> Vec<(String, String)> {
        let mut offers = Vec::new();
        for typed in self.entries.iter().filter_map(|entry| entry.typed.as_ref()) {
            let text = escape_template(&typed.text);
            let template = match text.split_once('@') {
                Some((name, host)) if !text.contains(' ') => format!("{name}${{random}}@{host}"),
                _ if text.contains(' ') => format!("{text} ${{random}}"),
                _ => format!("{text}${{random}}"),
            };
            // A code may have to fit a pattern, so it varies only if it would otherwise be there twice.
            let is_fit = is_a_name(&typed.text) || (is_a_code(&typed.text) && !typed.was_removed);
            if is_fit
                && typed.may_vary
                && typed.was_saved
                && offers.iter().all(|(known, _)| *known != text)
            {
                offers.push((text, template));
            }
        }
        offers
    }

    /// The steps, with templates in the place of these texts, and the variable of each secret with its
    /// value. No variable is one that the text `site` refers to.
    pub(super) fn steps(
        &self,
        varied: &[(String, String)],
        site: &str,
    ) -> (Vec<Step>, Vec<(String, String)>) {
        let (mut steps, mut variables) = (Vec::new(), Vec::<(String, String)>::new());
        for (at, entry) in self.entries.iter().enumerate() {
            let typed_so_far = self.entries[..=at].iter().filter_map(|entry| entry.typed.as_ref());
            let typed_so_far =
                Vec::from_iter(typed_so_far.map(|typed| escape_template(&typed.text)));
            let mut known = Vec::from_iter(varied.iter().filter(|it| typed_so_far.contains(&it.0)));
            known.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
            let mut json = serde_json::json!(entry.step);
            replace_in(&mut json, &known);
            if let Some(secret) = &entry.secret {
                let place = variables.iter().position(|(_, value)| value == secret);
                let place = place.unwrap_or_else(|| {
                    let numbered = (2..).map(|number| format!("{PASSWORD_VARIABLE}_{number}"));
                    let names = [PASSWORD_VARIABLE.to_owned()].into_iter().chain(numbered);
                    let mut free = names.filter(|name| !site.contains(&format!("${{env.{name}}}")));
                    variables.push((free.nth(variables.len()).unwrap_or_default(), secret.clone()));
                    variables.len() - 1
                });
                let key = if json["action"] == "click" { "promptText" } else { "value" };
                json[key] = format!("${{env.{}}}", variables[place].0).into();
            }
            steps.push(serde_json::from_value(json).unwrap_or_else(|_| entry.step.clone()));
        }
        (steps, variables)
    }
}

/// Whether a step makes the one before it, on the same element, needless.
fn supersedes(new: &Step, last: &Step, gesture: &Gesture) -> bool {
    match (new, last) {
        (Step::Fill { .. }, Step::Fill { .. } | Step::Click { .. })
        | (Step::Select { .. }, Step::Select { .. }) => true,
        (Step::Click { .. }, Step::Click { .. }) => gesture.is_field,
        _ => false,
    }
}

/// Whether a text is more than a number or a short code, which a suffix would make invalid.
fn is_a_name(text: &str) -> bool {
    let weight = |letter: char| if letter.is_ascii() { 1 } else { 2 };
    let letters: usize = text.chars().filter(|letter| letter.is_alphabetic()).map(weight).sum();
    letters >= 4 && !text.contains('\n') && !text.contains("://")
}

/// Whether a text is like `ZC-9001`.
fn is_a_code(text: &str) -> bool {
    text.len() >= 5
        && text.starts_with(|sign: char| sign.is_ascii_alphabetic())
        && text.chars().all(|sign| sign.is_ascii_alphanumeric() || "-_".contains(sign))
}

/// The name of a sample file that a field with this `accept` takes.
pub(super) fn sample_name(accept: &str) -> String {
    let first = accept.split(',').next().unwrap_or_default().trim().to_lowercase();
    let ending = match first.rsplit(['.', '/']).next().unwrap_or_default() {
        "jpeg" => "jpg",
        "*" if first.starts_with("image") => "png",
        ending
            if (1..=5).contains(&ending.len())
                && ending != "plain"
                && ending.chars().all(char::is_alphanumeric) =>
        {
            ending
        }
        _ => "txt",
    };
    format!("sample.{ending}")
}

/// Replaces texts in all the templates of a step. The longest come first, and no replacement is looked at again.
fn replace_in(json: &mut Value, texts: &[&(String, String)]) {
    fn replaced(template: &str, texts: &[&(String, String)]) -> String {
        let Some(((text, new), others)) = texts.split_first().map(|(first, rest)| (*first, rest))
        else {
            return template.to_owned();
        };
        Vec::from_iter(template.split(text.as_str()).map(|part| replaced(part, others))).join(new)
    }
    match json {
        Value::String(template) if !template.starts_with("${") => {
            *template = replaced(template, texts)
        }
        Value::Array(items) => items.iter_mut().for_each(|item| replace_in(item, texts)),
        Value::Object(fields) => {
            let are_words = |key: &str| {
                !["action", "type", "role", "css", "key", "testId", "label", "placeholder"]
                    .contains(&key)
            };
            fields
                .iter_mut()
                .filter(|(key, _)| are_words(key))
                .for_each(|(_, it)| replace_in(it, texts));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fill(transcript: &mut Transcript, field: &str, value: &str, is_password: bool) {
        let element = json!({"id": field, "words": "", "targets": [], "hasFrames": false});
        let gesture = json!({"kind": "fill", "element": element, "value": value, "room": 99, "isPassword": is_password});
        let text = if is_password { Text::Secret } else { Text::Template(value.to_owned()) };
        transcript.add(&serde_json::from_value(gesture).unwrap(), Target::label(field), text, None);
    }

    #[test]
    fn saved_names_vary_from_where_they_were_typed_and_each_secret_gets_a_variable() {
        let mut transcript = Transcript::default();
        transcript.push(Step::click(Target::text("Desk lamp")));
        for (field, value) in [
            ("Name", "D"),
            ("Name", "Desk"),
            ("Title", "Desk lamp"),
            ("Mail", "anna@a.test"),
            ("Unit", "kg"),
        ] {
            fill(&mut transcript, field, value, false);
        }
        for (field, value) in [("Old", "one-1"), ("New", "two-2"), ("Again", "two-2")] {
            fill(&mut transcript, field, value, true);
        }
        transcript.expect(vec![Assertion::text_visible("Desk lamp on Desk")]);
        transcript
            .entries
            .iter_mut()
            .flat_map(|it| &mut it.typed)
            .for_each(|it| it.was_saved = true);
        let (steps, variables) =
            transcript.steps(&transcript.offers(), "${env.RECORDED_PASSWORD_2}");
        insta::assert_snapshot!(Vec::from_iter(steps.iter().map(Step::to_string)).join("\n"));
        assert_eq!(Vec::from_iter(variables.iter().map(|it| it.1.as_str())), ["one-1", "two-2"]);
    }

    #[test]
    fn a_double_click_and_a_dialog_change_only_the_step_that_they_belong_to() {
        let answer = |accepted: bool, value: &str| {
            serde_json::from_value::<Gesture>(
                json!({"kind": "dialog", "accepted": accepted, "value": value}),
            )
            .unwrap()
        };
        let mut transcript = Transcript::default();
        for name in ["first", "second"] {
            name.clone_into(&mut transcript.push(Step::click(Target::text(name))).element);
        }
        transcript.double_click("background");
        assert_eq!(transcript.answer(&answer(true, "hunter-2"), Text::Secret), None);
        let ticked = transcript.push(Step::check(Target::label("All"))).step.clone();
        assert_eq!(
            transcript.answer(&answer(false, ""), Text::Template(String::new())),
            Some(ticked)
        );
        let steps = Vec::from_iter(transcript.steps(&[], "").0.iter().map(Step::to_string));
        let asked = "click text \"second\" and answer \"${env.RECORDED_PASSWORD}\"";
        assert_eq!(steps, ["click text \"first\"", asked]);
    }

    #[test]
    fn a_sample_is_of_a_kind_that_its_field_accepts() {
        let names =
            ["", "image/*", "image/jpeg,image/png", ".CSV, .xls", "application/pdf", "text/plain"];
        let endings = names.map(|accept| sample_name(accept).split_off("sample.".len()));
        assert_eq!(endings, ["txt", "png", "jpg", "csv", "pdf", "txt"]);
    }
}
