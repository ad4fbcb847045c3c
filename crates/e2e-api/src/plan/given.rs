//! The values that a goal gives: which input each is for, and whether that can hold it.

use e2e_config::spelled;
use e2e_values::Kind;
use e2e_values::words::{folded, terms};
use serde_json::Value;

use super::{Goal, Node, ValueSource, param_name};
use crate::api::Api;
use crate::error::ApiError;
use crate::input::{Input, named};
use crate::notes::Rule;
use crate::words::nearest;

/// The values that no call has taken yet.
#[derive(Clone, Default)]
pub(super) struct GivenValues {
    pub(super) left: Vec<(String, Value)>,
    /// Whether values must fit the schema. Those of a call that is meant to be refused need not.
    is_strict: bool,
}

impl GivenValues {
    pub(super) fn of(goal: &Goal) -> Self {
        Self { left: goal.set.clone().into_iter().collect(), is_strict: !goal.expects_refusal() }
    }

    /// Removes and returns the values for the call `name`: those whose key begins with that name
    /// and, if it is the goal's call, those that name one of its inputs.
    pub(super) fn take<'a>(
        &mut self,
        name: &str,
        is_goal: bool,
        inputs: &'a [Input],
    ) -> Vec<(&'a Input, Value)> {
        let mut taken = Vec::new();
        self.left.retain(|(key, value)| {
            let below = key
                .split_once('.')
                .filter(|(owner, _)| [folded(owner), terms(owner).concat()].contains(&folded(name)))
                .and_then(|(_, rest)| named(inputs, rest));
            // A key such as `product.id` is for the goal's call only if that has such a nested
            // input. Otherwise it is for the call that makes the product.
            let own = named(inputs, key)
                .filter(|input| is_goal && (!key.contains('.') || input.name.contains('.')));
            own.or(below).map(|input| taken.push((input, value.clone()))).is_none()
        });
        taken
    }

    pub(super) fn unused(&self) -> Vec<String> {
        self.left.iter().map(|(key, _)| key.clone()).collect()
    }

    /// Converts and checks a given value. One that refers to a variable is passed on unchecked.
    pub(super) fn source(
        &self,
        node: &str,
        input: &Input,
        value: Value,
        rule: Option<&Rule>,
    ) -> Result<ValueSource, String> {
        if value
            .to_string()
            .split("${")
            .skip(1)
            .any(|rest| rest.split('}').next().is_some_and(|inside| inside.contains("vars.")))
        {
            return Ok(ValueSource::Fixed(value));
        }
        let times = rule.and_then(|rule| rule.times);
        let list = value
            .as_str()
            .and_then(|text| serde_json::from_str::<Vec<Value>>(text).ok())
            .or(value.as_array().cloned());
        let read = |item: &Value| match typed(input, item, times.is_some())
            .and_then(|item| check(input, &item, times).map(|()| item))
        {
            Err(_) if !self.is_strict => Ok(typed(input, item, true).unwrap_or(item.clone())),
            other => other.map_err(|why| format!("{} {why}", input.name)),
        };
        let value = match input.min_items.filter(|_| input.schema.kind != Kind::File) {
            Some(_) => list.unwrap_or(vec![value]).iter().map(read).collect::<Result<_, _>>()?,
            None => read(&value)?,
        };
        Ok(ValueSource::Given { param: param_name(node, &input.name), value, times })
    }
}

/// Converts a value to the input's type, since a command line gives every value as a text.
fn typed(input: &Input, value: &Value, may_have_fraction: bool) -> Result<Value, String> {
    let text = spelled(value);
    let parsed = serde_json::from_str::<Value>(&text).ok();
    let wanted = |fits: fn(&Value) -> bool, what: &str| {
        parsed.clone().filter(fits).ok_or_else(|| format!("takes {what}, not {text:.60?}"))
    };
    match input.schema.kind {
        _ if value.is_null() || (value.is_string() && text.contains("${")) => Ok(value.clone()),
        Kind::String | Kind::File => Ok(text.into()),
        Kind::Integer if !may_have_fraction => {
            wanted(|number| number.is_i64() || number.is_u64(), "a whole number")
        }
        Kind::Integer | Kind::Number => wanted(Value::is_number, "a number"),
        Kind::Boolean => wanted(Value::is_boolean, "true or false"),
        Kind::Array => wanted(Value::is_array, "a list in JSON"),
        Kind::Object => wanted(Value::is_object, "an object in JSON"),
        Kind::Any => Ok(parsed.unwrap_or(value.clone())),
    }
}

/// Checks a value against the input's choices and bounds.
fn check(input: &Input, value: &Value, times: Option<u64>) -> Result<(), String> {
    let schema = &input.schema;
    if value.is_null() || spelled(value).contains("${") {
        return Ok(());
    }
    if !schema.choices.is_empty() && !schema.choices.contains(value) {
        let choices: Vec<_> = schema.choices.iter().take(30).map(spelled).collect();
        return Err(format!("cannot be {value}. It can be: {}", choices.join(", ")));
    }
    let (size, unit) = match value {
        Value::String(text) => (text.chars().count() as f64, " characters"),
        Value::Number(number) => {
            (number.as_f64().unwrap_or_default() * times.unwrap_or(1) as f64, "")
        }
        _ => return Ok(()),
    };
    // An exclusive bound is kept as the nearest hundredth inside it.
    let slack = if schema.kind == Kind::Number { 0.009_999 } else { 0.0 };
    let (least, most) = (schema.min.filter(|least| size < least - slack), schema.max);
    match (least, most.filter(|most| size > most + slack)) {
        (Some(least), _) => Err(format!("takes at least {least}{unit}")),
        (_, Some(most)) => Err(format!("takes at most {most}{unit}")),
        _ => Ok(()),
    }
}

/// The error for an attribute that none of these calls has a field for. The goal's is the last.
pub(super) fn unknown_input(api: &Api, key: &str, nodes: &[Node]) -> ApiError {
    let goal = nodes.last().map_or("", |node| api.key(node.operation));
    let fields = nodes.iter().rev().flat_map(|node| {
        let prefix = if node.goal.is_some() { String::new() } else { format!("{}.", node.name) };
        api.inputs(node.operation).iter().map(move |input| format!("{prefix}{}", input.name))
    });
    let (last, mut lines) = (
        key.rsplit('.').next().unwrap_or(key),
        vec![format!("no field of {goal}, or of the calls that it needs, supports {key:?}")],
    );
    let near = nearest(last, fields, 8);
    lines
        .extend((!near.is_empty()).then(|| format!("The nearest fields are: {}", near.join(", "))));
    let has_it = |at: &usize| {
        !api.is_read(*at) && api.inputs(*at).iter().any(|input| folded(input.key()) == folded(last))
    };
    let others: Vec<_> =
        (0..api.operations().len()).filter(has_it).take(5).map(|at| api.key(at).as_str()).collect();
    lines.extend(
        (!others.is_empty())
            .then(|| format!("These operations have such a field: {}", others.join(", "))),
    );
    ApiError::Unsupported(lines.join(".\n"))
}
