//! Values for every field of a record, optional ones too, and finding those that the API accepts.

use std::collections::VecDeque;

use e2e_config::Request;
use e2e_values::words::{folded, is_listed, terms};
use e2e_values::{Kind, samples};
use e2e_vocabulary::List;
use serde_json::{Value, json};

use super::resource::Resource;
use super::{Explorer, Outcome};
use crate::catalogue::Place;
use crate::input::Input;
use crate::maker::refusal::refusal_of;
use crate::plan::{Binding, ValueSource};
use crate::source::names_an_id;

/// The most records that are made to find the values for one operation.
const MOST_TRIES: usize = 20;
const MOST_FIELDS: usize = 60;
/// It shows a text that is cut short, escaped or stored in the wrong encoding.
const SENTENCES: &str = " é 中文 R&D's. Made by agent-e2e, to check that this text is saved whole and comes back the same as it was sent.";

/// Inputs that are sent together or not at all, with their values. The best come first.
pub(super) type Choice = VecDeque<Vec<Binding>>;

impl Explorer<'_> {
    /// A choice for each field of an operation's body that holds a plain value and that `is_open`.
    /// The values differ from those of `record`, and with `round` from those of the other rounds.
    pub(super) fn choices(
        &self,
        at: usize,
        record: &Value,
        round: usize,
        is_open: impl Fn(&Input) -> bool,
    ) -> Vec<Choice> {
        let inputs = self.api.inputs(at);
        let is_plain = |input: &&Input| {
            let is_an_id = names_an_id(input.key()) && folded(input.key()).ends_with("id");
            let may_refer =
                matches!(input.schema.kind, Kind::Integer | Kind::Any) && input.min_items.is_some();
            // Nobody can tell what these take, and a server that stores a wrong value may then fail to read it.
            let is_a_word =
                |key: &str| terms(key).last().is_some_and(|last| is_listed(List::EnumFields, last));
            let mut keys = input.json_path.iter().flatten();
            let is_unknown = match input.schema.kind {
                Kind::Any | Kind::Object if input.json_path.len() > 1 => true,
                Kind::String
                    if input.schema.choices.is_empty()
                        && input.schema.example.is_none()
                        && is_a_word(input.key()) =>
                {
                    true
                }
                _ => input.json_path.len() > 1 && keys.next().is_some_and(|outer| is_a_word(outer)),
            };
            input.place == Place::Body
                && !is_unknown
                && !input.json_path.is_empty()
                && !matches!(input.schema.kind, Kind::File | Kind::Array)
                && !inputs.iter().any(|other| other.is_inside(&input.name))
                && !(is_an_id || may_refer || input.is_untouched())
                && self.api.candidates(at, input, false).is_empty()
        };
        let values_of =
            |input: &Input, number: usize| values(input, record.get(input.key()), round, number);
        let mut choices = Vec::new();
        for (number, input) in
            inputs.iter().filter(is_plain).filter(|it| is_open(it)).take(MOST_FIELDS).enumerate()
        {
            // An optional object is sent with all that it requires.
            let siblings = inputs.iter().filter(|it| {
                it.needed_by.as_ref().is_some_and(|outer| input.is_inside(outer)) && *it != input
            });
            let siblings = siblings.map(|it| {
                Some(Binding::fixed(
                    it,
                    values_of(Some(&it).filter(|it| is_plain(it))?, 0).into_iter().next()?,
                ))
            });
            let Some(siblings) = siblings.collect::<Option<Vec<_>>>() else { continue };
            let each = values_of(input, number)
                .into_iter()
                .map(|value| [vec![Binding::fixed(input, value)], siblings.clone()].concat());
            choices.push(each.collect());
        }
        choices.retain(|choice: &Choice| !choice.is_empty());
        choices
    }

    /// The most of the choices with which the steps pass. All are tried at once, and then those
    /// apart that a refusal names, or else each half.
    pub(super) async fn accepted(
        &self,
        resource: &Resource<'_>,
        (at, choices): (usize, Vec<Choice>),
        steps: impl Fn(&[Binding]) -> Vec<Request>,
        outcome: &mut Outcome,
    ) -> Vec<Binding> {
        let (mut kept, mut groups) = (Vec::new(), vec![choices]);
        for _ in 0..MOST_TRIES {
            groups.retain(|group| !group.is_empty());
            let Some(mut group) = groups.pop().filter(|_| self.stop_reason().is_none()) else {
                break;
            };
            let tried =
                [kept.clone(), group.iter().filter_map(Choice::front).flatten().cloned().collect()]
                    .concat();
            let trial = self.write(resource, &steps(&tried), outcome).await;
            if !trial.left_behind.is_empty() {
                break;
            } else if trial.has_passed() {
                kept = tried;
                continue;
            }
            let refusal = trial
                .calls
                .last()
                .filter(|call| !call.succeeded)
                .map(|call| refusal_of(call, &trial.values).1);
            let is_named = |choice: &mut Choice| {
                let input =
                    choice.front().and_then(|bindings| bindings.first()).map(|it| &it.input);
                refusal.as_ref().zip(input).is_some_and(|(refusal, input)| {
                    let outermost = Input::undocumented(
                        input.name.split('.').next().unwrap_or_default(),
                        Place::Body,
                        false,
                    );
                    let sent = trial.calls.last().and_then(|call| call.sent.get(&input.name));
                    [input, &outermost].iter().any(|it| refusal.about(&it.field(), sent).is_some())
                })
            };
            let is_alone = group.len() == 1;
            let mut refused =
                Vec::from_iter(group.extract_if(.., |choice| is_alone || is_named(choice)));
            if refused.is_empty() {
                let half = group.split_off(group.len() / 2);
                groups.extend([half, group]);
                continue;
            }
            for bindings in
                refused.iter_mut().filter_map(Choice::pop_front).filter(|_| trial.status() >= 500)
            {
                outcome.findings.extend(bindings.first().map(|it| {
                    (at, format!("it answers {} to a value of {}", trial.status(), it.input.name))
                }));
            }
            refused.retain(|choice| !choice.is_empty());
            groups.extend([refused, group]);
        }
        kept
    }
}

