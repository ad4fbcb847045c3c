//! Explores a site and writes agent-e2e tests for it.
