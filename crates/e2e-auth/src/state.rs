//! A login that has been made, in the form in which sessions share it.

use e2e_browser::{BasicAuth, BrowserError, Session, StorageState};
use url::Url;

use crate::form;

/// The cookies, storage and HTTP credentials of a login. Its `Debug` form shows no secret.
#[derive(Debug, Clone)]
pub struct LoginState {
    pub(crate) storage: StorageState,
    pub(crate) basic: Option<BasicAuth>,
    pub(crate) home: Url,
    /// The signatures of the forms that were completed.
    pub(crate) forms: Vec<String>,
    /// The caption of the control that led to the form, if logging in made it go away.
    pub(crate) opener: Option<String>,
}

impl LoginState {
    /// The page that the login began at or, if that is the login page itself, the one that it led to.
    pub fn home(&self) -> &Url {
        &self.home
    }

    /// Gives the login to a session that has not loaded a page yet.
    pub async fn give_to(&self, session: &Session) -> Result<(), BrowserError> {
        session.set_basic_auth(self.basic.clone());
        session.restore(&self.storage).await
    }

    /// Empties a used session of everything but a login, if there is one.
    pub async fn reset(login: Option<&Self>, session: &Session) -> Result<(), BrowserError> {
        session.set_basic_auth(login.and_then(|login| login.basic.clone()));
        session.reset(login.map_or(&StorageState::default(), |login| &login.storage)).await
    }

    /// Whether the page shows what it showed before the login: the same form, or the way to it.
    pub async fn is_missing_from(&self, session: &Session) -> Result<bool, BrowserError> {
        let shown = match form::find(session).await? {
            None if self.forms.len() > 1 => form::find_first_screen(session).await?,
            found => found,
        };
        if shown.is_some_and(|(_, form)| self.forms.contains(&form.signature)) {
            return Ok(true);
        }
        match &self.opener {
            Some(caption) => form::shows_opener(session, caption).await,
            None => Ok(false),
        }
    }
}
