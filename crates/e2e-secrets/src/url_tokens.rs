//! Tokens in URLs: finding them, and standing a variable in for those of a site's own address.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use e2e_config::{Placeholder, TemplateError, escape_template, site_id_for};
use e2e_vocabulary::words_of;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use regex::Regex;
use url::{Position, Url};

use crate::secrets::{SHORTEST, Secret};

/// How the names of fields end that hold nothing but credentials.
const CREDENTIALS: &str = "token secret password passwd pwd jwt signature apikey appkey accesskey authkey secretkey \
    privatekey sessionid sessid sessionkey credential authorization";
/// The last words of names that often do, but may as well name a record or a setting.
const LIKELY_CREDENTIALS: &str = "key auth session sid sign pass hmac access bearer ak sk";
/// The same for names that seldom do.
const POSSIBLE_CREDENTIALS: &str = "code ticket";
/// A "token" with one of these words marks a place in a list.
const PAGING: &str = "page next prev continuation cursor skip";

/// The start of a field of a query, a fragment or a path, also in a URL that is another's value.
static FIELD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)([?&#;]|%3F|%26)([\w.\-\[\]]{1,64})(=|%3D)").ok());
/// A password before a host, and a JSON Web Token anywhere.
static UNNAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"://[^\s/:@]*:([^\s/?#]+)@|(?-u:(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))").ok()
});

/// The variables that sites' addresses hold. They add to the process's environment, which cannot
/// safely be changed, and so they are as global as that is.
static VARIABLES: Mutex<Vec<(String, Arc<Secret>)>> = Mutex::new(Vec::new());

/// A credential in a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UrlToken {
    /// The name of its field.
    pub name: String,
    /// Where its value is in the text.
    pub value: Range<usize>,
    /// Where its field begins, with the separator before the name.
    pub start: usize,
}

/// The credentials in the URLs of a text, in their order.
pub fn url_tokens(text: &str) -> Vec<UrlToken> {
    find(text, is_url_token)
}

/// Whether a field of a URL holds a credential.
pub fn is_url_token(name: &str, value: &str) -> bool {
    let is_word = value.len() < 12 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    address_variable_for(value).is_some()
        || match Name::of(name) {
            Name::Credential => value.len() >= 6 && !is_word,
            Name::Likely => looks_random(value),
            Name::Possible => value.len() >= 20 && looks_random(value),
            Name::Other => false,
        }
}

/// A looser test, for a URL that a person gave. There, a false match only costs a needless variable.
fn may_be_token(name: &str, value: &str) -> bool {
    is_url_token(name, value)
        || match Name::of(name) {
            Name::Credential => {
                value.len() >= SHORTEST && !["true", "false", "null"].contains(&value)
            }
            Name::Likely => value.len() >= 8,
            Name::Possible => value.len() >= 16,
            Name::Other => false,
        }
}

/// What a field's name says of its value.
enum Name {
    Credential,
    Likely,
    Possible,
    Other,
}

impl Name {
    fn of(name: &str) -> Self {
        let words = words_of(name);
        let (whole, last) = (words.concat(), words.last().map_or("", String::as_str));
        let lists = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
        match () {
            () if words.iter().any(|word| lists(PAGING, word)) => Self::Other,
            () if last == "sig"
                || CREDENTIALS.split_whitespace().any(|end| whole.ends_with(end)) =>
            {
                Self::Credential
            }
            () if lists(LIKELY_CREDENTIALS, last) => Self::Likely,
            () if lists(POSSIBLE_CREDENTIALS, last) => Self::Possible,
            () => Self::Other,
        }
    }
}

/// Whether a text is one generated word, unlike a name, a date, a host or an e-mail address.
pub(crate) fn looks_random(text: &str) -> bool {
    let is_mixed = |text: &str| {
        text.contains(|sign: char| sign.is_ascii_digit())
            && text.contains(|sign: char| sign.is_ascii_alphabetic())
    };
    let mut runs = text.split(|sign: char| !sign.is_ascii_alphanumeric());
    text.chars().all(|sign| sign.is_ascii_alphanumeric() || "-_+/=.%~".contains(sign))
        && (runs.any(|run| run.len() >= 20 || (run.len() >= 8 && is_mixed(run)))
            || (text.len() >= 16 && is_mixed(text) && !text.contains(['.', '/'])))
}

