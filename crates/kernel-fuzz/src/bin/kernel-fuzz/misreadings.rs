//! Shows that a wrong decision about a name or a type is a compile error, by planting some.
//!
//! Each sample must build and be right with the compiler as it is, give a wrong value with its fault
//! if there is no witness, and be refused by rustc, at its own line, if there is one.

use std::fs;
use std::process::Command;

use crate::Result;
use crate::patch::Patch;
use crate::toolchain::Toolchain;

struct Misreading {
    patch: Patch,
    /// For each sample, the items of a module and an expression of type `u32`.
    samples: &'static [(&'static str, &'static str)],
}

const NO_WITNESS: Patch = Patch {
    name: "no-witness",
    file: "expand/mod.rs",
    right: "witness::modules(&mut program, bodies)",
    wrong: "Vec::new()",
};

const TWO_METHODS: &str = "struct P(u32); impl P { fn f(&mut self) -> u32 { 1 } fn g(self) -> u32 { 2 } } \
    trait A { fn f(&self) -> u32; fn g(self) -> u32; } \
    impl A for P { fn f(&self) -> u32 { 3 } fn g(self) -> u32 { 4 } }";

const MISREADINGS: [Misreading; 14] = [
    Misreading {
        patch: Patch {
            name: "outer-item",
            file: "resolve/paths.rs",
            right: "self.member(id, scope, first, own, search)",
            wrong: "self.member(id, scope, first, own, search).filter(|_| !self.is_local(id))",
        },
        samples: &[
            ("fn f() -> u32 { 1 } fn g() -> u32 { 2 }", "use self::g as f; f()"),
            ("const K: u32 = 1;", "const K: u32 = 2; K"),
            ("type W = u8;", "type W = u16; 300_u32 as W as u32"),
        ],
    },
    Misreading {
        patch: Patch {
            name: "outer-variable",
            file: "check/names.rs",
            right: "candidates.iter().rfind(matches)",
            wrong: "candidates.iter().find(matches)",
        },
        samples: &[("", "let x = 1_u32; let x = 2_u32; x")],
    },
    Misreading {
        patch: Patch {
            name: "hidden-parameter",
            file: "resolve/paths.rs",
            right: "self.hides(env.scope, env.generics.scope, name, namespace)",
            wrong: "false",
        },
        samples: &[("fn f<const N: u32>() -> u32 { const N: u32 = 2; N }", "f::<1>()")],
    },
    Misreading {
        patch: Patch {
            name: "constant-binds",
            file: "check/patterns.rs",
            right: "context.refutable || capital",
            wrong: "capital",
        },
        samples: &[("const three: u32 = 3;", "match 4 { three => 1, _ => 2 }")],
    },
    Misreading {
        patch: Patch {
            name: "constant-value",
            file: "resolve/consts.rs",
            right: "a.checked_sub(b)",
            wrong: "a.checked_add(b)",
        },
        samples: &[
            ("const K: u32 = 5 - 2;", "K"),
            ("", "[0_u8; 5 - 2].len() as u32"),
            ("fn f<const N: u32>() -> u32 { N }", "f::<{ 5 - 2 }>()"),
        ],
    },
    Misreading {
        patch: Patch {
            name: "ignored-discriminant",
            file: "resolve/adts.rs",
            right: "self.const_argument(&env, written, ty)?",
            wrong: "Ty::Known(0)",
        },
        samples: &[("enum E { A = 3, B }", "E::B as u32")],
    },
    Misreading {
        patch: Patch {
            name: "default-integer",
            file: "solve/table.rs",
            right: "Scalar::I32",
            wrong: "Scalar::I64",
        },
        samples: &[("", "(1 << 31 >> 31) as u32")],
    },
    Misreading {
        patch: Patch {
            name: "default-float",
            file: "solve/table.rs",
            right: "Scalar::F64",
            wrong: "Scalar::F32",
        },
        samples: &[("", "(1e8 + 1.0 - 1e8) as u32")],
    },
    Misreading {
        patch: Patch {
            name: "block-under-cast",
            file: "check/control.rs",
            right: "if has_value { hint } else { Hint::None }",
            wrong: "Hint::None",
        },
        samples: &[("", "({ 0x1_0000_0000 } as u64 >> 32) as u32")],
    },
    Misreading {
        patch: Patch {
            name: "probe-order",
            file: "check/methods.rs",
            right: "[None, Some(false), Some(true)]",
            wrong: "[None, Some(true), Some(false)]",
        },
        samples: &[(TWO_METHODS, "P(0).f()")],
    },
    Misreading {
        patch: Patch {
            name: "trait-before-inherent",
            file: "check/members.rs",
            right: "self.table.class(&ty).is_some()",
            wrong: "true",
        },
        samples: &[(TWO_METHODS, "P(0).g()"), (TWO_METHODS, "P::g(P(0))")],
    },
    Misreading {
        patch: Patch {
            name: "other-trait",
            file: "check/members.rs",
            right: "own.id == wanted.id",
            wrong: "own.id != wanted.id",
        },
        samples: &[(
            "struct P(u32); trait A { fn f() -> u32; } trait B { fn f() -> u32; } \
             impl A for P { fn f() -> u32 { 1 } } impl B for P { fn f() -> u32 { 2 } }",
            "<P as B>::f()",
        )],
    },
    Misreading {
        patch: Patch {
            name: "first-impl",
            file: "solve/mod.rs",
            right: "left.len() > 1 && self.has_variables(goal)",
            wrong: "left.len() > 2 && self.has_variables(goal)",
        },
        samples: &[(
            "struct P(u32); \
                 impl std::ops::Mul<f32> for P { type Output = u32; fn mul(self, _: f32) -> u32 { 1 } } \
                 impl std::ops::Mul<f64> for P { type Output = u32; fn mul(self, _: f64) -> u32 { 2 } }",
            "P(0) * 0.5",
        )],
    },
    Misreading {
        patch: Patch {
            name: "imagined-builtin",
            file: "check/members.rs",
            right: "self.program.is_inherent(id)",
            wrong: "self.program.lang_name(id).is_some()",
        },
        samples: &[(
            "trait A { fn abs(self) -> u32; } impl A for u32 { fn abs(self) -> u32 { 7 } }",
            "1_u32.abs()",
        )],
    },
];

