//! A conversation that stays inside the model's context window.

use e2e_llm::Message;

/// The size of a conversation that is sent: about 35,000 tokens, in any language.
const BYTES: usize = 120_000;
/// Below this, no snapshot would fit.
const FEWEST_BYTES: usize = 4_000;
/// Fewer than English takes and about what Chinese does, so that an estimate errs on the safe side.
const BYTES_PER_TOKEN: usize = 3;
/// The part of a context that is left for the reply.
const REPLY_TOKENS: usize = 1_000;
const SHORT: usize = 300;
const DROPPED: &str = "\n(the rest was dropped to save room; call the tool again if you need it)";

pub(crate) struct History {
    messages: Vec<Message>,
    budget: usize,
    /// Whether a provider has refused a length, and so set the budget.
    has_shrunk: bool,
    /// How many of the first messages stay.
    pinned: usize,
}

impl History {
    pub(crate) fn new(system: &str) -> Self {
        Self {
            messages: vec![Message::system(system)],
            budget: BYTES,
            has_shrunk: false,
            pinned: 1,
        }
    }

    /// Adds a message that is never dropped, nor are those before it.
    pub(crate) fn pin(&mut self, message: Message) {
        self.push(message);
        self.pinned = self.messages.len();
    }

    pub(crate) fn push(&mut self, message: Message) {
        self.messages.push(message);
    }

    /// Cuts the conversation to fit a context, of which `taken` bytes go to the tools. A server such as
    /// Ollama would instead drop the oldest messages unasked. The error is the tokens that it still needs.
    pub(crate) fn fit(&mut self, tokens: usize, taken: usize) -> Result<(), usize> {
        let room = tokens
            .saturating_sub(REPLY_TOKENS)
            .saturating_mul(BYTES_PER_TOKEN)
            .saturating_sub(taken);
        self.budget = if self.has_shrunk { self.budget.min(room) } else { room };
        self.messages();
        if self.size() <= room {
            Ok(())
        } else {
            Err((self.size() + taken) / BYTES_PER_TOKEN + REPLY_TOKENS)
        }
    }

    /// Halves the room, after a provider has refused the length. Says whether that took anything out.
    pub(crate) fn shrink(&mut self) -> bool {
        let before = self.size();
        (self.budget, self.has_shrunk) = ((before / 2).max(FEWEST_BYTES), true);
        self.messages();
        self.size() < before
    }

    /// The messages to send. When they are too many, old results go first, then the oldest exchanges.
    /// More is dropped than is needed, since each change to old messages voids the provider's prompt cache.
    pub(crate) fn messages(&mut self) -> &[Message] {
        if self.size() <= self.budget {
            return &self.messages;
        }
        let wanted = self.budget * 2 / 3;
        let latest =
            self.messages.iter().rposition(|message| message.role() != "tool").unwrap_or_default();
        let mut size = self.size();
        for message in self.messages[..latest].iter_mut().filter(|message| message.role() == "tool")
        {
            if size > wanted && message.text().len() > SHORT + DROPPED.len() {
                // Only the first line is kept, and only if it is our own text. Page content stands between
                // two markers, and cutting it would leave the opening one without its closing one.
                let own = message
                    .text()
                    .lines()
                    .take(1)
                    .find(|line| !line.starts_with("<<<"))
                    .unwrap_or_default();
                let short = format!("{}{DROPPED}", &own[..own.floor_char_boundary(SHORT)]);
                size -= message.size();
                message.set_text(&short);
                size += message.size();
            }
        }
        while self.size() > wanted && self.drop_oldest() {}
        &self.messages
    }

    /// Drops the oldest turn or, if only one is left, its oldest calls with their results.
    fn drop_oldest(&mut self) -> bool {
        let places = |role: &str| -> Vec<_> {
            (self.pinned..self.messages.len())
                .filter(|at| self.messages[*at].role() == role)
                .take(2)
                .collect()
        };
        let range = match (places("user").as_slice(), places("assistant").as_slice()) {
            ([first, second], _) | (_, [first, second]) => *first..*second,
            _ => return false,
        };
        self.messages.drain(range);
        true
    }

    fn size(&self) -> usize {
        self.messages.iter().map(Message::size).sum()
    }
}
