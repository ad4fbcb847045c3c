//! The agent-e2e home folder: settings, atomic writes, locks and rotation.
