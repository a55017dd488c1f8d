//! A kernel with its launch shape and arguments, in a form that every side can be given.

use std::any::Any;

use streamexecutor::backend::ir;
use streamexecutor::bytemuck::{self, Pod};
use streamexecutor::half::f16;
use streamexecutor::{
    Arg, Device, DeviceMemory, DeviceSlice, DeviceSliceMut, Dims, Float2, Float4, In, InOut,
    KernelDef, KernelSpec, Param, Stream,
};

use crate::Result;
use crate::check::Tolerance;

#[derive(Clone, Copy)]
pub enum Size {
    Full,
    /// Small enough for an emulator.
    Small,
}

impl Size {
    pub fn pick<T>(self, full: T, small: T) -> T {
        match self {
            Size::Full => full,
            Size::Small => small,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Number {
    Integer { bytes: usize },
    F32,
    F64,
}

/// A type made of numbers of one kind, so that results of it can be compared.
pub trait Element: Pod {
    const NUMBER: Number;
}

macro_rules! elements {
    ($($element:ty),+ => $number:expr) => {$(
        impl Element for $element {
            const NUMBER: Number = $number;
        }
    )+};
}

elements!(u8, i8, u16, i16, u32, i32, u64, i64, usize => Number::Integer { bytes: size_of::<Self>() });
elements!(f32, Float2, Float4 => Number::F32);
elements!(f64 => Number::F64);
// Two sides must give the same bits.
elements!(f16 => Number::Integer { bytes: 2 });

impl<T: Element, const N: usize> Element for [T; N] {
    const NUMBER: Number = T::NUMBER;
}

/// A `&mut [T]` of this length, all of which the kernel must write.
pub struct Out(pub usize);

pub enum Role {
    Value(Number),
    Read,
    /// Changed in place, and so restored before each run.
    Updated(Number),
    /// Starts as poison, which differs from side to side.
    Written(Number),
}

pub struct Argument {
    pub role: Role,
    pub bytes: Vec<u8>,
    /// The number of elements.
    pub len: usize,
}

impl Argument {
    fn new<T: Pod>(role: Role, values: &[T]) -> Self {
        Self { role, bytes: bytemuck::cast_slice(values).to_vec(), len: values.len() }
    }

    /// The kind of number in it, if it is a result.
    pub fn result(&self) -> Option<Number> {
        match self.role {
            Role::Updated(number) | Role::Written(number) => Some(number),
            Role::Value(_) | Role::Read => None,
        }
    }
}

/// What a workload gives for the parameter `P`: a number, a `Vec` or an [`Out`].
pub trait Input<P> {
    type Bound<'a>: Arg<P>;

    fn erase(self) -> Argument;

    fn bind<'a>(argument: &Argument, memory: &'a mut DeviceMemory<u8>) -> Result<Self::Bound<'a>>;
}

impl<T: Element> Input<T> for T {
    type Bound<'a> = T;

    fn erase(self) -> Argument {
        Argument::new(Role::Value(T::NUMBER), &[self])
    }

    fn bind(argument: &Argument, _: &mut DeviceMemory<u8>) -> Result<T> {
        Ok(bytemuck::pod_read_unaligned(&argument.bytes))
    }
}

impl<T: Pod> Input<In<T>> for Vec<T> {
    type Bound<'a> = DeviceSlice<'a, T>;

    fn erase(self) -> Argument {
        Argument::new(Role::Read, &self)
    }

    fn bind<'a>(_: &Argument, memory: &'a mut DeviceMemory<u8>) -> Result<Self::Bound<'a>> {
        Ok(memory.slice(..)?.cast()?)
    }
}

impl<T: Element> Input<InOut<T>> for Vec<T> {
    type Bound<'a> = DeviceSliceMut<'a, T>;

    fn erase(self) -> Argument {
        Argument::new(Role::Updated(T::NUMBER), &self)
    }

    fn bind<'a>(_: &Argument, memory: &'a mut DeviceMemory<u8>) -> Result<Self::Bound<'a>> {
        Ok(memory.slice_mut(..)?.cast()?)
    }
}

impl<T: Element> Input<InOut<T>> for Out {
    type Bound<'a> = DeviceSliceMut<'a, T>;

    fn erase(self) -> Argument {
        Argument {
            role: Role::Written(T::NUMBER),
            bytes: vec![0; self.0 * size_of::<T>()],
            len: self.0,
        }
    }

    fn bind<'a>(_: &Argument, memory: &'a mut DeviceMemory<u8>) -> Result<Self::Bound<'a>> {
        Ok(memory.slice_mut(..)?.cast()?)
    }
}

/// Launches a loaded kernel, given the device's copy of each argument.
pub type Launch = Box<dyn Fn(&Stream, &Workload, &mut [DeviceMemory<u8>]) -> Result>;

type Load = fn(&dyn Any, &Device, Option<&KernelSpec>) -> Result<Launch>;

/// A [`KernelDef`] of any signature.
pub trait AnyKernel: Any {
    fn ir(&self) -> ir::Kernel;
}

