//! Looks for an element in a list that draws only the rows in sight.

use e2e_config::Target;
use serde_json::json;
use tokio::time::Instant;

use super::{Element, Session};
use crate::error::Result;

impl Session {
    /// Scrolls through each such list until the target finds something. A list that has no match is put back as it was.
    pub(super) async fn seek(&self, target: &Target, deadline: Instant) -> Result<Vec<Element>> {
        for frame in self.frames().await? {
            let lists: Vec<(u64, f64)> = self.call_base(&frame, "virtualLists", json!([])).await?;
            for (list, position) in lists {
                self.call_base::<()>(&frame, "scrollBoxTo", json!([list, 0])).await?;
                loop {
                    let found = self.find(target).await?;
                    if !found.is_empty() {
                        return Ok(found);
                    }
                    if Instant::now() >= deadline
                        || !self.call_base::<bool>(&frame, "scrollOnward", json!([list])).await?
                    {
                        break;
                    }
                }
                self.call_base::<()>(&frame, "scrollBoxTo", json!([list, position])).await?;
            }
        }
        Ok(Vec::new())
    }
}
