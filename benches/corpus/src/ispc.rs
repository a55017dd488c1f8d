//! Compiles a twin in ISPC, and runs it on as many threads as the host device has.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::Library;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use streamexecutor::{Device, HostMemory};

use crate::Result;
use crate::side::{Side, initial_bytes};
use crate::workload::{IspcTwin, Number, Role, Workload};

/// Enough to balance rows of unequal cost.
const CHUNKS_PER_THREAD: usize = 16;

type Entry = unsafe extern "C" fn(begin: i32, end: i32, arguments: *const *mut c_void);

pub struct Ispc {
    compiler: PathBuf,
    host: Device,
    pub target: &'static str,
    pub pool: ThreadPool,
}

impl Ispc {
    pub fn new(compiler: &Path) -> Result<Self> {
        let host = Device::open("host")?;
        let target = match host.info().isa {
            Some("avx512") => "avx512skx-x16",
            Some("avx2") => "avx2-i32x8",
            _ if cfg!(target_arch = "aarch64") => "neon-i32x4",
            _ => "sse4-i32x4",
        };
        let pool = ThreadPoolBuilder::new().num_threads(host.info().compute_units).build()?;
        Ok(Self { compiler: compiler.into(), host, target, pool })
    }

    pub fn load(&self, workload: &Workload, name: &str, twin: &IspcTwin) -> Result<Program<'_>> {
        let folder = tempfile::tempdir()?;
        let [source, object, caller, library] = ["ispc", "o", "c", "so"]
            .map(|extension| folder.path().join(name).with_extension(extension));
        std::fs::write(&source, twin.source)?;
        std::fs::write(&caller, caller_source(workload, name))?;
        let options = ["-O3", "--pic", "--wno-perf", &format!("--target={}", self.target)];
        run(Command::new(&self.compiler).args(options).arg(&source).arg("-o").arg(&object))?;
        run(Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &caller, &object]))?;
        // SAFETY: the library has no initialisers.
        let library = unsafe { Library::new(&library) }?;
        let memory = initial_bytes(&workload.arguments).map(|bytes| {
            // The host's allocator, so that both sides have the same alignment and kind of pages.
            let mut memory = self.host.alloc_host::<u8>(bytes.len())?;
            memory.write()?.copy_from_slice(&bytes);
            Ok(memory)
        });
        let memory = memory.collect::<Result<_>>()?;
        Ok(Program { pool: &self.pool, library, items: twin.items, memory })
    }
}

/// C for an [`Entry`], which spreads a list of addresses over the parameters of the function `name`.
fn caller_source(workload: &Workload, name: &str) -> String {
    let (mut parameters, mut arguments) = (String::new(), String::new());
    for (i, argument) in workload.arguments.iter().enumerate() {
        let value = match argument.role {
            Role::Value(Number::Integer { bytes }) => Some(format!("uint{}_t", bytes * 8)),
            Role::Value(Number::F32) => Some("float".into()),
            Role::Value(Number::F64) => Some("double".into()),
            _ => None,
        };
        parameters += &format!(", {}", value.as_deref().unwrap_or("void*"));
        arguments += &value.map_or(format!(", a[{i}]"), |value| format!(", *({value}*)a[{i}]"));
    }
    format!(
        "#include <stdint.h>\n\
         void {name}(int, int{parameters});\n\
         void entry(int begin, int end, void** a) {{ {name}(begin, end{arguments}); }}\n"
    )
}

fn run(command: &mut Command) -> Result {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} failed:\n{log}").into());
    }
    Ok(())
}

pub struct Program<'a> {
    pool: &'a ThreadPool,
    library: Library,
    items: usize,
    memory: Vec<HostMemory<u8>>,
}

impl Side for Program<'_> {
    fn label(&self) -> String {
        "ISPC".into()
    }

    fn write(&mut self, position: usize, bytes: &[u8]) -> Result {
        self.memory[position].write()?.copy_from_slice(bytes);
        Ok(())
    }

    fn read(&self, position: usize) -> Result<Vec<u8>> {
        Ok(self.memory[position].read()?.to_vec())
    }

    fn run(&mut self) -> Result {
        // SAFETY: `caller_source` gives it this type.
        let entry = *unsafe { self.library.get::<Entry>("entry") }?;
        let guards = self.memory.iter_mut().map(|memory| Ok(memory.write()?));
        let mut guards = guards.collect::<Result<Vec<_>>>()?;
        let addresses: Vec<usize> =
            guards.iter_mut().map(|bytes| bytes.as_mut_ptr().expose_provenance()).collect();
        let items = i32::try_from(self.items)?;
        let chunks = self.pool.current_num_threads() * CHUNKS_PER_THREAD;
        // Whole vectors, for the twins whose items are elements.
        let chunk = self.items.div_ceil(chunks).next_multiple_of(16);
        self.pool.install(|| {
            (0..items).into_par_iter().step_by(chunk).for_each(|begin| {
                let end = items.min(begin + chunk as i32);
                // SAFETY: the twin takes the kernel's parameters and stays inside the same slices,
                // and no two items write one element.
                unsafe { entry(begin, end, addresses.as_ptr().cast()) }
            });
        });
        Ok(())
    }
}