pub fn patches() -> impl Iterator<Item = &'static Patch> {
    MISREADINGS.iter().map(|misreading| &misreading.patch).chain([&NO_WITNESS])
}

pub fn check(toolchain: &mut Toolchain) -> Result<()> {
    let all: Vec<_> = MISREADINGS.iter().flat_map(|m| m.samples).copied().collect();
    if agreements(toolchain, &all)?.contains(&false) {
        return Err("a sample is wrong without any plant".into());
    }
    for Misreading { patch: Patch { name, .. }, samples } in &MISREADINGS {
        toolchain.plants = vec![name, NO_WITNESS.name];
        if agreements(toolchain, samples)?.contains(&true) {
            return Err(format!("plant `{name}` leaves a sample's value as it is").into());
        }
        toolchain.plants = vec![name];
        let errors = compile(toolchain, samples)?.unwrap_or_default();
        for (line, (_, sample)) in (1..).zip(*samples) {
            // Only rustc's own errors have a code.
            let is_it = |error: &&str| {
                error.starts_with(&format!("main.rs:{line}:")) && error.contains(": error[E")
            };
            let Some(error) = errors.lines().find(is_it) else {
                return Err(
                    format!("rustc lets plant `{name}` pass in `{sample}`\n{errors}").into()
                );
            };
            println!("{name}: caught in `{sample}`: {error}");
        }
    }
    toolchain.plants.clear();
    Ok(())
}

/// Whether each sample gives the same value as a kernel and as ordinary Rust.
fn agreements(toolchain: &Toolchain, samples: &[(&str, &str)]) -> Result<Vec<bool>> {
    if let Some(errors) = compile(toolchain, samples)? {
        return Err(
            format!("the samples do not build with {:?}\n{errors}", toolchain.plants).into()
        );
    }
    let output = Command::new(toolchain.scratch.join("main")).output()?;
    let agreements: Vec<bool> = String::from_utf8(output.stdout)?
        .lines()
        .map(str::parse)
        .collect::<std::result::Result<_, _>>()?;
    if agreements.len() == samples.len() {
        Ok(agreements)
    } else {
        Err("a sample failed to run".into())
    }
}

/// Builds a program that has one sample on each line, and gives its errors if that fails.
fn compile(toolchain: &Toolchain, samples: &[(&str, &str)]) -> Result<Option<String>> {
    let (mut modules, mut calls) = (String::new(), String::new());
    for (number, (items, answer)) in samples.iter().enumerate() {
        modules += &format!(
            "#[streamexecutor::kernels] mod m{number} {{ {items} pub fn answer() -> u32 {{ {answer} }} \
             #[kernel(block = 1)] pub fn run(out: &mut [u32]) {{ out[0] = answer(); }} }}\n"
        );
        calls += &format!("(m{number}::run(), m{number}::answer()),");
    }
    let main = format!(
        "fn main() -> streamexecutor::Result<()> {{
            let device = streamexecutor::Device::open(\"host\")?;
            for (kernel, answer) in [{calls}] {{
                let (mut out, dims) = (device.zeros(1)?, streamexecutor::Dims::grid(1));
                device.create_stream()?.launch(&device.load(kernel)?, dims, (&mut out,))?;
                println!(\"{{}}\", out.to_vec()? == [answer]);
            }}
            Ok(())
        }}"
    );
    fs::write(toolchain.scratch.join("main.rs"), modules + &main)?;
    let output = toolchain.compile(&toolchain.scratch, 0)?;
    Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned()))
}
