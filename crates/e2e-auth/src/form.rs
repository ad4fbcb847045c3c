//! The login form of a live page, the controls that lead to it, and its messages.

use e2e_browser::{BrowserError, Element, Frame, PageScript, Session};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

static SCRIPT: PageScript = PageScript { name: "login", source: include_str!("../page/login.js") };

pub(crate) struct Form {
    pub(crate) username: Option<Element>,
    pub(crate) password: Element,
    pub(crate) submit: Option<Element>,
    /// Its labels, by which it is known again.
    pub(crate) signature: String,
    /// Whether its button says "Log in".
    pub(crate) sure: bool,
}

#[derive(Deserialize)]
struct FoundForm {
    username: Option<u64>,
    password: u64,
    submit: Option<u64>,
    signature: String,
    sure: bool,
}

#[derive(Deserialize)]
struct FoundOpener {
    handle: u64,
    caption: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct Message {
    pub(crate) text: String,
    /// It stands where a page puts its errors.
    pub(crate) boxed: bool,
    /// Its words are those of a refusal.
    pub(crate) refusal: bool,
}

/// Whether the page shows a form that says it is for logging in.
pub async fn shows_login_form(session: &Session) -> Result<bool, BrowserError> {
    Ok(find(session).await?.is_some_and(|form| form.sure))
}

pub(crate) async fn find(session: &Session) -> Result<Option<Form>, BrowserError> {
    let found = in_each_frame::<Option<FoundForm>>(session, "findLoginForm").await?;
    Ok(found.into_iter().find_map(|(frame, form)| {
        let FoundForm { username, password, submit, signature, sure } = form?;
        let element = |handle| frame.element(handle);
        Some(Form {
            username: username.map(element),
            password: element(password),
            submit: submit.map(element),
            signature,
            sure,
        })
    }))
}

/// The controls that may lead to the form, with their captions.
pub(crate) async fn openers(session: &Session) -> Result<Vec<(Element, String)>, BrowserError> {
    let found = in_each_frame::<Vec<FoundOpener>>(session, "findLoginOpeners").await?;
    let each = found.into_iter().flat_map(|(frame, openers)| {
        openers.into_iter().map(move |opener| (frame.element(opener.handle), opener.caption))
    });
    Ok(each.collect())
}

pub(crate) async fn messages(session: &Session) -> Result<Vec<Message>, BrowserError> {
    let found = in_each_frame::<Vec<Message>>(session, "pageMessages").await?;
    Ok(found.into_iter().flat_map(|(_, messages)| messages).collect())
}

/// Asks the page, and its frames of the same host: another host's frame is not given a password.
async fn in_each_frame<T: DeserializeOwned>(
    session: &Session,
    function: &str,
) -> Result<Vec<(Frame, T)>, BrowserError> {
    let host =
        |url: &str| url::Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned));
    let ask = || async {
        let mut answers = Vec::new();
        for frame in session.frames().await? {
            if host(&session.url_of(&frame)).is_none_or(|own| Some(own) == host(&session.url())) {
                let answer = session.call(&frame, &SCRIPT, function, json!([])).await?;
                answers.push((frame, answer));
            }
        }
        Ok(answers)
    };
    session.steadily(ask).await
}
