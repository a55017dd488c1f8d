//! Running plain Rust with the host device's instruction set.

use streamexecutor::Device;

/// An instruction set that the processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa(Level);

#[derive(Clone, Copy, Debug)]
enum Level {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    /// That of the device's kernels, which `STREAMEXECUTOR_HOST_ISA` may have lowered.
    pub fn of(device: &Device) -> Self {
        // Any back end may describe a device, so the processor is asked too.
        #[cfg(target_arch = "x86_64")]
        macro_rules! has {
            ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        Self(match device.info().isa {
            #[cfg(target_arch = "x86_64")]
            Some("avx512") if has!("f16c" "bmi1" "bmi2" "avx512f" "avx512bw" "avx512dq" "avx512vl") => {
                Level::Avx512
            }
            #[cfg(target_arch = "x86_64")]
            Some("avx2") if has!("f16c" "bmi1" "bmi2" "avx2" "fma") => Level::Avx2,
            _ => Level::Baseline,
        })
    }
}

/// Code that is compiled once for each instruction set.
pub trait Job {
    /// What it returns.
    type Output;

    /// A vector has `BYTES`: 16, 32 with AVX2 and FMA, or 64 with AVX-512. This and all that it calls
    /// are `#[inline(always)]`, or they would be compiled without those instructions.
    fn run<const BYTES: usize>(self) -> Self::Output;
}

/// Runs a job with an instruction set.
#[inline]
pub fn run<J: Job>(isa: Isa, job: J) -> J::Output {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "f16c,bmi1,bmi2,avx2,fma")]
    fn avx2<J: Job>(job: J) -> J::Output {
        job.run::<32>()
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "f16c,bmi1,bmi2,avx512f,avx512bw,avx512dq,avx512vl")]
    fn avx512<J: Job>(job: J) -> J::Output {
        job.run::<64>()
    }

    match isa.0 {
        Level::Baseline => job.run::<16>(),
        // SAFETY: `Isa::of` found these features.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { avx2(job) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { avx512(job) },
    }
}
