//! Chromium over CDP for agent-e2e: launch, locate, act, observe and guard.
