//! Examples of embedding agent-e2e.
