//! The keys that can be set, and what each accepts.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use url::Url;

use crate::StoreError;

/// A setting's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Key {
    /// `llm.baseUrl`
    LlmBaseUrl,
    /// `llm.apiKey`
    LlmApiKey,
    /// `llm.model`
    LlmModel,
    /// `llm.extraBody`
    LlmExtraBody,
    /// `reports.maxPerSite`
    ReportsMaxPerSite,
    /// `browser.path`
    BrowserPath,
    /// `browser.sandbox`
    BrowserSandbox,
    /// `llm.timeoutSeconds`
    LlmTimeoutSeconds,
    /// `llm.contextTokens`
    LlmContextTokens,
    /// `llm.vision`
    LlmVision,
    /// `reports.language`
    ReportsLanguage,
}

impl Key {
    /// Every key, in the order in which they are shown.
    pub const ALL: [Self; 11] = [
        Self::LlmBaseUrl,
        Self::LlmApiKey,
        Self::LlmModel,
        Self::LlmExtraBody,
        Self::LlmTimeoutSeconds,
        Self::LlmContextTokens,
        Self::LlmVision,
        Self::ReportsMaxPerSite,
        Self::ReportsLanguage,
        Self::BrowserPath,
        Self::BrowserSandbox,
    ];

    /// The name in commands, such as `llm.model`.
    pub fn name(self) -> &'static str {
        match self {
            Self::LlmBaseUrl => "llm.baseUrl",
            Self::LlmApiKey => "llm.apiKey",
            Self::LlmModel => "llm.model",
            Self::LlmExtraBody => "llm.extraBody",
            Self::ReportsMaxPerSite => "reports.maxPerSite",
            Self::ReportsLanguage => "reports.language",
            Self::BrowserPath => "browser.path",
            Self::BrowserSandbox => "browser.sandbox",
            Self::LlmTimeoutSeconds => "llm.timeoutSeconds",
            Self::LlmContextTokens => "llm.contextTokens",
            Self::LlmVision => "llm.vision",
        }
    }

    /// The environment variable that overrides the file.
    pub fn variable(self) -> Option<&'static str> {
        match self {
            Self::LlmBaseUrl => Some("AGENT_E2E_LLM_BASE_URL"),
            Self::LlmApiKey => Some("AGENT_E2E_LLM_API_KEY"),
            Self::LlmModel => Some("AGENT_E2E_LLM_MODEL"),
            Self::LlmExtraBody => Some("AGENT_E2E_LLM_EXTRA_BODY"),
            Self::ReportsMaxPerSite => None,
            Self::ReportsLanguage => Some("AGENT_E2E_LANGUAGE"),
            Self::BrowserPath => Some("AGENT_E2E_BROWSER"),
            Self::BrowserSandbox => Some("AGENT_E2E_BROWSER_SANDBOX"),
            Self::LlmTimeoutSeconds => Some("AGENT_E2E_LLM_TIMEOUT_SECONDS"),
            Self::LlmContextTokens => Some("AGENT_E2E_LLM_CONTEXT_TOKENS"),
            Self::LlmVision => Some("AGENT_E2E_LLM_VISION"),
        }
    }

    /// What the setting is for, in a few words.
    pub fn description(self) -> &'static str {
        match self {
            Self::LlmBaseUrl => "URL of an OpenAI-compatible API",
            Self::LlmApiKey => "Key for that API",
            Self::LlmModel => "Name of the model",
            Self::LlmExtraBody => "JSON fields added to each request",
            Self::ReportsMaxPerSite => "Runs to keep for each site",
            Self::ReportsLanguage => "Language of HTML reports and notices",
            Self::BrowserPath => "Chromium or Chrome program to use",
            Self::BrowserSandbox => "Whether the browser runs in its sandbox",
            Self::LlmTimeoutSeconds => "Seconds that the model may be silent",
            Self::LlmContextTokens => "Tokens that the model can read at once",
            Self::LlmVision => "Whether the model may get screenshots",
        }
    }

    /// Whether the value must never be shown.
    pub fn is_secret(self) -> bool {
        self == Self::LlmApiKey
    }

    /// The object and the field that hold the value in the file.
    pub(crate) fn place(self) -> (&'static str, &'static str) {
        self.name().split_once('.').unwrap_or_default()
    }

    /// Checks a value that is meant for the settings file.
    pub fn check(self, value: &str) -> Result<(), StoreError> {
        let (valid, expected) = match self {
            Self::LlmBaseUrl => (
                Url::parse(value).is_ok_and(|url| {
                    matches!(url.scheme(), "http" | "https")
                        && url.username().is_empty()
                        && url.password().is_none()
                }),
                "an http or https URL with no login in it, such as https://api.example.com/v1",
            ),
            Self::LlmApiKey | Self::LlmModel => (true, "one line of text"),
            Self::LlmExtraBody => (
                serde_json::from_str::<serde_json::Value>(value).is_ok_and(|json| json.is_object()),
                r#"a JSON object on one line, such as {"temperature": 0}"#,
            ),
            Self::LlmVision | Self::BrowserSandbox => {
                (value.parse::<bool>().is_ok(), "true or false")
            }
            Self::ReportsMaxPerSite | Self::LlmTimeoutSeconds | Self::LlmContextTokens => {
                (value.parse::<u32>().is_ok_and(|count| count > 0), "a whole number, 1 or more")
            }
            Self::ReportsLanguage => (["en", "zh", "zh-CN"].contains(&value), "en or zh-CN"),
            // A relative path would name a different program in every project.
            Self::BrowserPath => (Path::new(value).is_absolute(), "the absolute path of a program"),
        };
        if valid && !value.contains(char::is_control) {
            Ok(())
        } else {
            Err(StoreError::BadValue { name: self.name(), expected })
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Key {
    type Err = StoreError;

    fn from_str(name: &str) -> Result<Self, StoreError> {
        if let Some(key) = Self::ALL.into_iter().find(|key| key.name() == name) {
            return Ok(key);
        }
        let lower = name.to_lowercase();
        let likeness = |known: &str| {
            strsim::normalized_damerau_levenshtein(&lower, &known.to_ascii_lowercase())
        };
        let nearest = Self::ALL
            .into_iter()
            .map(|key| (likeness(key.name()).max(likeness(key.place().1)), key))
            .filter(|(score, _)| *score >= 0.6)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let hint = match nearest {
            Some((_, key)) => format!("Did you mean {key}?"),
            None => format!("Use one of {}.", Self::ALL.map(Self::name).join(", ")),
        };
        Err(StoreError::UnknownKey { key: name.to_owned(), hint })
    }
}
