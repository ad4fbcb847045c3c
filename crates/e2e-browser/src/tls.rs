//! TLS for the requests that we send ourselves.

/// Gives rustls its provider, unless the process has chosen one already.
pub fn prepare_tls() {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
