//! HTML, JUnit and terminal reports of an agent-e2e run.
