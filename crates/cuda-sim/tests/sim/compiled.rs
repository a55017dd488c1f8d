//! PTX from the real NVRTC, which `STREAMEXECUTOR_NVRTC` names, against the same work in Rust.

use std::ffi::{CString, c_char};
use std::path::PathBuf;
use std::ptr::{from_ref, null};

use libloading::Library;

use crate::harness::Sim;

struct Nvrtc {
    library: Library,
    _builtins: Option<Library>,
}

impl Nvrtc {
    fn find() -> Option<Self> {
        let path = std::env::var_os("STREAMEXECUTOR_NVRTC").map(PathBuf::from);
        let path = test_support::needed("cuda", path.ok_or("STREAMEXECUTOR_NVRTC is not set"))?;
        // SAFETY: these are NVIDIA's libraries, which are made to be loaded.
        let open = |path: PathBuf| unsafe { Library::new(path) }.unwrap();
        // Version 13 does not look beside itself for this.
        let mut beside = path.parent()?.read_dir().into_iter().flatten().flatten();
        let builtins =
            beside.find(|file| file.file_name().to_string_lossy().contains("builtins.so"));
        Some(Self { _builtins: builtins.map(|file| open(file.path())), library: open(path) })
    }

    /// The source as a module, once for each of the two compilers inside NVRTC: Blackwell has a newer one.
    fn modules(&self, sim: &Sim, source: &str) -> [u64; 2] {
        let source = CString::new(source).unwrap();
        [c"-arch=compute_75", c"-arch=compute_120"].map(|architecture| {
            let (none, options) =
                (null::<c_char>(), [architecture, c"--device-int128", c"-lineinfo"]);
            let mut program = make!(self, nvrtcCreateProgram(source.as_ptr(), none, 0, none, none));
            ok!(self, nvrtcCompileProgram(program, 3, &options.map(|option| option.as_ptr())));
            let mut size = 0_usize;
            ok!(self, nvrtcGetPTXSize(program, &raw mut size));
            let mut ptx = vec![0_u8; size];
            ok!(self, nvrtcGetPTX(program, ptx.as_mut_ptr()));
            ok!(self, nvrtcDestroyProgram(&raw mut program));
            sim.load(ptx).unwrap()
        })
    }
}

/// Numbers with every count of significant bits.
fn scattered(count: u32) -> impl Iterator<Item = u128> {
    let mix = |i: u32| u128::from(i + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835);
    (0..count).map(move |i| (mix(i) | 1 << 127) >> (mix(i) >> 40 & 127))
}

#[test]
fn general_c_gives_what_rust_gives() {
    #[repr(C, align(16))]
    struct Record(i8, f64, [i32; 5]);
    let (Some(nvrtc), sim) = (Nvrtc::find(), Sim::new()) else { return };
    let modules = nvrtc.modules(&sim, include_str!("general.cu"));
    let calls = |module, n: u8, out: u64| {
        let record = Record(-1, 1000.5, [100, 200, 300, 400, 500]);
        let arguments = [&raw const n, from_ref(&record).cast(), from_ref(&out).cast()];
        sim.launch_raw(sim.function(module, "calls"), [1, 5, 0], &arguments);
    };
    for module in modules {
        let out = sim.alloc(20);
        calls(module, 10, out);
        let expected =
            [499 + 55 - 60, 399 + 22 + 140, 299 + 144 - 60, 199 + 26 + 140, 99 + 377 - 60];
        assert_eq!(sim.download::<i32>(out, 5), expected.map(|value| value + 1000));

        let inputs: Vec<_> = scattered(3000).collect();
        let numbers = sim.upload(&inputs);
        sim.launch(sim.function(module, "wide"), [1, 1000, 0], &[numbers]);
        for (found, given) in sim.download::<u128>(numbers, 3000).chunks(3).zip(inputs.chunks(3)) {
            let (a, b) = (given[0], given[1]);
            assert_eq!(found, [a / b, a % b, a.wrapping_mul(b).wrapping_sub(a >> (b & 127))]);
        }

        let pixels: Vec<_> = scattered(640).map(|n| (n as u32).to_le_bytes()).collect();
        let total = sim.upload(&[0_i64]);
        sim.launch(sim.function(module, "sum"), [10, 64, 0], &[sim.upload(&pixels), total]);
        let term = |&[x, y, z, w]: &[u8; 4]| x as i64 + y as i8 as i64 * z as i64 - w as i64;
        assert_eq!(sim.download::<i64>(total, 1)[0], pixels.iter().map(term).sum());
    }
    calls(modules[0], 3, sim.alloc(20));
    assert_eq!(sim.sync(), 710);
}

