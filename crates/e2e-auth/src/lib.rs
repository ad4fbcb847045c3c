//! Logging in for agent-e2e.
