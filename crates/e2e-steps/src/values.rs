//! What a test's templates stand for, and keeping the secret ones out of what is reported.

use std::collections::BTreeMap;

use e2e_config::Placeholder;
use regex::{NoExpand, Regex};
use secrecy::{ExposeSecret, SecretString};

/// Masking anything shorter would garble a report and hide nothing.
const SHORTEST_SECRET: usize = 4;
const MASK: &str = "***";

/// A username and password, or a password alone. The `Debug` form does not show the password.
#[derive(Debug, Clone)]
pub struct Credentials {
    username: Option<String>,
    password: SecretString,
}

impl Credentials {
    /// Credentials from their parts.
    pub fn new(username: Option<String>, password: String) -> Self {
        Self { username, password: password.into() }
    }

    /// The username, if the login takes one.
    pub fn username(&self) -> Option<&str> {
        self.username.as_deref()
    }

    /// The password.
    pub fn expose_password(&self) -> &str {
        self.password.expose_secret()
    }

    /// A text with the password masked, in its URL-encoded and JSON-escaped spellings too.
    pub fn mask(&self, text: &str) -> String {
        mask(text, self.expose_password(), MASK)
    }
}

/// The values of templates during one attempt of one test.
#[derive(Debug, Clone)]
pub struct Values {
    credentials: Option<Credentials>,
    random: String,
    captured: BTreeMap<String, String>,
    /// The environment variables that were read. Any of them may be a secret.
    read: BTreeMap<String, SecretString>,
}

impl Values {
    /// Fresh values, with a new `${random}`.
    pub fn new(credentials: Option<Credentials>) -> Self {
        let random = (0..8).map(|_| fastrand::digit(36)).collect();
        Self { credentials, random, captured: BTreeMap::new(), read: BTreeMap::new() }
    }

    /// A text with the password masked, and each environment variable's value put back to its name.
    pub fn mask(&self, text: &str) -> String {
        let text =
            self.credentials.as_ref().map_or_else(|| text.to_owned(), |login| login.mask(text));
        let named = |text: String, (name, value): (&String, &SecretString)| {
            mask(&text, value.expose_secret(), &format!("${{env.{name}}}"))
        };
        self.read.iter().fold(text, named)
    }

    pub(crate) fn capture(&mut self, name: &str, value: String) {
        self.captured.insert(name.to_owned(), value);
    }

    pub(crate) fn lookup(&mut self, placeholder: Placeholder<'_>) -> Option<String> {
        match placeholder {
            Placeholder::Env(name) => {
                let value = std::env::var(name).ok()?;
                self.read.insert(name.to_owned(), value.clone().into());
                Some(value)
            }
            Placeholder::Username => self.credentials.as_ref()?.username.clone(),
            Placeholder::Password => Some(self.credentials.as_ref()?.expose_password().to_owned()),
            Placeholder::Var(name) => self.captured.get(name).cloned(),
            Placeholder::Random => Some(self.random.clone()),
        }
    }
}

fn mask(text: &str, secret: &str, replacement: &str) -> String {
    if secret.chars().count() < SHORTEST_SECRET || text.len() < secret.len() {
        return text.to_owned();
    }
    // Each encoder escapes its own choice of characters, so each character may be spelled any way.
    let spellings = secret.chars().map(|letter| {
        let plain = letter.to_string();
        let percent: String = plain.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let json = serde_json::Value::from(plain.as_str()).to_string();
        let plus = if letter == ' ' { r"|\+" } else { "" };
        let (json, plain) = (regex::escape(&json[1..json.len() - 1]), regex::escape(&plain));
        format!("(?:(?i-u:{percent})|{json}|{plain}{plus})")
    });
    match Regex::new(&spellings.collect::<String>()) {
        Ok(pattern) => pattern.replace_all(text, NoExpand(replacement)).into_owned(),
        Err(_) => text.replace(secret, replacement),
    }
}
