//! A finite-volume step of the shallow water equations, with HLL fluxes and reflecting walls.

use corpus::prelude::*;

#[kernels]
mod device {
    use std::ops::{Add, Mul, Sub};

    use streamexecutor::thread::*;

    const GRAVITY: f32 = 9.81;

    /// The depth, and the discharges through a face and along it.
    struct Water {
        h: f32,
        through: f32,
        along: f32,
    }

    impl Add for Water {
        type Output = Water;

        fn add(self, other: Water) -> Water {
            Water {
                h: self.h + other.h,
                through: self.through + other.through,
                along: self.along + other.along,
            }
        }
    }

    impl Sub for Water {
        type Output = Water;

        fn sub(self, other: Water) -> Water {
            Water {
                h: self.h - other.h,
                through: self.through - other.through,
                along: self.along - other.along,
            }
        }
    }

    impl Mul<f32> for Water {
        type Output = Water;

        fn mul(self, factor: f32) -> Water {
            Water { h: self.h * factor, through: self.through * factor, along: self.along * factor }
        }
    }

    impl Water {
        fn load(cells: &[[f32; 3]], i: usize) -> Self {
            let [h, through, along] = cells[i];
            Self { h, through, along }
        }

        fn turned(self) -> Self {
            Self { h: self.h, through: self.along, along: self.through }
        }

        fn reflected(self) -> Self {
            Self { through: -self.through, ..self }
        }

        fn flux(self, speed: f32) -> Self {
            let pressure = 0.5 * GRAVITY * self.h * self.h;
            Self {
                h: self.through,
                through: self.through * speed + pressure,
                along: self.along * speed,
            }
        }
    }

    fn hll(left: Water, right: Water) -> Water {
        let (ul, ur) = (left.through / left.h, right.through / right.h);
        let (cl, cr) = ((GRAVITY * left.h).sqrt(), (GRAVITY * right.h).sqrt());
        let (slow, fast) = ((ul - cl).min(ur - cr), (ul + cl).max(ur + cr));
        if slow >= 0.0 {
            left.flux(ul)
        } else if fast <= 0.0 {
            right.flux(ur)
        } else {
            let mixed =
                left.flux(ul) * fast - right.flux(ur) * slow + (right - left) * (slow * fast);
            mixed * (1.0 / (fast - slow))
        }
    }

    #[kernel(block = (32, 8))]
    pub fn shallow_water(
        next: &mut [[f32; 3]],
        cells: &[[f32; 3]],
        width: u32,
        height: u32,
        dt: f32,
    ) {
        let (x, y) = (global_idx().x, global_idx().y);
        let (width, height) = (width as usize, height as usize);
        if x >= width || y >= height {
            return;
        }
        let i = y * width + x;
        let here = Water::load(cells, i);
        let west = if x > 0 { Water::load(cells, i - 1) } else { here.reflected() };
        let east = if x + 1 < width { Water::load(cells, i + 1) } else { here.reflected() };
        let turned = here.turned();
        let south = if y > 0 { Water::load(cells, i - width).turned() } else { turned.reflected() };
        let north = if y + 1 < height {
            Water::load(cells, i + width).turned()
        } else {
            turned.reflected()
        };
        let across = hll(here, east) - hll(west, here);
        let up = hll(turned, north) - hll(south, turned);
        let new = here - (across + up.turned()) * dt;
        next[i] = [new.h, new.through, new.along];
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (width, height)) = (Random::new(1), size.pick((1200, 900), (40, 20)));
    let levels = random.picture(width, height);
    let cell = |level: f32| [0.1 + level / 100.0, 2.0 + 0.5 * random.bell(), 0.5 * random.bell()];
    let cells: Vec<_> = levels.into_iter().map(cell).collect();
    let inputs = (Out(width * height), cells, width as u32, height as u32, 0.02f32);
    Workload::new(device::shallow_water(), Dims::cover((width, height)).block((32, 8)), inputs)
}
