//! What a test's templates stand for, and keeping the secret ones out of what is reported.

use std::collections::BTreeMap;

use e2e_config::Placeholder;
use secrecy::{ExposeSecret, SecretString};

use crate::{Credentials, Secrets, secrets};

/// The values of templates during one attempt of one test.
#[derive(Debug, Clone)]
pub struct Values {
    pub(crate) credentials: Option<Credentials>,
    username: Option<String>,
    secrets: Secrets,
    random: String,
    captured: BTreeMap<String, String>,
    /// The environment variables that were read. Any of them may be a secret.
    read: BTreeMap<String, SecretString>,
}

impl Values {
    /// Fresh values, with a new `${random}`.
    pub fn new(credentials: Option<Credentials>) -> Self {
        let random = (0..8).map(|_| fastrand::digit(36)).collect();
        let username = credentials.as_ref().and_then(|given| given.username().map(str::to_owned));
        let (captured, read) = (BTreeMap::new(), BTreeMap::new());
        Self { credentials, username, secrets: Secrets::default(), random, captured, read }
            .masking(Secrets::default())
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
        let named = |text: String, (name, value): (&String, &SecretString)| {
            secrets::replace(&text, value.expose_secret(), &format!("${{env.{name}}}"))
        };
        self.read.iter().fold(self.secrets.mask(text), named)
    }

    /// A JavaScript regular expression for all that [`Values::mask`] hides.
    pub fn secret_pattern(&self) -> Option<String> {
        let read = Secrets::default();
        self.read.values().for_each(|value| read.add(value.expose_secret()));
        self.secrets
            .pattern()
            .into_iter()
            .chain(read.pattern())
            .reduce(|one, other| format!("{one}|{other}"))
    }

    /// What the steps have captured.
    pub fn captured(&self) -> impl Iterator<Item = &str> {
        self.captured.values().map(String::as_str)
    }

    /// Takes over what an earlier part of the run has captured.
    pub fn inheriting(mut self, earlier: &Self) -> Self {
        self.captured.extend(earlier.captured.clone());
        self.read.extend(earlier.read.clone());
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

    /// A part of a secret is a secret.
    pub(crate) fn note_part(&self, part: &str, whole: &str) {
        if self.secrets.mask(part) == part && !self.secrets.mask(whole).contains(part) {
            self.secrets.add(part);
        }
    }

    /// The names and values of `${vars.NAME}`.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.captured.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Gives `${vars.NAME}` a value.
    pub fn capture(&mut self, name: &str, value: String) {
        self.captured.insert(name.to_owned(), value);
    }

    pub(crate) fn lookup(&mut self, placeholder: Placeholder<'_>) -> Option<String> {
        match placeholder {
            Placeholder::Env(name) => {
                let value = std::env::var(name).ok()?;
                self.read.insert(name.to_owned(), value.clone().into());
                Some(value)
            }
            Placeholder::Username => self.username.clone(),
            Placeholder::Password => Some(self.credentials.as_ref()?.expose_password().to_owned()),
            Placeholder::Totp => self.credentials.as_ref()?.one_time_code(),
            Placeholder::Var(name) => self.captured.get(name).cloned(),
            Placeholder::Random => Some(self.random.clone()),
        }
    }
}
