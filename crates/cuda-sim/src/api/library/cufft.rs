//! cuFFT's plans, for packed batches, and their execution.

use super::{Floats, dft, memory, new_binding, queue, rule};
use crate::api::{Out, array};
use crate::driver::context::top;
use crate::driver::library::{Plan, Transform};
use crate::driver::{Driver, Handle};
use crate::memory::{JUNK, Span};
use crate::ptx::Format;
use crate::status::{Result, Status};

const INVALID_PLAN: Status = Status(1);
const ALLOC_FAILED: Status = Status(2);
const INVALID_TYPE: Status = Status(3);
const INVALID_VALUE: Status = Status(4);
const EXEC_FAILED: Status = Status(6);
const INVALID_SIZE: Status = Status(8);
const NO_WORKSPACE: Status = Status(13);
const NOT_SUPPORTED: Status = Status(16);

const C2C: i32 = 0x29;
const R2C: i32 = 0x2a;
const C2R: i32 = 0x2c;
/// Added to one of those for double precision.
const DOUBLE: i32 = 0x40;
const FORWARD: i32 = -1;
const INVERSE: i32 = 1;

fn plan(driver: &mut Driver, id: i32) -> Result<&mut Plan> {
    driver.plans.live.get_mut(&id).ok_or_else(|| INVALID_PLAN.violation("the plan is not live"))
}

impl Transform {
    fn format(&self) -> Format {
        if self.kind & DOUBLE == 0 { Format::F32 } else { Format::F64 }
    }

    fn len(&self) -> usize {
        self.extents.iter().product()
    }

    fn row(&self) -> usize {
        self.extents[self.extents.len() - 1]
    }

    /// The floats of one batch of the input and of the output.
    fn floats(&self) -> [usize; 2] {
        let half = 2 * (self.len() / self.row()) * (self.row() / 2 + 1);
        match self.kind & !DOUBLE {
            R2C => [self.len(), half],
            C2R => [half, self.len()],
            _ => [2 * self.len(); 2],
        }
    }

    /// As with the real library, some plans need no work area.
    fn work_bytes(&self) -> usize {
        let is_simple = self.extents.len() == 1 && self.len().is_power_of_two();
        if is_simple { 0 } else { 2 * self.batches * self.len() * Floats::size(self.format()) }
    }

    fn apply(&self, input: &[f64], sign: f64) -> Vec<f64> {
        let run = |values| dft::transform(values, &self.extents, sign).into_iter();
        let (pairs, row) = (input.as_chunks().0, self.row());
        match self.kind & !DOUBLE {
            R2C => (run(input.iter().map(|&x| [x, 0.0]).collect()).enumerate())
                .filter(|(index, _)| index % row <= row / 2)
                .flat_map(|(_, bin)| bin)
                .collect(),
            C2R => {
                let tolerance = if self.format() == Format::F32 { 1e-5 } else { 1e-13 };
                // The result is undefined unless the input is Hermitian.
                dft::complete(pairs, &self.extents, tolerance)
                    .map_or(vec![f64::NAN; self.len()], |all| run(all).map(|[re, _]| re).collect())
            }
            _ => run(pairs.to_vec()).flatten().collect(),
        }
    }
}

fn execute(driver: &mut Driver, id: i32, kind: i32, ends: [u64; 2], direction: i32) -> Result {
    let plan = plan(driver, id)?;
    let stream = plan.binding.stream(EXEC_FAILED)?;
    let transform = plan.transform.clone().filter(|transform| transform.kind == kind);
    let transform =
        transform.ok_or_else(|| INVALID_PLAN.violation("it is no plan of this type"))?;
    rule(matches!(direction, FORWARD | INVERSE), INVALID_VALUE, "the direction is unknown")?;
    let (format, lens) = (transform.format(), transform.floats());
    let size = Floats::size(format);
    // Real data too must be aligned as complex data is.
    let end =
        |i: usize| memory(ends[i], transform.batches * lens[i] * size, 2 * size, INVALID_VALUE);
    let (from, to) = (Floats { span: end(0)?, format }, Floats { span: end(1)?, format });
    rule(!from.span.overlaps(&to.span), NOT_SUPPORTED, "the double works only out of place")?;
    let tables = Span::whole(plan.binding.tables.clone());
    let work = match (plan.work_area, transform.work_bytes()) {
        (Some(address), len @ 1..) => memory(address, len, 2 * size, INVALID_VALUE)?,
        (None, 1..) if !plan.allocates => return Err(NO_WORKSPACE.violation("it has no work area")),
        _ => tables.clone(),
    };
    let is_apart = !work.overlaps(&from.span) && !work.overlaps(&to.span);
    rule(is_apart, INVALID_VALUE, "the work area overlaps the data")?;
    let spans = vec![from.span.clone(), to.span.clone(), work.clone(), tables];
    queue(driver, (stream, EXEC_FAILED), spans, move || {
        work.fill(JUNK);
        for batch in 0..transform.batches {
            let input: Vec<_> = (0..lens[0]).map(|i| from.get(batch * lens[0] + i)).collect();
            let output = transform.apply(&input, direction.into());
            output.into_iter().enumerate().for_each(|(i, x)| to.set(batch * lens[1] + i, x));
        }
        if kind & !DOUBLE == C2R {
            from.span.fill(JUNK);
        }
    })
}

