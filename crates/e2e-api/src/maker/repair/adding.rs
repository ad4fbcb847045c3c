//! Repairs that send an input which was left out.

use e2e_values::words::folded;
use e2e_values::{Kind, choices_in};
use e2e_vocabulary::List;
use serde_json::Value;

use super::{MOST_ALTERNATIVES, Repair};
use crate::catalogue::Place;
use crate::input::{BODY, Input};
use crate::notes::Rule;

/// The most further alternatives of one `oneOf` that are tried.
const MOST_SCHEMAS: usize = 5;

impl Repair<'_> {
    fn unsent(&self) -> impl Iterator<Item = &Input> {
        let is_sent = |input: &Input| {
            self.node.bindings.iter().any(|binding| {
                binding.input.name == input.name
                    || binding.input.is_inside(&input.name)
                    || input.is_inside(&binding.input.name)
            })
        };
        self.api
            .inputs(self.node.operation)
            .iter()
            .filter(move |input| !is_sent(input) && input.place != Place::Header)
    }

    /// The rule that sends an input, from its likeliest source.
    fn sending(&self, input: &Input) -> Rule {
        let guess = self
            .api
            .candidates(self.node.operation, input, true)
            .into_iter()
            .next()
            .filter(|_| self.api.candidates(self.node.operation, input, false).is_empty());
        let from = guess.as_ref().map(|guess| self.api.key(guess.operation).clone());
        Rule { from, take: guess.and_then(|guess| guess.take), ..Rule::sending(&input.name) }
    }

    fn send_all(&mut self, rules: Vec<Rule>) {
        let names: Vec<_> = rules.iter().map(|rule| rule.input.as_str()).collect();
        self.propose(format!("{} must be sent", names.join(" and ")), rules, None);
    }

    /// Proposes sending the inputs that the refusal names and the call left out, documented or not.
    pub(super) fn add_what_is_named(&mut self) {
        let is_reachable = |input: &&Input| {
            input.json_path.len() == 1
                || input.name.rsplit_once('.').is_some_and(|(outer, _)| {
                    self.node.bindings.iter().any(|binding| binding.input.is_inside(outer))
                })
        };
        let named: Vec<_> = self
            .unsent()
            .filter(is_reachable)
            .filter(|input| {
                input.schema.kind != Kind::Boolean || self.refusal.says(List::RefusedDemand)
            })
            .filter_map(|input| Some((input, self.refusal.about(&input.field(), None)?)))
            .collect();
        let with_value = |(input, message): &(&Input, String)| Rule {
            value: choices_in(message)
                .into_iter()
                .next()
                .filter(|_| input.schema.choices.is_empty() && input.schema.kind == Kind::String)
                .map(Value::from)
                .or((input.schema.kind == Kind::Boolean).then_some(true.into())),
            ..Rule::sending(&input.name)
        };
        let plain: Vec<_> = named.iter().map(with_value).collect();
        let sourced = named.iter().map(|(input, _)| self.sending(input)).collect();
        let is_known = |name: &String| {
            self.api.inputs(self.node.operation).iter().any(|input| {
                folded(input.key()).starts_with(&folded(name))
                    || folded(&input.name) == folded(name)
            }) || self.node.bindings.iter().any(|binding| binding.input.name == *name)
        };
        let undocumented = self
            .refusal
            .missing()
            .into_iter()
            .filter(|name| !is_known(name))
            .map(|name| Rule::sending(&name))
            .collect();
        [plain, sourced, undocumented].into_iter().for_each(|rules| self.send_all(rules));
    }

    /// Proposes making the body, or an object in it, as each of its other alternatives.
    pub(super) fn try_other_alternatives(&mut self) {
        let is_sent = |name: &str| {
            name == BODY
                || self
                    .node
                    .bindings
                    .iter()
                    .any(|it| it.input.name == name || it.input.is_inside(name))
        };
        let choices =
            self.api.alternatives(self.node.operation).iter().filter(|(name, _)| is_sent(name));
        let each = choices
            .flat_map(|(name, count)| (2..=*count).take(MOST_SCHEMAS).map(move |at| (name, at)));
        for (name, at) in Vec::from_iter(each.filter(|_| self.concerns_only_our_records())) {
            let rule = Rule { alternative: Some(at), ..Rule::sending(name) };
            self.propose(format!("{name} is made as its alternative {at}"), vec![rule], None);
        }
    }

    /// Proposes switching on each of a few harmless options, for a refusal that asks for any one.
    pub(super) fn switch_on_one_option(&mut self) {
        let text = self.refusal.text().to_lowercase();
        let is_asked = self.refusal.says(List::RefusedDemand)
            && ["at least one", "至少"].iter().any(|it| text.contains(it));
        let options = self
            .unsent()
            .filter(|it| is_asked && it.schema.kind == Kind::Boolean && !it.is_untouched());
        for name in Vec::from_iter(options.take(MOST_ALTERNATIVES).map(|input| input.name.clone()))
        {
            let rule = Rule { value: Some(true.into()), ..Rule::sending(&name) };
            self.propose(format!("{name} must be switched on"), vec![rule], None);
        }
    }

    /// Proposes sending optional inputs, for a refusal that names none. No option is switched on,
    /// and no URL or role is sent.
    pub(super) fn add_what_is_optional(&mut self) {
        let is_plain = |input: &&Input| {
            input.place == Place::Body
                && input.json_path.len() == 1
                && !matches!(input.schema.kind, Kind::Boolean | Kind::Object | Kind::Array)
                && !input.has_word(&["url", "uri", "role", "admin"])
        };
        let (references, plain): (Vec<_>, Vec<_>) = self
            .unsent()
            .filter(is_plain)
            .partition(|input| !self.api.candidates(self.node.operation, input, true).is_empty());
        let is_text = |input: &&&Input| {
            input.schema.kind == Kind::String && !input.schema.format.starts_with("date")
        };
        let rules = |inputs: Vec<&&Input>| {
            inputs.into_iter().map(|input| self.sending(input)).collect::<Vec<_>>()
        };
        let (single, lists): (Vec<&&Input>, Vec<&&Input>) =
            references.iter().partition(|input| input.min_items.is_none());
        let singly =
            lists.iter().chain(&single).take(2 * MOST_ALTERNATIVES).map(|input| rules(vec![input]));
        let groups = [
            rules(plain.iter().filter(is_text).collect()),
            rules(single.clone()),
            rules(plain.iter().collect()),
        ];
        let all: Vec<_> = groups.into_iter().chain(singly).collect();
        all.into_iter().for_each(|rules| self.send_all(rules));
    }
}
