//! What the workspace's tests share, and which platforms they may skip.
//!
//! `STREAMEXECUTOR_REQUIRE` lists those that they may not, with commas between, in any letter case.

pub mod child;
pub mod header;

use std::fmt::Display;
use std::io::Write;

/// The required platforms' names, in lower case.
pub fn required_platforms() -> Vec<String> {
    parse(&std::env::var("STREAMEXECUTOR_REQUIRE").unwrap_or_default())
}

fn parse(list: &str) -> Vec<String> {
    let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
    names.map(str::to_ascii_lowercase).collect()
}

/// Whether a test that cannot run on `platform` must fail.
pub fn is_required(platform: &str) -> bool {
    required_platforms().contains(&platform.to_ascii_lowercase())
}

/// What a test on `platform` needs. If that is missing, this says why the test is skipped.
///
/// # Panics
///
/// If it is missing and the platform is required.
#[track_caller]
pub fn needed<T>(platform: &str, found: Result<T, impl Display>) -> Option<T> {
    if let Err(reason) = &found {
        assert!(!is_required(platform), "{platform} is required: {reason}");
        // Unlike `eprintln!`, this is not captured.
        _ = writeln!(std::io::stderr(), "skipped a test on {platform}: {reason}");
    }
    found.ok()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn case_spaces_and_empty_names_do_not_matter() {
        assert_eq!(parse(" Host, OpenCL,,cuda,"), ["host", "opencl", "cuda"]);
        assert!(parse("").is_empty());
    }
}
