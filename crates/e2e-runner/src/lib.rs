//! Replays an agent-e2e site file: site in, events and a result out.
