//! A field has `n` × `n` points. Its first row and column are the box's walls, where it is zero;
//! the other two walls lie just past its last ones.

pub use field::*;

#[streamexecutor::kernels]
mod field {
    use streamexecutor::thread::*;

    /// `q = -Δp` by the five-point stencil, and the terms of `p · q`.
    #[kernel]
    pub fn laplacian(q: &mut [f32], terms: &mut [f32], p: &[f32], n: usize) {
        let (x, y) = (global_idx().x, global_idx().y);
        if x < n && y < n {
            let (i, mut sum) = (y * n + x, 0.0);
            if x > 0 && y > 0 {
                let right = if x + 1 < n { p[i + 1] } else { 0.0 };
                let below = if y + 1 < n { p[i + n] } else { 0.0 };
                // Differences of neighbours are exact, or nearly so, where the field is smooth.
                sum = (p[i] - p[i - 1]) + (p[i] - right) + (p[i] - p[i - n]) + (p[i] - below);
            }
            (q[i], terms[i]) = (sum, p[i] * sum);
        }
    }

    /// A graph may go on after the residual has reached zero.
    fn ratio(above: f32, below: f32) -> f32 {
        if below == 0.0 { 0.0 } else { above / below }
    }

    /// Moves `u` along `p` to the least error, and gives the terms of the new `r · r`.
    #[kernel]
    pub fn step(
        u: &mut [f32],
        r: &mut [f32],
        terms: &mut [f32],
        p: &[f32],
        q: &[f32],
        rr: &f32,
        pq: &f32,
    ) {
        let (i, alpha) = (global_idx().x, ratio(*rr, *pq));
        if i < u.len() {
            u[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            terms[i] = r[i] * r[i];
        }
    }

    /// The next direction, which is conjugate to the earlier ones.
    #[kernel]
    pub fn turn(p: &mut [f32], r: &[f32], rr: &f32, old_rr: &f32) {
        let (i, beta) = (global_idx().x, ratio(*rr, *old_rr));
        if i < p.len() {
            p[i] = r[i] + beta * p[i];
        }
    }

    /// The field and its three mirror images. Their signs make it zero on the walls.
    #[kernel]
    pub fn reflect(images: &mut [f32], f: &[f32], n: usize) {
        let (x, y) = (global_idx().x, global_idx().y);
        if x < 2 * n && y < 2 * n {
            let fold = |x: usize| if x < n { x } else { 2 * n - x };
            let value = if x == n || y == n { 0.0 } else { f[fold(y) * n + fold(x)] };
            images[y * 2 * n + x] = if (x < n) == (y < n) { value } else { -value };
        }
    }

    /// Divides each wave of the images by what the stencil multiplies it by.
    #[kernel]
    pub fn divide(spectrum: &mut [[f32; 2]], n: usize) {
        let (x, y) = (global_idx().x, global_idx().y);
        if x <= n && y < 2 * n {
            let part = |k: usize| (std::f32::consts::FRAC_PI_2 * k as f32 / n as f32).sin().powi(2);
            let factor = ratio(0.25, part(x) + part(y.min(2 * n - y)));
            spectrum[y * (n + 1) + x] = spectrum[y * (n + 1) + x].map(|value| value * factor);
        }
    }
}
