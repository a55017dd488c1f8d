//! The command, as a user runs it.

use std::process::{Command, Output};

use serde_json::Value;

fn run(args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_streamexecutor"));
    command.env("STREAMEXECUTOR_CUDA_DRIVER", "/no/such/libcuda.so");
    command.env_remove("STREAMEXECUTOR_DEVICE").args(args).output().unwrap()
}

fn stdout(args: &[&str]) -> String {
    let output = run(args);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn devices_says_why_a_platform_has_none() {
    let text = stdout(&["devices"]);
    assert!(text.contains("  host") && text.contains("/no/such/libcuda.so"), "{text}");

    let json: Value = serde_json::from_str(&stdout(&["devices", "--json"])).unwrap();
    let platforms = json["platforms"].as_array().unwrap();
    let platform = |name: &str| platforms.iter().find(|p| p["name"] == name).unwrap();
    assert_eq!(platform("Host")["devices"][0]["kind"], "cpu");
    assert!(platform("CUDA")["unavailable"].as_str().unwrap().contains("/no/such/libcuda.so"));
}

#[test]
fn check_runs_the_selected_cases() {
    let text = stdout(&["check", "--device", "host", "known_answer", "--skip", "foreign::"]);
    assert!(text.contains("launch::saxpy_gives_the_known_answer ... ok"), "{text}");
    assert!(text.contains("2 passed, 0 skipped, 0 failed"), "{text}");

    let parts = ["1/2", "2/2"].map(|part| {
        stdout(&["check", "-d", "host", "known_answer", "--skip", "foreign::", "--part", part])
    });
    assert!(parts.iter().all(|text| text.contains("1 passed")), "{parts:?}");
    assert_eq!(parts.iter().filter(|text| text.contains("launch::saxpy")).count(), 1, "{parts:?}");
}

#[test]
fn bench_checks_and_times_every_kernel() {
    let text = stdout(&["bench", "--device", "host", "--small", "--runs", "1", "--json"]);
    let json: Value = serde_json::from_str(&text).unwrap();
    let rows = ["kernels", "launches"].map(|key| json[key].as_array().unwrap().as_slice());
    assert_eq!(rows.map(<[_]>::len), [9, 2]);
    for row in rows.concat() {
        assert!(row["rust"]["median_s"].as_f64().unwrap() > 0.0, "{row}");
        assert_eq!(row["speedup"].is_null(), json["vs"].is_null(), "{row}");
    }
}

#[test]
fn a_bad_request_gets_one_line_and_fails() {
    for (args, cause) in [
        (&["check", "--device", "abacus"][..], "abacus"),
        (&["check", "--device", "cuda:0"], "/no/such/libcuda.so"),
        (&["check", "no_such_case"], "no case"),
        (&["bench", "no_such_kernel"], "saxpy"),
    ] {
        let output = run(args);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{args:?}");
        assert!(message.contains(cause) && message.lines().count() == 1, "{message}");
    }
}
