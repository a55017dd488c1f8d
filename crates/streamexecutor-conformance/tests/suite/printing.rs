//! `println!` in kernels, and `STREAMEXECUTOR_DUMP`. Both need a process of their own.

use std::fs;

use libtest_mimic::Failed;
use streamexecutor::half::bf16;
use streamexecutor::{Device, Dims, Graph, Result, kernels};

use crate::Test;
use crate::process::{SCENARIO, succeed, this_program};

pub const PREFIX: &str = "print ";

pub const TESTS: &[(&str, Test)] = &[
    ("printing::a_kernel_prints_what_rust_prints", prints_as_rust),
    ("printing::each_launch_is_out_in_order_once_it_is_waited_for", launches_in_order),
    ("printing::what_was_printed_before_a_fault_is_kept", before_a_fault),
    ("printing::lines_past_the_limit_are_counted", past_the_limit),
    ("printing::a_dump_has_the_ir_and_each_source", dump),
];

#[kernels]
mod talk {
    use std::fmt;

    use streamexecutor::Float4;
    use streamexecutor::half::bf16;
    use streamexecutor::thread::*;

    const SCALE: f32 = 0.1;
    const TITLE: &str = "a {title}";

    #[derive(Debug)]
    pub struct Body {
        pub at: Float4,
        ids: [u32; 4],
    }