driver_functions! {
    [Context] fn cufftCreate(driver, id: Out<i32>) {
        id.set_with(|| {
            let binding = new_binding(driver, ALLOC_FAILED)?;
            let plans = &mut driver.plans;
            plans.made += 1;
            let plan = Plan { binding, allocates: true, transform: None, work_area: None };
            plans.live.insert(plans.made, plan);
            Ok(plans.made)
        })
    }

    [ContextToRelease] fn cufftDestroy(driver, id: i32) {
        let binding = &plan(driver, id)?.binding;
        rule(binding.context == top(), INVALID_PLAN, "another context is current")?;
        let tables = binding.tables.clone();
        driver.plans.live.remove(&id);
        driver.free(&tables);
        Ok(())
    }

    [Context] fn cufftSetAutoAllocation(driver, id: i32, allocates: i32) {
        let plan = plan(driver, id)?;
        rule(plan.transform.is_none(), INVALID_PLAN, "the plan has its work area already")?;
        plan.allocates = allocates != 0;
        Ok(())
    }

    [Context] fn cufftMakePlanMany64(
        driver, id: i32, rank: i32, extents: *const i64, in_embed: usize, _in_stride: i64,
        _in_distance: i64, out_embed: usize, _out_stride: i64, _out_distance: i64, kind: i32,
        batches: i64, work_bytes: Out<usize>,
    ) {
        let plan = plan(driver, id)?;
        rule(plan.binding.context == top(), INVALID_PLAN, "another context is current")?;
        rule(plan.transform.is_none(), INVALID_PLAN, "the plan has been made already")?;
        rule((1..=3).contains(&rank), INVALID_VALUE, "the rank is not 1, 2 or 3")?;
        rule(matches!(kind & !DOUBLE, C2C | R2C | C2R), INVALID_TYPE, "the type is unknown")?;
        rule(in_embed == 0 && out_embed == 0, NOT_SUPPORTED, "the double has only packed layouts")?;
        // SAFETY: the C caller passes `rank` extents.
        let extents = unsafe { array(extents, rank as usize) }?;
        rule(batches > 0 && extents.iter().all(|&n| n > 0), INVALID_SIZE, "a size is not positive")?;
        let extents = extents.iter().map(|&n| n as usize).collect();
        let transform = Transform { kind, extents, batches: batches as usize };
        work_bytes.set(transform.work_bytes())?;
        plan.transform = Some(transform);
        Ok(())
    }

    [Context] fn cufftSetStream(driver, id: i32, stream: Handle) {
        plan(driver, id)?.binding.set_stream(stream);
        Ok(())
    }

    [Context] fn cufftSetWorkArea(driver, id: i32, address: u64) {
        plan(driver, id)?.work_area = Some(address);
        Ok(())
    }

    [Context] fn cufftExecC2C(driver, id: i32, from: u64, to: u64, direction: i32) {
        execute(driver, id, C2C, [from, to], direction)
    }

    [Context] fn cufftExecR2C(driver, id: i32, from: u64, to: u64) {
        execute(driver, id, R2C, [from, to], FORWARD)
    }

    [Context] fn cufftExecC2R(driver, id: i32, from: u64, to: u64) {
        execute(driver, id, C2R, [from, to], INVERSE)
    }

    [Context] fn cufftExecZ2Z(driver, id: i32, from: u64, to: u64, direction: i32) {
        execute(driver, id, C2C | DOUBLE, [from, to], direction)
    }

    [Context] fn cufftExecD2Z(driver, id: i32, from: u64, to: u64) {
        execute(driver, id, R2C | DOUBLE, [from, to], FORWARD)
    }

    [Context] fn cufftExecZ2D(driver, id: i32, from: u64, to: u64) {
        execute(driver, id, C2R | DOUBLE, [from, to], INVERSE)
    }
}
