//! Why something cannot even be tried.

use e2e_store::StoreError;

/// A failure before any write. Each message ends with the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ApiError {
    /// A description, or a file of the knowledge tree, cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// A folder holds no description of an API.
    #[error("{0} holds no Swagger or OpenAPI file")]
    NoSpec(String),
    /// A description could not be fetched.
    #[error("{0}")]
    Unavailable(String),
    /// The API cannot do what was asked.
    #[error("{0}")]
    Unsupported(String),
    /// The site has no catalogue.
    #[error("the site {0} has no API yet. Import one with `agent-e2e api import {0} SOURCE`")]
    NotImported(String),
    /// A file could not be read or written.
    #[error(transparent)]
    Store(#[from] StoreError),
}
