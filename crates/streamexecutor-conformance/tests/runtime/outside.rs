//! A platform from outside the library is like any other.

use streamexecutor::{Device, Platform};
use streamexecutor_conformance::{Outcome, cases};

use crate::lazy;

#[test]
fn an_outside_back_end_registers_and_runs_kernels_and_copies() {
    // The cases pair the device with every other, and some read its memory statistics.
    if !crate::is_alone_with(&[]) {
        return;
    }
    let [device, peer] = lazy::devices();
    assert_eq!(Platform::by_name("LAZY").unwrap(), device.platform());
    assert!(Platform::register(lazy::Lazy).is_err(), "the name is taken");
    assert_eq!(Device::open("lazy:1").unwrap(), peer);
    for group in ["memory", "stream", "pool", "language"] {
        let chosen: Vec<_> = cases().filter(|case| case.group() == group).collect();
        assert!(!chosen.is_empty(), "the suite has no group {group}");
        for case in chosen {
            let outcome = case.run(&device);
            // Two of these are for a device without `f64`, and for the host.
            let may_skip = group == "language" && matches!(outcome, Outcome::Skipped(_));
            assert!(outcome == Outcome::Passed || may_skip, "{case}: {outcome:?}");
        }
    }
}