impl<S: 'static> AnyKernel for KernelDef<S> {
    fn ir(&self) -> ir::Kernel {
        KernelDef::ir(self)
    }
}

/// A tuple with an [`Input`] for each parameter of the signature `S`.
pub trait Inputs<S> {
    fn erase(self) -> Vec<Argument>;

    /// Loads the kernel, or its twin if there is one.
    fn load(device: &Device, kernel: KernelDef<S>, twin: Option<&KernelSpec>) -> Result<Launch>;
}

macro_rules! tuples {
    () => {};
    ($first_param:ident $first_input:ident $($param:ident $input:ident)*) => {
        tuples!(@one $first_param $first_input $($param $input)*);
        tuples!($($param $input)*);
    };
    (@one $($P:ident $I:ident)*) => {
        impl<$($P: Param, $I: Input<$P>),*> Inputs<($($P,)*)> for ($($I,)*) {
            #[allow(non_snake_case)]
            fn erase(self) -> Vec<Argument> {
                let ($($I,)*) = self;
                vec![$($I.erase()),*]
            }

            fn load(
                device: &Device,
                kernel: KernelDef<($($P,)*)>,
                twin: Option<&KernelSpec>,
            ) -> Result<Launch> {
                macro_rules! bind {
                    ($workload:ident, $memory:ident) => {{
                        let mut pairs = $workload.arguments.iter().zip($memory);
                        ($({
                            let (argument, memory) = pairs.next().ok_or("too few arguments")?;
                            $I::bind(argument, memory)?
                        },)*)
                    }};
                }
                let Some(twin) = twin else {
                    let kernel = device.load(kernel)?;
                    return Ok(Box::new(move |stream, workload, memory| {
                        stream.launch(&kernel, workload.dims, bind!(workload, memory))?;
                        Ok(())
                    }));
                };
                let twin = device.load_foreign::<($($P,)*)>(twin)?;
                Ok(Box::new(move |stream, workload, memory| {
                    let args = bind!(workload, memory);
                    // SAFETY: the C touches the same elements as its Rust twin, whose bounds checks
                    // the same arguments pass, and writes only what the signature marks as written.
                    unsafe { stream.launch_foreign(&twin, workload.dims, args) }?;
                    Ok(())
                }))
            }
        }
    };
}

tuples!(P0 I0 P1 I1 P2 I2 P3 I3 P4 I4 P5 I5 P6 I6 P7 I7 P8 I8 P9 I9);

pub struct IspcTwin {
    pub source: &'static str,
    /// How many items, such as rows, there are to share among the threads.
    pub items: usize,
}

pub struct Workload {
    pub dims: Dims,
    pub arguments: Vec<Argument>,
    pub kernel: Box<dyn AnyKernel>,
    load: Load,
    pub tolerance: Tolerance,
    /// Whether devices may differ in the last bits.
    pub is_approximate: bool,
    pub ispc: Option<IspcTwin>,
}

impl Workload {
    pub fn new<S: 'static, I: Inputs<S>>(kernel: KernelDef<S>, dims: Dims, inputs: I) -> Self {
        Self {
            dims,
            arguments: inputs.erase(),
            kernel: Box::new(kernel),
            load: |kernel, device, twin| {
                let kernel = kernel.downcast_ref().ok_or("the kernel has another signature")?;
                I::load(device, *kernel, twin)
            },
            tolerance: Tolerance::USUAL,
            is_approximate: false,
            ispc: None,
        }
    }

    /// Loads the kernel, or its twin if there is one.
    pub fn load(&self, device: &Device, twin: Option<&KernelSpec>) -> Result<Launch> {
        (self.load)(&*self.kernel, device, twin)
    }

    /// Adds a twin in ISPC, which exports `NAME(begin, end, the kernel's arguments..)`.
    pub fn ispc(self, source: &'static str, items: usize) -> Self {
        Self { ispc: Some(IspcTwin { source, items }), ..self }
    }

    /// Marks a kernel that calls a function such as `exp`, which each device rounds in its own way.
    pub fn approximate(self) -> Self {
        Self { is_approximate: true, ..self }
    }

    /// Lets this share of the floats differ by any amount, for a kernel in which one rounding
    /// can decide a branch.
    pub fn outliers(mut self, share: f64) -> Self {
        self.tolerance.outliers = share;
        self
    }
}

impl ir::lean::Launch for Workload {
    fn grid(&self) -> [usize; 3] {
        self.dims.grid_and_block().expect("a twin needs its block to be given").0
    }

    fn block(&self) -> [usize; 3] {
        self.dims.grid_and_block().expect("a twin needs its block to be given").1
    }

    fn len_of(&self, argument: usize) -> usize {
        self.arguments[argument].len
    }

    fn bytes_of(&self, argument: usize) -> &[u8] {
        &self.arguments[argument].bytes
    }

    /// Each slice is a whole allocation.
    fn address_of(&self, _: usize) -> usize {
        0
    }
}