type Reference = fn(f64, f64) -> f64;

const MATHS: &[(&str, Reference)] = &[
    ("sqrt(x)", |x, _| x.sqrt()),
    ("rsqrt(x)", |x, _| x.sqrt().recip()),
    ("cbrt(x)", |x, _| x.cbrt()),
    ("exp(x)", |x, _| x.exp()),
    ("exp2(x)", |x, _| x.exp2()),
    ("expm1(x)", |x, _| x.exp_m1()),
    ("log(x)", |x, _| x.ln()),
    ("log2(x)", |x, _| x.log2()),
    ("log10(x)", |x, _| x.log10()),
    ("log1p(x)", |x, _| x.ln_1p()),
    ("sin(x)", |x, _| x.sin()),
    ("cos(x)", |x, _| x.cos()),
    ("tan(x)", |x, _| x.tan()),
    ("asin(x)", |x, _| x.asin()),
    ("acos(x)", |x, _| x.acos()),
    ("atan(x)", |x, _| x.atan()),
    ("sinh(x)", |x, _| x.sinh()),
    ("cosh(x)", |x, _| x.cosh()),
    ("tanh(x)", |x, _| x.tanh()),
    ("asinh(x)", |x, _| x.asinh()),
    ("erf(x)", |x, _| libm::erf(x)),
    ("erfc(x)", |x, _| libm::erfc(x)),
    ("round(x)", |x, _| x.round()),
    ("rint(x)", |x, _| x.round_ties_even()),
    ("pow(x, y)", f64::powf),
    ("atan2(x, y)", f64::atan2),
    ("hypot(x, y)", f64::hypot),
    ("fmod(x, y)", |x, y| x % y),
];

/// NVIDIA's code reaches its stated accuracy only if every instruction in it is right.
#[test]
fn the_maths_library_stays_within_four_ulp() {
    let (Some(nvrtc), sim) = (Nvrtc::find(), Sim::new()) else { return };
    let mut source = String::new();
    for (index, (call, _)) in MATHS.iter().enumerate() {
        for ty in ["float", "double"] {
            source += &format!(
                "extern \"C\" __global__ void {ty}{index}_(const float *in, double *out) {{
                    {ty} x = in[threadIdx.x], y = in[(threadIdx.x * 7 + 3) % blockDim.x];
                    out[threadIdx.x] = {call};
                }}\n"
            );
        }
    }
    let edges =
        [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e-40, 3e38, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let spread = (0..500).map(|i| (-1.13_f32).powi(i - 200));
    let inputs: Vec<f32> = edges.into_iter().chain(spread).collect();
    let (count, device_inputs) = (inputs.len(), sim.upload(&inputs));
    let out = sim.alloc(8 * count);
    for module in nvrtc.modules(&sim, &source) {
        for ((index, (call, reference)), ty) in
            MATHS.iter().enumerate().flat_map(|f| [(f, "float"), (f, "double")])
        {
            let kernel = sim.function(module, &format!("{ty}{index}_"));
            sim.launch(kernel, [1, count as u32, 0], &[device_inputs, out]);
            for (i, found) in sim.download::<f64>(out, count).into_iter().enumerate() {
                let (x, y) = (inputs[i], inputs[(i * 7 + 3) % count]);
                let expected = reference(x.into(), y.into());
                let bits =
                    |v: f64| if ty == "float" { (v as f32).to_bits().into() } else { v.to_bits() };
                let close = bits(found).abs_diff(bits(expected)) <= 4;
                let both_nan = found.is_nan() && expected.is_nan();
                assert!(
                    close || both_nan,
                    "{ty} {call} at {x:e}, {y:e}: {found:e}, not {expected:e}"
                );
            }
        }
    }
}
