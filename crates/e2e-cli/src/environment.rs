//! What the environment says about where the command runs.

/// A variable's value. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Whether `CI` is set to anything but `false` or `0`.
pub(crate) fn is_ci() -> bool {
    variable("CI").is_some_and(|value| !matches!(&*value.trim().to_lowercase(), "false" | "0"))
}
