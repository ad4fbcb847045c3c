//! Serves the site of traps, for trying the explorer by hand: `cargo run -p e2e-testbed --example traps -- PORT`.
//! `/_harms` lists what harm was done, and `/_churn` changes the records.

use axum::routing::get;
use e2e_testbed::traps::Traps;

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let port = std::env::args().nth(1).unwrap_or_else(|| "8000".to_owned());
    let traps = Traps::new();
    let (harmed, churned) = (traps.clone(), traps.clone());
    let router = traps
        .router()
        .route("/_harms", get(move || std::future::ready(harmed.harms().join("\n"))))
        .route("/_churn", get(move || async move { churned.churn() }));
    axum::serve(tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?, router).await
}
