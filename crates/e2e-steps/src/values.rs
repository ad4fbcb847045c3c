//! What a test's templates stand for, and keeping the secret ones out of what is reported.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use e2e_assert::quoted;
use e2e_config::{Placeholder, Target, spelled};
use e2e_secrets::{Credentials, Secrets, is_secret_name};
use serde_json::{Map, Value};

/// The values of templates during one attempt of one test.
#[derive(Debug, Clone)]
pub struct Values {
    pub(crate) credentials: Option<Credentials>,
    username: Option<String>,
    secrets: Secrets,
    random: String,
    captured: BTreeMap<String, String>,
    /// The captured values that are not strings, with their JSON types.
    typed: BTreeMap<String, Value>,
    /// The environment variables that were read. Any of them may be a secret. Clones share them.
    read: Secrets,
    /// Captured texts that, as the path of an upload, would lead out of the site file's folder.
    served_paths: BTreeSet<String>,
    /// The variables that got the password through a script's param.
    with_password: BTreeSet<String>,
}

impl Values {
    /// Fresh values, with a new `${random}`.
    pub fn new(credentials: Option<Credentials>) -> Self {
        let username = credentials.as_ref().and_then(|given| given.username().map(str::to_owned));
        let (captured, typed, read) = Default::default();
        Self {
            credentials,
            username,
            secrets: Secrets::default(),
            random: random(),
            captured,
            typed,
            read,
            served_paths: BTreeSet::new(),
            with_password: BTreeSet::new(),
        }
        .masking(Secrets::default())
    }

    /// The same account and secrets, with no variables and a new `${random}`.
    pub fn for_new_test(&self) -> Self {
        let (captured, typed, with_password) = Default::default();
        Self { random: random(), captured, typed, with_password, ..self.clone() }
    }

    /// Like [`Values::for_new_test`], but the secrets that it learns from now on are not shared. That keeps
    /// masking fast when many chains of requests each learn their own.
    pub fn with_own_secrets(&self) -> Self {
        Self { secrets: self.secrets.copy(), ..self.for_new_test() }
    }

    /// Masks these secrets too.
    pub fn masking(self, secrets: Secrets) -> Self {
        self.credentials.iter().for_each(|credentials| credentials.add_to(&secrets));
        Self { secrets, ..self }
    }

    /// Gives `${auth.username}` a value, for a login that has no credentials.
    pub fn or_username(self, username: Option<String>) -> Self {
        Self { username: self.username.or(username), ..self }
    }

