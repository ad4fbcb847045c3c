//! Keeps a model from sending again a write that a recording has sent.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use e2e_browser::{OutgoingRequest, Session};
use parking_lot::Mutex;

use super::{Mark, Traffic};

pub(super) struct NoRepeats {
    traffic: Traffic,
    sent: Vec<OutgoingRequest>,
    /// The names of the writes that the rest of the recording would have sent.
    owed: Mutex<Vec<String>>,
    has_stopped_one: AtomicBool,
}

impl NoRepeats {
    pub(super) fn new(
        traffic: &Traffic,
        session: &Session,
        since: Mark,
        owed: Vec<String>,
    ) -> Self {
        let sent = session.journal().unsafe_sent.into_iter().skip(since.sent).collect();
        Self { traffic: traffic.clone(), sent, owed: owed.into(), has_stopped_one: false.into() }
    }

    /// A write of the same name as one that was sent passes only if it is owed, and is not that very one.
    pub(super) fn allows(&self, request: &OutgoingRequest) -> bool {
        let name = self.traffic.write_name(request);
        if name.is_none() || self.sent.iter().all(|sent| self.traffic.write_name(sent) != name) {
            return true;
        }
        let mut owed = self.owed.lock();
        let place = owed
            .iter()
            .position(|each| Some(each) == name.as_ref())
            .filter(|_| !self.sent.contains(request));
        self.has_stopped_one.fetch_or(place.is_none(), Relaxed);
        place.map(|at| owed.remove(at)).is_some()
    }

    pub(super) fn has_stopped_one(&self) -> bool {
        self.has_stopped_one.load(Relaxed)
    }
}
