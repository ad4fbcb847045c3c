//! TLS for the requests that we send ourselves.

/// Fails only when the process has chosen a provider already, which serves as well.
pub(crate) fn prepare() {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
