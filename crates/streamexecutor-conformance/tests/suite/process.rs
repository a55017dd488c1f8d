//! What takes a process of its own: exiting, and settings that are read once.

use std::cell::RefCell;
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use libtest_mimic::{Completion, Failed, Trial};
use serde_json::Value;
use streamexecutor::codegen::Isa;
use streamexecutor::{Device, Dims, Platform, Result, kernels};

use crate::Test;

/// Makes this program act out a scenario instead of running tests.
pub const SCENARIO: &str = "SUITE_SCENARIO";

pub const TESTS: &[(&str, Test)] = &[
    ("process::handles_may_be_left_alive_at_exit", |device| exits_silently(device, "leave")),
    ("process::work_may_be_left_queued_at_exit", |device| exits_silently(device, "abandon")),
    ("process::the_trace_shows_kernels_copies_and_added_waits", trace),
];

#[kernels]
pub mod work {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn double_all(x: &mut [u32]) {
        let i = global_idx().x;
        if i < x.len() {
            x[i] *= 2;
        }
    }
}

pub fn act(scenario: &str) -> Result<()> {
    if let Some(kernel) = scenario.strip_prefix(crate::endless::PREFIX) {
        return crate::endless::act(kernel);
    }
    if scenario == "no driver" {
        let reason = Platform::by_name("cuda")?.status().unwrap_err();
        println!("{:?}: {reason}", reason.kind());
        println!("{} instead", Device::best()?.platform().name());
        return Ok(());
    }
    let device = Device::best()?;
    let (stream, kernel) = (device.create_stream()?, device.load(work::double_all())?);
    let (mut x, mut pinned) = (device.upload(&[1; 1234])?, device.alloc_host(1234)?);
    let dims = Dims::cover(x.len());
    match scenario {
        "leave" => {
            type Kept = Vec<Box<dyn Send>>;
            static GLOBAL: Mutex<Kept> = Mutex::new(Vec::new());
            thread_local!(static LOCAL: RefCell<Kept> = const { RefCell::new(Vec::new()) });
            let event = stream.launch(&kernel, dims, (&mut x,))?.copy(&x, &mut pinned)?.record()?;
            GLOBAL
                .lock()
                .unwrap()
                .push(Box::new((device.create_stream()?, device.zeros::<u8>(9)?)));
            let on_thread = Box::new((device.create_stream()?, kernel));
            thread::spawn(|| LOCAL.with_borrow_mut(|kept| kept.push(on_thread))).join().unwrap();
            LOCAL.with_borrow_mut(|kept| kept.push(Box::new((device, stream, x, pinned, event))));
        }
        "abandon" => {
            for _ in 0..200 {
                stream.launch(&kernel, dims, (&mut x,))?.copy(&x, &mut pinned)?;
            }
            let forever = || loop {
                thread::park();
            };
            device.create_stream()?.callback(forever)?.fill(&mut x, 0)?;
        }
        "trace" => {
            let (release, released) = mpsc::channel::<()>();
            stream.callback(move || _ = released.recv())?.launch(&kernel, dims, (&mut x,))?;
            device.create_stream()?.copy(&x, &mut pinned)?;
            drop(release);
            assert_eq!(pinned.read()?[1233], 2);
        }
        "settings" => println!("{:?} {}", device.info().isa, device.info().compute_units),
        _ => unreachable!("there is no scenario {scenario}"),
    }
    Ok(())
}

pub fn this_program(device: &str) -> Command {
    // An emulator runs one program, and not those that it starts.
    let emulator = env::var_os("STREAMEXECUTOR_TEST_EMULATOR");
    let program = env::current_exe().expect("a test has a path");
    let mut command = Command::new(emulator.as_deref().unwrap_or(program.as_os_str()));
    command.args(emulator.map(|_| program));
    command.env("STREAMEXECUTOR_DEVICE", device);
    command
}

/// The output of a command that must succeed. The suite's own output fits a pipe with `--quiet`.
pub fn succeed(command: &mut Command) -> Result<Output, Failed> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let deadline = Instant::now() + Duration::from_secs(600);
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            child.kill()?;
        }
        thread::sleep(Duration::from_millis(10));
    }
    let output = child.wait_with_output()?;
    if !output.status.success() {
        let text = [output.stdout, output.stderr].concat();
        return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&text)).into());
    }
    Ok(output)
}

