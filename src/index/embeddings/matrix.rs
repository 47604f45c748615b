//! The arithmetic of the encoder, in safe code whose shape lets the compiler use vector instructions.

type Lanes = [f32; 4];

pub(super) struct Matrix {
    /// Row after row.
    pub values: Vec<f32>,
    pub width: usize,
}

impl Matrix {
    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn row(&self, number: usize) -> &[f32] {
        &self.values[number * self.width..][..self.width]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.width)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.width)
    }

    pub fn columns(&self, first: usize, width: usize) -> Self {
        Self { values: self.rows().flat_map(|row| &row[first..first + width]).copied().collect(), width }
    }

    pub fn transposed(&self) -> Self {
        let values = (0..self.width).flat_map(|column| self.rows().map(move |row| row[column])).collect();
        Self { values, width: self.height() }
    }

    /// The dot product of each row of `self` with each row of `other`.
    pub fn dots(&self, other: &Self) -> Self {
        let (height, width) = (self.height(), other.height());
        let mut values = vec![0.0; height * width];
        for column in (0..width).step_by(2) {
            // A tile that juts out repeats the last row or column.
            let columns = [column, (column + 1).min(width - 1)];
            for row in (0..height).step_by(4) {
                let rows = [0, 1, 2, 3].map(|below| (row + below).min(height - 1));
                let sums = tile(rows.map(|row| self.row(row)), columns.map(|column| other.row(column)));
                for (row, sums) in rows.into_iter().zip(sums) {
                    (values[row * width + columns[0]], values[row * width + columns[1]]) = (sums[0], sums[1]);
                }
            }
        }
        Self { values, width }
    }
}

/// Eight dot products at once, so that each value loaded is used several times.
fn tile(left: [&[f32]; 4], right: [&[f32]; 2]) -> [[f32; 2]; 4] {
    let steps = left[0].len() / 4;
    let sums = lane_sums(left.map(|row| &row.as_chunks().0[..steps]), right.map(|row| &row.as_chunks().0[..steps]));
    let total = |row: usize, column: usize| {
        let [a, b, c, d] = sums[2 * row + column];
        a + b + c + d + dot(&left[row][4 * steps..], &right[column][4 * steps..])
    };
    [0, 1, 2, 3].map(|row| [total(row, 0), total(row, 1)])
}

// Inlined, the sums that follow lead the compiler to mix the lanes, which is several times slower.
#[inline(never)]
fn lane_sums([a, b, c, d]: [&[Lanes]; 4], [x, y]: [&[Lanes]; 2]) -> [Lanes; 8] {
    let steps = a.len();
    let (b, c, d, x, y) = (&b[..steps], &c[..steps], &d[..steps], &x[..steps], &y[..steps]);
    let mut sums = [[0.0; 4]; 8];
    for step in 0..steps {
        add_products(&mut sums[0], &a[step], &x[step]);
        add_products(&mut sums[1], &a[step], &y[step]);
        add_products(&mut sums[2], &b[step], &x[step]);
        add_products(&mut sums[3], &b[step], &y[step]);
        add_products(&mut sums[4], &c[step], &x[step]);
        add_products(&mut sums[5], &c[step], &y[step]);
        add_products(&mut sums[6], &d[step], &x[step]);
        add_products(&mut sums[7], &d[step], &y[step]);
    }
    sums
}

#[inline(always)]
fn add_products(sums: &mut Lanes, left: &Lanes, right: &Lanes) {
    sums[0] += left[0] * right[0];
    sums[1] += left[1] * right[1];
    sums[2] += left[2] * right[2];
    sums[3] += left[3] * right[3];
}

pub(super) fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

pub(super) fn add(sums: &mut [f32], more: &[f32]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

pub(super) fn softmax(row: &mut [f32], scale: f32) {
    let most = row.iter().copied().fold(f32::MIN, f32::max);
    row.iter_mut().for_each(|value| *value = ((*value - most) * scale).exp());
    let total: f32 = row.iter().sum();
    row.iter_mut().for_each(|value| *value /= total);
}

/// The error function is Abramowitz and Stegun's 7.1.26, which is as exact as an `f32`.
pub(super) fn gelu(value: f32) -> f32 {
    let x = value.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let t = 1.0 / (1.0 + 0.327_591_1 * x);
    let series = t * (0.254_829_6 + t * (-0.284_496_72 + t * (1.421_413_8 + t * (-1.453_152_1 + t * 1.061_405_4))));
    0.5 * value * (1.0 + (1.0 - series * (-x * x).exp()).copysign(value))
}
