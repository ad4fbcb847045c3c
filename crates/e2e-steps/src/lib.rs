//! The agent-e2e executor: one step or assertion on a page, under the policies.
