//! The agent-e2e site file: types, parsing, templates and JSON Schema.
