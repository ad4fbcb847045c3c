//! Keeps secrets and the username out of what exploring writes.

use e2e_config::{Page, SiteConfig, UrlPattern};
use e2e_result::Exploration;
use e2e_steps::Secrets;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::names::slug;
use crate::shape::is_section_word;
use crate::stable::spans_of;

const USERNAME: &str = "${auth.username}";

/// What must stay out of tests.
pub struct Privacy<'a> {
    secrets: &'a Secrets,
    /// The username as it is typed, and as it stands in a URL.
    spellings: Vec<String>,
}

impl<'a> Privacy<'a> {
    /// A username such as "admin" is a word of the site's own, and is left where it stands.
    pub fn of(site: &SiteConfig, username: Option<&str>, secrets: &'a Secrets) -> Self {
        let is_telling = |name: &&str| {
            name.chars().count() > 1
                && !is_section_word(name)
                && spans_of(site.start_path(), name).next().is_none()
        };
        let spellings = username.filter(is_telling).into_iter().flat_map(|name| {
            [name.to_owned(), url::form_urlencoded::byte_serialize(name.as_bytes()).collect()]
        });
        Self { secrets, spellings: spellings.collect() }
    }

    /// A text with `${auth.username}` where the username was.
    pub fn hide_username(&self, text: &str) -> String {
        self.without_name(text, USERNAME)
    }

    /// Puts a template where the username was, and drops whatever holds a secret.
    pub(crate) fn clean_page(&self, page: &mut Page) {
        page.interactions.retain(|test| !self.has_secret(&(&test.id, &test.steps)));
        for test in &mut page.interactions {
            test.assertions.retain(|assertion| !self.has_secret(assertion));
            test.known_issues.retain(|issue| !self.has_secret(issue));
        }
        page.known_issues.retain(|issue| !self.has_secret(issue));
        page.assertions.retain(|assertion| !self.has_secret(assertion));
        if self.has_secret(&(&page.id, &page.path, &page.open)) {
            *page = Page::default().with_id("hidden".to_owned()).with_path("/".to_owned());
        }
        edit_texts(page, &|key, text| match key {
            "action" | "type" | "role" | "kind" | "key" => text.to_owned(),
            "css" if !text.contains("title=") => text.to_owned(),
            "id" => self
                .spellings
                .first()
                .map_or(text.to_owned(), |name| replace(text, &slug(name), "me")),
            // These take no templates.
            "url" | "reason" => self.without_name(text, "*"),
            "message" => self
                .without_name(text, "\0")
                .split('\0')
                .max_by_key(|part| part.len())
                .unwrap_or(text)
                .to_owned(),
            _ => self.without_name(text, USERNAME),
        });
    }

    pub(crate) fn clean_settings(&self, site: &mut SiteConfig) {
        let paths = site.safe_requests.iter_mut().map(|request| &mut request.path);
        let issues = site.known_issues.iter_mut().filter_map(|issue| issue.url.as_mut());
        for pattern in paths.chain(&mut site.background_requests).chain(issues) {
            let text = self.without_name(pattern.as_str(), "*");
            *pattern = UrlPattern::from(if self.secrets.are_in(&text) {
                self.secrets.mask(&text).replace("***", "*")
            } else {
                text
            });
        }
    }

    pub(crate) fn clean_notes(&self, notes: &mut Exploration) {
        edit_texts(notes, &|key, text| match key {
            "stopped" | "kinds" | "host" => text.to_owned(),
            _ => self.without_name(&self.secrets.mask(text), USERNAME),
        });
    }

    fn has_secret(&self, item: &impl Serialize) -> bool {
        self.secrets.are_in(&serde_json::to_string(item).unwrap_or_default())
    }

    fn without_name(&self, text: &str, instead: &str) -> String {
        self.spellings.iter().fold(text.to_owned(), |text, name| replace(&text, name, instead))
    }
}

fn replace(text: &str, word: &str, instead: &str) -> String {
    let (mut replaced, mut from) = (String::new(), 0);
    // A user called "value" must not spoil `${vars.value}`.
    let is_in_template = |at: usize| text[..at].rfind("${") > text[..at].rfind('}');
    for (start, end) in
        spans_of(text, word).filter(|(start, _)| !word.is_empty() && !is_in_template(*start))
    {
        replaced.extend([&text[from..start], instead]);
        from = end;
    }
    replaced + &text[from..]
}

/// Replaces each text in a value, given the key that it stands under.
fn edit_texts<T: Serialize + DeserializeOwned>(item: &mut T, edit: &dyn Fn(&str, &str) -> String) {
    fn walk(key: &str, value: &mut Value, edit: &dyn Fn(&str, &str) -> String) {
        match value {
            Value::String(text) => *text = edit(key, text),
            Value::Array(items) => items.iter_mut().for_each(|item| walk(key, item, edit)),
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, member)| walk(key, member, edit))
            }
            _ => {}
        }
    }
    let mut value = serde_json::to_value(&*item).unwrap_or_default();
    walk("", &mut value, edit);
    if let Ok(edited) = serde_json::from_value(value) {
        *item = edited;
    }
}
