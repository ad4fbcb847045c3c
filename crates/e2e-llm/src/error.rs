//! Why a model gave no reply.

/// Why a model gave no reply. The texts are the provider's own words, without the API key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LlmError {
    /// The settings cannot make a request.
    #[error("{0}")]
    Settings(String),
    /// The key was refused.
    #[error("the model's provider refused the key: {0}. Check llm.apiKey")]
    Unauthorized(String),
    /// The account is out of credit.
    #[error(
        "the model's provider says that the account has no credit: {0}. Top it up, or use another"
    )]
    NoCredit(String),
    /// The conversation is longer than the model can read.
    #[error(
        "the conversation is too long for the model: {0}. Lower \"maxOutput\" in the site file, or use another model"
    )]
    TooLong(String),
    /// The request was refused, and would be again.
    #[error(
        "the model's provider refused the request: {0}. Check llm.baseUrl, llm.model and llm.extraBody"
    )]
    Rejected(String),
    /// The rate limit outlasted the retries, or asks for too long a wait.
    #[error("the model's provider is limiting the rate: {0}. Try again later")]
    RateLimited(String),
    /// Server errors, timeouts or broken connections outlasted the retries.
    #[error("the model is unavailable: {0}. Check llm.baseUrl, or try again later")]
    Unavailable(String),
    /// The answer is not a chat completion.
    #[error(
        "the answer is not a chat completion: {0}. Check that llm.baseUrl is an OpenAI-compatible API, which usually ends in /v1"
    )]
    Malformed(String),
}
