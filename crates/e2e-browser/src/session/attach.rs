//! Prepares each new tab, out-of-process frame and worker before it runs any script.

use std::sync::{Arc, LazyLock};

use chromiumoxide_cdp::cdp::browser_protocol::{
    dom, emulation, log, network, overlay, page, security, target,
};
use chromiumoxide_cdp::cdp::js_protocol::runtime;
use tokio::time::Instant;

use super::script::compacted;
use super::tracker::{State, Tab, Tracker};
use crate::boundary::Boundary;
use crate::connection::Event;
use crate::error::BrowserError;
use crate::intercept::BLANK_PATH;

/// What runs in each document's own world, before its scripts. Our blank page, which each reset loads, needs none of it.
static PROBES: LazyLock<String> = LazyLock::new(|| {
    let probes = compacted(concat!(
        include_str!("../../page/timers.js"),
        include_str!("../../page/pending.js"),
        include_str!("../../page/bodies.js"),
        include_str!("../../page/sockets.js"),
        include_str!("../../page/preloading.js"),
    ));
    format!("if (location.pathname !== {BLANK_PATH:?}) {{\n{probes}}}")
});

impl Tracker {
    pub(super) fn on_attached(self: &Arc<Self>, state: &mut State, event: &Event) {
        let (channel, id) = (event.text("/sessionId"), event.text("/targetInfo/targetId"));
        let kind = event.text("/targetInfo/type");
        let (connection, to) = (&self.connection, Some(channel));
        state.known.insert(id.to_owned());
        if kind == "service_worker" {
            state.has_service_worker = true;
            state.service_workers.extend([id.to_owned(), channel.to_owned()]);
        }

        connection.post(to, runtime::EnableParams::default());
        connection.post(to, network::EnableParams::default());
        self.set_user_agent(channel, self.screen(state).device);
        if self.options.ignore_certificate_errors {
            connection.post(to, security::SetIgnoreCertificateErrorsParams::new(true));
        }
        // Shared and service workers are attached by the browser as a whole.
        let only =
            |kind: &str| target::FilterEntry { exclude: None, r#type: Some(kind.to_owned()) };
        let children = target::SetAutoAttachParams {
            flatten: Some(true),
            filter: Some(target::TargetFilter::new(vec![only("iframe"), only("worker")])),
            ..target::SetAutoAttachParams::new(true, true)
        };
        connection.post(to, children);
        if kind == "page" || kind == "iframe" {
            state.frame(id, channel);
            self.prepare_documents(channel);
            self.install_watcher(state, channel);
        }
        if kind == "page" {
            self.add_tab(state, id, channel);
        }
        connection.post(to, runtime::RunIfWaitingForDebuggerParams::default());
    }

    fn prepare_documents(&self, channel: &str) {
        let (connection, to, options) = (&self.connection, Some(channel), &self.options);
        connection.post(to, page::EnableParams::default());
        connection.post(to, page::AddScriptToEvaluateOnNewDocumentParams::new(&*PROBES));
        if self.boundary.as_ref().is_some_and(Boundary::is_for_remote_browser) {
            connection.post(
                to,
                page::AddScriptToEvaluateOnNewDocumentParams::new(include_str!(
                    "../../page/peers.js"
                )),
            );
        }
        connection.post(to, page::SetInterceptFileChooserDialogParams::new(true));
        connection.post(to, log::EnableParams::default());
        connection
            .post(to, emulation::SetLocaleOverrideParams { locale: Some(options.locale.clone()) });
        connection.post(to, emulation::SetTimezoneOverrideParams::new(&options.timezone));
        let features = vec![
            emulation::MediaFeature::new("prefers-reduced-motion", "reduce"),
            emulation::MediaFeature::new("prefers-color-scheme", "light"),
        ];
        connection
            .post(to, emulation::SetEmulatedMediaParams { media: None, features: Some(features) });
    }

    fn add_tab(self: &Arc<Self>, state: &mut State, id: &str, channel: &str) {
        let first = state.tabs.is_empty();
        state.journal.tabs_opened += usize::from(!first);
        state.tab_requested = None;
        state.tabs.push(Tab {
            id: id.to_owned(),
            channel: channel.to_owned(),
            url: "about:blank".to_owned(),
            followed: first || state.last_input.is_some(),
            announced: (!first).then(Instant::now),
            loaded: true,
            ..Tab::default()
        });

        let (connection, to) = (&self.connection, Some(channel));
        connection.post(to, emulation::SetFocusEmulationEnabledParams::new(true));
        // These draw nothing, and are here for a side effect: the page gets a movement of the mouse at once, and
        // not with its next frame.
        connection.post(to, dom::EnableParams::default());
        connection.post(to, overlay::EnableParams::default());
        let sized = self.size_tab(channel, self.screen(state));
        // The command is sent again and awaited, so that an unknown time zone is reported as an error.
        let zoned =
            connection.send(to, emulation::SetTimezoneOverrideParams::new(&self.options.timezone));
        let (tracker, id) = (Arc::clone(self), id.to_owned());
        tokio::spawn(async move {
            let zoned = match zoned.await {
                Err(BrowserError::Protocol { method, message }) if message.contains("Invalid") => {
                    let message = format!(
                        "{:?} is not a time zone. Give \"timezone\" a name such as \"Asia/Shanghai\"",
                        tracker.options.timezone
                    );
                    Err(BrowserError::Protocol { method, message })
                }
                _ => Ok(()),
            };
            let prepared = sized.await.and(zoned);
            tracker.update(|state| state.tab(&id).map(|tab| tab.prepared = Some(prepared)));
        });
    }
}
