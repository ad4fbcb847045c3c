//! The chat messages that have been acted on, so that one which is delivered again is known.

use std::collections::VecDeque;

use e2e_store::{read_text, write_if_changed};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::project::Project;

const VERSION: u32 = 1;
const MOST_REMEMBERED: usize = 2_000;
/// The name under which the file is locked, as a site's files are under its id.
const LOCK: &str = "bot-messages";

#[derive(Default, Serialize, Deserialize)]
struct Messages {
    version: u32,
    /// The latest first.
    ids: VecDeque<String>,
}

impl Project {
    /// Remembers a message's id, and says whether it is new. A damaged file is begun anew: that risks
    /// answering a message twice, where an error would stop every answer.
    #[doc(hidden)]
    pub fn is_new_message(&self, id: &str) -> Result<bool> {
        let (file, _lock) = (self.home.messages_file(), self.home.lock_site(LOCK)?);
        let text = read_text(&file)?.unwrap_or_default();
        let mut known: Messages = serde_json::from_str(&text).unwrap_or_default();
        let is_new = known.ids.iter().all(|known| known != id);
        if is_new && known.version <= VERSION {
            known.version = VERSION;
            known.ids.truncate(MOST_REMEMBERED - 1);
            known.ids.push_front(id.to_owned());
            write_if_changed(&file, &e2e_reporter::any_json(&known)?)?;
        }
        Ok(is_new)
    }
}
