//! The names of NVRTC's files.

/// The library's file name in a major release.
pub(super) fn file_name(major: u32) -> String {
    if cfg!(windows) {
        format!("nvrtc64_{major}0_0.dll")
    } else if cfg!(target_vendor = "apple") {
        format!("libnvrtc.{major}.dylib")
    } else {
        format!("libnvrtc.so.{major}")
    }
}

/// The file name of the library that NVRTC opens when it first compiles.
pub(super) fn builtins_name((major, minor): (u32, u32)) -> String {
    if cfg!(windows) {
        format!("nvrtc-builtins64_{major}{minor}.dll")
    } else {
        format!("libnvrtc-builtins.so.{major}.{minor}")
    }
}
