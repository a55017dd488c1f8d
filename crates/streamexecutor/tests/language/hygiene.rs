//! The user's names and traits cannot change what the generated unsafe code does.

use streamexecutor::{Device, Dims, Result, kernels};

trait Size: Sized {
    fn bytes(self) -> usize {
        panic!("generated code called the user's method")
    }

    #[allow(dead_code, reason = "it only has to compete with `Ord::min`")]
    fn min(self, _: Self) -> Self {
        self
    }
}

impl<T> Size for T {}

struct __S;

impl __S {
    const LANES: usize = 1;
}

#[kernels]
mod odd {
    use super::{__S, Size};
    use streamexecutor::thread::*;

    pub struct Pair {
        pub a: usize,
        pub b: usize,
    }

    #[kernel(block = 4)]
    pub fn beside_a_trait(out: &mut [usize]) {
        let mut tile = shared::<[usize; 4]>();
        tile[thread_idx().x] = thread_idx().x;
        sync_threads();
        out[thread_idx().x] = tile[3 - thread_idx().x];
    }

    #[kernel]
    pub fn in_merged_blocks(out: &mut [usize]) {
        out[global_idx().x] = 0;
    }

    #[kernel]
    pub fn in_the_first_gang(out: &mut [usize]) {
        sync_threads();
        if thread_idx().x < 4 {
            out[thread_idx().x] = 0;
        }
    }

    #[kernel(block = 1)]
    pub fn alike(p: Pair, p_0_at: usize, out: &mut [usize]) {
        out[0] = p_0_at + p.b;
    }

    #[kernel(block = (1, __S::LANES))]
    pub fn captured(out: &mut [usize]) {
        let carried = out[thread_idx().y % 4];
        sync_threads();
        out[0] = carried + block_dim().y;
    }

    #[allow(dead_code)]
    fn uses_the_trait<T: Size>(_: T) {}
}

#[test]
fn traits_and_names_in_scope_change_nothing() -> Result<()> {
    let device = Device::open("host")?;
    let (stream, mut out) = (device.create_stream()?, device.zeros(4)?);
    for def in [odd::in_merged_blocks(), odd::in_the_first_gang()] {
        stream.launch(&device.load(def)?, Dims::grid(1).block(4), (&mut out,))?;
    }
    stream.launch(&device.load(odd::beside_a_trait())?, Dims::grid(1), (&mut out,))?;
    let args = (odd::Pair { a: 1, b: 20 }, 300, &mut out);
    stream.launch(&device.load(odd::alike())?, Dims::grid(1), args)?;
    assert_eq!(out.to_vec()?, [320, 2, 1, 0]);
    assert!(std::panic::catch_unwind(|| ().bytes()).is_err());
    Ok(())
}

#[test]
fn a_block_is_sized_by_the_users_own_names() -> Result<()> {
    let device = Device::open("host")?;
    let (stream, mut out) = (device.create_stream()?, device.upload(&[5, 6, 7, 8])?);
    stream.launch(&device.load(odd::captured())?, Dims::grid(1), (&mut out,))?;
    assert_eq!(out.to_vec()?, [6, 6, 7, 8]);
    Ok(())
}
