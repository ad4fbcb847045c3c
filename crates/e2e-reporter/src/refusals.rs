//! The writes that a site refused during a failed test, which are often why a later step failed.

use e2e_result::TestResult;

const MOST_REFUSALS: usize = 3;

/// A line for each of the last few, with the number of its frame in the film strip.
pub(crate) fn refused_writes(test: &TestResult) -> Vec<String> {
    let requests = test.film.iter().zip(1..).flat_map(|(frame, number): (_, usize)| {
        frame.requests.iter().map(move |request| (request, number))
    });
    let mut lines = Vec::from_iter(requests.filter_map(|(request, number)| {
        let status = request.status.filter(|status| *status >= 400)?;
        let (method, url) = (request.method.as_str(), &request.url);
        let is_a_real_write = !request.mocked && !matches!(method, "GET" | "HEAD" | "OPTIONS");
        is_a_real_write.then(|| format!("{method} {url} got {status}, after step {number}"))
    }));
    lines.split_off(lines.len().saturating_sub(MOST_REFUSALS))
}