    impl fmt::Display for Body {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "body {}", self.ids.iter().sum::<u32>())
        }
    }

    #[allow(clippy::print_literal, reason = "literals are among what it tests")]
    pub fn everything<T: Scalar>(x: &[i16], number: T, small: bf16, i: usize) {
        let (real, r#type) = (x[i] as f32 * SCALE, x[i] < 0);
        let body = Body { at: Float4::splat(real), ids: [i as u32; 4] };
        println!("plain, %d %s %n \\n \"quoted\" */ $0$ {{braces}} ünï\tcode");
        println!("{i} {real} {real:?} {real:+08.3} {real:e} {type} {SCALE} {number:?} {small:>8}|");
        println!(
            "{:#x} {0:#010b} {:*^w$} {:.*} {text} {}",
            x[i],
            i64::MIN + 1,
            2,
            real,
            'c',
            w = i + 22,
            text = "text"
        );
        print!("{:?} {:?}", &x[..i], (u64::MAX, [r#type; 2], (i as i8 - 9, f32::NAN)));
        println!();
        println!("{TITLE:>12} {:?} {number} {number:e}", TITLE);
        println!("{body} {body:?} {:#?} {:?}", body.at, [[x[i]; 20]; 2]);
        eprintln!("to standard error: {}", x[i] as u8);
    }

    #[kernel(block = 1)]
    pub fn show<T: Scalar>(x: &[i16], number: T, small: bf16) {
        for i in x[block_idx().x] as usize..x.len() {
            everything(x, number, small, i);
        }
    }

    #[kernel]
    pub fn count(launch: u32, limit: usize) {
        let i = global_idx().x;
        println!("{launch} {i}");
        assert!(block_dim().x <= limit);
        sync_threads();
    }
}

const X: [i16; 3] = [0, -12345, 77];

pub fn act(scenario: &str) -> Result<()> {
    let (device, small) = (Device::best()?, bf16::from_f32(-2.5));
    let stream = device.create_stream()?;
    let count = || device.load(talk::count());
    match scenario {
        "in rust" => (0..X.len()).for_each(|i| talk::everything(&X, -3i8, small, i)),
        "in a kernel" => {
            let (show, x) = (device.load(talk::show::<i8>())?, device.upload(&X)?);
            stream.launch(&show, Dims::grid(1), (&x, -3, small))?.synchronize()?;
        }
        "launches" => {
            let (count, dims) = (count()?, Dims::grid(3).block(7));
            for launch in 0..20 {
                stream.launch(&count, dims, (launch, 21))?;
            }
            let recording = Graph::record(&device)?;
            recording.launch(&count, dims, (20, 21))?;
            let graph = recording.finish()?;
            stream
                .callback(|| println!("callback"))?
                .replay(&graph)?
                .replay(&graph)?
                .synchronize()?;
            println!("end");
        }
        "fault" => {
            stream.launch(&count()?, Dims::grid(1).block(4), (0, 3))?.synchronize().unwrap_err();
        }
        "flood" => {
            stream.launch(&count()?, Dims::cover(50_176), (0, usize::MAX))?;
            stream.launch(&count()?, Dims::grid(1).block(1), (1, 1))?.synchronize()?;
        }
        _ => unreachable!("there is no scenario {scenario}"),
    }
    Ok(())
}

/// Standard output, and standard error without what Mesa says.
fn output_of(device: &Device, scenario: &str) -> Result<[String; 2], Failed> {
    let output =
        this_program(&device.to_string()).env(SCENARIO, [PREFIX, scenario].concat()).output()?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{stderr}");
    Ok([stdout, stderr.split_inclusive('\n').filter(|line| !line.starts_with("MESA")).collect()])
}

fn prints_as_rust(device: &Device) -> Result<(), Failed> {
    let expected = output_of(device, "in rust")?;
    assert!(expected.iter().all(|text| !text.is_empty()));
    assert_eq!(output_of(device, "in a kernel")?, expected);
    Ok(())
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

fn launches_in_order(device: &Device) -> Result<(), Failed> {
    let [stdout, _] = output_of(device, "launches")?;
    let mut lines = stdout.lines();
    for launch in (0..=20).chain([20]) {
        if launch == 20 && lines.clone().count() > 2 * 21 + 1 {
            assert_eq!(lines.next(), Some("callback"));
        }
        let printed = sorted(lines.by_ref().take(21).map(String::from));
        assert_eq!(printed, sorted((0..21).map(|i| format!("{launch} {i}"))));
    }
    assert_eq!(Vec::from_iter(lines), ["end"]);
    Ok(())
}

fn before_a_fault(device: &Device) -> Result<(), Failed> {
    assert_eq!(sorted(output_of(device, "fault")?[0].lines()), ["0 0", "0 1", "0 2", "0 3"]);
    Ok(())
}

fn past_the_limit(device: &Device) -> Result<(), Failed> {
    let [stdout, stderr] = output_of(device, "flood")?;
    let (flood, last) = stdout.trim_end().rsplit_once('\n').ok_or("too few lines")?;
    let mut threads = sorted(flood.lines().map(|line| line[2..].parse::<usize>().unwrap()));
    threads.dedup();
    // Each line takes 8 bytes, and 8 for each of its numbers.
    assert_eq!((threads.len(), last), (((1 << 20) - 8) / 24, "1 0"));
    assert!(stderr.contains(&format!("`count`: {} prints", 50_176 - threads.len())), "{stderr}");
    Ok(())
}

fn dump(device: &Device) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let run = |folder: &std::path::Path| {
        let mut command = this_program(&device.to_string());
        succeed(command.env(SCENARIO, "print in a kernel").env("STREAMEXECUTOR_DUMP", folder))
    };
    let folder = scratch.path().join("not yet/there");
    run(&folder)?;
    let files = Vec::from_iter(fs::read_dir(&folder)?.map(|entry| entry.unwrap().path()));
    let texts = |extension: &str| {
        let chosen =
            files.iter().filter(|path| path.extension().is_some_and(|own| own == extension));
        Vec::from_iter(chosen.map(|path| fs::read_to_string(path).unwrap()))
    };
    assert!(
        matches!(&texts("ir")[..], [ir] if ir.contains("kernel show<T>(") && ir.contains(": i8"))
    );
    for (extension, platform) in [("cu", "CUDA"), ("cl", "OpenCL")] {
        // One with all its checks, and one without those of the launch.
        let sources = texts(extension);
        assert_eq!(sources.len(), if device.platform().name() == platform { 2 } else { 0 });
        assert!(sources.iter().all(|text| text.contains("rust_show(") && !text.contains("quoted")));
    }
    let refusal = format!("{:?}", run(&files[0]).expect_err("a file is no folder"));
    assert!(refusal.contains("STREAMEXECUTOR_DUMP: cannot write to"), "{refusal}");
    Ok(())
}
