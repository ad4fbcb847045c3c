//! The size of the page, and the kind of device that a test pretends to be.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Interaction, Page, SiteConfig};

const LONGEST_SIDE: u32 = 16_384;

/// The size of the page in CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Viewport {
    /// The width.
    #[schemars(range(min = 1, max = LONGEST_SIDE))]
    pub width: u32,
    /// The height.
    #[schemars(range(min = 1, max = LONGEST_SIDE))]
    pub height: u32,
}

impl Viewport {
    /// A page of this size.
    pub fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }
}

impl Default for Viewport {
    fn default() -> Self {
        Self::new(1280, 800)
    }
}

/// A kind of device: a size, a touch screen or none, and a user agent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Device {
    /// An Android phone, 412 by 839.
    Phone,
    /// An Android tablet, 800 by 1216.
    Tablet,
    /// The browser as it is, 1280 by 800.
    #[default]
    Desktop,
}

impl Device {
    /// Its size, unless a `viewport` gives another.
    pub fn viewport(self) -> Viewport {
        match self {
            Self::Phone => Viewport::new(412, 839),
            Self::Tablet => Viewport::new(800, 1216),
            Self::Desktop => Viewport::default(),
        }
    }

    /// What it tells servers that it is. `None` leaves the browser's own.
    #[doc(hidden)]
    pub fn user_agent(self) -> Option<String> {
        let mobile = if self == Self::Phone { "Mobile " } else { "" };
        (self != Self::Desktop).then(|| {
            format!(
                "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 {mobile}Safari/537.36"
            )
        })
    }
}

/// The device and the size with which pages are shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Screen {
    /// The kind of device.
    pub device: Device,
    /// The size of the page.
    pub viewport: Viewport,
}

impl Screen {
    /// With the keys of a narrower part of the site file. A device brings its own size.
    fn narrowed(self, device: Option<Device>, viewport: Option<Viewport>) -> Self {
        Self {
            device: device.unwrap_or(self.device),
            viewport: viewport.or(device.map(Device::viewport)).unwrap_or(self.viewport),
        }
    }
}

impl SiteConfig {
    /// The size of the page.
    pub fn viewport(&self) -> Viewport {
        self.screen().viewport
    }

    /// The screen of the tests that name none.
    #[doc(hidden)]
    pub fn screen(&self) -> Screen {
        Screen::default().narrowed(self.device, self.viewport)
    }

    /// The screen of one test.
    #[doc(hidden)]
    pub fn screen_of(&self, page: &Page, interaction: Option<&Interaction>) -> Screen {
        let of_page = self.screen().narrowed(page.device, page.viewport);
        interaction.map_or(of_page, |own| of_page.narrowed(own.device, own.viewport))
    }
}
