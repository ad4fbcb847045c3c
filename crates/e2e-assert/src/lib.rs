//! Pure judgement for agent-e2e: an assertion and an observation give a verdict.
