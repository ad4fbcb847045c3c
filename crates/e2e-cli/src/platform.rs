//! What differs between operating systems: signals.

use std::io;

#[cfg(unix)]
pub(crate) struct Signals {
    kinds: [tokio::signal::unix::Signal; 2],
    /// When each kind last counted.
    counted: [Option<std::time::Instant>; 2],
}

#[cfg(unix)]
impl Signals {
    /// One Ctrl-C arrives several times when `npx` and our npm launcher each pass it on.
    const ECHO: std::time::Duration = std::time::Duration::from_millis(250);

    pub(crate) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        Ok(Self { kinds, counted: [None; 2] })
    }

    pub(crate) async fn next(&mut self) {
        loop {
            let [interrupt, terminate] = &mut self.kinds;
            let counted = tokio::select! {
                _ = interrupt.recv() => &mut self.counted[0],
                _ = terminate.recv() => &mut self.counted[1],
            };
            if counted.is_none_or(|when| when.elapsed() > Self::ECHO) {
                *counted = Some(std::time::Instant::now());
                return;
            }
        }
    }
}

#[cfg(windows)]
pub(crate) struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    pub(crate) async fn next(&mut self) {
        self.0.recv().await;
    }
}
