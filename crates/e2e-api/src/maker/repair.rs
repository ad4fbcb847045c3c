//! What could be changed about a refused call, the likeliest first.

use e2e_config::spelled;
use e2e_steps::Values;
use serde_json::{Map, Value};

use super::complaint::{Complaint, choices_in, limits_in};
use super::{Maker, Reading};
use crate::catalogue::Place;
use crate::input::Input;
use crate::notes::Rule;
use crate::plan::{Bound, Node, Origin};
use crate::sample::samples;
use crate::schema::Kind;
use crate::source::{Take, prefix_of};
use crate::words::{brief, folded};
use crate::{Api, Lesson};

/// The most alternatives of one kind for one input.
const FEW: usize = 2;
const CENTS: [&str; 4] = ["cent", "minor unit", "单位为分", "以分"];
const ABSENT: [&str; 7] =
    ["empty", "not found", "not exist", "couldn't be found", "no such", "不存在", "为空"];
const MALFORMED: [&str; 6] = ["invalid", "not valid", "illegal", "无效", "不合法", "格式"];
const TAKEN: [&str; 5] = ["already exist", "taken", "duplicate", "已存在", "重复"];
/// Options by which a record begins with some content.
const FILLING: [&str; 5] = ["init", "initialize", "initialise", "seed", "populate"];
/// Each action, and the one that undoes or ends it.
const PAIRS: [(&str, &str); 7] = [
    ("start", "stop"),
    ("open", "close"),
    ("pause", "resume"),
    ("enable", "disable"),
    ("submit", "approve"),
    ("submit", "reject"),
    ("pay", "refund"),
];
/// What a message calls a record after an action.
const PARTICIPLES: [(&str, &str); 9] = [
    ("pay", "paid"),
    ("payment", "paid"),
    ("pay", "支付"),
    ("payment", "支付"),
    ("ship", "发货"),
    ("send", "sent"),
    ("approve", "审核"),
    ("submit", "提交"),
    ("publish", "上架"),
];

struct Repair<'a> {
    maker: &'a Maker,
    api: &'a Api,
    node: &'a Node,
    complaint: &'a Complaint,
    /// The refusal, for the lessons' notes.
    because: String,
    lessons: Vec<Lesson>,
}

impl Maker {
    pub(super) fn adjustments(
        &self,
        api: &Api,
        at: usize,
        complaint: &Complaint,
        values: &Values,
    ) -> Vec<Lesson> {
        let node = &self.plan.nodes[at];
        let because =
            format!("{} {}", complaint.status, brief(&values.mask(&complaint.text()), 160));
        let mut repair = Repair { maker: self, api, node, complaint, because, lessons: Vec::new() };
        let named: Vec<_> = node
            .bound
            .iter()
            .filter_map(|bound| {
                Some((bound, complaint.about(&bound.input, repair.value_of(bound).as_ref())?))
            })
            .collect();
        let in_body = |(bound, _): &&(&Bound, String)| bound.input.place != Place::Path;

        repair.add_what_is_named();
        named.iter().filter(in_body).for_each(|(bound, message)| repair.change(bound, message));
        // A value that a person gave is theirs to correct.
        if named.iter().filter(in_body).any(|(bound, _)| bound.is_given())
            || complaint.status == 405
        {
            return repair.lessons;
        }
        repair.call_something_first();
        repair.make_records_differently();
        if named.iter().filter(in_body).count() == 0 && complaint.says(&MALFORMED) {
            let is_made = |bound: &&Bound| matches!(bound.origin, Origin::Made { .. });
            node.bound.iter().filter(is_made).for_each(|bound| repair.make_anew(bound));
        }
        let is_about_rights = complaint.status == 403 && !complaint.says(&["''", "\"\"", "empty"]);
        if !is_about_rights && repair.concerns_only_our_records() {
            repair.add_what_is_optional();
        }
        let is_suspect = |bound: &&Bound| {
            bound.record().is_some()
                && (complaint.status == 404
                    || complaint.says(&ABSENT)
                    || complaint.says(&["invalid", "无效"]))
        };
        node.bound
            .iter()
            .rev()
            .filter(is_suspect)
            .for_each(|bound| repair.take_another_value(bound));
        node.bound
            .iter()
            .filter(|bound| bound.record().is_some())
            .for_each(|bound| repair.use_another_source(bound, false));
        repair.lessons
    }
}

