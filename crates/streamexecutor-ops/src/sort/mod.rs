//! Stable radix sorts.

mod device;
mod host;
mod leaf;
mod run;

use streamexecutor::bytemuck::Pod;
use streamexecutor::{DeviceSliceMut, InOut, Result, Scalar, Stream};

use crate::operand::{check_operands, invalid, is_host};
use crate::simd::Isa;
use crate::word::with_word_of;
use run::Run;

pub fn keys<K: Scalar>(stream: &Stream, keys: DeviceSliceMut<'_, K>) -> Result<()> {
    check_operands!("sort", stream, [] -> [keys])?;
    if keys.len() < 2 {
        return Ok(());
    }
    if !is_host(stream) {
        return device::sort::<K, u32>(stream, keys, stream.alloc(0)?.slice_mut(..)?);
    }
    let (isa, mut spare) = (Isa::of(stream.device()), stream.alloc(keys.len())?);
    stream.run_on_host::<(InOut<K>, InOut<K>)>(
        "sort",
        (keys, &mut spare),
        move |cores, (keys, spare)| {
            let [mut values, mut spare_values] = [(); 2].map(|()| vec![(); keys.len()]);
            host::sort(cores, isa, Run::new(keys, &mut values), Run::new(spare, &mut spare_values));
        },
    )?;
    Ok(())
}

pub fn pairs<K: Scalar, V: Pod + Send + Sync>(
    stream: &Stream,
    keys: DeviceSliceMut<'_, K>,
    values: DeviceSliceMut<'_, V>,
) -> Result<()> {
    check_operands!("sort_by_key", stream, [] -> [keys, values])?;
    let len = keys.len();
    if values.len() != len {
        return Err(invalid!("sort_by_key: there are {len} keys, but {} values", values.len()));
    }
    if len < 2 {
        return Ok(());
    }
    if !is_host(stream) {
        return with_word_of!(V as Word => device::sort::<K, Word>(stream, keys, values.cast()?));
    }
    let (isa, mut spare, mut spare_values) =
        (Isa::of(stream.device()), stream.alloc(len)?, stream.alloc(len)?);
    let args = (keys, values, &mut spare, &mut spare_values);
    stream.run_on_host::<(InOut<K>, InOut<V>, InOut<K>, InOut<V>)>(
        "sort_by_key",
        args,
        move |cores, (keys, values, spare, spare_values)| {
            host::sort(cores, isa, Run::new(keys, values), Run::new(spare, spare_values));
        },
    )?;
    Ok(())
}
