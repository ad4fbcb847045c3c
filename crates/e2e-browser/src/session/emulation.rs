//! Has a session's tabs pretend to be a device.

use chromiumoxide_cdp::cdp::browser_protocol::{emulation, network};
use e2e_config::{Device, Screen};
use serde_json::json;

use super::Session;
use super::tracker::{State, Tracker};
use crate::error::Result;

const FINGERS: i64 = 5;

impl Session {
    /// Changes the screen until the session is reset. Pages that are loaded after this see all of it.
    pub async fn set_screen(&self, screen: Screen) -> Result<()> {
        let channels = {
            let mut state = self.tracker.state();
            let old = self.tracker.screen(&state);
            state.screen = Some(screen);
            Vec::from_iter(state.tabs.iter().filter(|_| old != screen).map(|it| it.channel.clone()))
        };
        for channel in channels {
            self.tracker.set_user_agent(&channel, screen.device);
            self.tracker.size_tab(&channel, screen).await?;
        }
        Ok(())
    }
}

impl Tracker {
    pub(super) fn screen(&self, state: &State) -> Screen {
        state.screen.unwrap_or(self.options.screen)
    }

    /// Sets the language too, which the same command does.
    pub(super) fn set_user_agent(&self, channel: &str, device: Device) {
        let agent = device.user_agent();
        // A user agent that is given without its client hints erases them.
        let hints = agent.as_ref().and_then(|_| {
            let hints = json!({
                "platform": "Android", "platformVersion": "10", "architecture": "", "model": "K",
                "mobile": device == Device::Phone,
            });
            serde_json::from_value(hints).ok()
        });
        let command = network::SetUserAgentOverrideParams {
            accept_language: Some(self.options.locale.clone()),
            user_agent_metadata: hints,
            // An empty one leaves the browser's own.
            ..network::SetUserAgentOverrideParams::new(agent.unwrap_or_default())
        };
        self.connection.post(Some(channel), command);
    }

    /// The commands are sent at once, and the future ends when the tab has its size.
    pub(super) fn size_tab(
        &self,
        channel: &str,
        screen: Screen,
    ) -> impl Future<Output = Result<serde_json::Value>> + use<> {
        let (Screen { device, viewport }, to) = (screen, Some(channel));
        let touch = emulation::SetTouchEmulationEnabledParams {
            enabled: device != Device::Desktop,
            max_touch_points: Some(FINGERS),
        };
        self.connection.post(to, touch);
        let size = emulation::SetDeviceMetricsOverrideParams::new(
            viewport.width,
            viewport.height,
            1.0,
            false,
        );
        self.connection.send(to, size)
    }
}