impl Repair<'_> {
    fn propose(&mut self, what: String, rules: Vec<Rule>, after: Option<String>) {
        let is_new =
            self.lessons.iter().all(|known| (&known.rules, &known.after) != (&rules, &after));
        if is_new && (!rules.is_empty() || after.is_some()) {
            let operation = self.api.operations()[self.node.at].key.clone();
            self.lessons.push(Lesson {
                operation,
                note: format!("{what} (else: {}).", self.because.trim_end_matches(['.', ' '])),
                rules,
                after,
            });
        }
    }

    /// The rule in force for an input, to build on.
    fn rule(&self, bound: &Bound) -> Rule {
        let mut rule = Rule::sending(&bound.input.name);
        if let Origin::Record { node, why: "a rule", .. } = &bound.origin {
            rule.from = Some(self.api.operations()[self.maker.plan.nodes[*node].at].key.clone());
        }
        let known = self
            .api
            .notebook
            .get(&self.api.operations()[self.node.at].key)
            .and_then(|notes| notes.rule(&rule.input));
        Rule {
            with: known.map(|known| known.with.clone()).unwrap_or_default(),
            times: known.and_then(|known| known.times),
            ..rule
        }
    }

    fn value_of(&self, bound: &Bound) -> Option<Value> {
        let sent = &self.maker.calls.last()?.sent;
        let found = bound
            .input
            .way
            .iter()
            .try_fold(sent, |at, turn| turn.as_ref().map_or(at.get(0), |key| at.get(key)))?;
        Some(found.get(0).unwrap_or(found).clone())
    }

    fn unsent(&self) -> impl Iterator<Item = &Input> {
        let is_sent = |input: &Input| {
            self.node.bound.iter().any(|bound| {
                bound.input.name == input.name
                    || bound.input.is_inside(&input.name)
                    || input.is_inside(&bound.input.name)
            })
        };
        self.api
            .inputs(self.node.at)
            .iter()
            .filter(move |input| !is_sent(input) && input.place != Place::Header)
    }

    /// The rule that sends an input, from its likeliest source.
    fn sending(&self, input: &Input) -> Rule {
        let guess = self
            .api
            .candidates(self.node.at, input, true)
            .into_iter()
            .next()
            .filter(|_| self.api.candidates(self.node.at, input, false).is_empty());
        let from = guess.as_ref().map(|guess| self.api.operations()[guess.operation].key.clone());
        Rule { from, take: guess.and_then(|guess| guess.take), ..Rule::sending(&input.name) }
    }

    fn send_all(&mut self, rules: Vec<Rule>) {
        let names: Vec<_> = rules.iter().map(|rule| rule.input.as_str()).collect();
        self.propose(format!("{} must be sent", names.join(" and ")), rules, None);
    }

    fn add_what_is_named(&mut self) {
        let is_reachable = |input: &&Input| {
            input.way.len() == 1
                || input.name.rsplit_once('.').is_some_and(|(outer, _)| {
                    self.node.bound.iter().any(|bound| bound.input.is_inside(outer))
                })
        };
        let named: Vec<_> = self
            .unsent()
            .filter(is_reachable)
            .filter(|input| {
                input.schema.kind != Kind::Boolean
                    || self.complaint.says(&["must", "required", "必须"])
            })
            .filter_map(|input| Some((input, self.complaint.about(input, None)?)))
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
            self.api.inputs(self.node.at).iter().any(|input| {
                folded(input.key()).starts_with(&folded(name))
                    || folded(&input.name) == folded(name)
            }) || self.node.bound.iter().any(|bound| bound.input.name == *name)
        };
        let undocumented = self
            .complaint
            .missing()
            .into_iter()
            .filter(|name| !is_known(name))
            .map(|name| Rule::sending(&name))
            .collect();
        [plain, sourced, undocumented].into_iter().for_each(|rules| self.send_all(rules));
    }

    /// Other values for an input that the refusal names.
    fn change(&mut self, bound: &Bound, message: &str) {
        let (input, name, sent) = (&bound.input, &bound.input.name, self.value_of(bound));
        let about = format!("{message} {}", input.schema.description).to_lowercase();
        if let Origin::Given { value, times: None, .. } = &bound.origin {
            if value.is_number()
                && CENTS.iter().any(|word| about.contains(word) && !about.contains("percent"))
            {
                self.propose(
                    format!("{name} is in cents"),
                    vec![Rule { times: Some(100), ..self.rule(bound) }],
                    None,
                );
            }
            return;
        }
        if bound.is_given() {
            return;
        }
        if bound.record().is_some() {
            if self.complaint.says(&TAKEN) {
                self.make_anew(bound);
            }
            self.take_another_value(bound);
            return self.use_another_source(bound, true);
        }
        let is_number = matches!(input.schema.kind, Kind::Integer | Kind::Number)
            || (input.schema.kind == Kind::Any && about.contains("integer"));
        let choices = choices_in(message);
        let typed = |text: &String| {
            serde_json::from_str::<Value>(text)
                .ok()
                .filter(|value| value.is_number() && input.schema.kind != Kind::String)
                .unwrap_or(text.as_str().into())
        };
        for choice in choices
            .iter()
            .map(typed)
            .filter(|choice| Some(choice) != sent.as_ref() && (choice.is_number() || !is_number))
            .take(FEW)
        {
            self.propose(
                format!("{name} is one of {}", choices.join(", ")),
                vec![Rule { value: Some(choice), ..self.rule(bound) }],
                None,
            );
        }
        self.use_another_source(bound, true);
        let limits =
            limits_in(message).into_iter().chain([1]).filter(|_| is_number).map(Value::from);
        for limit in limits.filter(|limit| Some(limit) != sent.as_ref()).take(FEW + 1) {
            self.give(bound, limit);
        }
        self.make_anew(bound);
        if !input.required {
            self.propose(
                format!("{name} must be left out"),
                vec![Rule { omit: true, ..Rule::sending(name) }],
                None,
            );
        }
    }

    /// Generated values of other forms.
    fn make_anew(&mut self, bound: &Bound) {
        let is_in_use = |value: &Value| matches!(&bound.origin, Origin::Made { template, .. } | Origin::Fixed(template) if template == value);
        let others =
            samples(&bound.input, &self.node.name).into_iter().filter(|other| !is_in_use(other));
        others.take(FEW + 1).for_each(|value| self.give(bound, value));
    }

    fn give(&mut self, bound: &Bound, value: Value) {
        let what = format!("{} takes a value such as {}", bound.input.name, spelled(&value));
        self.propose(what, vec![Rule { value: Some(value), ..self.rule(bound) }], None);
    }

    /// Another field of the same record, or a part of this one.
    fn take_another_value(&mut self, bound: &Bound) {
        let Origin::Record { node, take, .. } = &bound.origin else { return };
        let (source, done) =
            (&self.maker.plan.nodes[*node], &self.maker.done[self.maker.order[*node]]);
        let prefix = prefix_of(&self.api.operations()[self.node.at].path, &bound.input.name);
        let was_read_there = matches!(done.reading, Reading::Confirmed(_))
            && source
                .reader
                .as_ref()
                .is_some_and(|reader| self.api.profiles[reader.at].shape.starts_with(&prefix));
        if bound.input.place == Place::Path && was_read_there {
            return;
        }
        let current =
            self.maker.taken(*node, take).map(|value| spelled(&value)).unwrap_or_default();
        let digits = (take.regex.is_none()
            && current.ends_with(|c: char| c.is_ascii_digit())
            && current.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-')
            && !current.contains(' '))
        .then(|| take.digits(&bound.input));
        let is_other = |other: &Take| {
            self.maker.taken(*node, other).is_some_and(|value| spelled(&value) != current)
        };
        // A wrong number may be the id of someone else's record.
        let is_inside_ours = self
            .node
            .in_path()
            .take_while(|outer| outer.input != bound.input)
            .any(|outer| outer.record().is_some());
        let only_reads = self.api.operations()[self.node.at].is_read()
            || (self.api.profiles[self.node.at].creates && bound.input.place != Place::Path);
        let is_safe = |other: &Take| {
            only_reads
                || is_inside_ours
                || self
                    .maker
                    .taken(*node, other)
                    .is_some_and(|value| super::confirming::is_unique(&value))
        };
        let others = self
            .maker
            .real_takes(self.api, *node, &bound.input)
            .into_iter()
            .filter(is_other)
            .filter(is_safe)
            .take(FEW);
        for other in digits.into_iter().chain(others).collect::<Vec<_>>() {
            let part = if other.regex.is_some() { "the digits at the end of " } else { "" };
            let what = format!(
                "{} is {part}{} of the answer to {}",
                bound.input.name,
                other.place,
                self.api.operations()[source.at].key
            );
            self.propose(
                what,
                vec![Rule { take: Some(other.place), regex: other.regex, ..self.rule(bound) }],
                None,
            );
        }
    }

    fn use_another_source(&mut self, bound: &Bound, guessing: bool) {
        let in_use = bound.record().map(|node| self.maker.plan.nodes[node].at);
        let siblings: Vec<_> = self
            .node
            .bound
            .iter()
            .filter(|other| {
                other.input == bound.input || (in_use.is_some() && other.record() == bound.record())
            })
            .collect();
        let candidates = self.api.candidates(self.node.at, &bound.input, guessing).into_iter();
        let others = candidates.filter(|other| {
            Some(other.operation) != in_use && !self.api.operations()[other.operation].deprecated
        });
        for other in others.take(if guessing { FEW } else { 1 }) {
            let from = self.api.operations()[other.operation].key.clone();
            let rules = siblings
                .iter()
                .map(|own| Rule {
                    from: Some(from.clone()),
                    take: other.take.clone(),
                    ..self.rule(own)
                })
                .collect();
            self.propose(format!("{} comes from {from}", bound.input.name), rules, None);
        }
    }

    /// An action on the same records that the refusal mentions, or that this one undoes.
    fn call_something_first(&mut self) {
        let (api, own) = (self.api, &self.api.profiles[self.node.at]);
        let records: Vec<_> =
            self.node.needs().map(|node| self.maker.plan.nodes[node].at).collect();
        for (at, other) in api.profiles.iter().enumerate().filter(|(at, _)| {
            *at != self.node.at && ["POST", "PUT"].contains(&&*api.operations()[*at].method)
        }) {
            let (Some(verb), Some(ours)) = (other.noun.last(), own.noun.last()) else { continue };
            let stem = verb.trim_end_matches('e');
            let is_mentioned = [
                format!("{stem}ed"),
                format!("{verb}{}ed", verb.chars().last().unwrap_or_default()),
            ]
            .iter()
            .any(|done| self.complaint.has_term(done))
                || PARTICIPLES
                    .iter()
                    .any(|(action, done)| action == verb && self.complaint.says(&[done]));
            let is_undone = ours.strip_prefix("un") == Some(verb) || PAIRS.contains(&(verb, ours));
            let is_about_ours = || {
                api.inputs(at).iter().filter(|input| input.required).any(|input| {
                    api.candidates(at, input, false)
                        .first()
                        .is_some_and(|best| records.contains(&best.operation))
                })
            };
            if (is_mentioned || is_undone)
                && !self.complaint.says(&["already", "已经"])
                && self.concerns_only_our_records()
                && is_about_ours()
            {
                let key = api.operations()[at].key.clone();
                self.propose(format!("{key} must come first"), Vec::new(), Some(key));
            }
        }
    }

    /// An option of a record that the refusal mentions, or one that gives an empty record some content.
    fn make_records_differently(&mut self) {
        for bound in self.node.bound.iter().rev() {
            let Some(source) = bound.record().map(|node| &self.maker.plan.nodes[node]) else {
                continue;
            };
            let options = self.api.inputs(source.at).iter().filter(|option| {
                option.schema.kind == Kind::Boolean
                    && option.way.len() == 1
                    && source.bound.iter().all(|set| set.input.name != option.name)
            });
            let is_wanted = |option: &&Input| {
                (option.has_word(&FILLING) && self.complaint.says(&ABSENT))
                    || (self.complaint.about(option, None).is_some()
                        && !option.has_word(&["admin", "superuser", "staff", "notify"]))
            };
            let is_first_use = self
                .node
                .bound
                .iter()
                .rfind(|other| other.record() == bound.record())
                .is_some_and(|last| last.input == bound.input);
            for option in options.filter(is_wanted).filter(|_| is_first_use).take(FEW) {
                let mut with: Map<_, _> = source
                    .bound
                    .iter()
                    .filter_map(|set| match &set.origin {
                        Origin::Fixed(Value::Bool(true)) => {
                            Some((set.input.name.clone(), true.into()))
                        }
                        _ => None,
                    })
                    .collect();
                with.insert(option.name.clone(), true.into());
                self.propose(
                    format!(
                        "The {} must be made with {}",
                        self.api.profiles[source.at].name(),
                        option.name
                    ),
                    vec![Rule { with, ..self.rule(bound) }],
                    None,
                );
            }
        }
    }

    /// For a refusal that names nothing. No option is switched on, and no address is sent.
    fn add_what_is_optional(&mut self) {
        let is_plain = |input: &&Input| {
            input.place == Place::Body
                && input.way.len() == 1
                && !matches!(input.schema.kind, Kind::Boolean | Kind::Object | Kind::Array)
                && !input.has_word(&["url", "uri", "role", "admin"])
        };
        let (references, plain): (Vec<_>, Vec<_>) = self
            .unsent()
            .filter(is_plain)
            .partition(|input| !self.api.candidates(self.node.at, input, true).is_empty());
        let is_text = |input: &&&Input| {
            input.schema.kind == Kind::String && !input.schema.format.starts_with("date")
        };
        let rules = |inputs: Vec<&&Input>| {
            inputs.into_iter().map(|input| self.sending(input)).collect::<Vec<_>>()
        };
        let (single, lists): (Vec<&&Input>, Vec<&&Input>) =
            references.iter().partition(|input| input.many.is_none());
        let singly = lists.iter().chain(&single).take(2 * FEW).map(|input| rules(vec![input]));
        let groups = [
            rules(plain.iter().filter(is_text).collect()),
            rules(single.clone()),
            rules(plain.iter().collect()),
        ];
        let all: Vec<_> = groups.into_iter().chain(singly).collect();
        all.into_iter().for_each(|rules| self.send_all(rules));
    }

    fn concerns_only_our_records(&self) -> bool {
        let is_ours = |bound: &Bound| {
            bound
                .record()
                .is_some_and(|node| self.api.profiles[self.maker.plan.nodes[node].at].creates)
        };
        self.api.profiles[self.node.at].creates
            || self.node.in_path().any(is_ours)
            || (self.node.in_path().next().is_none() && self.node.bound.iter().any(is_ours))
    }
}
