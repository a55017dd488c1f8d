//! What `#[kernel]` makes of a function.

use std::any::TypeId;

use bytemuck::Pod;
use streamexecutor_ir::passes::Instance;
use streamexecutor_ir::{Bytes, Scalar, Symbol};

use super::{HostCode, Isa, Text, Words};

/// One instance of a `#[kernel]` function. The host needs nothing of its IR until a fault.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    /// Differs between kernels, and between the instances of a generic kernel.
    pub id: TypeId,
    /// The function's name.
    pub name: &'static str,
    /// The block that the code was compiled for. Launching any other is undefined behaviour.
    pub block: Option<[usize; 3]>,
    /// The bytes of all `shared::<T>()` arrays.
    pub shared_bytes: usize,
    /// The numbers of the writable slices that it reads before it first writes them, as `+=` does.
    pub updated: &'static [usize],
    /// Whether it takes a [log](streamexecutor_ir::log) after the function's arguments.
    pub prints: bool,
    /// Its IR as it was lowered, encoded.
    pub ir: &'static [u8],
    /// The types and constants that the IR leaves open.
    pub instance: fn() -> Instance,
    /// Writes the message of a site, if it has one, from the numbers that the kernel sent.
    pub message: fn(usize, &mut Words<'_>, &mut String),
    /// The host code for an instruction set, unless the kernel says `no_host`.
    pub host: Option<fn(Isa) -> HostCode>,
    /// The same with x and y swapped, for a kernel whose memory runs along y.
    pub transposed: Option<fn(Isa) -> HostCode>,
}

/// What the compiler writes for every kernel, with host code or without.
pub trait Described {
    /// See [`Definition::block`].
    const BLOCK: Option<[usize; 3]>;

    /// See [`Definition::instance`].
    fn instance() -> Instance;

    /// See [`Definition::message`].
    fn message(_site: usize, _words: &mut Words<'_>, _text: &mut Text) {}
}

/// From the names of the types, and the number and bytes of each symbol.
pub fn instance(types: &[&str], symbols: &[(usize, &[u8])]) -> Instance {
    let types = types.iter().map(|name| Scalar::named(name).expect("every lane type is a scalar"));
    let symbols = symbols.iter().map(|&(number, bytes)| (Symbol(number), Bytes(bytes.into())));
    Instance { types: types.collect(), symbols: symbols.collect() }
}

/// The bytes of a constant table, which the compiler believes to number `size`.
#[inline(always)]
pub fn table_bytes<T: Pod>(table: &'static T, size: usize) -> &'static [u8] {
    assert!(size_of::<T>() == size, "a constant table is not of the type that the kernel expects");
    bytemuck::bytes_of(table)
}

/// Whether a kernel's type argument is one that it was compiled for, which has no lifetimes.
pub fn is_same_type<Given: ?Sized, Compiled: ?Sized + 'static>() -> bool {
    typeid::of::<Given>() == std::any::TypeId::of::<Compiled>()
}

/// Refuses the type arguments of a kernel that is generic over a trait.
#[cold]
pub fn no_instance(kernel: &str, given: &[&str], compiled: &str) -> ! {
    panic!(
        "the kernel `{kernel}` is compiled for {compiled}, and not for {}; implement the trait in a \
         `#[kernels]` module, and for a generic type declare an alias there",
        given.join(" with ")
    )
}