    /// A text with the secrets masked, and each environment variable's value put back to its name.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.and(&self.read).mask(text)
    }

    /// The same for JSON, in which a text under a name such as `password` is masked too.
    pub fn mask_json(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.mask(text).into(),
            Value::Array(items) => items.iter().map(|item| self.mask_json(item)).collect(),
            Value::Object(fields) => {
                let masked = |(name, field): (&String, &Value)| {
                    let is_secret = field.is_string() && field != "" && is_secret_name(name);
                    (self.mask(name), if is_secret { "***".into() } else { self.mask_json(field) })
                };
                Value::Object(fields.iter().map(masked).collect())
            }
            // A PIN may come back as a number. A longer number that merely contains its digits is left alone.
            Value::Number(number) => {
                let masked = self.mask(&number.to_string());
                let is_whole = masked.starts_with(['*', '$']) && masked.ends_with(['*', '}']);
                if is_whole { masked.into() } else { value.clone() }
            }
            other => other.clone(),
        }
    }

    /// The list of secrets, which clones share.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// A JavaScript regular expression for all that [`Values::mask`] hides.
    pub fn secret_pattern(&self) -> Option<String> {
        self.secrets.and(&self.read).pattern()
    }

    /// What the steps have captured.
    pub fn captured(&self) -> impl Iterator<Item = &str> {
        self.captured.values().map(String::as_str)
    }

    /// Takes over what an earlier part of the run has captured.
    pub fn inheriting(mut self, earlier: &Self) -> Self {
        for (name, value) in earlier.to_json() {
            self.capture_json(&name, value);
        }
        self.note_served_paths(earlier);
        self.with_password.extend(earlier.with_password.clone());
        self.read.extend(&earlier.read);
        self
    }

    /// The value of `${random}`.
    pub fn random(&self) -> &str {
        &self.random
    }

    /// A template's text.
    pub fn expand(&mut self, template: &str) -> Result<String, e2e_config::TemplateError> {
        e2e_config::expand(template, &mut |placeholder| self.lookup(placeholder))
    }

    /// A target with its templates expanded.
    pub fn expand_target(&mut self, target: &Target) -> Result<Target, e2e_config::TemplateError> {
        target.expanded(&mut |placeholder| self.lookup(placeholder))
    }

    /// A JSON value with the templates in its texts expanded.
    pub fn expand_json(&mut self, template: &Value) -> Result<Value, e2e_config::TemplateError> {
        e2e_config::expand_json(template, &mut |placeholder| match placeholder {
            Placeholder::Var(name) => self.variable(name),
            other => self.lookup(other).map(Value::from),
        })
    }

    /// Adds `part` to the secrets if it was cut out of a secret in `whole`.
    pub(crate) fn note_part(&self, part: &str, whole: &str) {
        if self.secrets.mask(part) == part && !self.secrets.mask(whole).contains(part) {
            self.secrets.add(part);
        }
    }

    /// The names and values of `${vars.NAME}`.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.captured.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// A line for each variable that a text uses, such as `${vars.id} is "7"`. Secrets are masked.
    pub(crate) fn variables_in(&self, text: &str) -> Vec<String> {
        let shown = self.variables().filter(|(name, _)| !self.holds_password(name));
        let named = shown.map(|(name, value)| (format!("${{vars.{name}}}"), value));
        let all = named.chain([("${random}".to_owned(), self.random())]);
        let used = all.filter(|(template, _)| text.contains(template));
        used.map(|(template, value)| format!("{template} is {}", quoted(&self.mask(value))))
            .collect()
    }

    /// Gives `${vars.NAME}` a value.
    pub fn capture(&mut self, name: &str, value: String) {
        self.typed.remove(name);
        self.captured.insert(name.to_owned(), value);
    }

    /// The same for a value that keeps its JSON type.
    pub fn capture_json(&mut self, name: &str, value: Value) {
        self.capture(name, spelled(&value));
        if !value.is_string() {
            self.typed.insert(name.to_owned(), value);
        }
    }

    /// Captures a value that came from the site, and so is not trusted as a file's path.
    pub(crate) fn capture_served(&mut self, name: &str, value: Value) {
        let text = spelled(&value);
        // A bare "/" is a common value, and would stand for every absolute path.
        if crate::files::leads_out(&text) && text != "/" {
            self.served_paths.insert(text);
        }
        self.capture_json(name, value);
    }

    /// Whether the site had a say in where a file's path leads.
    pub(crate) fn is_served_path(&self, path: &str) -> bool {
        self.served_paths.iter().any(|served| {
            path.starts_with(served) || (served.contains("..") && path.contains(served))
        })
    }

    pub(crate) fn note_served_paths(&mut self, other: &Self) {
        self.served_paths.extend(other.served_paths.clone());
    }

    /// Whether a text's templates stand for the password, under whatever name.
    pub(crate) fn asks_for_password(&self, text: &str) -> bool {
        e2e_config::asks_for_password(text)
            || self.with_password.iter().any(|name| text.contains(&format!("${{vars.{name}}}")))
    }

    pub(crate) fn holds_password(&self, variable: &str) -> bool {
        self.with_password.contains(variable)
    }

    pub(crate) fn note_password_in(&mut self, variable: &str) {
        self.with_password.insert(variable.to_owned());
    }

    /// The value of `${vars.NAME}`, with its JSON type.
    pub fn variable(&self, name: &str) -> Option<Value> {
        self.typed.get(name).cloned().or_else(|| self.captured.get(name).cloned().map(Value::from))
    }

    /// All variables, with their JSON types.
    pub fn to_json(&self) -> Map<String, Value> {
        self.captured.keys().filter_map(|name| Some((name.clone(), self.variable(name)?))).collect()
    }

    pub(crate) fn lookup(&mut self, placeholder: Placeholder<'_>) -> Option<String> {
        match placeholder {
            Placeholder::Env(name) => self.read.read_variable(name, &self.secrets),
            Placeholder::Username => self.username.clone(),
            Placeholder::Password => Some(self.credentials.as_ref()?.expose_password().to_owned()),
            Placeholder::Totp => self.credentials.as_ref()?.one_time_code(),
            Placeholder::Basic => {
                let password = self.credentials.as_ref()?.expose_password();
                let pair = BASE64
                    .encode(format!("{}:{password}", self.username.as_deref().unwrap_or_default()));
                self.secrets.add(&pair);
                Some(pair)
            }
            Placeholder::Var(name) => self.captured.get(name).cloned(),
            Placeholder::Random => Some(self.random.clone()),
        }
    }
}

fn random() -> String {
    (0..8).map(|_| fastrand::digit(36)).collect()
}
