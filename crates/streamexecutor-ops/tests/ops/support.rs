//! What the tests share.

use std::sync::LazyLock;

use streamexecutor::{Device, Platform};
use streamexecutor_ops::Libraries;

/// The first device of each platform, and the debug device. They stay open, so that each kernel is
/// compiled once, and use no library.
pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let first = |platform: Platform| {
            test_support::needed(platform.name(), Device::open(platform.name()))
        };
        Platform::all()
            .into_iter()
            .filter_map(first)
            .chain([Device::open("debug").unwrap()])
            .inspect(|device| Libraries::of(device).unwrap().set_enabled(false))
            .collect()
    });
    &DEVICES
}
