//! Builds generated programs.
//!
//! Cargo builds the libraries, and `rustc` is then called directly. A Cargo project of its own
//! would build every dependency a second time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Output, Stdio};
use std::{env, fs, io};

use serde_json::Value;

use crate::Result;

/// The variable that tells a patched compiler which of its faults to have.
pub const SWITCH: &str = "KERNEL_FUZZ_PLANT";

pub struct Toolchain {
    /// Holds this run's programs, and copies of the libraries so that a rebuild cannot disturb it.
    pub scratch: PathBuf,
    libraries: HashMap<String, PathBuf>,
    /// The faults that a patched compiler is to switch on.
    pub plants: Vec<&'static str>,
}

/// The folder for all that this tool writes: `target/kernel-fuzz`.
pub fn home() -> Result<PathBuf> {
    let program = env::current_exe()?;
    Ok(program.ancestors().nth(2).ok_or("start this program with `cargo run`")?.join("kernel-fuzz"))
}

impl Toolchain {
    /// With `after_tests`, the libraries are those that `cargo test --workspace` builds.
    pub fn build(workspace: &Path, target_dir: Option<&Path>, after_tests: bool) -> Result<Self> {
        let scratch = home()?.join(format!("run-{}", process::id()));
        fs::create_dir_all(scratch.join("lib"))?;
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        match after_tests {
            // `cargo test` itself leaves out this crate's library, which no test links.
            true => cargo.args(["build", "--workspace", "--bins", "--tests"]),
            false => cargo.args(["build", "--package=kernel-fuzz", "--lib"]),
        };
        // That profile optimises the debug device.
        cargo.args(["--quiet", "--profile=test"]).arg("--message-format=json-render-diagnostics");
        cargo.envs(target_dir.map(|folder| ("CARGO_TARGET_DIR", folder)));
        let output = cargo.current_dir(workspace).stderr(Stdio::inherit()).output()?;
        if !output.status.success() {
            return Err("the libraries do not build".into());
        }
        let mut libraries = HashMap::new();
        for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
            let message = message?;
            let Some(name) = message["target"]["name"].as_str() else { continue };
            let Some(file) = message["filenames"][0].as_str().map(Path::new) else { continue };
            if message["executable"].is_string() {
                continue;
            }
            let copy = scratch.join("lib").join(file.file_name().unwrap_or_default());
            fs::copy(file, &copy)?;
            libraries.insert(name.to_owned(), copy);
        }
        Ok(Self { scratch, libraries, plants: Vec::new() })
    }

    /// Compiles `main.rs` to `main`, with the arithmetic of a release build.
    pub fn compile(&self, folder: &Path, opt_level: u8) -> io::Result<Output> {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.args(["main.rs", "--edition=2024", "--cap-lints=allow", "--error-format=short"]);
        rustc.args(["-Coverflow-checks=off", "-Cdebug-assertions=off", "-Ccodegen-units=1"]);
        rustc.arg(format!("-Copt-level={opt_level}")).arg("-L").arg(self.scratch.join("lib"));
        for name in ["streamexecutor", "kernel_fuzz"] {
            rustc.arg(format!("--extern={name}={}", self.libraries[name].display()));
        }
        self.switch_on_plants(&mut rustc);
        rustc.env_remove("CARGO_MANIFEST_DIR").current_dir(folder).output()
    }

    pub fn switch_on_plants(&self, command: &mut Command) {
        command.env(SWITCH, self.plants.join(","));
    }

    pub fn remove_scratch(&self) -> io::Result<()> {
        fs::remove_dir_all(&self.scratch)
    }
}
