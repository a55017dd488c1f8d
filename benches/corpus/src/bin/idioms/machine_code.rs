//! Finds a kernel's hot loop in NVIDIA's machine code.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, ptr};

use corpus::Result;
use libloading::Library;
use streamexecutor::Dialect;
use streamexecutor::backend::ir::passes::Pipeline;
use streamexecutor::backend::ir::{Kernel, c};

const NVRTC: &str = "STREAMEXECUTOR_NVRTC";

pub struct Tools {
    nvrtc: Library,
    /// NVRTC opens these by their bare names, and finds them only if they are loaded.
    _builtins: Vec<Library>,
    nvdisasm: PathBuf,
    keep: Option<PathBuf>,
}

pub struct HotLoop {
    pub instructions: usize,
    /// From global and shared memory. They show when two forms were unrolled differently.
    pub loads: usize,
}

impl Tools {
    pub fn new(nvdisasm: &Path, keep: Option<&Path>) -> Result<Self> {
        let path = env::var_os(NVRTC).ok_or(format!("--nvdisasm needs {NVRTC} to be set"))?;
        let path = Path::new(&path);
        let open = |path: &Path| {
            // SAFETY: the user has named this as NVRTC, whose libraries are safe to load.
            unsafe { Library::new(path) }
                .map_err(|error| format!("cannot load {}: {error}", path.display()))
        };
        let siblings = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
        let builtins =
            siblings.filter(|file| file.file_name().to_string_lossy().contains("builtins.so"));
        keep.map(fs::create_dir_all).transpose()?;
        Ok(Self {
            _builtins: builtins.map(|file| Ok(open(&file.path())?)).collect::<Result<_>>()?,
            nvrtc: open(path)?,
            nvdisasm: nvdisasm.into(),
            keep: keep.map(PathBuf::from),
        })
    }

    /// Measures the lean form, or the whole one if no check can be left to the launch.
    pub fn hot_loop(&self, name: &str, kernel: Kernel) -> Result<HotLoop> {
        let whole = Pipeline::default().analyse(kernel, None).expect("the macro has accepted it");
        let lean = Pipeline::default().hoist_checks(&whole).map_or(whole, |(lean, _)| lean);
        let source = c::write(&lean, Dialect::Cuda).text;
        let listing = self.disassemble(&self.compile(&source)?)?;
        if let Some(folder) = &self.keep {
            fs::write(folder.join(name).with_extension("cu"), source)?;
            fs::write(folder.join(name).with_extension("sass"), &listing)?;
        }
        Code::parse(&listing).hot_loop().ok_or(format!("{name} has no loop for sm_90").into())
    }

    /// Compiles as the CUDA back end does.
    fn compile(&self, source: &str) -> Result<Vec<u8>> {
        type Program = *mut c_void;
        type Texts = *const *const c_char;
        let source = CString::new(source)?;
        let options = [c"--fmad=false".as_ptr(), c"--gpu-architecture=sm_90".as_ptr()];
        macro_rules! call {
            ($name:literal($($argument:expr => $ty:ty),*)) => {
                match self.nvrtc.get::<unsafe extern "C" fn($($ty),*) -> c_int>($name)?($($argument),*) {
                    0 => {}
                    code => return Err(format!("{} failed with code {code}", $name).into()),
                }
            };
        }
        let (mut program, mut len) = (ptr::null_mut(), 0);
        // SAFETY: these are the signatures of `nvrtc.h`, and the buffer has the size it asks for.
        unsafe {
            call!("nvrtcCreateProgram"(
                &mut program => *mut Program, source.as_ptr() => *const c_char,
                ptr::null() => *const c_char, 0 => c_int, ptr::null() => Texts, ptr::null() => Texts
            ));
            call!("nvrtcCompileProgram"(program => Program, 2 => c_int, options.as_ptr() => Texts));
            call!("nvrtcGetCUBINSize"(program => Program, &mut len => *mut usize));
            let mut cubin = vec![0; len];
            call!("nvrtcGetCUBIN"(program => Program, cubin.as_mut_ptr() => *mut u8));
            call!("nvrtcDestroyProgram"(&mut program => *mut Program));
            Ok(cubin)
        }
    }

    fn disassemble(&self, cubin: &[u8]) -> Result<String> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, cubin)?;
        let output = Command::new(&self.nvdisasm).arg("--print-code").arg(file.path()).output();
        let program = self.nvdisasm.display();
        let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
        if !output.status.success() {
            return Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// Instructions, and the jumps and steps between them.
struct Code<'a> {
    lines: Vec<&'a str>,
    edges: Vec<(usize, usize)>,
}

impl<'a> Code<'a> {
    fn parse(listing: &'a str) -> Self {
        let (mut lines, mut labels) = (Vec::new(), HashMap::new());
        for line in listing.lines() {
            if let Some(label) = line.trim().strip_suffix(':') {
                labels.insert(label, lines.len());
            } else if let Some((_, instruction)) = line.split_once("*/") {
                lines.extend(instruction.trim().strip_suffix(';').map(str::trim));
            }
        }
        let mut edges = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            if line.contains("BRA") {
                edges.extend(line.split(['(', ')']).nth(1).map(|label| (at, labels[label])));
            }
            // A condition comes before the name, or as an operand before the label.
            if !["BRA `", "EXIT", "RET", "BPT"].iter().any(|end| line.starts_with(end)) {
                edges.push((at, at + 1));
            }
        }
        Self { lines, edges }
    }

    /// The longest of the most deeply nested loops.
    fn hot_loop(&self) -> Option<HotLoop> {
        let reversed: Vec<_> = self.edges.iter().map(|&(from, to)| (to, from)).collect();
        let live = reached(&self.edges, 0, None);
        let mut loops = BTreeMap::<_, BTreeSet<_>>::new();
        // Rare paths are placed at the end and jump back, so a jump closes a loop only if there is
        // no way to it but through its target.
        for &(tail, head) in self.edges.iter().filter(|(from, to)| to <= from) {
            if live.contains(&tail) && !reached(&self.edges, 0, Some(head)).contains(&tail) {
                let body = &reached(&reversed, tail, Some(head)) & &live;
                loops.entry(head).or_default().extend(body.into_iter().chain([head]));
            }
        }
        let depth = |head| loops.values().filter(|body| body.contains(head)).count();
        let (_, body) = loops.iter().max_by_key(|&(head, body)| (depth(head), body.len()))?;
        let is_load = |at: usize| ["LDG", "LDS"].iter().any(|load| self.lines[at].contains(load));
        let loads = body.iter().filter(|&&at| is_load(at)).count();
        Some(HotLoop { instructions: body.len(), loads })
    }
}

/// Where the edges lead from `start`, without going through `avoided`.
fn reached(edges: &[(usize, usize)], start: usize, avoided: Option<usize>) -> BTreeSet<usize> {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![start]);
    while let Some(at) = waiting.pop() {
        if Some(at) != avoided && seen.insert(at) {
            waiting.extend(edges.iter().filter(|edge| edge.0 == at).map(|edge| edge.1));
        }
    }
    seen
}