fn find(text: &str, is_token: fn(&str, &str) -> bool) -> Vec<UrlToken> {
    let fields = FIELD.iter().flat_map(|field| field.captures_iter(text)).filter_map(|found| {
        let (whole, (_, [separator, name, equals])) = (found.get(0)?, found.extract());
        let rest = &text[whole.end()..];
        let is_in_path = separator == ";" && !text[..whole.start()].ends_with("&amp");
        let ends_it = |sign: char| {
            sign.is_whitespace()
                || "&#\"<>\\…".contains(sign)
                || (is_in_path && "?;/".contains(sign))
        };
        let mut value = rest.split(ends_it).next()?;
        if equals != "=" {
            value = value.split("%26").next()?;
        }
        let place = whole.end()..whole.end() + value.len();
        is_token(name, value).then(|| UrlToken {
            name: name.to_owned(),
            value: place,
            start: whole.start(),
        })
    });
    let unnamed = UNNAMED.iter().flat_map(|each| each.captures_iter(text)).filter_map(|found| {
        let value = found.get(1).or(found.get(2))?.range();
        Some(UrlToken { name: "token".to_owned(), start: value.start, value })
    });
    let mut tokens: Vec<_> = fields.chain(unnamed).collect();
    // A template, a mask or a pattern stands there already.
    tokens.retain(|token| {
        !["${", "*", "{"].iter().any(|mark| text[token.value.clone()].starts_with(mark))
    });
    tokens.sort_by_key(|token| token.start);
    tokens.dedup_by(|later, earlier| later.start < earlier.value.end);
    tokens
}

/// A URL's path, query and fragment as a template, with `${env.NAME}` in place of each credential.
/// Those variables have the URL's values for the rest of this process. Each is returned with the
/// name of its field.
pub fn template_for_address(url: &Url) -> (String, Vec<(String, String)>) {
    let path = &url[Position::BeforePath..];
    let (mut template, mut variables, mut copied) = (String::new(), Vec::new(), 0);
    for token in find(path, may_be_token) {
        // With the site in its name, one site's token is not sent to another.
        let words = format!("{}_{}", token.name, site_id_for(url)).to_ascii_uppercase();
        let words = words.replace(|sign: char| !sign.is_ascii_alphanumeric(), "_");
        let mut name =
            words.trim_start_matches(|sign: char| !sign.is_ascii_alphabetic()).to_owned();
        if variables.iter().any(|(known, _)| *known == name) {
            name = format!("{name}_{}", variables.len() + 1);
        }
        set_variable(&name, &path[token.value.clone()]);
        template += &escape_template(&path[copied..token.value.start]);
        template += &Placeholder::Env(&name).to_string();
        copied = token.value.end;
        variables.push((name, token.name));
    }
    (template + &escape_template(&path[copied..]), variables)
}

/// A start or login path with its `${env.NAME}` filled in. From now on, those values are masked in
/// every text.
pub fn expand_address(template: &str) -> Result<String, TemplateError> {
    e2e_config::expand(template, &mut |placeholder| match placeholder {
        Placeholder::Env(name) => variable(name).inspect(|value| set_variable(name, value)),
        // Only a test can give these a value.
        other => Some(other.to_string()),
    })
}

/// The `${env.NAME}` of a site's address that has this value, however it is percent-encoded.
pub fn address_variable_for(value: &str) -> Option<String> {
    let is_equal = |known: &str| {
        known == value
            || percent_decode_str(known).eq(percent_decode_str(value))
            || percent_decode_str(known).eq(value.bytes())
    };
    let variables = VARIABLES.lock();
    let (_, secret) = variables.iter().find(|(_, secret)| is_equal(&secret.text))?;
    Some(secret.replacement.clone())
}

/// The value of `${env.NAME}`.
pub(crate) fn variable(name: &str) -> Option<String> {
    let given = VARIABLES.lock().iter().find(|(known, _)| known == name).cloned();
    given.map(|(_, secret)| secret.text.clone()).or_else(|| std::env::var(name).ok())
}

pub(crate) fn address_secrets() -> Vec<Arc<Secret>> {
    VARIABLES.lock().iter().map(|(_, secret)| Arc::clone(secret)).collect()
}

/// Gives `${env.NAME}` a value for the rest of this process, and masks that in every text. A value of
/// fewer than four characters is not taken.
pub fn set_variable(name: &str, value: &str) {
    let mut variables = VARIABLES.lock();
    variables.retain(|(known, _)| known != name);
    if value.trim().chars().count() >= SHORTEST {
        let secret = Secret::new(value.trim(), &Placeholder::Env(name).to_string());
        variables.push((name.to_owned(), Arc::new(secret)));
    }
}