/// Gives these inputs a short text in place of a long one. Says whether any had one.
pub(super) fn shorten(bindings: &mut [Binding], names: &[String]) -> bool {
    let mut has_changed = false;
    for binding in bindings.iter_mut().filter(|binding| names.contains(&binding.input.name)) {
        if let ValueSource::Fixed(Value::String(text)) = &mut binding.source
            && let Some(short) = text.strip_suffix(SENTENCES)
        {
            (*text, has_changed) = (short.to_owned(), true);
        }
    }
    has_changed
}

/// Values that differ from `present` and from those of other fields, so that a mix-up shows.
fn values(input: &Input, present: Option<&Value>, round: usize, number: usize) -> Vec<Value> {
    let mut field = input.field();
    let is_listed = !field.choices.is_empty();
    let usual = std::mem::take(&mut field.examples);
    let noun = format!("{}{}", if round == 0 { "" } else { "new" }, input.key());
    let mut all = samples(&field, &noun);
    let fits = |value: &f64| {
        field.min.is_none_or(|least| *value >= least) && field.max.is_none_or(|most| *value <= most)
    };
    match field.kind {
        _ if is_listed => all.reverse(),
        Kind::Boolean => all = vec![json!(true), json!(false)],
        Kind::Object => all = vec![json!({ "e2e": format!("{}-${{random}}", folded(&noun)) })],
        Kind::Integer | Kind::Number
            if field.multiple_of.is_none() && all.first().is_some_and(Value::is_number) =>
        {
            let whole = (3 + number + 20 * round) as f64;
            let own = [(field.kind == Kind::Number).then_some(whole + 0.25), Some(whole)]
                .into_iter()
                .flatten()
                .filter(fits);
            all.splice(
                0..0,
                own.map(|it| if it.fract() == 0.0 { json!(it as i64) } else { json!(it) }),
            );
        }
        Kind::String | Kind::Any => {
            let first = all.first().and_then(Value::as_str).unwrap_or_default().to_owned();
            let has_room = field.max.is_none_or(|most| most > 200.0) && field.pattern.is_none();
            if input.is_long_text() && first.ends_with("-${random}") && has_room {
                all.insert(0, format!("{first}{SENTENCES}").into());
            } else if round > 0 {
                // Dates, colours and addresses have one usual sample.
                let other = first
                    .replace("-01-02", "-03-04")
                    .replace("3366cc", "cc6633")
                    .replace("${random}@", "${random}n@");
                all.insert(0, other.replace("invalid/", "invalid/new/").into());
            }
            all.truncate(2);
            all.extend(
                usual
                    .iter()
                    .filter(|it| it.is_string() && !names_an_id(input.key()))
                    .map(e2e_values::literal),
            );
        }
        _ => {}
    }
    all.dedup();
    all.retain(|value| Some(value) != present);
    all.truncate(if field.kind == Kind::Boolean { 1 } else { 3 });
    all
}