pub fn exits_silently(device: &Device, scenario: &str) -> Result<(), Failed> {
    for _ in 0..3 {
        let output = succeed(this_program(&device.to_string()).env(SCENARIO, scenario))?;
        // Mesa 22 warns about any kernel that uses an argument inside a branch.
        let errors = String::from_utf8_lossy(&output.stderr);
        let is_silent = errors.lines().all(|line| line.starts_with("MESA: warning: Treating load"));
        assert!(output.stdout.is_empty() && is_silent, "{output:?}");
    }
    Ok(())
}

fn trace(device: &Device) -> Result<(), Failed> {
    let path = format!("{}/trace-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    succeed(
        this_program(&device.to_string()).env(SCENARIO, "trace").env("STREAMEXECUTOR_TRACE", &path),
    )?;
    let text = fs::read_to_string(&path)?;
    fs::remove_file(path)?;

    let json: Value = serde_json::from_str(&text)?;
    let events = json.as_array().or(json["traceEvents"].as_array()).ok_or("no events")?;
    let named = |word: &'static str| {
        events.iter().filter(move |event| event["name"].as_str().is_some_and(|n| n.contains(word)))
    };
    let kernel = named("double_all").next().ok_or(format!("no kernel in {text}"))?;
    let wait = named("wait").next().ok_or(format!("no wait in {text}"))?;
    let copy = named("copy").find(|copy| copy["tid"] == wait["tid"]);
    let copy = copy.ok_or(format!("no copy on the waiting stream in {text}"))?;
    assert_ne!(copy["tid"], kernel["tid"], "each stream has a track");
    assert_eq!(copy["args"]["bytes"], 4 * 1234);
    let time = |event: &Value, key: &str| event[key].as_f64().ok_or(format!("no {key}: {event}"));
    assert!(time(kernel, "dur")? >= 0.0);
    assert!(time(kernel, "ts")? <= time(copy, "ts")? + time(copy, "dur")?, "{text}");
    Ok(())
}

/// Runs the cases that have kernels on an instruction set that the host would not choose.
fn forced_isa(isa: Isa) -> Result<Completion, Failed> {
    let name = format!("{isa:?}").to_lowercase();
    if !isa.is_supported() {
        return Ok(Completion::ignored_with("the processor lacks it"));
    }
    let host = || {
        let mut command = this_program("host");
        command.env("STREAMEXECUTOR_HOST_ISA", &name).env("STREAMEXECUTOR_HOST_THREADS", "3");
        command
    };
    let settings = succeed(host().env(SCENARIO, "settings"))?.stdout;
    assert_eq!(String::from_utf8(settings)?.trim(), format!("Some({name:?}) 3"));
    for group in ["launch::", "fault::", "language::", "racy::"] {
        succeed(host().args(["--quiet", group]))?;
    }
    Ok(Completion::Completed)
}

fn no_driver() -> Result<(), Failed> {
    let mut command = this_program("");
    command.env_remove("STREAMEXECUTOR_DEVICE").env(SCENARIO, "no driver");
    let output = succeed(command.env("STREAMEXECUTOR_CUDA_DRIVER", "/no/such/libcuda.so"))?;
    let text = String::from_utf8(output.stdout)?;
    assert!(text.starts_with("Unavailable") && text.contains("/no/such/libcuda.so"), "{text}");
    assert!(!text.contains("CUDA instead"), "{text}");
    // A panic that was caught, and so would abort a `panic = "abort"` build, would have printed.
    assert_eq!(String::from_utf8(output.stderr)?, "");
    Ok(())
}

/// The tests that belong to no one device of the machine.
pub fn host_trials() -> Vec<Trial> {
    let isas = [Isa::Baseline, Isa::Avx2].map(|isa| {
        let name = format!("process::the_host_passes_with_{isa:?}_forced").to_lowercase();
        Trial::ignorable_test(name, move || forced_isa(isa))
    });
    let driver = Trial::test("process::a_missing_driver_is_an_error_value", no_driver);
    isas.into_iter().chain([driver]).collect()
}
